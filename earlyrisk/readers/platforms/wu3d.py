"""WU3D, the Weibo User Depression Detection Dataset: a record per user, with no ids."""

from hashlib import blake2b
from typing import Any

from earlyrisk.readers.builder import add_label
from earlyrisk.readers.cells import as_flag, as_text, is_missing
from earlyrisk.readers.json_records import Record
from earlyrisk.readers.platforms.shape import Page, Shape
from earlyrisk.readers.sources import Source

_GENDERS = {"男": "male", "女": "female"}
_LABEL_OF_FILE = {"depressed": 1, "normal": 0}


def shapes() -> list[Shape | Page]:
    holders: dict[str, str] = {}  # nickname -> the digest of the first user to have it

    def tweets(user: Record, source: Source) -> list[Any]:
        """A user's id is their nickname, with a digest after it if an earlier user had it too."""
        name = as_text(user.get("nickname")).strip()
        digest = blake2b(ascii(user["tweets"][:3]).encode(), digest_size=4).hexdigest()
        first = name and holders.setdefault(name, digest) == digest
        user_id = name if first else f"{name}#{digest}"
        label = user.get("label", _LABEL_OF_FILE.get(source.path.name.partition(".")[0].lower()))
        add_label(user_id, label, source, "")
        author = {
            "user_id": user_id,
            "gender": _GENDERS.get(user.get("gender", "")),
            "followers": user.get("num_of_follower"),
            "following": user.get("num_of_following"),
            "post_count": user.get("all_tweet_count"),
            "name_length": len(name) or None,
        }
        return [{**tweet, "_author": author} for tweet in user["tweets"]]

    return [
        Page("tweets nickname|num_of_follower", "tweets", tweets),
        Shape("WU3D", "weibo", "_author", "_author", _tweet),
    ]


def _tweet(tweet: Record) -> Record:
    original = tweet.get("tweet_is_original")
    return {
        **tweet["_author"],
        "created_at": tweet["posting_time"],
        "timezone": "Asia/Shanghai",
        "text": tweet["tweet_content"],
        "is_repost": None if is_missing(original) else not as_flag(original),
        "likes": tweet.get("num_of_likes"),
        "reposts": tweet.get("num_of_forwards"),
        "replies": tweet.get("num_of_comments"),
    }
