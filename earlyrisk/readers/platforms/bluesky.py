"""Bluesky's Jetstream."""

from earlyrisk.readers.json_records import Record
from earlyrisk.readers.platforms.shape import NotAPostError, Page, Shape, deletion

_POST, _REPOST = "app.bsky.feed.post", "app.bsky.feed.repost"


def _event(event: Record) -> Record:
    user, seen = event["did"], event["time_us"]
    if event["kind"] == "account" and event["account"].get("status") == "deleted":
        return {"type": "erase_user", "user_id": user, "created_at": seen}
    commit = event["commit"] if event["kind"] == "commit" else {}
    if commit.get("collection") not in (_POST, _REPOST):
        raise NotAPostError("Bluesky events other than posts")
    if commit["operation"] == "delete":
        return deletion(commit["rkey"], seen, user_id=user)
    is_repost = commit["collection"] == _REPOST
    return {
        "post_id": commit["rkey"],
        "user_id": user,
        "created_at": commit["record"]["createdAt"],
        "edited_at": seen if commit["operation"] == "update" else None,
        "text": "" if is_repost else commit["record"]["text"],  # a repost is only a reference
        "is_repost": is_repost,
    }


SHAPES: list[Shape | Page] = [Shape("Bluesky", "bluesky", "did time_us kind", None, _event)]
