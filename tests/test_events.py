import json
from datetime import datetime

import jsonschema
import pytest

from earlyrisk.errors import RejectedError
from earlyrisk.events import (
    MAX_RECORD_BYTES,
    MAX_TEXT_CHARS,
    WITHDRAWALS,
    decode,
    decode_all,
    encode,
)
from earlyrisk.stream.engine.engine import Engine
from scripts.generate import SCHEMAS
from tests.made_up import FINE, feed, post, toy_model

SECRET = "zebra-marker"
POST = {"post_id": "p", "user_id": "u", "created_at": "2026-03-01T23:10:00+08:00", "text": SECRET}


def record(**changes):
    return json.dumps(POST | changes).encode()


def test_integer_ids_are_their_digits_and_unknown_fields_are_ignored():
    event = decode(record(post_id=2**70, user_id=42, colour={"a": [1]}, title=None))
    assert (event.post_id, event.user_id) == (str(2**70), "42")


@pytest.mark.parametrize("spelt", [7, 7.0, "7", "7.0", "7,0", " 7\t", "7.0 "])
@pytest.mark.parametrize("kind", ["post", "delete_post", "opt_in", "opt_out", "erase_user"])
def test_one_rule_spells_the_ids_of_every_event(kind, spelt):
    event = decode(record(type=kind, user_id=spelt, post_id=spelt))
    assert event.user_id == "7"
    assert event.post_id == (None if kind in WITHDRAWALS else "7")


@pytest.mark.parametrize("spelt", ["007", "7.00", "7.5", "v7.0", "Ana", "a b"])
def test_other_ids_stay_as_written(spelt):
    assert decode(record(user_id=spelt)).user_id == spelt


@pytest.mark.parametrize(
    "fault", [{"created_at": "?"}, {"created_at": None}, {"event_id": []}, {"verdict": "?"}]
)
def test_a_withdrawal_keeps_whatever_of_it_can_be_read(fault):
    event = decode(record(**{"type": "opt_out", "event_id": "e1"} | fault))
    assert (event.type, event.user_id) == ("opt_out", "u")
    assert event.event_id == (None if "event_id" in fault else "e1")
    assert isinstance(event.created_at, datetime) == ("created_at" not in fault)


def test_numbers_as_data_frames_write_them_are_taken():
    loose = record(reposts=3.0, is_repost=1, likes=-2, visual=[0.5] * 42)
    exact = record(reposts=3, is_repost=True, likes=-2, visual=[[0.5] * 21] * 2)
    assert decode(loose) == decode(exact)


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (None, "empty"),
        (SECRET.encode(), "malformed"),
        (b'{"post_id": "p"}', "missing required field `user_id`"),
        (record().replace(b"zebra", b"\xff"), "UTF-8"),
        (record(text="\ud800" + SECRET), "malformed"),
        (record(likes=float("nan")), "malformed"),
        (record(created_at=SECRET), "created_at"),
        (record(created_at="2026-03-01T23:10:00"), "timezone"),
        (record(created_at="20260301", likes=1.0), "created_at"),
        (record(created_at=1e300), "created_at"),
        (record(user_id=""), "user_id"),
        (record(user_id="  "), "an id is blank"),
        (record(type="opt_out", user_id=None), "user_id"),
        (record(user_id=10**300), "an id is over"),
        (record(timezone=f"../{SECRET}"), "IANA"),
        (record(visual=[[0.5] * 20]), "visual"),
        (record(type=SECRET), "unknown `type`"),
        (record(type="review", episode_id="e", verdict=SECRET), "verdict"),
        (record(type="delete_post", post_id=None), "needs `post_id`"),
        (record(text="a" * (MAX_TEXT_CHARS + 1)), "text"),
        (record(padding="a" * MAX_RECORD_BYTES), "bytes"),
        (b'{"a":' + b"[" * 100_000, "nested"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_record_gets_a_reason_that_does_not_quote_it(bad, reason):
    with pytest.raises(RejectedError, match=reason) as caught:
        decode(bad)
    assert "marker" not in str(caught.value)
    events, reasons = decode_all([record(), bad, record(), record(), bad])
    assert (len(events), reasons) == (3, dict.fromkeys((1, 4), str(caught.value)))


def test_posts_and_alerts_fit_their_schemas():
    def schema(name):
        return json.loads((SCHEMAS / f"{name}.json").read_text())

    jsonschema.validate(POST, schema("post"))
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(POST | {"text": 1}, schema("post"))
    events = [post(i) for i in range(7)] + [post(7 + i / 2, FINE) for i in range(20)]
    alerts = feed(Engine(toy_model()), events).alerts
    assert len(alerts) == 3
    for alert in alerts:
        jsonschema.validate(json.loads(encode(alert)), schema("alert"))
