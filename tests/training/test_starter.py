"""The shipped starter on model-written timelines. They prove behaviour, never accuracy."""

from itertools import cycle

import numpy as np
import pytest

from earlyrisk import Monitor, read
from earlyrisk.errors import ModelError
from earlyrisk.models.bundle import load_model
from earlyrisk.stream.engine.engine import Engine
from earlyrisk.training import plain_cases
from tests.made_up import feed, post
from tests.training.community import command, raised, saved
from tests.training.timelines import EVERYDAY, NOT_TO_RAISE, TO_RAISE

UNWELL = {
    "English": [
        "Another night where I could not sleep at all.",
        "I feel so worthless and I hate myself.",
        "I have no energy left, I am exhausted all the time.",
        "Nothing I used to love gives me any joy now.",
        "I feel hopeless and I cry every day.",
    ],
    "Chinese": [
        "我又整晚睡不着。",
        "我觉得自己一无是处，好讨厌自己。",
        "我每天都好累，一点力气都没有。",
        "我对什么都提不起兴趣了。",
        "我好绝望，每天都在哭。",
    ],
}
ORDINARY = {
    "English": [
        "I made soup for my sister and she liked it.",
        "The bus was late again this morning.",
        "I really want to see that film on Friday.",
    ],
    "Chinese": ["今天和姐姐一起做了饭。", "早上的公交车又晚点了。", "周五想去看那部电影。"],
}


@pytest.fixture(params=list(UNWELL))
def language(request):
    return request.param


def replayed(*timelines):
    """Each timeline is its days and the texts to go round."""
    rows = sorted(row for days, texts in timelines for row in zip(days, cycle(texts)))
    events = [post(day, text, post_id=str(i)) for i, (day, text) in enumerate(rows)]
    return feed(Engine(load_model()), events)


@pytest.mark.parametrize("a_day", [0.5, 3])
def test_symptoms_over_weeks_raise_an_alert_that_names_them(language, a_day):
    plain = np.arange(0.3, 21, 1 / a_day), ORDINARY[language]
    alert = replayed((np.arange(0, 21, 1.5), UNWELL[language]), plain).alerts[0]
    assert alert.status == "raised"
    assert len(alert.evidence.symptoms) >= 2


@pytest.mark.parametrize("first_day", [0, 10])
@pytest.mark.parametrize("posts", [10, 60])
def test_one_bad_evening_raises_nothing(language, first_day, posts):
    evening = first_day + np.linspace(0.8, 1.1, posts), UNWELL[language]
    assert not replayed(evening, (np.arange(2.0, 21), ORDINARY[language])).alerts


def test_volume_raises_nothing(language):
    chatter = np.linspace(0, 28, 3000), ORDINARY[language]
    assert not replayed(chatter, (np.arange(0.5, 28), UNWELL[language])).alerts


def test_the_hour_and_the_weekday_change_nothing(language):
    def odds(shift):
        texts = UNWELL[language] + ORDINARY[language]
        return replayed((shift + np.arange(20.0), texts)).judgements["odds"].tolist()

    assert odds(0.125) == odds(2.625)


def test_a_calm_community_keeps_the_floor_unless_it_asks_not_to(tmp_path):
    generator, texts = np.random.default_rng(0), ORDINARY["English"] * 6 + UNWELL["English"][:1]
    events = [
        post(day, texts[generator.integers(len(texts))], f"u{user}")
        for user in range(100)
        for day in range(12)
    ]

    def calibrated(*options):
        out = tmp_path / "ours.model"
        result = command(
            "calibrate", *saved(tmp_path, events), "--budget", "50%", "--out", out, *options
        )
        return load_model(out).description.policy.thresholds[0], "--no-floor" in result.stderr

    (floored, says_so), (spent, says_so_again) = calibrated(), calibrated("--no-floor")
    assert spent < floored
    assert (says_so, says_so_again) == (True, False)


def daily(texts, user="u"):
    return [post(day, text, user) for day, text in enumerate(texts)]


@pytest.mark.parametrize(
    ("story", "basis", "priority"),
    [
        ("diagnosis", "disclosure", "routine"),
        ("slow decline", "pattern", "routine"),
        ("long diary", "pattern", "routine"),
        ("newcomer's plan", "self_harm", "urgent"),
    ],
)
def test_those_who_need_a_look_are_raised(story, basis, priority):
    posts = daily(TO_RAISE[story])
    first = Monitor().process(posts)[0]
    assert (first.status, first.basis, first.priority) == ("raised", [basis], priority)
    assert not set(first.evidence.post_ids) & {p.post_id for p in posts if p.text in EVERYDAY}
    assert basis == "pattern" or first.at == posts[-1].created_at


@pytest.mark.parametrize("story", NOT_TO_RAISE)
def test_those_who_only_use_the_words_are_not(story):
    assert Monitor().process(daily(NOT_TO_RAISE[story])) == []


@pytest.mark.parametrize("story", NOT_TO_RAISE)
def test_nor_when_they_keep_it_up_for_weeks(story):
    assert Monitor().process(daily(NOT_TO_RAISE[story] * 3)) == []


def test_the_plain_cases_are_right_in_its_two_languages():
    right, wrong = plain_cases.outcome_of(load_model())
    assert (len(right), wrong) == (8, set())


@pytest.mark.parametrize("seed", range(5))
def test_the_order_of_arrival_raises_the_same_members(seed):
    stories = TO_RAISE | NOT_TO_RAISE
    posts = [each for user, texts in stories.items() for each in daily(texts, user)]
    np.random.default_rng(seed).shuffle(posts)
    assert {alert.user_id for alert in Monitor().process(posts)} == set(TO_RAISE)


def test_the_shared_people_come_out_right(shared):
    def alerts(name):
        return Monitor().process(read(shared / "cases" / f"{name}.jsonl"))

    for name in ("consent/optout_twice", "consent/padded_id", "people/harmless_again"):
        assert alerts(name) == []
    assert alerts("people/silent_after_dark")[0].status == "raised"
    urgent = [a for a in alerts("people/worsens_after_escalation") if a.priority == "urgent"]
    assert urgent[0].evidence.post_ids[0] == "20"


@pytest.fixture
def support_forum(tmp_path):
    """A fifth of its members write of symptoms on many days."""
    generator, events = np.random.default_rng(0), []
    for user in range(250):
        share = generator.uniform(0.3, 0.8) if user < 50 else 0
        for day in np.sort(generator.uniform(0, 28, 14)):
            texts = UNWELL["English"] if generator.random() < share else EVERYDAY
            events.append(post(day, generator.choice(texts).item(), f"u{user}"))
    return events, saved(tmp_path, events)[0]


@pytest.mark.parametrize("options", [(), ("--budget", "1%"), ("--reviews-a-day", "0.1")])
def test_calibration_does_not_blind_a_support_forum(support_forum, tmp_path, options):
    (_, path), out = support_forum, tmp_path / "ours.model"
    found = {alert.user_id for alert in Monitor().process(read(path))}
    summary = command("calibrate", path, "--out", out, *options).stderr
    assert len(found) > 40
    assert "held down" in summary
    assert plain_cases.outcome_of(load_model(out)).wrong == set()
    assert options or len(raised(out, path)) >= 0.9 * len(found)


def test_training_on_verdicts_cannot_quietly_lose_the_plain_cases(support_forum, tmp_path):
    """These reviewers confirm those who name the weather, whatever their symptoms."""
    events, _ = support_forum
    labels = {f"u{user}": user % 2 for user in range(50)}
    for event in events:
        event.text += " Rain again." if labels.get(event.user_id) else " Sun at last."
    files = saved(tmp_path, events, labels, "reviewed", source=lambda _: "review")
    with pytest.raises(ModelError, match="ten days of symptoms, in English"):
        command("train", *files, "--background", files[0], "--out", tmp_path / "blind.model")
    assert not (tmp_path / "blind.model").exists()
