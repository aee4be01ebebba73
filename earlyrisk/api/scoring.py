"""Single posts' scores, with no window and no alert."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, overload

import numpy as np
from msgspec import Struct, to_builtins

from earlyrisk.api.inputs import ModelSource, checked_events, is_frame, model_from
from earlyrisk.errors import InputError
from earlyrisk.events import Id, Post
from earlyrisk.models.bundle import Model
from earlyrisk.settings import TIMEZONE
from earlyrisk.stream.engine.batch import score_posts

if TYPE_CHECKING:
    from pandas import DataFrame

Texts = Iterable[str | Post | Mapping[str, Any]]

# What a bare text lacks of a post. Some models weigh the hour, so it gets a weekday's noon.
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


def scores_of(posts: Sequence[Post], model: Model, timezone: str) -> list[Score]:
    records, scores = score_posts(posts, model, timezone)
    evidence = model.post_scores(records, scores)
    scored = evidence == evidence
    rows = map(
        Score,
        [post.post_id for post in posts],
        [post.user_id for post in posts],
        np.where(scored, evidence, 0).round(6).tolist(),
        records["depressive"].tolist(),
        scored.tolist(),
        *scores.statements.round(6).T.tolist(),
    )
    return list(rows)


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
    if not is_frame(posts):
        return _rows(posts, loaded, timezone)
    is_texts = "text" in posts and not {"user_id", "created_at"} <= set(posts)
    rows = _rows(posts["text"].fillna("") if is_texts else posts, loaded, timezone)
    columns = [name for name in Score.__struct_fields__ if not (is_texts and name in _IDS)]
    # Rows that are not posts, such as deletions, have no score.
    return type(posts)(rows, posts.index if len(rows) == len(posts) else None, columns)


def _rows(given: "Texts | DataFrame", model: Model, timezone: str) -> list[dict[str, Any]]:
    if isinstance(given, str | Mapping | Post):
        raise InputError("give a list of texts or posts, even for one")
    events: Any = given
    if not is_frame(given):
        events = [_NAMELESS | {"text": each} if isinstance(each, str) else each for each in given]
    posts = [event for event in checked_events(events, timezone) if isinstance(event, Post)]
    rows: list[dict[str, Any]] = to_builtins(scores_of(posts, model, timezone))
    for row in rows:
        if row["post_id"] == row["user_id"] == "-":
            del row["post_id"], row["user_id"]
    return rows
