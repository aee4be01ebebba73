"""What an alert shows a reviewer: the posts to read, gravest first, and the reasons in words."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import compress
from typing import NamedTuple

import numpy as np

from earlyrisk.events import WITHDRAWAL_CAUSES, Alert, Evidence, from_micros
from earlyrisk.models.compiled import Array, borrowing, inlined
from earlyrisk.models.signals import SIGNALS, weigh_post
from earlyrisk.models.signals.statements import STATEMENT_KINDS, clear_statements
from earlyrisk.models.symptoms import PRESENT, SYMPTOM_WORDS, SYMPTOMS
from earlyrisk.models.times import DAY, LONG_AGO
from earlyrisk.state.records import Posts
from earlyrisk.stream.engine.episode import Change
from earlyrisk.stream.engine.findings import Findings
from earlyrisk.stream.engine.snapshot import Snapshot, dated_after, post_ids_in
from earlyrisk.wording import counted

_CITED, _CITED_PER_SYMPTOM = 5, 2
_PLAIN_SIGNALS = sum(1 << i for i, signal in enumerate(SIGNALS) if signal.is_plain)
_REASONS = [  # the plain ones first
    (1 << i, signal.reasons)
    for i, signal in sorted(enumerate(SIGNALS), key=lambda pair: not pair[1].is_plain)
    if signal.reasons
]
_GRAVEST = 1000  # above any weight that a signal gives
_WHY_CLEARED = {
    "risk_fell": "The risk fell well below the threshold",
    "deleted": "The posts that it rested on were deleted or changed",
    "lapsed": "The posts that it rested on are now over four weeks old",
}

# What is counted in a window: the posts with each symptom, all posts that weigh, the days with a
# symptom, and the posts whose gravest statement is of each kind. The first two are also ranked.
_WEIGHING, _DAYS, _STATING = range(len(SYMPTOMS), len(SYMPTOMS) + 3)
_RANKINGS, _COUNTS = _WEIGHING + 1, _STATING + len(STATEMENT_KINDS)
_STATEMENT_WORDS = [statement.wording for statement in STATEMENT_KINDS.values()]


class Question(NamedTuple):
    """Which of `posts[start:stop]` dated after a time show these signals, given as bits?"""

    start: int
    stop: int
    after: int
    signals: int


def question_for(window: Findings, change: Change) -> Question:
    stop = window.start if change.cause else window.stop
    signals = _signals_of(window, change.grounds.pattern)
    return Question(window.start, stop, window.dismissed_until, signals)


def alert_for(
    user_id: str, change: Change, window: Findings, evidence: Evidence, model_id: str
) -> Alert:
    grounds, has_withdrawn = change.grounds, change.cause in WITHDRAWAL_CAUSES
    if change.cause in _WHY_CLEARED:
        evidence.reasons = [_WHY_CLEARED[change.cause]]
    elif not (change.cause or evidence.reasons):
        evidence.reasons = ["It rests on the posts of its earlier alerts"]
    # Of someone who withdrew, the alert says only that the episode is over.
    return Alert(
        schema=1,
        alert_id=change.alert_id,
        episode_id=change.episode_id,
        user_id=user_id,
        status=change.status,
        priority="routine" if has_withdrawn else grounds.priority,
        basis=[] if has_withdrawn else grounds.basis,
        risk=0.0 if has_withdrawn else round(window.risk, 6),
        threshold=round(window.threshold, 6),
        at=from_micros(change.at),
        expires_at=from_micros(change.expires_at),
        posts_in_window=window.posts,
        model=model_id,
        evidence=evidence,
        cause=change.cause,
    )


def evidence_in(window: Snapshot) -> Evidence:
    """From all of its posts, dismissed or not."""
    question = Question(0, len(window.records), LONG_AGO, _signals_of(window, window.is_above))
    return next(evidence_for([question], window.records, window.heap, window.rules.clear))


def evidence_for(
    questions: Sequence[Question], posts: Posts, heap: Array, clear: Array
) -> Iterator[Evidence]:
    counts = np.zeros((len(questions), _COUNTS), np.int64)
    ranked = np.zeros((len(questions), _RANKINGS, _CITED, 2), np.int64)
    _rank(np.array(questions), posts, clear, counts, ranked)
    cited = ranked[..., 1][ranked[..., 0] > 0]
    post_ids, at = post_ids_in(heap, posts["extra"][cited], posts["id_size"][cited]), 0

    for (start, stop, after, signals), count in zip(questions, counts.tolist(), strict=True):
        symptoms = {}
        for i in compress(range(len(SYMPTOMS)), count):
            symptoms[i] = post_ids[at : (at := at + min(count[i], _CITED_PER_SYMPTOM))]
        heaviest = post_ids[at : (at := at + min(count[_WEIGHING], _CITED))]
        commonest = sorted(symptoms, key=count.__getitem__, reverse=True)

        stated = zip(_STATEMENT_WORDS, count[_STATING:], strict=True)
        reasons = [f"Writes of {_in_posts(words, n)}" for words, n in stated if n]
        if symptoms:
            named = ", ".join([_in_posts(SYMPTOM_WORDS[i], count[i]) for i in commonest])
            reasons.append(f"Writes of {named}, on {counted(count[_DAYS], 'day')}")
        for signal, reasons_of in _REASONS:
            if signals & signal and start < stop:
                reasons += reasons_of(dated_after(posts[start:stop], after))
        yield Evidence(heaviest, reasons, {SYMPTOMS[i]: symptoms[i] for i in commonest})


def _signals_of(window: Findings, has_pattern: bool) -> int:
    return _PLAIN_SIGNALS | (window.carrying_signals if has_pattern else 0)


@lru_cache(1024)
def _in_posts(words: str, count: int) -> str:
    return f"{words} ({counted(count, 'post')})"


@inlined
def _enter(ranking: Array, places: int, weight: int, post: int) -> None:
    """`ranking` holds pairs of a weight and a post, heaviest first. In a tie, this one is last."""
    has_entered = False
    for place in range(places):
        if has_entered := has_entered or weight > ranking[place, 0]:
            ranking[place, 0], weight = weight, ranking[place, 0]
            ranking[place, 1], post = post, ranking[place, 1]


@borrowing
def _rank(questions: Array, posts: Posts, clear: Array, counts: Array, ranked: Array) -> None:
    """Newest first, for ties. A clear statement outweighs all else, by its gravest kind."""
    for i in range(len(questions)):
        (start, stop, after, signals), count, last_day = questions[i], counts[i], LONG_AGO
        for at in range(stop - 1, start - 1, -1):
            post = posts[at]
            if post.deleted or post.at <= after:
                continue
            weight, stated = weigh_post(post, signals), clear_statements(post, clear)
            for kind in range(len(clear)):
                if stated >> kind & 1:
                    weight = _GRAVEST - kind
                    count[_STATING + kind] += 1
                    break
            if weight < PRESENT:
                continue
            count[_WEIGHING] += 1
            _enter(ranked[i, _WEIGHING], _CITED, weight, at)
            for symptom in range(len(post.symptoms)):
                if post.symptoms[symptom] >= PRESENT:
                    count[symptom] += 1
                    count[_DAYS] += post.at // DAY != last_day
                    last_day = post.at // DAY
                    _enter(ranked[i, symptom], _CITED_PER_SYMPTOM, int(post.symptoms[symptom]), at)
