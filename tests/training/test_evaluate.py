import json
from datetime import timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from earlyrisk.errors import InputError
from earlyrisk.evaluation.folds import cross_validate
from earlyrisk.evaluation.metrics import Outcome, decision_metrics, ranking_metrics
from earlyrisk.evaluation.wording import is_disclosure
from earlyrisk.training.recipe import Recipe
from tests.made_up import FINE, SAD, post, toy_model
from tests.training.community import command, community, saved, timelines


def evaluated(folder, files, *options):
    toy_model().save(folder / "toy.model")
    result = command("evaluate", *files, "--model", folder / "toy.model", "--json", "-", *options)
    return json.loads(result.stdout)


def test_erisks_worked_examples():
    found = decision_metrics(np.array([1, 1, 0, 0, 1]), np.array([2, 8, 9, 0, 11]))
    expected = {"erde5": 0.519505, "erde50": 0.12, "f1": 0.857143, "speed": 0.972707}
    expected |= {"f_latency": 0.833749, "latency": 8, "false_alerts": 0.5}
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-6)
    speed = decision_metrics(np.array([1, 1]), np.array([1, 301]))["speed"]
    assert speed == pytest.approx(0.587864, abs=1e-6)
    ranking = ranking_metrics(np.array([0, 1, 1, 0, 1, 0, 0, 0, 0, 0]), -np.arange(10.0))
    assert (ranking["ndcg_at_10"], ranking["p_at_10"]) == pytest.approx((0.783604, 0.3), abs=1e-6)


@given(st.permutations([(i % 3 // 2, i // 7) for i in range(30)]))
def test_ties_do_not_depend_on_the_order_of_users(rows):
    found = ranking_metrics(*np.array(rows).T)
    assert found == pytest.approx(ranking_metrics(*np.array(sorted(rows)).T))


def test_delays_count_posts_from_one_and_disclosures_are_left_out(tmp_path):
    events = [post(n, SAD) for n in range(1, 9)] + [post(n, FINE, "v") for n in range(9)]
    events.append(post(0, f"{SAD} {SAD}: diagnosed with depression"))
    report = evaluated(tmp_path, saved(tmp_path, events, {"u": 1, "v": 0}))
    policy = toy_model().description.policy
    whole, without = (report[key]["systems"] for key in ("with_disclosures", "without_disclosures"))
    assert whole["model"]["latency"]["value"] == policy.min_posts
    assert whole["keyword"]["latency"]["value"] == whole["always"]["latency"]["value"] == 1
    assert without["keyword"]["recall"]["value"] == 0
    assert without["never"]["precision"]["value"] is None


@pytest.mark.parametrize(
    ("text", "discloses"),
    [
        ("Depression, they say.\nThe diagnosis came on Monday", True),
        ("I've had severe depression since spring", True),
        ("上周确诊了抑郁症", True),
        ("what a depressing match", False),
        ("the garage diagnosed a flat battery", False),
    ],
)
def test_the_disclosure_rule(text, discloses):
    assert is_disclosure(text.lower()) == discloses


def test_confounds_are_named_only_where_they_exist(tmp_path):
    events, labels = community(30, 30)
    assert evaluated(tmp_path, saved(tmp_path, events, labels))["warnings"] == []
    for event in events:
        event.created_at -= timedelta(days=400 * labels[event.user_id])
    events = [event for i, event in enumerate(events) if labels[event.user_id] or i % 2]
    dates, volume = evaluated(tmp_path, saved(tmp_path, events, labels))["warnings"]
    assert "different dates" in dates
    assert "Volume alone" in volume


def test_the_page_keeps_a_labels_text_as_text_and_fetches_nothing(tmp_path):
    markup = "<script>alert(1)</script>"
    files = saved(tmp_path, *community(), site=lambda user: markup if user[-1] < "5" else "north")
    report = evaluated(tmp_path, files, "--html", tmp_path / "report.html")
    groups = report["with_disclosures"]["groups"]["site"]
    assert (groups[markup]["positives"], groups[markup]["controls"]) == (9, 6)
    page = LexborHTMLParser((tmp_path / "report.html").read_text())
    assert markup in [cell.text() for cell in page.css("th")]
    assert not page.css("script, link, [src], [href]")
    assert len(page.css("svg")) == 3


def test_folds_judge_each_user_once_without_training_on_them():
    users = timelines(*community(9, 14))

    def learner(known, unseen, _):
        assert sorted([*known.user_ids, *unseen.user_ids]) == users.user_ids.tolist()
        numbers = np.searchsorted(users.user_ids, unseen.user_ids)
        return Outcome(numbers, numbers, numbers, numbers)

    repeats = cross_validate({"spy": learner}, users, Recipe(), 4, 2)["spy"]
    assert [outcome.delays.tolist() for outcome in repeats] == [list(range(23))] * 2


def test_folds_find_planted_words_beside_the_baselines(tmp_path):
    files = saved(tmp_path, *community())
    systems = evaluated(tmp_path, files, "--folds", 2, "--tune", "--baselines")["with_disclosures"][
        "systems"
    ]
    for name in ("model", "two-step", "no time", "unigrams", "bag of words"):
        assert systems[name]["f1"]["value"] > 0.8


def test_folds_find_nothing_in_noise(tmp_path):
    files = saved(tmp_path, *community(25, 25, rates=(0.3, 0.3)))
    found = evaluated(tmp_path, files, "--folds", 3, "--no-network")["with_disclosures"]["systems"][
        "model"
    ]["auc"]
    assert found["low"] < 0.5 < found["high"]


def test_ordinary_users_alone_give_false_alerts(tmp_path):
    files = saved(tmp_path, *community(0, 20, rates=(0.9, 0)))
    report = evaluated(tmp_path, files, "--html", tmp_path / "report.html")
    model = report["with_disclosures"]["systems"]["model"]
    assert (model["false_alerts"]["value"], model["auc"]["value"]) == (1, None)


@pytest.mark.parametrize(
    ("options", "cause"),
    [(("--baselines",), "add --folds"), (("--by", "age"), "no such"), (("--folds", 2), "under 5")],
)
def test_refusals(tmp_path, options, cause):
    with pytest.raises(InputError, match=cause):
        evaluated(tmp_path, saved(tmp_path, *community(6, 6)), *options)
