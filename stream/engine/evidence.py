"""What an alert shows a reviewer: the posts to read, gravest first, and the reasons in words."""

import numpy as np

from earlyrisk.events import WITHDRAWAL_CAUSES, Alert, Evidence, from_micros
from earlyrisk.models.bundle import Model
from earlyrisk.models.compiled import Array, compiled
from earlyrisk.models.rows import copy_of
from earlyrisk.models.signals import SIGNALS, weigh_post
from earlyrisk.models.signals.statements import STATEMENT_KINDS, clear_statements
from earlyrisk.models.signals.symptoms import commonest_symptoms
from earlyrisk.models.symptoms import PRESENT, SYMPTOMS
from earlyrisk.state.records import Posts
from earlyrisk.stream.engine.episode import Change
from earlyrisk.stream.engine.snapshot import Snapshot
from earlyrisk.wording import counted

_CITED, _CITED_PER_SYMPTOM = 5, 2
_PLAIN_SIGNALS = sum(1 << i for i, signal in enumerate(SIGNALS) if signal.is_plain)
_PLAIN_FIRST = sorted(enumerate(SIGNALS), key=lambda pair: not pair[1].is_plain)
_GRAVEST = 1000  # above any weight that a signal gives
_WHY_CLEARED = {
    "risk_fell": "The risk fell well below the threshold",
    "deleted": "The posts that it rested on were deleted or changed",
    "lapsed": "The posts that it rested on are now over four weeks old",
}


def alert_for(user_id: str, change: Change, end: int, window: Snapshot, model: Model) -> Alert:
    grounds, has_withdrawn = change.grounds, change.cause in WITHDRAWAL_CAUSES
    if change.cause:
        evidence = Evidence(
            [], [_WHY_CLEARED[change.cause]] if change.cause in _WHY_CLEARED else []
        )
    else:
        evidence = evidence_in(window, window.user.dismissed_until, grounds.pattern)
        evidence.reasons = evidence.reasons or ["It rests on the posts of its earlier alerts"]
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
        at=from_micros(end),
        expires_at=from_micros(change.expires_at),
        posts_in_window=window.posts,
        model=model.id,
        evidence=evidence,
        cause=change.cause,
    )


def evidence_in(window: Snapshot, after: int, has_pattern: bool) -> Evidence:
    """From the window's posts that are dated after that time."""
    signals = _PLAIN_SIGNALS | (window.carrying_signals if has_pattern else 0)
    posts = window.posts_after(after)
    weights = _weights(posts, signals, window.rules.clear)
    weighing = (weights >= PRESENT).nonzero()[0][::-1]  # the newest first, and so it stays in a tie
    ranks, rows = weights[weighing].tolist(), copy_of(posts, weighing)
    post_ids, strengths = window.post_ids(rows), rows["symptoms"].T.tolist()

    def heaviest(weights: list[int], most: int) -> list[str]:
        order = sorted(range(len(weights)), key=weights.__getitem__, reverse=True)
        return [post_ids[i] for i in order[:most] if weights[i] >= PRESENT]

    reasons = [
        f"Writes of {statement.wording} ({counted(count, 'post')})"
        for kind, statement in enumerate(STATEMENT_KINDS.values())
        if (count := ranks.count(_GRAVEST - kind))
    ]
    for i, signal in _PLAIN_FIRST:
        reasons += signal.reasons(posts) if signals >> i & 1 else ()
    symptoms = {
        SYMPTOMS[i]: heaviest(strengths[i], _CITED_PER_SYMPTOM)
        for i in commonest_symptoms(strengths)
    }
    return Evidence(heaviest(ranks, _CITED), reasons, symptoms)


@compiled
def _weights(posts: Posts, signals: int, clear: Array) -> Array:
    """A clear statement outweighs all else, by its gravest kind."""
    weights = np.zeros(len(posts), np.int64)
    for i in range(len(posts)):
        weights[i], stated = weigh_post(posts[i], signals), clear_statements(posts[i], clear)
        for kind in range(len(clear)):
            weights[i] = max(weights[i], (_GRAVEST - kind) * (stated >> kind & 1))
    return weights
