"""What Debezium, Kafka Connect and Schema Registry put around a database's row."""

import re
from typing import Any

from earlyrisk.errors import RejectedError

# `"__` starts what Debezium adds to a flat row, which may look like a valid post. JSON is full of
# quotation marks, so it is several times quicker to look for the underscores first.
find_mark = re.compile(rb'__(?<="__)').search

_FRAME_BYTES = 5  # a zero, and the schema's id
_BINARY = re.compile(rb"[\x00-\x08\x0e-\x1a]")
_UNAVAILABLE = "__debezium_unavailable_value"
_FULL_ROWS = "set the table's REPLICA IDENTITY to FULL"


def unframed(record: bytes) -> bytes:
    """The JSON in a record, with or without Schema Registry's framing."""
    if record.startswith(b"{"):
        return record
    if record.startswith(b"\0") and record[_FRAME_BYTES:].lstrip().startswith(b"{"):
        return record[_FRAME_BYTES:]
    if _BINARY.search(record):
        raise RejectedError(
            "the record is binary, as Avro and Protobuf are, and only JSON is read; "
            "use JsonConverter or a JSON Schema serializer"
        )
    return record


def unwrapped(fields: dict[str, Any]) -> dict[str, Any]:
    """The fields of the event that a record stands for. A plain event is its own."""
    if "user_id" not in fields:
        if "schema" in fields and isinstance(fields.get("payload"), dict):
            fields = fields["payload"]
        if "op" in fields and "user_id" not in fields:
            return _of_change(fields)
    if fields.get("__deleted") is None and "__op" not in fields:
        return _checked(fields)
    is_deleted = str(fields.get("__deleted")).lower() in ("true", "1")
    changed_at = fields.get("__source_ts_ms") or fields.get("__ts_ms")
    return _of_row(fields, "d" if is_deleted else fields.get("__op"), changed_at)


def _of_change(change: dict[str, Any]) -> dict[str, Any]:
    operation = change["op"]
    if operation not in ("c", "r", "u", "d"):
        raise RejectedError("the change is not the insertion, update or deletion of a row")
    row = change.get("before" if operation == "d" else "after")
    return _of_row(row if isinstance(row, dict) else {}, operation, change.get("ts_ms"))


def _of_row(row: dict[str, Any], operation: object, changed_at: object) -> dict[str, Any]:
    is_post = row.get("type") in (None, "post")
    if operation != "d" and not (is_post and row.get("deleted_at")):
        # A snapshot reads the whole table, however old, in no order of time.
        return _checked(row | {"backfill": True} if operation == "r" and is_post else row)
    if not is_post:
        raise RejectedError("deleting a control event's row does not undo it")
    # Where PostgreSQL logs only the key, Debezium fills required columns with 0 or "".
    if row.get("user_id") in (None, "") or (row["user_id"] == 0 and not row.get("text")):
        raise RejectedError(f"a deleted row lacks `user_id`; {_FULL_ROWS}")
    return {
        "type": "delete_post",
        "user_id": row["user_id"],
        "post_id": row.get("post_id"),
        "created_at": changed_at or row.get("created_at") or 0,
    }


def _checked(row: dict[str, Any]) -> dict[str, Any]:
    if _UNAVAILABLE in (row.get("text"), row.get("title")):
        raise RejectedError(f"an updated row lacks its unchanged text; {_FULL_ROWS}")
    return row
