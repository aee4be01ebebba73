"""Discourse's topics, lists of posts, and its `posts` table."""

from typing import Any

from earlyrisk.readers.cells import as_count, as_flag, as_text, is_missing
from earlyrisk.readers.json_records import Record
from earlyrisk.readers.platforms.markup import from_html
from earlyrisk.readers.platforms.shape import NotAPostError, Page, Shape, deletion
from earlyrisk.readers.sources import Source

_REGULAR_POST = 1  # the others are moderators' actions, such as pinning, and staff whispers
_LIKE = 2


def _post(post: Record) -> Record:
    user = as_text(post.get("user_id") if "user_id" in post else post["username"]) or "[deleted]"
    if user.startswith("-") or as_count(post.get("post_type") or 1) != _REGULAR_POST:
        raise NotAPostError("Discourse's bots, notices and whispers")
    if not is_missing(post.get("deleted_at")):
        return deletion(post["id"], post["deleted_at"], user_id=user)
    if as_flag(post.get("user_deleted") or False):
        return deletion(post["id"], post.get("updated_at") or post["created_at"], user_id=user)
    actions = post.get("actions_summary")
    likes = post.get("like_count")
    if isinstance(actions, list):
        likes = sum(action.get("count", 0) for action in actions if action["id"] == _LIKE)
    return {
        "post_id": post["id"],
        "user_id": user,
        "created_at": post["created_at"],
        "edited_at": post.get("updated_at") if as_count(post.get("version") or 1) > 1 else None,
        "text": from_html(post["cooked"]),
        # The title is the words of who opened the topic.
        "title": post.get("topic_title") if as_text(post.get("post_number")) == "1" else None,
        "likes": likes,
        "replies": post.get("reply_count"),
    }


def _topic(topic: Record, _: Source) -> list[Any]:
    return [{"topic_title": topic.get("title"), **post} for post in topic["post_stream"]["posts"]]


SHAPES: list[Shape | Page] = [
    Shape("Discourse", "discourse", "id cooked created_at user_id|username", None, _post, True),
    Page("post_stream", "post_stream", _topic),
]
