"""Table 1's 78 features, from a window's running counts."""

import numpy as np

from earlyrisk.events import VISUAL_SIZE
from earlyrisk.models.compiled import Array, Row, inlined, vectorised
from earlyrisk.models.features import FEATURES
from earlyrisk.state.records import MISSING, RATIO_SCALE, VISUAL_SCALE

_TEXT_LENGTH = FEATURES.index("text_length")
_VISUAL = FEATURES.index("saturation")
_GENDER = FEATURES.index("gender")
_NAME_LENGTH = FEATURES.index("name_length")
_POST_COUNT = FEATURES.index("post_count")
_ORIGINAL_RATIO = FEATURES.index("original_ratio")
_PICTURE_RATIO = FEATURES.index("picture_ratio")
_HOURS = FEATURES.index("hour_00")
_REPOSTS = FEATURES.index("reposts_per_post")
_REPLIES = FEATURES.index("replies_per_post")
_MENTIONS = FEATURES.index("mentions_per_post")
_MUTUAL_RATIO = FEATURES.index("mutual_ratio")
_PROFILE_COUNTS = tuple(
    map(FEATURES.index, ("followers", "following", "favorites", "total_post_count"))
)


@inlined
def _per(count: int) -> float:
    return 1 / count if count > 0 else np.nan


@inlined
def _known(value: int) -> float:
    return np.nan if value == MISSING else value


@vectorised
def table_one(user: Row, posts: Array, out: Array) -> None:
    per_post, per_image = _per(user.posts), _per(user.images * VISUAL_SCALE)
    for i in range(len(user.words)):
        out[i] = user.words[i] * per_post
    out[_TEXT_LENGTH] = user.length * per_post
    for i in range(VISUAL_SIZE):
        out[_VISUAL + i] = user.visual[i] * per_image
    for i in range(24):
        out[_HOURS + i] = user.hours[i] * per_post
    out[_POST_COUNT] = user.posts
    out[_ORIGINAL_RATIO] = user.originals * _per(user.with_origin)
    out[_PICTURE_RATIO] = user.pictured * per_post if user.with_images else np.nan
    out[_REPOSTS] = user.reposts * _per(user.with_reposts)
    out[_REPLIES] = user.replies * _per(user.with_replies)
    out[_MENTIONS] = user.mentions * per_post

    out[_GENDER] = out[_NAME_LENGTH] = out[_MUTUAL_RATIO] = np.nan
    for feature in _PROFILE_COUNTS:
        out[feature] = np.nan
    if not user.with_profile:
        return
    for at in range(user.start + user.size - 1, user.start - 1, -1):
        post = posts[at]
        if post.has_profile:
            for i, feature in enumerate(_PROFILE_COUNTS):
                out[feature] = _known(post.profile[i])
            out[_GENDER], out[_NAME_LENGTH] = _known(post.gender), _known(post.name_length)
            out[_MUTUAL_RATIO] = _known(post.mutual_ratio) / RATIO_SCALE
            return
