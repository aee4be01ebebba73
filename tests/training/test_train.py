import numpy as np
import pytest

from earlyrisk.errors import InputError, ModelError
from earlyrisk.models.bundle import load_model
from earlyrisk.models.features import FEATURES, HOURS
from earlyrisk.models.signals import PART_NAMES
from earlyrisk.stream.engine.engine import Engine
from earlyrisk.training import fit
from earlyrisk.training.recipe import Recipe
from earlyrisk.training.replay import Cohort, trace
from tests.made_up import FINE, SAD, control, day, feed, post, toy_model
from tests.training.community import PLAIN, base, command, community, raised, saved, timelines


def trained(folder, events, labels, *options, **columns):
    out = folder / "trained.model"
    command("train", *saved(folder, events, labels, **columns), "--out", out, *options)
    return out


@pytest.mark.parametrize("users", [6, 20])
def test_a_small_set_gives_a_model_that_finds_unseen_users(tmp_path, users):
    model = trained(tmp_path, *community(users, users, 20))
    events, labels = community(30, 30, 20, seed=1)
    found = [labels[user] for user in raised(model, *saved(tmp_path, events))]
    assert sum(found) >= 27
    assert found.count(0) <= 2
    assert load_model(model).description.step_one_share > 0


def test_the_order_of_posts_and_repeats_of_them_change_nothing(tmp_path):
    events, labels = community()
    first = trained(tmp_path, events, labels).read_bytes()
    assert trained(tmp_path, events[::-1] + events[:50], labels).read_bytes() == first


def test_words_that_only_name_the_author_do_not_reach_step_two():
    events, labels = community(20, 20, rates=(0.3, 0.3))
    for event in events:
        event.text += f" x{PLAIN[int(event.user_id[-2:])]}" * 5
    fitted = fit.fit(base(), timelines(events, labels), Recipe(network=False, min_authors=1))
    assert fit.held_out_auc(fitted) < 0.7


def test_the_model_records_its_clock(tmp_path):
    def clock(*options, **fields):
        return load_model(trained(tmp_path, *community(**fields), *options)).description.clock

    assert clock("--timezone", "Asia/Tokyo") == "Asia/Tokyo"
    assert clock(timezone="Asia/Bangkok") == "local"


def test_no_time_leaves_no_hour_in_any_part(tmp_path):
    model = load_model(trained(tmp_path, *community(), "--no-time", "--network"))
    used = {name for name, scale in zip(FEATURES, model.networks[0]["scale"], strict=True) if scale}
    assert model.description.clock == "none"
    assert not model.scorer.step_one.time_weights.any()
    assert not model.step_two[:, 6:].any()
    assert used
    assert not used & {*HOURS, "gender", "post_count"}


def test_a_part_can_stand_alone(tmp_path):
    with pytest.raises(ModelError, match="loses these plain cases: ten days of symptoms"):
        trained(tmp_path, *community(), "--part", "two-step")
    assert not list(tmp_path.glob("*.model"))
    model = load_model(trained(tmp_path, *community(), "--part", "two-step", "--force"))
    assert np.flatnonzero(model.fusion[0, :-1]).tolist() == [PART_NAMES.index("two_step")]


def test_labels_from_reviews_need_a_background(tmp_path):
    events, labels = community()
    with pytest.raises(InputError, match="--background"):
        trained(tmp_path, events, labels, source=lambda _: "review")
    background = saved(tmp_path, community(0, 40, seed=2)[0], name="ordinary")
    model = trained(
        tmp_path, events, labels, "--background", *background, source=lambda _: "review"
    )
    assert raised(model, *background) == set()


def test_users_labelled_1_are_no_part_of_the_background(tmp_path):
    events, labels = community()
    everyone = saved(tmp_path, events + community(0, 40, seed=2)[0], name="everyone")
    model = trained(tmp_path, events, labels, "--background", *everyone)
    assert raised(model, *everyone) >= {user for user, label in labels.items() if label}


@pytest.mark.parametrize(
    ("sizes", "options", "cause"),
    [
        ((4, 20, 12), (), "at least 5 users of each label"),
        ((8, 8, 12), ("--min-authors", 17), "no word"),
        ((14, 14, 1), (), "no ordinary user could be alerted"),
        ((8, 8, 12), ("--budget", "2"), "such as 0.02 or 2%"),
    ],
)
def test_it_refuses_what_it_cannot_train_on(tmp_path, sizes, options, cause):
    with pytest.raises(InputError, match=cause):
        trained(tmp_path, *community(*sizes), *options)
    assert not (tmp_path / "trained.model").exists()


def test_edits_deletions_and_withdrawals_are_honoured():
    events = [
        post(1, "edited", edited_at=day(5)),
        post(1, "first"),
        control("delete_post", 0, post_id="p2"),
        post(2, "deleted"),
        post(3, "kept", backfill=True),
        post(1, "erased", "v"),
        control("erase_user", 2, "v"),
        post(3, "after erasure", "v"),
        control("opt_out", 2, "w"),
        post(3, "opted out", "w"),
        post(50_000, "future"),
    ]
    users = timelines(events)
    assert users.strings() == ["edited", "kept", "after erasure"]
    assert users.user_ids.tolist() == ["u", "v"]


def test_a_replay_is_what_the_engine_does_in_time_order():
    model, events = toy_model(), community(5, 5, rates=(0.3, 0.7))[0]
    events += [post(n, SAD) for n in range(6)] + [post(90, FINE)]
    events.sort(key=lambda event: event.created_at)
    engine, seen = Engine(model), []
    for event in events:
        odds = feed(engine, [event]).judgements["odds"][0]
        seen.append((event.user_id, odds, engine.standing(event.user_id).episode.is_open))
    found = trace(Cohort(model, timelines(events, model=model)))
    _, odds, is_open = zip(*sorted(seen, key=lambda row: row[0]), strict=True)
    assert (found.odds.tolist(), found.is_open.tolist()) == (list(odds), list(is_open))
    assert is_open[-2:] == (True, False)


def test_it_compares_with_the_model_in_the_environment_once_that_exists(tmp_path, monkeypatch):
    monkeypatch.setenv("EARLYRISK_MODEL", str(out := tmp_path / "ours.model"))
    arguments = ["train", *saved(tmp_path, *community()), "--out", out]
    beside_the_starter, beside_itself = (command(*arguments).stderr for _ in range(2))
    assert beside_itself != beside_the_starter
    monkeypatch.delenv("EARLYRISK_MODEL")
    assert command(*arguments, "--model", out).stderr == beside_itself
