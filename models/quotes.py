"""Which n-grams of a post are its author's own, and which repeat someone else.

Passed over: all that follows `RT @name` or `//@name`, three or more tokens between quotation or
title marks, and a sentence after a leading `>`. An unclosed quotation mark hides nothing.
"""

import numpy as np

from earlyrisk.models.compiled import Array, compiled, inlined
from earlyrisk.models.table import build_table, find
from earlyrisk.models.text import MENTION, tokens_of

_RT, _SLASH, _ANGLE, _STRAIGHT = tokens_of('rt / > "')["hash"]
_CURLY, _CORNER, _TITLE = tokens_of("“「《")["hash"]
_END_CURLY, _END_CORNER, _END_TITLE = tokens_of("”」》")["hash"]
_OPENERS = build_table(np.array([_RT, _SLASH, _ANGLE, _STRAIGHT, _CURLY, _CORNER, _TITLE]))
_SHORTEST = 3  # fewer tokens in quotes are the author's own irony: I am "fine"


@inlined
def _next_token(grams: Array, at: int, count: int) -> int:
    at += 1
    while at < count and grams[at]["order"] > 1:
        at += 1
    return at


@inlined
def _is_token(grams: Array, at: int, count: int, hashed: np.uint64) -> bool:
    return at < count and bool(grams[at]["hash"] == hashed)


@compiled
def next_own(grams: Array, at: int, count: int, horizon: int) -> tuple[int, int]:
    """The first of `grams[at:count]` that is the author's own (or `count`), and the next horizon.

    No quotation closes past the `horizon`, which starts at `count`. It keeps the search linear.
    """
    while at < count:
        hashed, after = grams[at]["hash"], _next_token(grams, at, count)
        if hashed in (_RT, _SLASH):
            if hashed == _SLASH:
                doubled = _is_token(grams, after, count, _SLASH)
                after = _next_token(grams, after, count) if doubled else count
            return (count if _is_token(grams, after, count, MENTION) else at), horizon
        if hashed == _ANGLE:
            if after == count or (at > 0 and grams[after]["sentence"] == grams[at]["sentence"]):
                break
            at = after
            while at < count and grams[at]["sentence"] == grams[after]["sentence"]:
                if at > after and grams[at]["hash"] == _ANGLE:
                    break
                at += 1
        elif hashed in (_STRAIGHT, _CURLY, _CORNER, _TITLE):
            ends, inside = (_STRAIGHT, _END_CURLY, _END_CORNER, _END_TITLE), 0
            while after < horizon and grams[after]["hash"] not in ends:
                after, inside = _next_token(grams, after, count), inside + 1
            if after >= horizon:
                return at, min(at, horizon)
            if inside < _SHORTEST or (hashed == _STRAIGHT and _closes_irony(grams, at)):
                break
            at = _next_token(grams, after, count)
        else:
            break
    return at, horizon


@inlined
def _closes_irony(grams: Array, at: int) -> bool:
    """Whether the straight quotation mark at `at` ends a quotation too short to pass over."""
    seen = 0
    while at > 0 and seen < _SHORTEST:
        at -= 1
        if grams[at]["hash"] in (_STRAIGHT, _CURLY):
            return True
        seen += grams[at]["order"] == 1
    return False


@inlined
def may_quote(hashed: np.uint64) -> bool:
    """A quick test: only at these tokens can `next_own` move on."""
    return find(_OPENERS, hashed) >= 0  # `in` would become a search that always mispredicts


@compiled
def own_ngrams(grams: Array, bounds: Array) -> Array:
    """Whether each n-gram of many posts is its author's own, for training."""
    is_own = np.zeros(len(grams), np.bool_)
    for i in range(len(bounds) - 1):
        post = grams[bounds[i] : bounds[i + 1]]
        at, horizon = next_own(post, 0, len(post), len(post))
        while at < len(post):
            is_own[bounds[i] + at] = True
            at, horizon = next_own(post, at + 1, len(post), horizon)
    return is_own
