"""A window's running counts, changed by one post at a time."""

from earlyrisk.events import VISUAL_SIZE
from earlyrisk.models.compiled import Array, Row, compiled, inlined
from earlyrisk.models.step_two import UNREAD, period_of
from earlyrisk.models.symptoms import PRESENT
from earlyrisk.state.records import DAY, MISSING


@inlined
def _class_of(post: Row) -> int:
    return int(post.depressive) + (0 if post.read else UNREAD)


@inlined
def _neighbour(posts: Array, at: int, step: int, stop: int) -> int:
    """The class of the next post in that direction, or -1."""
    for i in range(at + step, stop, step):
        if not posts[i].deleted:
            return _class_of(posts[i])
    return -1


@inlined
def _gap(posts: Array, at: int, step: int, stop: int, least_evidence: int) -> int:
    """The time to the next screened post with that much evidence, up to a day."""
    for i in range(at + step, stop, step):
        gap = int(abs(posts[i].at - posts[at].at))
        if gap >= DAY:
            break
        if posts[i].screened and posts[i].evidence >= least_evidence:
            return gap
    return DAY


@inlined
def _time_covered(posts: Array, start: int, stop: int, at: int, least_evidence: int) -> int:
    """What this post adds to the union of the 24 hours after each such post.

    Unlike calendar days, this does not depend on where midnight falls.
    """
    before = _gap(posts, at, -1, start - 1, least_evidence)
    after = _gap(posts, at, 1, stop, least_evidence)
    return before + after - min(before + after, DAY)


@compiled
def tally(user: Row, posts: Array, heap: Array, start: int, stop: int, at: int, sign: int) -> None:
    """Add `posts[at]` to the counts of the window `posts[start:stop]`, or take it away."""
    post = posts[at]
    if post.deleted:
        return
    user.posts += sign
    user.readable += sign * (post.read or post.screened)
    user.hours[post.hour] += sign

    own = _class_of(post)
    before, after = _neighbour(posts, at, -1, start - 1), _neighbour(posts, at, 1, stop)
    user.periods[own, period_of(post.hour)] += sign
    if before >= 0:
        user.pairs[before, own] += sign
    if after >= 0:
        user.pairs[own, after] += sign
    if before >= 0 and after >= 0:
        user.pairs[before, after] -= sign

    for i in range(len(post.words)):
        user.words[i] += sign * post.words[i]
    user.length += sign * post.length
    user.mentions += sign * post.mentions

    if post.screened:
        user.screened += sign
        user.evidence += sign * post.evidence
        user.active_time += sign * _time_covered(posts, start, stop, at, 0)
    if post.evidence >= PRESENT:
        user.symptom_time += sign * _time_covered(posts, start, stop, at, PRESENT)
        for i in range(len(post.symptoms)):
            user.symptoms[i] += sign * (post.symptoms[i] >= PRESENT)

    user.with_profile += sign * post.has_profile
    user.with_origin += sign * (post.is_repost != MISSING)
    user.originals += sign * (post.is_repost == 0)
    user.with_reposts += sign * (post.reposts != MISSING)
    user.reposts += sign * max(post.reposts, 0)
    user.with_replies += sign * (post.replies != MISSING)
    user.replies += sign * max(post.replies, 0)
    user.with_images += sign * (post.images != MISSING)
    if post.images > 0:
        user.pictured += sign
        user.images += sign * post.images
        for i in range(VISUAL_SIZE):
            byte = post.extra + post.id_size + 2 * i
            user.visual[i] += sign * (heap[byte] + 256 * heap[byte + 1])
