"""The engine's inner loop: put each post in its window, assess the window, apply the policy."""

from typing import NamedTuple

import numpy as np

from earlyrisk.models.compiled import Array, Row, compiled, inlined
from earlyrisk.models.vectors import prefetch
from earlyrisk.state import window
from earlyrisk.state.counts import tally
from earlyrisk.state.features import table_one
from earlyrisk.state.records import DAY, NEVER, USER, WINDOW, Arena
from earlyrisk.stream import policy
from earlyrisk.stream.evidence import FINDINGS, gather
from earlyrisk.stream.risk import VIEW, Assessor, assess, case_of

OUTCOMES = (*window.CHANGES, "no_consent", "rejected", "control")
NO_CONSENT, REJECTED, CONTROL = range(len(window.CHANGES), len(OUTCOMES))

# Besides policy's levels: the episode lapsed; its user was seen again, a day or more later.
LAPSED, SEEN = 3, 4

JUDGEMENT = np.dtype([("odds", "f8"), ("posts", "i4"), ("network", "i2"), ("outcome", "u1")])
NOTICE = np.dtype(
    [
        *[(name, "i8") for name in ("index", "kind", "end", "posts")],
        ("odds", "f8"),
        ("threshold", "f8"),
    ]
)


class Work(NamedTuple):
    """A batch's arrays, one entry for each event, and room for what the loop finds."""

    records: Array
    slots: Array
    positions: Array
    backfill: Array
    judgements: Array
    views: Array  # one for each event if they are wanted, or else just one
    notices: Array
    findings: Array  # one for each notice


def work_for(records: Array, slots: Array, positions: Array, backfill: Array, views: bool) -> Work:
    judgements = np.zeros(len(records), JUDGEMENT)
    judgements["odds"] = np.nan
    most = 2 * len(records)  # an event may end one episode and open the next
    return Work(
        records,
        slots,
        positions,
        backfill,
        judgements,
        np.zeros(len(records) + 1 if views else 1, VIEW),
        np.empty(most, NOTICE),
        np.empty(most, FINDINGS),
    )


@compiled
def _fresh_posts_suffice(user: Row, arena: Arena, assessor: Assessor, rules: Row) -> bool:
    """Whether the posts since a dismissal are above the threshold by themselves."""
    posts, stop = arena.posts, user.start + user.size
    if posts[user.start].at > user.dismissed_until:
        return True
    # This recounts the window, so a long one is checked only now and then.
    if user.above_posts % (1 + user.size // 64):
        return False
    fresh, view = np.zeros(1, USER), np.zeros(1, VIEW)
    start = stop
    while posts[start - 1].at > user.dismissed_until:
        start -= 1
    fresh[0].start, fresh[0].size = start, stop - start
    for at in range(start, stop):
        tally(fresh[0], posts, arena.heap, start, at + 1, at, 1)
    if fresh[0].readable < rules.min_posts or user.end - posts[start].at < rules.hold_time:
        return False
    assess(fresh[0], posts, assessor.weights, assessor.networks, assessor.platforms, view[0])
    return bool(view[0].odds >= policy.threshold_for(rules, case_of(view[0]), fresh[0].posts))


@inlined
def _note(notice: Row, index: int, kind: int, user: Row, odds: float, threshold: float) -> None:
    notice.index, notice.kind, notice.end, notice.posts = index, kind, user.end, user.posts
    notice.odds, notice.threshold = odds, threshold


@compiled
def judge(
    work: Work,
    start: int,
    stop: int,
    arena: Arena,
    assessor: Assessor,
    rules: Row,
    watermark: int,
) -> int:
    """Handle the posts and deletions from `start` to `stop`, and return the count of notices.

    Positions below `watermark` have been judged before, so they only rebuild windows.
    """
    records, slots, positions, backfill, judgements, views, notices, findings = work
    users, posts, prints, heap = arena
    weights, networks, platforms = assessor
    noted = 0
    for i in range(start, stop):
        if i + 2 < stop:  # with many users, waiting for their memory would take most of the time
            prefetch(users, slots[i + 2])
            following = users[slots[i + 1]]
            prefetch(prints, following.start)
            for end in (following.start, following.start + following.size - 1):
                prefetch(posts, end)
                prefetch(posts, end + 1)
        user, record, judgement = users[slots[i]], records[i], judgements[i]
        if judgement.outcome == REJECTED:
            continue
        barred = user.scoring_from == NEVER or positions[i] <= user.since
        if barred or (record.at < user.scoring_from and not (record.deleted and user.size)):
            judgement.outcome = NO_CONSENT
            continue

        previous_end, previous_live_end = user.end, max(user.live_end, user.seen)
        judgement.outcome = change = window.apply(user, posts, prints, heap, records, i)
        if change in (window.LATE, window.DUPLICATE):
            continue
        if user.end - previous_end >= WINDOW:
            user.above_posts = 0

        view = views[i if len(views) > 1 else 0]
        assess(user, posts, weights, networks, platforms, view)
        if len(views) > 1:
            table_one(user, posts, view.features)
        judgement.odds, judgement.posts, judgement.network = view.odds, user.posts, view.network
        threshold = policy.threshold_for(rules, case_of(view), user.posts)
        policy.track_streak(user, rules, view.odds - threshold, change == window.ADDED)
        user.peak_odds = max(user.peak_odds, view.odds)
        if backfill[i]:
            continue
        if not record.deleted:
            user.live_end = user.end
        if positions[i] < watermark:
            continue

        if user.level != policy.CLOSED and user.live_end - previous_live_end >= WINDOW:
            user.level = policy.CLOSED
            _note(notices[noted], i, LAPSED, user, view.odds, threshold)
            noted += 1
        level = policy.next_level(user, rules, view.odds - threshold)
        if level > user.level and record.deleted:
            continue  # taking a post back is never a reason to be looked at
        opens = user.level == policy.CLOSED and level == policy.RAISED
        if opens and not _fresh_posts_suffice(user, arena, assessor, rules):
            continue
        if level != user.level:
            _note(notices[noted], i, level, user, view.odds, threshold)
            gather(user, posts, view, weights.step_one_share, findings[noted])
        elif level != policy.CLOSED and user.live_end - user.seen >= DAY:
            _note(notices[noted], i, SEEN, user, view.odds, threshold)
        else:
            continue
        user.level, user.seen = level, user.end
        noted += 1
    return noted
