"""`earlyrisk adapt` from files to a served model, on made-up platforms."""

import json
from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

from bench.inputs.platform_files import write_posts, write_table
from bench.inputs.platforms import made_up
from earlyrisk.cli.app import app
from earlyrisk.errors import InputError
from earlyrisk.models.bundle import load_model
from earlyrisk.models.features import FEATURES
from earlyrisk.models.fusion import risk_of, tempered
from earlyrisk.models.signals import PART_NAMES
from earlyrisk.readers import read_events, read_labels
from earlyrisk.stream.engine.engine import Engine
from earlyrisk.training.auc import auc
from earlyrisk.training.fatc.choice import choose
from earlyrisk.training.fatc.pair import Pair
from earlyrisk.training.fatc.sides import of_posts
from earlyrisk.training.timelines import timelines_of
from tests.made_up import feed, post


def earlyrisk(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return result


def adapt(source, target, *options):
    return earlyrisk("adapt", "--source", source, "--target", target, *options)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("adapt")
    write_posts(folder / "source", 300, 20)
    write_posts(folder / "target", 60, 20, "Forum", is_target=True, unlabelled=30)
    domains = made_up(sizes=(400, 120), signals=60, flips=0, effect=1.5)
    for name, domain in zip(("source", "target"), domains, strict=False):
        few = domain.without(set(FEATURES) - {"followers", "hour_03", "death_words", "gender"})
        names = {"followers": "Followers Count", "death_words": "karma"}
        renamed = replace(few, names=tuple(names.get(name, name) for name in few.names))
        write_table(folder / f"{name}.csv", renamed)
    return folder


@pytest.fixture(scope="module")
def report(folder):
    result = adapt(folder / "source", folder / "target", "--out", folder / "model", "--json")
    return json.loads(result.stdout)


@pytest.fixture(scope="module")
def model(folder, report):
    return load_model(folder / "model")


def network_used(model, *platforms):
    engine = Engine(model)
    feed(engine, [post(day, platform=name) for day, name in enumerate(platforms)])
    return engine.snapshot("u").view["network"]


def test_the_report_names_what_was_planted(folder, report):
    assert "followers" in report["divergent"]
    assert "first_person_singular" not in report["divergent"]
    assert report["rescaled"]["followers"]["scale"] < 0.3
    assert report["exclusive"] == ["replies_per_post"]
    assert (folder / "model.png").read_bytes().startswith(b"\x89PNG")


def test_run_tells_new_users_apart_by_the_network(folder, model):
    fresh = write_posts(folder / "fresh", 80, 20, "forum", is_target=True)
    earlyrisk("run", fresh / "posts.jsonl", "--model", folder / "model", "--users", folder / "out")
    users = [json.loads(line) for line in (folder / "out").read_text().splitlines()]
    labels = np.array([int(user["user_id"]) % 2 for user in users])
    assert auc(labels, np.array([user["risk"] for user in users])) > 0.85
    assert (
        model.fusion[0, PART_NAMES.index("network")]
        > model.fusion[1, PART_NAMES.index("network")]
        == 0
    )
    assert model.networks["scale"][0, FEATURES.index("gender")] == 0


def test_the_engine_agrees_with_training_and_torch(folder, model):
    def domain(name):
        users = timelines_of(read_events([folder / name / "posts.jsonl"]), model)[0]
        return of_posts(users.labelled(read_labels(folder / name / "labels.csv")), model)

    target = domain("target")
    pair = Pair(domain("source").domain, target.domain.without(["gender"]))
    choice = choose(pair, pair.target.labelled[None])[0]
    logits = choice.networks[choice.name].logits(pair.features)[-1].tolist()

    events = [event for chunk in read_events([folder / "target/posts.jsonl"]) for event in chunk]
    engine = Engine(model)
    for some in np.array_split(np.random.default_rng(0).permutation(len(events)), 7):
        feed(engine, [events[i] for i in some])
    for user, features, logit in zip(
        target.timelines.user_ids, target.domain.values, logits, strict=True
    ):
        window = engine.snapshot(user)
        np.testing.assert_array_equal(window.view["features"], features)
        parts = window.view["parts"].copy()
        parts[PART_NAMES.index("network")] = tempered(logit, int(window.user["readable"]))
        assert window.view["parts"] == pytest.approx(parts, abs=1e-5)
        assert window.risk == pytest.approx(risk_of(model.fusion[0] @ [*parts, 1]), abs=1e-5)


def test_an_unknown_platform_gets_no_network_and_its_own_threshold(model):
    assert [network_used(model, name) for name in ("forum", None, "chat")] == [0, 0, -1]
    policy = model.description.policy
    assert policy.thresholds != policy.thresholds_without_network


def test_a_second_platform_joins_a_model_without_changing_the_first(folder, model):
    arguments = (folder / "source", folder / "target.csv", "--model", folder / "model")
    with pytest.raises(InputError, match="--platform"):
        adapt(*arguments, "--out", folder / "both")
    adapt(*arguments, "--out", folder / "both", "--platform", "chat")
    both = load_model(folder / "both")
    assert both.generation == model.generation
    assert both.networks[0] == model.networks[0]
    assert both.description.policy == model.description.policy
    np.testing.assert_array_equal(both.fusion, model.fusion)
    assert (network_used(both, "forum", "chat"), network_used(both, "chat", "forum")) == (1, 0)


def test_tables_give_a_model_and_every_methods_scores(folder):
    tables = folder / "source.csv", folder / "target.csv"
    result = adapt(*tables, "--compare", "--json", "--gender", "--out", folder / "tabled")
    scores = json.loads(result.stdout)
    methods = ("DLS", "DL", "DT", "BP", "DFC", "DFC+FC")
    wanted = {f"{row}+{method}" for row in ("MN", "ZN", "FNA") for method in methods}
    assert set(scores) >= wanted | {"chosen", "target_only", "always_positive"}
    assert scores["always_positive"] == {
        "f1": {"mean": 0.6667, "sd": 0},
        "auc": {"mean": 0.5, "sd": 0},
    }
    assert scores["target_only"]["auc"] == pytest.approx(scores["FNA+DL"]["auc"], abs=0.002)
    assert scores["chosen"]["auc"]["mean"] > 0.8
    assert "not in the model: karma" in result.stderr
    assert "80 labelled and 40 held-out" in result.stderr
    tabled = load_model(folder / "tabled")
    used = {FEATURES[i] for i in np.flatnonzero(tabled.networks["scale"][0])}
    assert used == {"followers", "hour_03", "gender"}
    assert tabled.fusion[0, PART_NAMES.index("network")] > 0


def test_the_curve_and_the_groups(folder):
    tables = folder / "source.csv", folder / "target.csv"
    lines = adapt(*tables, "--curve", "--groups", "--label-count", 30).stdout.splitlines()
    rows = {line.split("|")[1].strip() for line in lines if line}
    assert rows >= {"FNA", "20", "30", "posting", "social"}
    assert "visual" not in rows


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("user_id,followers\n1,5\n2,6\n", "0 labelled 1 and 0 labelled 0"),
        ("user_id,label,story\n1,1,a\n1,1,b\n", "neither posts .* nor a table"),
        ("user_id,label,followers\n1,1,many\n2,0,6\n", "`followers` is not a number"),
        ("user_id,label,followers,followers_count\n1,1,5,5\n", "two columns mean"),
        ("user_id,label,x\n" + "".join(f"{i},{i % 2},{i}\n" for i in range(10)), "no feature"),
    ],
)
def test_a_bad_table_names_the_cause(folder, tmp_path, table, cause):
    (tmp_path / "bad.csv").write_text(table)
    with pytest.raises(InputError, match=cause):
        adapt(folder / "source.csv", tmp_path / "bad.csv", "--compare")


def test_options_that_would_mislead_or_destroy_are_refused(folder):
    source, target = folder / "source.csv", folder / "target.csv"
    for cause, arguments in {
        "give --out": (target,),
        "are the same": (source, "--compare"),
        "one of the inputs": (target, "--out", target),
        "--without takes": (target, "--compare", "--without", "folowers"),
        "check its spelling": (folder / "target", "--compare", "--platform", "froum"),
    }.items():
        with pytest.raises(InputError, match=cause):
            adapt(source, *arguments)
