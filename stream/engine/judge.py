"""The engine's inner loop: put each post in its window, and assess the window.

It decides nothing. It sets aside each post that might matter to an episode, for the engine to look
at, and stops before it would change the window of such a post again.
"""

from typing import NamedTuple

import numpy as np

from earlyrisk.models.compiled import Array, borrowing, inlined
from earlyrisk.models.rows import (
    Byte,
    Flag,
    Float64,
    Int16,
    Int32,
    Int64,
    Row,
    Rows,
    dtype_of,
    new_rows,
)
from earlyrisk.models.signals import POST
from earlyrisk.models.signals.network import fill_features
from earlyrisk.models.signals.statements import clear_statements
from earlyrisk.models.times import NEVER
from earlyrisk.models.vectors import prefetch
from earlyrisk.state import window
from earlyrisk.state.records import Arena, Posts, StoredPost, User
from earlyrisk.stream.engine.findings import FOUND, Found, examine
from earlyrisk.stream.engine.pattern import HOLDS, find_pattern
from earlyrisk.stream.engine.risk import VIEW, Assessor, Rules, View, assess

OUTCOMES = (*window.CHANGES, "no_consent", "rejected", "control", "ignored")
NO_CONSENT, REJECTED, CONTROL, IGNORED = range(len(window.CHANGES), len(OUTCOMES))
_AHEAD = 2
_MOST_ASIDE = 128  # posts, whose windows are then still in the processor's cache


class Judgement(Row):
    """What held just after an event. `odds` is NaN where nothing was judged."""

    odds: Float64
    threshold: Float64
    end: Int64
    posts: Int32
    network: Int16
    outcome: Byte
    bases: Byte  # of the open episode: bit `i` stands for `episode.BASES[i]`
    stated: Byte  # what the post clearly states, as `clear_statements` gives it
    stated_before: Byte  # and what it did until this edit or deletion
    has_enough_posts: Flag  # for a pattern


JUDGEMENT = dtype_of(Judgement)


class Work(NamedTuple):
    """A batch's arrays, with an entry for each event."""

    records: Posts
    slots: Array
    positions: Array
    backfill: Array
    judgements: Rows[Judgement]
    views: Rows[View]  # empty unless they are wanted
    replaced: Posts  # one entry: what the last edit or deletion took out of its window
    aside: Array  # the indexes of the posts that the last call set aside,
    found: Rows[Found]  # and what it found in their windows


def work_for(records: Posts, slots: Array, positions: Array, backfill: Array, views: bool) -> Work:
    judgements = new_rows(JUDGEMENT, len(records))
    judgements["odds"] = np.nan
    wanted = new_rows(VIEW, len(records) if views else 0)
    most = min(len(records), _MOST_ASIDE)
    scratch = new_rows(POST, 1), np.empty(most, np.int64), new_rows(FOUND, most)
    return Work(records, slots, positions, backfill, judgements, wanted, *scratch)


@inlined
def _lacks_consent(user: User, record: StoredPost, position: int) -> bool:
    if user.scoring_from == NEVER or position <= user.since:
        return True
    if not record.deleted:
        return record.at < user.scoring_from
    # A deletion must not bring an erased user back into the store.
    return not user.records and bool(user.has_withdrawn or record.at < user.scoring_from)


@inlined
def _has_unseen_statement(user: User, posts: Posts, rules: Rules) -> bool:
    """As it may after a backfill or a restart."""
    if user.statements and not user.statements_seen:
        for at in range(user.start, user.start + user.records):
            if posts[at].at > user.dismissed_until and clear_statements(posts[at], rules.clear):
                return True
    user.statements_seen = True
    return False


@inlined
def _prefetch_ends(user: User, posts: Posts, id_hashes: Array) -> None:
    """A post joins one end of its window, and pushes others out of the other."""
    first, last = user.start, user.start + user.records - 1
    for at in (first, first + 1, first + 2, last - 1, last, last + 1, last + 2):
        prefetch(posts, at)
    for at in (first, (first + last) // 2, last + 1):
        prefetch(id_hashes, at)


@borrowing
def judge(
    work: Work, start: int, stop: int, arena: Arena, assessor: Assessor, watermark: int
) -> tuple[int, int]:
    """Handle posts and deletions from `start` on. Returns where it stopped, and how many are aside.

    Positions below `watermark` have been judged before, so they only rebuild windows.
    """
    records, slots, positions, backfill, judgements, views, replaced, aside, found = work
    users, posts, id_hashes, heap = arena
    rules, step_two, networks, view, _, _ = assessor
    count = 0
    for i in range(start, stop):
        if i + 2 * _AHEAD < len(slots):  # or waiting for memory would take most of the time
            prefetch(users, slots[i + 2 * _AHEAD])
            _prefetch_ends(users[int(slots[i + _AHEAD])], posts, id_hashes)
        user, record, judgement = users[int(slots[i])], records[i], judgements[i]
        if user.is_aside or count == len(aside):
            stop = i
            break
        if judgement.outcome == REJECTED:
            continue
        if _lacks_consent(user, record, positions[i]):
            judgement.outcome = NO_CONSENT
            continue

        judgement.outcome = window.apply(user, posts, id_hashes, heap, records, i, replaced)
        judgement.bases = user.bases
        if judgement.outcome in (window.LATE, window.DUPLICATE):
            continue
        judgement.stated = clear_statements(record, rules.clear)
        if judgement.outcome in (window.EDITED, window.DELETED):
            judgement.stated_before = clear_statements(replaced[0], rules.clear)
        changes_statements = judgement.stated != 0 or judgement.stated_before != 0
        user.statements_seen &= not changes_statements

        assess(user, posts, rules, step_two, networks, view)
        if len(views):
            fill_features(user, posts, view.features)
            views[i] = view
        judgement.odds, judgement.threshold, judgement.end = view.odds, view.threshold, user.end
        judgement.posts, judgement.network = user.posts, view.network
        judgement.has_enough_posts = user.readable >= rules.min_posts
        user.peak_odds = max(user.peak_odds, view.odds)
        if not record.deleted:
            user.ends_in_backfill = backfill[i]
        if backfill[i] or positions[i] < watermark:
            continue

        excess = view.odds - view.threshold
        if (
            changes_statements
            or _has_unseen_statement(user, posts, rules)
            or user.end >= user.watch_until
            or excess < user.watch_below
            or (excess >= user.watch_above and find_pattern(user, posts, heap, assessor) == HOLDS)
        ):
            examine(user, posts, heap, assessor, found[count])
            # A deletion opens nothing, so what else the window states must wait for the next post.
            user.statements_seen, user.is_aside = not record.deleted, True
            aside[count], count = i, count + 1
    for i in range(count):
        users[int(slots[aside[i]])].is_aside = False
    return stop, count
