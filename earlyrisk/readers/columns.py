"""Which column holds which field."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from earlyrisk.errors import RejectedError

# A field's other usual names, the likeliest first. Case and punctuation do not count.
Names = Mapping[str, str]
_USER = "author_id member_id participant_id subject_id account_id uid author user username"
_LABEL = "is_depressed depressed depression class target truth 标签"
PROFILE_COLUMNS: Names = {
    "followers": "profile_followers followers_count follower_count user_followers_count",
    "following": "profile_following following_count friends_count user_friends_count",
    "favorites": "profile_favorites user_favourites_count",
    "post_count": "profile_post_count statuses_count user_statuses_count",
    "mutual_ratio": "profile_mutual_ratio",
    "gender": "profile_gender",
    "name_length": "profile_name_length",
}
POST_COLUMNS: Names = {
    "post_id": "comment_id tweet_id status_id message_id id_str id",
    "user_id": f"{_USER} screen_name author_name member participant nickname handle 用户id 用户",
    "created_at": "created_utc post_created created timestamp datetime posted_at published_at "
    "posting_time date_posted date post_date created_date created_time post_time time 发布时间",
    "text": "full_text post_text tweet_text body selftext content message tweet comment post raw "
    "内容 正文 微博正文",
    "time_of_day": "time post_time created_time",
    "title": "post_title 标题",
    "edited_at": "",
    "url": "post_url",
    "deleted_at": "date_deleted removed_at",
    "is_deleted": "deleted",
    "visibility": "archetype topic_archetype",
    "is_private": "private user_protected author_protected",
    "is_bot": "author_is_bot author_bot account_bot user_is_bot",
    "backfill": "",
    "platform": "",
    "timezone": "tz",
    "is_repost": "is_retweet",
    "likes": "like_count likes_count favorite_count public_metrics_like_count",
    "reposts": "repost_count retweet_count retweets public_metrics_retweet_count",
    "replies": "reply_count replies_count num_comments public_metrics_reply_count",
    "visual": "",
    "images": "",
    "profile": "",
    **PROFILE_COLUMNS,
    "type": "",
    "episode_id": "",
    "verdict": "",
    "event_id": "",
    "alert_id": "",
    "reviewer": "",
    "label": _LABEL,
}
USER_COLUMNS: Names = {
    "user_id": f"{_USER} screen_name subject member participant nickname 用户id 用户 id",
    "label": _LABEL,
}
_DATES_ALONE = ("date", "dateposted", "postdate", "createddate")


def plain(name: object) -> str:
    """`Created At ` is `created_at`."""
    return re.sub(r"[\W_]+", "_", unicodedata.normalize("NFKC", str(name)).lower()).strip("_")


def flatten(record: dict[str, Any], depth: int = 2) -> dict[str, Any]:
    """`{"user": {"id": 7}}` has the column `user.id`."""
    if not depth or dict not in map(type, record.values()):
        return record
    row: dict[str, Any] = {}
    for name, value in record.items():
        if isinstance(value, dict):
            row |= {f"{name}.{inner}": cell for inner, cell in flatten(value, depth - 1).items()}
        else:
            row[name] = value
    return row


def _key(name: object) -> str:
    return plain(name).replace("_", "")


def respelled(header: Iterable[str], usual: Iterable[str]) -> dict[str, str]:
    """Each column's usual spelling: `AuthorID` is `author_id`."""
    known = {_key(name): name for name in usual}
    return {column: known.get(_key(column)) or plain(column) for column in header}


@dataclass(frozen=True)
class Layout:
    columns: dict[str, str]  # field -> column
    repeated: list[str]  # those of them that the header has twice
    unmatched: list[str]  # what --map asked for and the header lacks
    header: Sequence[str]

    def has(self, *fields: str) -> bool:
        return not self.repeated and all(field in self.columns for field in fields)

    def require(self, *fields: str) -> None:
        if self.repeated:
            raise RejectedError(f"two columns are called `{self.repeated[0]}`; rename one")
        if missing := [field for field in fields if field not in self.columns]:
            # A row that is not surely a header may be a post, and must not be quoted.
            names = ", ".join(filter(None, self.header[:30]))
            among = f" among {names}" if len(self.columns) > 1 else ""
            fixes = []
            if len(set(filter(None, self.header)) - set(self.columns.values())) >= len(missing):
                fixes.append(f"name it with --map {missing[0]}=COLUMN")
            if missing == ["user_id"]:
                fixes.append("if one member wrote it all, give --user ID")
            fix = " or, ".join(fixes) or "a post needs a user, a date and a text"
            raise RejectedError(f"no column for {' or '.join(missing)}{among}; {fix}")

    def renamed(self) -> dict[str, str]:
        return {
            field: column
            for field, column in self.columns.items()
            if column not in (field, f"profile.{field}")
        }

    @cached_property
    def description(self) -> str:
        """What was taken for what, where that is not plain from the names."""
        return self.describe(self.renamed())

    def describe(self, columns: Mapping[str, str]) -> str:
        taken = [f"{column} as {field}" for field, column in columns.items()]
        parts = [f"took {', '.join(taken)}"] if taken else []
        return "; ".join(parts + [f"no column matches --map {pair}" for pair in self.unmatched])


class Matcher:
    """Finds fields in headers by their usual names, and by those that the user gave."""

    def __init__(self, names: Names, mapped: Mapping[str, str]) -> None:
        self._mapped = {field: column for field, column in mapped.items() if field in names}
        self._usual = {
            field: [_key(name) for name in (field, *others.split())]
            for field, others in names.items()
            if field not in mapped or mapped[field]
        }

    def layout(self, header: Iterable[str]) -> Layout:
        header = list(header)
        found: dict[str, list[str]] = {}
        for column in sorted(filter(None, header), key=lambda name: "." in name):
            found.setdefault(_key(column), []).append(column)
        keys = {field: _key(name) for field, name in self._mapped.items() if _key(name) in found}
        unmatched = [f"{f}={name}" for f, name in self._mapped.items() if name and f not in keys]
        for field, usual in self._usual.items():
            if field == "time_of_day" and keys.get("created_at") not in _DATES_ALONE:
                continue
            free = [key for key in usual if key in found and key not in keys.values()]
            if free:
                keys.setdefault(field, free[0])
        repeated = [found[k][0] for k in keys.values() if found[k][1:] and "." not in found[k][1]]
        columns = {field: found[key][0] for field, key in keys.items()}
        return Layout(columns, repeated, unmatched, header)
