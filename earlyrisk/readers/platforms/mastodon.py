"""Mastodon's statuses, from its REST or streaming API."""

import json

from earlyrisk.readers.json_records import Record
from earlyrisk.readers.platforms.markup import from_html
from earlyrisk.readers.platforms.shape import NotAPostError, Page, Shape, deletion


def _status(status: Record) -> Record:
    if status.get("visibility") == "direct":
        raise NotAPostError("private messages")
    account, shown = status["account"], status.get("reblog") or status
    return {
        "post_id": status["id"],
        "user_id": account["id"],
        "created_at": status["created_at"],
        "edited_at": status.get("edited_at"),
        "text": from_html(shown["content"]),
        "title": shown.get("spoiler_text"),
        "is_repost": shown is not status,
        "likes": status.get("favourites_count"),
        "reposts": status.get("reblogs_count"),
        "replies": status.get("replies_count"),
        "followers": _shown(account.get("followers_count")),
        "following": _shown(account.get("following_count")),
        "post_count": account.get("statuses_count"),
        "name_length": len(account.get("display_name") or "") or None,
    }


def _shown(count: int | None) -> int | None:
    return None if count == -1 else count  # some servers' way to hide it


def _stream_event(event: Record) -> Record:
    payload = event["payload"]
    if event["event"] == "delete":
        return deletion(payload, None)
    if event["event"] not in ("update", "status.update"):
        raise NotAPostError("Mastodon events other than posts")
    return _status(json.loads(payload) if isinstance(payload, str) else payload)


SHAPES: list[Shape | Page] = [
    Shape("Mastodon", "mastodon", "id account content created_at", "account", _status),
    Shape("Mastodon", "mastodon", "event payload", None, _stream_event),
]
