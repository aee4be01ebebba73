"""All that `explain` says of a user, as it appears in JSON. It holds no post's text."""

from datetime import date, datetime

import numpy as np
from msgspec import Struct

from earlyrisk.events import Alert, Evidence, Printable, from_micros
from earlyrisk.models.bundle import Model
from earlyrisk.models.features import FEATURES
from earlyrisk.models.fusion import risk_of
from earlyrisk.models.network import network_logit
from earlyrisk.models.signals import PART_NAMES
from earlyrisk.models.step_two import TWO_STEP
from earlyrisk.models.symptoms import PRESENT, SYMPTOMS
from earlyrisk.models.times import DAY, LONG_AGO, WINDOW, now
from earlyrisk.operations.decision import Decision, decision_for
from earlyrisk.operations.history import History, rebuilt_course
from earlyrisk.stream.engine.evidence import evidence_in
from earlyrisk.stream.engine.risk import case_of
from earlyrisk.stream.engine.snapshot import Snapshot


class Day(Struct):
    date: date  # in UTC
    posts: int
    symptoms: dict[str, int]


class Point(Struct):
    at: datetime
    risk: float
    threshold: float


class Window(Struct):
    end: datetime
    risk: float
    threshold: float
    counts: dict[str, int]
    log_odds: dict[str, float]  # what each part adds; they sum to the risk's
    evidence: Evidence
    symptoms: dict[str, int]
    two_step: dict[str, float]
    features: dict[str, float | None]
    aligned_features: dict[str, float | None] | None  # None if no network judges this user
    posts_by_hour: list[int]
    days: list[Day]


class Explanation(Printable):
    user_id: str
    model: str
    decision: Decision
    episode_id: str | None
    unread_offsets: int | None  # None for files
    window: Window | None
    alerts: list[Alert]
    risk_over_time: list[Point]
    is_rebuilt: bool  # that risk is of the present window's posts alone, not what the workers saw


def explanation_of(history: History) -> Explanation:
    """What came before an erasure or an opt-out is left out, wherever it survives."""
    user_id, engine = history.user_id, history.engine
    window, standing = engine.snapshot(user_id), engine.standing(user_id)
    erased_until = standing.consent.erased_until
    course = rebuilt_course(window, engine) if history.course is None else history.course
    return Explanation(
        user_id=user_id,
        model=engine.model.id,
        decision=decision_for(engine, user_id, window, None if history.unread is None else now()),
        episode_id=standing.episode.id or None,
        unread_offsets=history.unread,
        window=_window(window, engine.model) if window.has_state else None,
        alerts=[alert for alert in history.alerts if alert.at > from_micros(erased_until)],
        risk_over_time=[
            Point(from_micros(end), round(risk_of(odds), 6), round(risk_of(threshold), 6))
            for end, odds, threshold in course
            if end > erased_until
        ],
        is_rebuilt=history.course is None,
    )


def _window(window: Snapshot, model: Model) -> Window:
    user = window.user
    added = model.fusion[case_of(window.view)] * np.append(window.view.parts, 1)
    counts = {"posts": window.posts, "readable": int(user.readable), "screened": int(user.screened)}
    counts["depressive"] = round(window.two_step[0] * window.posts)
    counts["deleted"] = int(window.records["deleted"].sum())
    return Window(
        end=from_micros(window.end),
        risk=round(window.risk, 6),
        threshold=round(window.threshold, 6),
        counts=counts,
        log_odds=dict(zip((*PART_NAMES, "baseline"), added.tolist(), strict=True)),
        evidence=evidence_in(window),
        symptoms=dict(zip(SYMPTOMS, user.symptoms.tolist(), strict=True)),
        two_step=dict(zip(TWO_STEP, window.two_step.tolist(), strict=True)),
        features=window.features,
        aligned_features=_aligned(window, model),
        posts_by_hour=user.hours.tolist(),
        days=_days(window),
    )


def _aligned(window: Snapshot, model: Model) -> dict[str, float | None] | None:
    """The network's inputs, and None for those that are missing or that it does not use."""
    if window.view.network < 0:
        return None
    network, features = model.networks.copy()[window.view.network], window.view.features
    network_logit(network, features)  # leaves them in its scratch
    used = (network["scale"] != 0) & ~np.isnan(features)
    values = zip(FEATURES, network["aligned"].tolist(), used, strict=True)
    return {name: value if is_used else None for name, value, is_used in values}


def _days(window: Snapshot) -> list[Day]:
    posts, days = window.posts_after(LONG_AGO), []
    for day in range((window.end - WINDOW + 1) // DAY, window.end // DAY + 1):
        own = posts[posts["at"] // DAY == day]
        stated = (own["symptoms"] >= PRESENT).sum(axis=0).tolist()
        symptoms = {name: count for name, count in zip(SYMPTOMS, stated, strict=True) if count}
        days.append(Day(from_micros(day * DAY).date(), len(own), symptoms))
    return days
