"""One user's window, standing, alerts and risk over time, from files or from the servers."""

import asyncio
import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import msgspec
import numpy as np

from earlyrisk.events import Alert, Event, Evidence, encode, from_micros
from earlyrisk.models.bundle import Model
from earlyrisk.models.fusion import WITH_NETWORK, WITHOUT_NETWORK
from earlyrisk.models.scorer import Scores
from earlyrisk.operations.stored import ledger_size, refuse_other_model, stored_windows
from earlyrisk.readers.ordering import in_time_order
from earlyrisk.settings import Settings
from earlyrisk.state.redis_client import connect
from earlyrisk.state.redis_store import RedisStore
from earlyrisk.stream.batch import Batch, make_batch
from earlyrisk.stream.engine import Engine, Result
from earlyrisk.stream.evidence import in_words
from earlyrisk.stream.kafka.ledger import Ledger
from earlyrisk.stream.kafka.publisher import tail
from earlyrisk.stream.kafka.routing import partitions_of
from earlyrisk.stream.kafka.topics import LATEST, open_topics
from earlyrisk.stream.policy import rules_for, threshold_for
from earlyrisk.stream.snapshot import Snapshot
from earlyrisk.stream.standing import Standing


class Judged(NamedTuple):
    end: int
    odds: float
    threshold_odds: float


@dataclass
class History:
    user_id: str
    window: Snapshot
    evidence: Evidence
    standing: Standing
    alerts: list[Alert]
    course: list[Judged]
    unread: int | None = None  # offsets of the user's partition that Redis lacks; None for files


def from_events(
    user_id: str, chunks: Iterable[list[Event]], model: Model, timezone: str, needs_opt_in: bool
) -> History:
    """Other users' events are dropped unscored: they cannot change this one's window."""
    own = ([event for event in events if event.user_id == user_id] for events in chunks)
    engine, now = Engine(model, needs_opt_in=needs_opt_in), time.time_ns() // 1000
    alerts: list[Alert] = []
    course: list[Judged] = []
    for events in in_time_order(filter(None, own)):
        batch = make_batch(events, model, now, timezone)
        result = engine.process(batch)
        alerts += result.alerts
        course += _course(batch, result, model, course[-1].end if course else 0)
    standing = engine.standings.get(user_id, Standing())
    return _history(user_id, engine, engine.snapshot(user_id), standing, alerts, course)


def from_servers(user_id: str, settings: Settings, model: Model, shadow: bool) -> History:
    with open_topics(settings) as topics:
        ledger_size(topics, settings, shadow)
        partitions = ledger_size(topics, settings, shadow=False)
        number = int(partitions_of([user_id], partitions)[0])
        end = topics.offsets("posts", [number], LATEST)[number]
    live = asyncio.run(Ledger(settings, number).read())
    own = asyncio.run(Ledger(settings, number, shadow).read()) if shadow else live
    refuse_other_model([own], model, "the shadow runs" if shadow else "the workers run", "--model")
    episode = own.standings.get(user_id, Standing())
    standing = live.standings.get(user_id, Standing()).with_episode_of(episode)

    store = RedisStore(connect(settings), settings.namespace, number, model.generation, shadow)
    engine = Engine(model, store)
    _, window = next(stored_windows(engine, [user_id]))
    if standing.since >= (store.offset or 0):  # the user has withdrawn, and Redis is yet to follow
        engine.windows.forget(user_id)
        window = engine.snapshot(user_id)
    alerts = _published_alerts(user_id, settings, shadow)
    history = _history(user_id, engine, window, standing, alerts, _rebuilt(window, engine))
    history.unread = max(0, end - (store.offset or 0))
    return history


def _history(
    user_id: str,
    engine: Engine,
    window: Snapshot,
    standing: Standing,
    alerts: list[Alert],
    course: list[Judged],
) -> History:
    """What came before an erasure or an opt-out is left out, wherever it survives."""
    evidence = in_words(window.findings, engine.model, engine.windows)
    if (erased := standing.erased_until) > 0:
        alerts = [alert for alert in alerts if alert.at > from_micros(erased)]
        course = [judged for judged in course if judged.end > erased]
    return History(user_id, window, evidence, standing, alerts, course)


def _published_alerts(user_id: str, settings: Settings, shadow: bool) -> list[Alert]:
    records = tail(settings, "shadow-alerts" if shadow else "alerts", True, False)
    field = b'"user_id":' + encode(user_id)
    return [msgspec.json.decode(record, type=Alert) for record in records if field in record]


def _rebuilt(window: Snapshot, engine: Engine) -> list[Judged]:
    """Redis keeps no earlier risks, so judge the window's posts again, one after another."""
    records = window.records[~window.records["deleted"]]
    if not len(records):
        return []
    never, unused = np.zeros(len(records), bool), np.empty(0)
    batch = Batch(
        user_ids=["user"] * len(records),
        records=records,
        extras=engine.windows.arena.heap,
        backfill=~never,
        controls={},
        arrivals=records["at"],
        future=never,
        scores=Scores(unused, unused, unused),
    )
    return _course(batch, Engine(engine.model).process(batch), engine.model, 0)


def _course(batch: Batch, result: Result, model: Model, end: int) -> list[Judged]:
    rules, course = rules_for(model.description.policy), []
    times = np.where(batch.records["deleted"], 0, batch.records["at"]).tolist()
    for at, (odds, posts, network, _) in zip(times, result.judgements.tolist(), strict=True):
        if not np.isnan(odds):
            case, end = WITH_NETWORK if network >= 0 else WITHOUT_NETWORK, max(end, at)
            course.append(Judged(end, odds, threshold_for(rules, case, posts)))
    return [judged for judged in course if judged.end]
