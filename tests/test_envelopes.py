"""Rows as Debezium and Kafka Connect send them. The debezium benchmark runs the real ones."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from earlyrisk.errors import RejectedError
from earlyrisk.events import Control, Post, decode, decode_all, seconds

AT, LATER_MS = 1_772_377_800, 1_772_400_000_000
ROW = {"post_id": 7, "user_id": 42, "created_at": AT, "text": "zebra-marker"}
POST = Post("7", "42", AT, ROW["text"])
FRAME = b"\0\0\0\x01\x7b"


def change(op, before=None, after=None):
    return {"before": before, "after": after, "source": {}, "op": op, "ts_ms": LATER_MS}


def plain(fields):
    return json.dumps(fields).encode()


def with_schema(fields):
    return plain({"schema": {"type": "struct"}, "payload": fields})


def framed(fields):
    return FRAME + plain(fields)


def deletion(at):
    return Control("delete_post", "42", at, post_id="7")


@pytest.mark.parametrize("wrap", [plain, with_schema, framed])
@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        (ROW, POST),
        (change("c", after=ROW), POST),
        (change("u", ROW | {"text": "older"}, ROW), POST),
        (change("r", after=ROW), Post("7", "42", AT, ROW["text"], backfill=True)),
        (change("d", ROW), deletion(LATER_MS)),
        (change("u", ROW, ROW | {"deleted_at": AT}), deletion(LATER_MS)),
        (change("c", after=ROW | {"type": "opt_out"}), Control("opt_out", "42", AT)),
        (ROW | {"__deleted": "false"}, POST),
        (ROW | {"__deleted": False, "__op": "r"}, Post("7", "42", AT, ROW["text"], backfill=True)),
        (ROW | {"__deleted": "true"}, deletion(AT)),
        (ROW | {"__deleted": True, "__source_ts_ms": LATER_MS}, deletion(LATER_MS)),
        (ROW | {"__deleted": "true", "text": None, "created_at": None}, deletion(0)),
        (ROW | {"op": "d", "deleted_at": AT, "schema": 1, "payload": {}, "__typename": ""}, POST),
    ],
)
def test_a_row_is_its_event(wrap, fields, expected):
    assert decode(wrap(fields)) == expected
    assert decode_all([plain(ROW), wrap(fields)]) == ([POST, expected], {})


@pytest.mark.parametrize(
    ("record", "reason"),
    [
        (None, "tombstone"),
        (FRAME + b"\x0e\x54\x18zebra-marker", "Avro and Protobuf"),
        (FRAME + b"\0\x08\x07\x1a\x0czebra-marker", "Avro and Protobuf"),
        (b"\x08\x07\x10\x2a\x1a\x0czebra-marker", "Avro and Protobuf"),
        (b"Obj\x01zebra-marker", "Avro and Protobuf"),
        (plain(change("d")), "REPLICA IDENTITY"),
        (plain(change("d", {"post_id": 7, "user_id": 0, "text": ""})), "REPLICA IDENTITY"),
        (plain({"post_id": 7, "user_id": None, "__deleted": "true"}), "REPLICA IDENTITY"),
        (plain(ROW | {"text": "__debezium_unavailable_value"}), "REPLICA IDENTITY"),
        (plain(change("d", ROW | {"type": "opt_out"})), "does not undo"),
        (plain(change("t")), "not the insertion"),
        (plain(change("c", after={"id": 7, "body": "zebra-marker"})), "post_id"),
    ],
)
def test_what_cannot_be_read_names_its_cause(record, reason):
    with pytest.raises(RejectedError, match=reason) as caught:
        decode(record)
    assert "marker" not in str(caught.value)


@given(st.integers(10**9, 4 * 10**9), st.sampled_from([1, 10**3, 10**6, 10**9]))
def test_times_come_in_any_unit(at, unit):
    post = decode(plain(ROW | {"created_at": at * unit, "edited_at": at * unit}))
    assert [seconds(post.created_at), seconds(post.edited_at)] == pytest.approx([at, at], abs=1e-6)


NAMES = st.sampled_from([*ROW, *change("c"), "schema", "payload", "type", "__deleted", "__op"])
LEAVES = st.none() | st.booleans() | st.integers() | st.sampled_from(["c", "d", "true", ""])


@given(st.recursive(LEAVES, lambda inner: st.lists(inner) | st.dictionaries(NAMES, inner)))
def test_any_envelope_is_an_event_or_a_rejection(fields):
    events, reasons = decode_all([plain(fields)])
    assert len(events) + len(reasons) == 1
