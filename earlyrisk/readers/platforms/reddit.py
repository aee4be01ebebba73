"""Reddit's listings, and Pushshift's replies and dumps."""

from typing import Any

from earlyrisk.readers.cells import as_number, as_text, is_missing
from earlyrisk.readers.json_records import Record
from earlyrisk.readers.platforms.markup import unescaped, without_quotes
from earlyrisk.readers.platforms.shape import Page, Shape
from earlyrisk.readers.sources import Source


def _post(post: Record) -> Record:
    body = as_text(post.get("body") or post.get("selftext"))
    title = unescaped(as_text(post.get("title")))
    if title and body == "[removed]":
        body = ""  # a moderator hid the body; the title still stands
    score, edited = post.get("score"), post.get("edited")
    fields = {
        "post_id": post["id"],
        "user_id": post["author"] or "[deleted]",
        "created_at": post["created_utc"],
        "text": without_quotes(unescaped(body)),
        "title": title,
        "edited_at": edited if len(str(edited)) > len("False") else None,  # a flag, or a time
        "is_repost": not is_missing(post.get("crosspost_parent")),
        "likes": None if is_missing(score) else max(as_number(score), 0),
        "replies": post.get("num_comments"),
    }
    return deleted_if_gone(fields)


def deleted_if_gone(fields: Record) -> Record:
    """Reddit leaves a marker in place of a deleted post's text."""
    if fields.get("text") in ("[deleted]", "[removed]") and fields.get("post_id"):
        return {**fields, "type": "delete_post"}
    return fields


def _thing(thing: Record, _: Source) -> list[Any]:
    """The API wraps everything in `kind` and `data`, and nests replies in their comment."""
    data = thing["data"]
    if thing["kind"] == "Listing":
        return list(data["children"])
    if thing["kind"] == "more":  # ids of comments that were not fetched
        return []
    return [data, data["replies"]] if data.get("replies") else [data]


_KEYS = "id author created_utc body|selftext subreddit|subreddit_id|permalink|link_id|selftext"

SHAPES: list[Shape | Page] = [
    Shape("Reddit", "reddit", _KEYS, None, _post, flat=True),
    Page("kind data", "data", _thing),
]
