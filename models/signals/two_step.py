"""The two-step classifier: how many of the posts read as depressive, in what order and when."""

from typing import Annotated

from earlyrisk.models.compiled import Array, inlined
from earlyrisk.models.fusion import tempered
from earlyrisk.models.rows import Byte, Flag, Rows
from earlyrisk.models.signal import Around, Context, Part, PostRecord, Signal, Window
from earlyrisk.models.step_two import CLASSES, UNREAD, period_of, step_two_log_odds, twelve_numbers
from earlyrisk.wording import counted


class LabelledPost(PostRecord):
    depressive: Flag
    leaning: Byte


class LabelCounts(Window):
    periods: Annotated[Array, "i2", CLASSES, 3]
    pairs: Annotated[Array, "i2", CLASSES, CLASSES]


@inlined
def _class_of(post: LabelledPost) -> int:
    return int(post.depressive) + (0 if post.read else UNREAD)


@inlined
def _neighbour(posts: Rows[LabelledPost], at: int, step: int, stop: int) -> int:
    """The class of the next post in that direction, or -1."""
    for i in range(at + step, stop, step):
        if not posts[i].deleted:
            return _class_of(posts[i])
    return -1


@inlined
def _tally(window: LabelCounts, post: LabelledPost, sign: int, around: Around) -> None:
    own = _class_of(post)
    before = _neighbour(around.posts, around.at, -1, around.start - 1)
    after = _neighbour(around.posts, around.at, 1, around.stop)
    window.periods[own, period_of(post.hour)] += sign
    if before >= 0:
        window.pairs[before, own] += sign
    if after >= 0:
        window.pairs[own, after] += sign
    if before >= 0 and after >= 0:
        window.pairs[before, after] -= sign


@inlined
def _step_two(window: LabelCounts, context: Context) -> float:
    numbers, read = context.workings.two_step, 0
    twelve_numbers(window.periods, window.pairs, False, numbers)
    for period in range(3):
        read += window.periods[0, period] + window.periods[1, period]
    return tempered(step_two_log_odds(context.step_two, numbers), read)


@inlined
def _weigh(post: LabelledPost) -> int:
    return post.leaning if post.read and post.depressive else 0


def _reasons(posts: Rows[LabelledPost]) -> list[str]:
    alike, read = int((posts["read"] & posts["depressive"]).sum()), int(posts["read"].sum())
    wording = f"In {alike:,} of {counted(read, 'post')}, the wording resembles that of"
    return [f"{wording} the depressed members whom the model learnt from"] if alike else []


# It also learns the habits of its corpus, so it starts low and must earn its weight.
_PART = Part("two_step", "posts that read as depressive (two-step)", _step_two, 0.25, 0.5)
SIGNAL = Signal("two-step", LabelledPost, LabelCounts, _tally, _weigh, _reasons, (_PART,))
