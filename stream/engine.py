"""Events and state in, state and alerts out. It serves the worker, `run`, training and evaluation.

The engine has no clock, and reaches its windows only through the store that it is given.
"""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from earlyrisk.events import Alert, Cause, Control, Evidence, Status, encode, from_micros
from earlyrisk.models.bundle import Model
from earlyrisk.models.compiled import Array, Row
from earlyrisk.models.fusion import risk_of
from earlyrisk.state.records import LONG_AGO, NEVER, WINDOW
from earlyrisk.state.store import MemoryStore, Store, head_names
from earlyrisk.state.window import ADDED
from earlyrisk.state.windows import Windows
from earlyrisk.stream import judge, policy
from earlyrisk.stream.batch import Batch
from earlyrisk.stream.evidence import in_words
from earlyrisk.stream.risk import assessor_for
from earlyrisk.stream.snapshot import Snapshot, snapshot_of
from earlyrisk.stream.standing import Standing

CACHE_BYTES = 448 << 20

_STATUSES: dict[int, Status] = {
    policy.RAISED: "raised",
    policy.ESCALATED: "escalated",
    policy.CLOSED: "cleared",
}


class _Moment(NamedTuple):
    end: int
    posts: int
    odds: float
    threshold: float


@dataclass
class Result:
    judgements: Array  # judge.JUDGEMENT for each event; `odds` is NaN where nothing was judged
    views: Array  # risk.VIEW for each event, if asked for
    alerts: list[Alert] = field(default_factory=list)
    triggers: list[int] = field(default_factory=list)  # for each alert, the index of its event
    changed: set[str] = field(default_factory=set)  # users whose standing changed
    erased: list[str] = field(default_factory=list)
    verdicts: list[str] = field(default_factory=list)

    def unscored(self, batch: Batch) -> int:
        """How many new posts no part of the model could read."""
        readable = batch.records["read"] | batch.records["screened"]
        return int(np.count_nonzero((self.judgements["outcome"] == ADDED) & ~readable))


class Engine:
    def __init__(
        self,
        model: Model,
        store: Store | None = None,
        standings: dict[str, Standing] | None = None,
        needs_opt_in: bool = False,
    ) -> None:
        self.model = model
        self.windows = Windows(store or MemoryStore())
        self.standings = {} if standings is None else standings
        self.position = 0  # in the log, of the next event
        self.watermark = 0  # events below it were judged before, and only rebuild windows
        self._needs_opt_in = needs_opt_in
        self._assessor = assessor_for(model)
        self._rules = policy.rules_for(model.description.policy)

    def process(self, batch: Batch, positions: Array | None = None, views: bool = False) -> Result:
        """Apply the batch in order. Its events follow the last ones unless `positions` says."""
        if positions is None:
            positions = self.position + np.arange(len(batch))
            self.position += len(batch)
        slots = self._slots(batch.user_ids)
        records = batch.records.view(np.uint8).copy().view(batch.records.dtype)
        records["extra"] += self.windows.add_to_heap(batch.extras)
        work = judge.work_for(records, slots, positions, batch.backfill, views)
        work.judgements["outcome"][batch.future] = judge.REJECTED
        result = Result(work.judgements, work.views[:-1])

        start = 0
        for i, control in batch.controls.items():
            self._judge(batch, work, start, i, result)
            start = i + 1
            if not batch.future[i]:
                work.judgements["outcome"][i] = judge.CONTROL
                self._control(control, batch, i, int(positions[i]), result)
        self._judge(batch, work, start, len(batch), result)
        return result

    def snapshot(self, user_id: str) -> Snapshot:
        """The user's window as it stands, assessed."""
        slot = self.windows.slot_of.get(user_id)
        if slot is None:
            slot = self._slots([user_id])[0]
        return snapshot_of(self.windows, slot, self._assessor, self._rules)

    def snapshots(self) -> Iterator[tuple[str, Snapshot]]:
        """Of every saved user, by id."""
        user_ids = sorted(name.decode() for name in head_names(self.windows.store))
        for start in range(0, len(user_ids), 1000):
            self.windows.clear()
            self._slots(chunk := user_ids[start : start + 1000])
            yield from ((user_id, self.snapshot(user_id)) for user_id in chunk)

    def drop_idle(self, user_ids: list[str]) -> None:
        """Forget these users' windows, unless they have changed since the last save."""
        for user_id, slot in zip(user_ids, self._slots(user_ids), strict=True):
            user = self.windows.arena.users[slot]
            if user["changed_from"] == NEVER:
                self.windows.forget(user_id)
                self.standings.get(user_id, Standing()).copy_to(user, self._needs_opt_in)

    def limit_memory(self) -> None:
        """For callers that have no other reason to save."""
        if self.windows.bytes_used > CACHE_BYTES:
            self.save()

    def save(self, now: int = 0, cache_bytes: int = CACHE_BYTES) -> None:
        """Write changed windows to the store, and drop them from memory if they take too much."""
        self.windows.save(self.position, now)
        if self.windows.bytes_used > cache_bytes:
            self.windows.clear()

    def _slots(self, user_ids: list[str]) -> Array:
        cached = len(self.windows.user_ids)
        slots = self.windows.slots(user_ids)
        users, loaded = self.windows.arena.users, self.windows.user_ids[cached:]
        if self._needs_opt_in:
            users["scoring_from"][cached : cached + len(loaded)] = NEVER
        for user_id in self.standings.keys() & loaded:
            user = users[self.windows.slot_of[user_id]]
            self.standings[user_id].copy_to(user, self._needs_opt_in)
        return slots

    def _judge(self, batch: Batch, work: judge.Work, start: int, stop: int, result: Result) -> None:
        if start == stop:
            return
        arena = self.windows.arena
        noted = judge.judge(work, start, stop, arena, self._assessor, self._rules, self.watermark)
        for number, (i, kind, *figures) in enumerate(work.notices[:noted].tolist()):
            user_id, moment = batch.user_ids[i], _Moment(*figures)
            standing = self.standings.setdefault(user_id, Standing())
            result.changed.add(user_id)
            standing.seen = moment.end
            if kind == judge.SEEN:
                continue
            standing.level = policy.CLOSED if kind == judge.LAPSED else kind
            if kind == judge.LAPSED:
                continue
            trigger = self._name_of(work.records[i])
            if kind == policy.RAISED:
                standing.episode_id = _digest(user_id, trigger, standing.episode_id)
                standing.verdict = None
            if kind == policy.CLOSED:
                evidence = Evidence([], ["The risk fell well below the threshold"])
            else:
                evidence = in_words(work.findings[number], self.model, self.windows)
            cause: Cause | None = "risk_fell" if kind == policy.CLOSED else None
            result.alerts.append(self._alert(user_id, trigger, moment, evidence, cause))
            result.triggers.append(i)

    def _control(self, event: Control, batch: Batch, i: int, position: int, result: Result) -> None:
        user_id = batch.user_ids[i]
        standing = self.standings.get(user_id) or Standing()
        if position < self.watermark or position <= standing.since:
            return  # its effect is in the standing already
        user = self.windows.arena.users[self.windows.slot_of[user_id]]
        at = int(batch.records["at"][i])
        end = max(int(user["end"]), standing.seen)
        empties = False

        if event.type == "review":
            if event.episode_id != standing.episode_id or event.verdict in (None, standing.verdict):
                return
            standing.verdict = event.verdict
            result.verdicts.append(str(event.verdict))
            standing.dismissed_until = end if event.verdict == "dismissed" else LONG_AGO
            if event.verdict == "dismissed":
                self._close(user_id, f"review {at}", "dismissed", i, result)
        elif event.type == "opt_in":
            was_barred = standing.scoring_from(self._needs_opt_in) == NEVER
            standing.opt_in(at)
            empties = was_barred and standing.scoring_from(self._needs_opt_in) != NEVER
        else:
            if not standing.is_new_withdrawal(event.type, at):
                return
            cause: Cause = "erased" if event.type == "erase_user" else "opted_out"
            self._close(user_id, f"{event.type} {at}", cause, i, result)
            standing.withdraw(event.type, at, int(batch.arrivals[i]), end)
            result.erased.append(user_id)
            empties = True

        if empties:
            standing.since = position
            self.windows.forget(user_id)
        self.standings[user_id] = standing
        result.changed.add(user_id)
        standing.copy_to(
            self.windows.arena.users[self.windows.slot_of[user_id]], self._needs_opt_in
        )

    def _close(self, user_id: str, trigger: str, cause: Cause, i: int, result: Result) -> None:
        standing = self.standings.get(user_id)
        if standing is None or standing.level == policy.CLOSED:
            return
        standing.level = policy.CLOSED
        now = snapshot_of(self.windows, self.windows.slot_of[user_id], self._assessor, self._rules)
        # Of someone who withdrew, the alert says only that the episode is over.
        posts, odds = (now.posts, now.odds) if cause == "dismissed" else (0, -np.inf)
        moment = _Moment(max(now.end, standing.seen), posts, odds, now.threshold_odds)
        result.alerts.append(self._alert(user_id, trigger, moment, Evidence([], []), cause))
        result.triggers.append(i)

    def _name_of(self, record: Row) -> str:
        post_id = self.windows.post_id(record["extra"], record["id_size"])
        return f"{'delete' if record['deleted'] else 'post'} {record['edited_at']} {post_id}"

    def _alert(
        self, user_id: str, trigger: str, moment: _Moment, evidence: Evidence, cause: Cause | None
    ) -> Alert:
        standing = self.standings[user_id]
        status = _STATUSES[standing.level]
        return Alert(
            schema=1,
            alert_id=_digest(user_id, trigger, status, standing.episode_id),
            episode_id=str(standing.episode_id),
            user_id=user_id,
            status=status,
            risk=round(risk_of(moment.odds), 6),
            threshold=round(risk_of(moment.threshold), 6),
            at=from_micros(moment.end),
            expires_at=from_micros(moment.end + WINDOW),
            posts_in_window=moment.posts,
            model=self.model.id,
            evidence=evidence,
            cause=cause,
        )


def _digest(*parts: str | None) -> str:
    return hashlib.blake2b(encode(parts), digest_size=12).hexdigest()
