"""What alerts cite, and that the size of a batch changes none of them."""

import numpy as np
import pytest

from earlyrisk.models.symptoms import PRESENT, SYMPTOM_WORDS, SYMPTOMS
from earlyrisk.stream.engine.batch import make_batch
from earlyrisk.stream.engine.engine import Engine
from earlyrisk.stream.engine.evidence import evidence_in
from tests.made_up import (
    ARRIVAL,
    DIAGNOSIS,
    FINE,
    HARM,
    PLAN,
    SAD,
    control,
    feed,
    post,
    toy_model,
)


@pytest.mark.parametrize("users", [1, 7, 1500])
def test_one_batch_gives_the_alerts_of_one_event_at_a_time(users):
    rng, events = np.random.default_rng(users), []
    for i in range(1200):
        user, when = f"u{rng.integers(users)}", i / 20 - rng.integers(3)
        text = str(rng.choice([SAD, SAD, FINE, PLAN, HARM, DIAGNOSIS]))
        events.append(post(when, text, user, f"p{i}"))
        if i % 9 == 0:
            events.append(control("delete_post", when, user, post_id=f"p{i}"))
    together, apart = (Engine(toy_model(min_posts=3)) for _ in range(2))
    result, singly = feed(together, events), [feed(apart, [event]) for event in events]
    assert len(result.alerts) > 10
    assert result.alerts == [alert for each in singly for alert in each.alerts]
    assert result.triggers == [i for i, each in enumerate(singly) for _ in each.alerts]
    assert result.judgements["bases"].tolist() == [each.judgements["bases"][0] for each in singly]
    assert together.standings == apart.standings


@pytest.mark.parametrize("seed", range(20))
def test_the_strongest_posts_are_cited_and_the_newest_in_a_tie(seed):
    rng, engine = np.random.default_rng(seed), Engine(toy_model())
    posts = [post(i / 3, FINE, post_id=f"é{i}") for i in range(rng.integers(1, 30))]
    batch = make_batch(posts, engine.model, ARRIVAL)
    strengths = rng.choice([0, PRESENT - 1, PRESENT, 200, 255], (len(posts), len(SYMPTOMS)))
    strengths *= rng.random(strengths.shape) < 0.2
    batch.records["symptoms"], batch.records["evidence"] = strengths, strengths.max(axis=1)
    engine.process(batch)

    def strongest(column):
        order = sorted(range(len(posts)), key=lambda i: (column[i], i), reverse=True)
        return [f"é{i}" for i in order if column[i] >= PRESENT]

    evidence = evidence_in(engine.snapshot("u"))
    cited = {
        name: own for name, own in zip(SYMPTOMS, map(strongest, strengths.T), strict=True) if own
    }
    assert evidence.post_ids == strongest(strengths.max(axis=1))[:5]
    assert evidence.symptoms == {name: own[:2] for name, own in cited.items()}
    assert list(evidence.symptoms) == sorted(cited, key=lambda name: -len(cited[name]))
    days = {i // 3 for i in np.flatnonzero(strengths.max(axis=1) >= PRESENT)}
    for name, own in cited.items():
        assert f"{SYMPTOM_WORDS[SYMPTOMS.index(name)]} ({len(own)} post" in evidence.reasons[0]
        assert f"on {len(days)} day" in evidence.reasons[0]
