from collections import Counter

import numpy as np
import pytest
from sklearn.feature_extraction import DictVectorizer
from sklearn.metrics import mutual_info_score
from sklearn.naive_bayes import MultinomialNB

from earlyrisk.models.bundle import Model
from earlyrisk.models.packed import pack
from earlyrisk.models.text import ngrams_of, tokens_of
from earlyrisk.stream.engine.batch import make_batch
from earlyrisk.training import ngram_counts, two_step
from earlyrisk.training.ngram_counts import count_ngrams
from earlyrisk.training.recipe import Recipe
from earlyrisk.training.two_step import fit_step_one, information_gain, post_weights
from tests.made_up import post
from tests.training.community import base, community, timelines


def step_one_of(users, **options):
    recipe = Recipe(**options)
    return fit_step_one(count_ngrams(users, recipe.min_authors), users.labels, recipe)


def test_step_one_agrees_with_scikit_learn_on_the_same_tokens():
    events, labels = community(12, 20)
    events = events[7:]  # so that users weigh differently
    users = timelines(events, labels)
    step_one = step_one_of(users)
    kept = set(step_one.keys.tolist())

    def features(event):
        grams = ngrams_of(pack([event.text])).grams["hash"].tolist()
        time = event.created_at
        return Counter(
            [*(str(g) for g in grams if g in kept), f"h{time.hour}", f"w{time.weekday() > 4}"]
        )

    vectoriser = DictVectorizer(sparse=False)
    weights = dict(zip(users.user_ids, post_weights(users.sizes, users.labels), strict=True))
    bayes = MultinomialNB().fit(
        vectoriser.fit_transform(map(features, events)),
        [labels[event.user_id] for event in events],
        sample_weight=[weights[event.user_id] for event in events],
    )
    unseen = community(seed=1)[0]
    rows = vectoriser.transform(map(features, unseen))
    batch = make_batch(unseen, Model(base().scorer._replace(step_one=step_one)), 0)
    records, scores = batch.records, batch.scores
    assert scores.log_odds == pytest.approx(np.diff(bayes.predict_log_proba(rows))[:, 0], abs=1e-8)
    assert records["depressive"].tolist() == bayes.predict(rows).tolist()


def test_an_ngram_needs_five_authors_and_some_information():
    events = [
        post(day, "common " + "four " * (user < 4) + "five " * (user < 5), f"u{user}")
        for user in range(12)
        for day in range(9)
    ]
    users = timelines(events, {f"u{user}": int(user < 6) for user in range(12)})
    keys = step_one_of(users, longest_ngram=1).keys
    assert keys.tolist() == tokens_of("five")["hash"].tolist()


def test_each_order_keeps_its_most_frequent(monkeypatch):
    monkeypatch.setattr(two_step, "MOST_FREQUENT", 2)
    users = timelines(*community())
    keys = step_one_of(users, min_authors=1).keys
    assert len(keys) <= 6
    assert set(tokens_of("gloom sunny")["hash"]) < set(keys)


def test_counts_are_exact_across_chunks_and_collisions(monkeypatch):
    monkeypatch.setattr(ngram_counts, "_BYTES_AT_ONCE", 500)
    monkeypatch.setattr(ngram_counts, "_MOST_SKETCH_BITS", 9)
    users = timelines(*community(3, 3))
    counts, (grams, bounds) = count_ngrams(users, 3), ngrams_of(users.texts)
    hashes, authors = grams["hash"].tolist(), users.authors.repeat(np.diff(bounds)).tolist()
    assert {key for key, n in Counter(hashes).items() if n >= 3} <= set(counts.keys.tolist())
    naive = Counter(zip(authors, hashes, strict=True))
    expected = [[naive[user, key] for key in counts.keys.tolist()] for user in range(6)]
    assert counts.uses.toarray().tolist() == expected


def test_information_gain_is_mutual_information():
    gain = information_gain(np.array([[3.0], [8.0]]), np.array([20.0, 10.0]))
    table = np.array([[3, 17], [8, 2]])
    assert gain[0] == pytest.approx(mutual_info_score(None, None, contingency=table))
