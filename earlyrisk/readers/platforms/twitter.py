"""Twitter's API v1.1 and v2: tweets, pages, streams and compliance events."""

import re
from datetime import UTC, timedelta, timezone
from typing import Any

from earlyrisk.readers.cells import as_id
from earlyrisk.readers.dates import as_time
from earlyrisk.readers.json_records import Record
from earlyrisk.readers.platforms.markup import unescaped
from earlyrisk.readers.platforms.shape import NotAPostError, Page, Shape, deletion
from earlyrisk.readers.sources import Source

_ID_EPOCH_MS = 1_288_834_974_657


def _v1(tweet: Record) -> Record:
    user, original = tweet["user"], tweet.get("retweeted_status")
    time = as_time(tweet["created_at"], None, UTC)
    if user.get("utc_offset"):
        time = time.astimezone(timezone(timedelta(seconds=user["utc_offset"])))
    return {
        "post_id": tweet.get("id_str") or tweet["id"],
        "user_id": user.get("id_str") or user["id"],
        "created_at": time,
        "text": _whole(_v1_text(tweet), original and _v1_text(original)),
        "is_repost": bool(original),
        "likes": tweet.get("favorite_count"),
        "reposts": tweet.get("retweet_count"),
        "replies": tweet.get("reply_count"),
        "followers": user.get("followers_count"),
        "following": user.get("friends_count"),
        "favorites": user.get("favourites_count"),
        "post_count": user.get("statuses_count"),
        "name_length": len(user.get("name") or "") or None,
    }


def _v1_text(tweet: Record) -> Any:
    return (tweet.get("extended_tweet") or tweet).get("full_text") or tweet["text"]


def _v2(tweet: Record) -> Record:
    originals = [ref for ref in tweet.get("referenced_tweets") or [] if ref["type"] == "retweeted"]
    author = tweet.get("author") or {}
    counts, profile = tweet.get("public_metrics") or {}, author.get("public_metrics") or {}
    fields = {
        "post_id": tweet["id"],
        "user_id": tweet["author_id"],
        "created_at": tweet.get("created_at") or _time_of_id(tweet["id"]),
        "text": _whole(_v2_text(tweet), _v2_text(originals[0]) if originals else None),
        "is_repost": bool(originals),
        "likes": counts.get("like_count"),
        "reposts": counts.get("retweet_count"),
        "replies": counts.get("reply_count"),
        "followers": profile.get("followers_count"),
        "following": profile.get("following_count"),
        "favorites": profile.get("like_count"),
        "post_count": profile.get("tweet_count"),
        "name_length": len(author.get("name") or "") or None,
    }
    first = (tweet.get("edit_history_tweet_ids") or [tweet["id"]])[0]
    if first != tweet["id"] and not originals:  # an edit has an id of its own, but counts once
        fields.update(post_id=first, created_at=_time_of_id(first), edited_at=fields["created_at"])
    return fields


def _v2_text(tweet: Record) -> Any:
    return (tweet.get("note_tweet") or tweet).get("text")


def _whole(text: str, retweeted: str | None) -> str:
    """A retweet's own text is cut at 140 characters."""
    if retweeted:
        prefix = re.match(r"RT @\w+: ", text)
        text = (prefix[0] if prefix else "") + retweeted
    return unescaped(text)


def _time_of_id(tweet_id: Any) -> int:
    """Since 2010 an id's upper bits are its time in milliseconds."""
    if (number := int(as_id(tweet_id))) < 2**40:
        raise ValueError
    return (number >> 22) + _ID_EPOCH_MS


def _v2_page(page: Record, _: Source) -> list[Any]:
    """Its tweets, each with its author and what it refers to, as twarc flattens them."""
    users = {user["id"]: user for user in page["includes"].get("users", [])}
    others = {tweet["id"]: tweet for tweet in page["includes"].get("tweets", [])}
    return [
        {
            **tweet,
            "author": users.get(tweet.get("author_id")),
            "referenced_tweets": [
                others.get(ref["id"], {}) | ref for ref in tweet.get("referenced_tweets", [])
            ],
        }
        for tweet in (page["data"] if isinstance(page["data"], list) else [page["data"]])
    ]


def _stream_deletion(event: Record) -> Record:
    notice = event["delete"]
    if tweet := notice.get("tweet"):
        return deletion(tweet["id"], notice["event_at"], user_id=tweet["author_id"])
    status = notice["status"]
    post_id, user_id = (status.get(f"{key}_str") or status[key] for key in ("id", "user_id"))
    return deletion(post_id, notice.get("timestamp_ms") or _time_of_id(post_id), user_id=user_id)


def _batch_compliance(event: Record) -> Record:
    if event["action"] != "delete" or event["reason"] == "scrub_geo":
        raise NotAPostError("compliance events other than deletions")
    return deletion(event["id"], event.get("redacted_at") or event.get("created_at"))


_V1_KEYS = "user created_at id|id_str text|full_text id_str|retweet_count"
_V2_KEYS = "id author_id text public_metrics|referenced_tweets|edit_history_tweet_ids|__twarc"

SHAPES: list[Shape | Page] = [
    Shape("Twitter v1.1", "twitter", _V1_KEYS, "user", _v1),
    Shape("Twitter v2", "twitter", _V2_KEYS, None, _v2),
    Shape("Twitter deletions", "twitter", "delete", "delete", _stream_deletion),
    Shape("Twitter compliance events", "twitter", "id action reason", None, _batch_compliance),
    Page("data includes", "includes", _v2_page),
]
