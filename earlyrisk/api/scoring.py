"""Single posts' scores, with no window and no alert."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any, overload

import numpy as np
from msgspec import Struct, to_builtins

from earlyrisk.api.inputs import (
    ModelSource,
    checked_chunks,
    checked_texts,
    chunks_of,
    is_frame,
    model_from,
)
from earlyrisk.errors import InputError
from earlyrisk.events import Event, Id, Post
from earlyrisk.models.bundle import Model
from earlyrisk.models.compiled import Array
from earlyrisk.models.cores import results_of
from earlyrisk.models.own_words import own_words
from earlyrisk.models.packed import Packed
from earlyrisk.models.rows import new_rows
from earlyrisk.models.scorer import score_texts
from earlyrisk.models.signals import POST
from earlyrisk.settings import TIMEZONE
from earlyrisk.stream.engine.batch import full_texts
from earlyrisk.stream.engine.fields import local_clock, micros

if TYPE_CHECKING:
    from pandas import DataFrame

Texts = Iterable[str | Post | Mapping[str, Any]]
Columns = list[Any]  # a list or an array for each field of `Score`
_Job = Callable[[], Columns]

# What a bare text lacks of a post. Some models weigh the hour, so it gets a weekday's noon.
_NOON = 12
_NAMELESS = {"post_id": "-", "user_id": "-", "created_at": 1_767_787_200, "timezone": "UTC"}
_IDS = ("post_id", "user_id")


class Score(Struct, gc=False):
    post_id: Id
    user_id: Id
    score: float
    depressive: bool
    scored: bool
    self_harm: float
    urgent: float
    disclosure: float


def scores_of(
    chunks: Iterable[Sequence[Event]],
    model: Model,
    timezone: str,
    is_waiting: Callable[[], bool] = bool,
) -> Iterator[list[Score]]:
    """Of the posts among these events."""
    return map(_rows, results_of(_post_jobs(chunks, model, timezone), is_waiting))


@overload
def score(
    posts: "DataFrame", model: ModelSource = None, timezone: str = TIMEZONE
) -> "DataFrame": ...
@overload
def score(  # type: ignore[overload-cannot-match, unused-ignore]
    posts: Texts, model: ModelSource = None, timezone: str = TIMEZONE
) -> list[dict[str, Any]]: ...
def score(posts: Any, model: ModelSource = None, timezone: str = TIMEZONE) -> Any:
    """For each text or post, what `earlyrisk score` prints. A bare text's row has no ids.

    A DataFrame, of posts or with just a `text` column, gives a DataFrame.
    """
    loaded = model_from(model, timezone)
    if isinstance(posts, str | Mapping | Post):
        raise InputError("give a list of texts or posts, even for one")
    if not is_frame(posts):
        parts = results_of(_jobs(list(posts), loaded, timezone))
        return list(chain.from_iterable(map(_dicts, parts)))

    is_texts = "text" in posts and not {"user_id", "created_at"} <= set(posts)
    given = posts["text"].fillna("").tolist() if is_texts else posts
    pieces = zip(*results_of(_jobs(given, loaded, timezone)), strict=True)
    columns = {
        name: list(chain.from_iterable(own)) if name in _IDS else np.concatenate(own)
        for name, own in zip(Score.__struct_fields__, pieces, strict=False)
    }
    names = [name for name in Score.__struct_fields__ if not (is_texts and name in _IDS)]
    # Rows that are not posts, such as deletions, have no score.
    is_whole = len(columns.get("score", ())) == len(posts)
    return type(posts)(columns, posts.index if is_whole else None, names)


def _jobs(given: "list[Any] | DataFrame", model: Model, timezone: str) -> Iterator[_Job]:
    if isinstance(given, list):
        if (texts := checked_texts(given)) is not None:
            return _text_jobs(texts, model)
        given = [_NAMELESS | {"text": each} if isinstance(each, str) else each for each in given]
    return _post_jobs(checked_chunks(given, timezone), model, timezone)


def _text_jobs(texts: list[str], model: Model) -> Iterator[_Job]:
    for some in chunks_of(texts):
        records, ids = new_rows(POST, len(some)), [_NAMELESS["post_id"]] * len(some)
        records["hour"], weekend = _NOON, np.zeros(len(some), bool)
        yield partial(_columns, model, [ids, ids], own_words(some), weekend, records)


def _post_jobs(chunks: Iterable[Sequence[Event]], model: Model, timezone: str) -> Iterator[_Job]:
    for events in chunks:
        posts = [event for event in events if isinstance(event, Post)]
        records, at = new_rows(POST, len(posts)), micros([post.created_at for post in posts])
        records["hour"], weekend = local_clock(posts, at, timezone)
        records["is_repost"] = np.frombuffer(bytes([post.is_repost or 0 for post in posts]), "i1")
        ids = [[post.post_id for post in posts], [post.user_id for post in posts]]
        yield partial(_columns, model, ids, own_words(full_texts(posts)), weekend, records)


def _columns(model: Model, ids: Columns, texts: Packed, weekend: Array, records: Array) -> Columns:
    scores = score_texts(model.scorer, texts, weekend, records)
    evidence = model.post_scores(records, scores)
    scored = evidence == evidence
    shown = np.where(scored, evidence, 0).round(6)
    return [*ids, shown, records["depressive"].copy(), scored, *scores.statements.round(6).T]


def _rows(columns: Columns) -> list[Score]:
    post_ids, user_ids, *numbers = columns
    return list(map(Score, post_ids, user_ids, *map(np.ndarray.tolist, numbers)))


def _dicts(columns: Columns) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = to_builtins(_rows(columns))
    for row in rows:
        if row["post_id"] == row["user_id"] == "-":
            del row["post_id"], row["user_id"]
    return rows
