"""`import earlyrisk`, as its users call it."""

import json
import subprocess
import sys
from datetime import datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import earlyrisk
from earlyrisk import Monitor, Post
from earlyrisk.errors import InputError, RejectedError
from earlyrisk.events import encode, encode_lines
from tests.faults.traffic import Traffic
from tests.made_up import FINE, SAD, control, day, post, toy_model
from tests.training.community import command

SECRET = "zebra-marker"
POST = {"post_id": 1, "user_id": "u", "created_at": day(0), "text": SECRET}


@pytest.fixture(scope="module")
def community(tmp_path_factory, toy_model_file):
    """A file with edits, deletions, withdrawals and reviews, and the alerts that `run` prints."""
    path = tmp_path_factory.mktemp("api") / "posts.jsonl"
    path.write_bytes(encode_lines(Traffic(toy_model(), 0, 20, withdrawal_share=0.01).more(1500)))
    printed = command("run", path, "--model", toy_model_file).stdout.splitlines()
    assert len(printed) > 50
    return path, list(map(json.loads, printed))


@settings(max_examples=8)
@given(size=st.sampled_from([1, 7, 100, 5000]), as_dicts=st.booleans())
def test_the_monitor_gives_the_alerts_of_run_in_any_batch_size(
    community, toy_model_file, size, as_dicts
):
    events, monitor = earlyrisk.read(community[0]), Monitor(str(toy_model_file))
    events = json.loads(encode(events)) if as_dicts else events
    batches = (events[start : start + size] for start in range(0, len(events), size))
    assert [alert.to_dict() for each in batches for alert in monitor.process(each)] == community[1]


def test_a_data_frame_is_read_as_a_table_is():
    frame = pd.DataFrame(
        {
            "id": np.arange(4),
            "author": 7.0,
            "created_at": pd.date_range("2026-01-01", periods=4),
            "text": SAD,
            "likes": [1, None, 2, 3],
        }
    )
    monitor = Monitor(toy_model(), timezone="Asia/Tokyo")
    (alert,) = monitor.process(frame)
    assert (alert.user_id, alert.at) == ("7", day(2 - 9 / 24))
    assert monitor.explain(7).decision.code == "raised"
    assert [(member.user_id, member.open) for member in monitor.users()] == [("7", True)]


def test_values_of_numpy_and_pandas_are_taken():
    fields = {"post_id": np.int64(1), "created_at": pd.Timestamp(day(0)), "text": np.str_(SAD)}
    (monitor := Monitor(toy_model())).process([POST | fields | {"visual": np.zeros((1, 21))}])
    assert monitor.explain("u").window.counts["depressive"] == 1


def changed(**fields):
    event = Post("p", "u", day(0), SECRET)
    for name, value in fields.items():
        setattr(event, name, value)
    return event


@pytest.mark.parametrize(
    ("event", "reason"),
    [
        (POST | {"text": None}, "text"),
        (POST | {"created_at": datetime(2026, 1, 1)}, "timezone"),
        (POST | {"created_at": day(30_000)}, "more than a day after"),
        (POST | {"text": f"\ud800{SECRET}"}, "JSON cannot"),
        (POST | {"likes": object()}, "JSON cannot"),
        (SECRET, "object"),
        (changed(visual=[[0.5]]), "visual"),
        (changed(post_id="p" * 40_000), "post_id"),
        (changed(reposts=-5), "reposts"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_malformed_event_raises_and_none_of_its_batch_counts(event, reason):
    monitor = Monitor(toy_model())
    with pytest.raises(RejectedError, match=f"event 1: .*{reason}") as caught:
        monitor.process([post(0), event])
    assert "marker" not in str(caught.value)
    assert monitor.users() == []


def test_a_post_cannot_be_built_with_a_short_image():
    with pytest.raises(ValueError, match="21 numbers"):
        post(0, visual=[[0.5] * 3])


@pytest.mark.parametrize(
    "mistake",
    [
        lambda: Monitor(consent="maybe"),
        lambda: Monitor(timezone="Mars/Olympus"),
        lambda: Monitor().process(POST),
        lambda: Monitor().explain(" "),
        lambda: earlyrisk.score("one text"),
        lambda: earlyrisk.read("absent.csv"),
    ],
)
def test_a_mistaken_call_says_so(mistake):
    with pytest.raises(InputError):
        mistake()


def test_consent_and_an_ignored_opt_in(caplog):
    monitor = Monitor(toy_model(), consent="opt-in")
    assert monitor.process([]) == monitor.process(post(i) for i in range(5)) == []
    assert monitor.explain("u").decision.code == "no_consent"
    monitor.process([control("opt_out", 6), control("opt_in", 6)])
    assert "event 1: an opt-in was ignored" in caplog.text


def test_score_gives_what_the_command_prints(toy_model_file, tmp_path):
    posts = [post(0), post(1, FINE), post(2, "ไม่มี")]
    (path := tmp_path / "posts.jsonl").write_bytes(encode_lines(posts))
    lines = command("score", path, "--model", toy_model_file).stdout.splitlines()
    printed = pd.DataFrame(map(json.loads, lines), index=list("abc"))
    bare = printed.drop(columns=["post_id", "user_id"])
    frame = pd.DataFrame(json.loads(encode(posts)), index=list("abc"))
    assert earlyrisk.score(posts, toy_model_file) == printed.to_dict("records")
    assert earlyrisk.score(frame["text"], toy_model_file) == bare.to_dict("records")
    assert earlyrisk.score(frame, toy_model_file).equals(printed)
    assert earlyrisk.score(frame[["text"]], toy_model_file).equals(bare)
    assert earlyrisk.score([]) == []


def test_a_long_list_gives_what_its_parts_do():
    texts = [f"{SAD if i % 7 else FINE} {'again ' * (i % 5)}" for i in range(20_000)]
    noon = {"post_id": "-", "user_id": "-", "created_at": "2026-01-07T12:00:00Z"}
    expected = [earlyrisk.score([noon | {"text": text}])[0] for text in texts[:35]] * 600
    assert earlyrisk.score(texts) == expected[: len(texts)]
    assert earlyrisk.score([*texts[:-1], noon | {"text": texts[-1]}]) == expected[: len(texts)]
    assert earlyrisk.score(pd.DataFrame({"text": texts})).equals(pd.DataFrame(expected[:20_000]))


@pytest.mark.parametrize(
    "text", [f"\ud800{SECRET}", SECRET * 10_000, None], ids=["half", "long", "none"]
)
def test_a_bad_text_is_named_by_its_place(text):
    with pytest.raises(RejectedError, match="event 9000: ") as caught:
        earlyrisk.score([*["hello"] * 9000, text])
    assert "marker" not in str(caught.value)


@pytest.mark.parametrize("last", [POST | {"text": None}, POST | {"created_at": day(30_000)}])
def test_a_malformed_event_at_the_end_of_a_long_list_stops_it_all(last):
    monitor = Monitor(toy_model())
    with pytest.raises(RejectedError, match="event 9000: "):
        monitor.process([*(post(i / 1000) for i in range(9000)), last])
    assert monitor.users() == []


def test_it_needs_neither_pandas_nor_a_server_s_client():
    script = (
        "import sys; sys.modules.update(dict.fromkeys(['pandas', 'faust', 'aiokafka', 'redis']));"
        "import earlyrisk; earlyrisk.Monitor().process([]); earlyrisk.score(['hello']);"
        "print(earlyrisk.__version__)"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.strip() == earlyrisk.__version__, done.stderr


def test_a_model_file_is_loaded_once_and_again_when_it_is_replaced(tmp_path):
    toy_model().save(path := tmp_path / "our.model")
    assert Monitor(path).model is Monitor(str(path)).model
    Monitor().model.save(path)
    assert Monitor(path).model.id == Monitor().model.id != toy_model().id
