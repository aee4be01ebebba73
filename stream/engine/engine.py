"""Events and state in, state and alerts out. It serves the worker, `Monitor` and training.

The engine has no clock, and reaches its windows only through the store that it is given.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from earlyrisk.events import Alert, Control, Verdict
from earlyrisk.models.bundle import Model
from earlyrisk.models.compiled import Array
from earlyrisk.models.packed import Packed, pack
from earlyrisk.models.rows import Rows, copy_of
from earlyrisk.models.signals.statements import kinds_in
from earlyrisk.models.times import NEVER
from earlyrisk.settings import CACHE_MB
from earlyrisk.state.cache import WindowCache
from earlyrisk.state.names import ABSENT
from earlyrisk.state.records import User
from earlyrisk.state.store import MemoryStore, Store, head_names
from earlyrisk.state.window import ADDED
from earlyrisk.stream.engine import judge
from earlyrisk.stream.engine.batch import FUTURE_REASON, Batch
from earlyrisk.stream.engine.consent import IGNORED_OPT_IN
from earlyrisk.stream.engine.episode import BASES, Happening, Moment, advance, watch_for
from earlyrisk.stream.engine.evidence import alert_for
from earlyrisk.stream.engine.risk import View, assessor_for
from earlyrisk.stream.engine.snapshot import (
    Findings,
    Snapshot,
    findings_of,
    post_id_in,
    snapshot_of,
)
from earlyrisk.stream.engine.standing import Standing

CACHE_BYTES = CACHE_MB << 20
_USERS_AT_ONCE = 1000


@dataclass
class Result:
    judgements: Rows[judge.Judgement]  # one for each event
    views: Rows[View]  # likewise, if asked for
    alerts: list[Alert] = field(default_factory=list)
    triggers: list[int] = field(default_factory=list)  # for each alert, the index of its event
    refused: dict[int, str] = field(default_factory=dict)  # by an event's index, why
    changed: set[str] = field(default_factory=set)  # users whose standing may have changed
    erased: list[str] = field(default_factory=list)
    verdicts: list[Verdict] = field(default_factory=list)

    def outcomes(self, start: int = 0) -> Counter[str]:
        """How many of the events from `start` on had each outcome."""
        counts = np.bincount(self.judgements["outcome"][start:]).tolist()
        return +Counter(dict(zip(judge.OUTCOMES, counts, strict=False)))

    def unscored(self, batch: Batch) -> int:
        """How many new posts no part of the model could read."""
        readable = batch.records["read"] | batch.records["screened"]
        return int(np.count_nonzero((self.judgements["outcome"] == ADDED) & ~readable))


class _Loaded(NamedTuple):
    """A user whose window is in memory."""

    id: str
    slot: int


class Engine:
    def __init__(
        self,
        model: Model,
        store: Store | None = None,
        standings: dict[str, Standing] | None = None,
        needs_opt_in: bool = False,
        makes_alerts: bool = True,
    ) -> None:
        """Without `makes_alerts`, episodes show only in the judgements, which is quicker."""
        self.model, self.needs_opt_in = model, needs_opt_in
        self.windows = WindowCache(store or MemoryStore())
        self.standings = {} if standings is None else standings
        self.position = 0  # in the log, of the next event
        self.watermark = 0  # events below it were judged before, and only rebuild windows
        self._makes_alerts = makes_alerts
        self._assessor, self._policy = assessor_for(model), model.description.policy

    def process(self, batch: Batch, positions: Array | None = None, views: bool = False) -> Result:
        """Apply the batch in order. Its events follow the last ones unless `positions` says."""
        if positions is None:
            positions = self.position + np.arange(len(batch))
            self.position += len(batch)
        slots, records = self._load(batch.users), copy_of(batch.records)
        records["position"] = positions
        records["extra"] += self.windows.add_to_heap(batch.extras)
        work = judge.work_for(records, slots, positions, batch.backfill, views)
        work.judgements["outcome"][batch.future] = judge.REJECTED
        result = Result(work.judgements, work.views)
        result.refused = dict.fromkeys(batch.future.nonzero()[0].tolist(), FUTURE_REASON)

        start, arena, assessor = 0, self.windows.arena, self._assessor
        for stop in (*batch.controls, len(batch)):
            while (i := judge.judge(work, start, stop, arena, assessor, self.watermark)) < stop:
                self._look_at_post(self._at(slots[i]), work, i, result)
                start = i + 1
            if stop < len(batch) and not batch.future[stop]:
                self._control(self._at(slots[stop]), batch, stop, int(positions[stop]), result)
            start = stop + 1
        return result

    def load(self, user_ids: Sequence[str]) -> None:
        """Have these users' windows in memory, under their standings."""
        self._find(user_ids)

    def standing(self, user_id: str) -> Standing:
        return self.standings.get(user_id) or Standing()

    def snapshot(self, user_id: str) -> Snapshot:
        """The user's window as it stands, assessed."""
        return self._snapshot(self._find([user_id])[0])

    def snapshots(self) -> Iterator[tuple[str, Snapshot]]:
        """Of every user who has a window, saved or not, by id. It changes nothing."""
        store, names = self.windows.store, self.windows.names
        cached = {name.decode(): slot for slot, name in enumerate(names.of(np.arange(len(names))))}
        user_ids = sorted({name.decode() for name in head_names(store)}.union(cached))
        reader = Engine(self.model, store, self.standings, self.needs_opt_in)
        for start in range(0, len(user_ids), _USERS_AT_ONCE):
            chunk = user_ids[start : start + _USERS_AT_ONCE]
            reader.windows.clear()
            stored = dict(reader._find([user_id for user_id in chunk if user_id not in cached]))
            for user_id in chunk:
                owner, slots = (self, cached) if user_id in cached else (reader, stored)
                window = owner._snapshot(_Loaded(user_id, slots[user_id]))
                if window.has_state or len(window.records):
                    yield user_id, window

    def drop_idle(self, user_ids: list[str]) -> None:
        """Forget these users' windows, unless they have changed since the last save."""
        for who in self._find(user_ids):
            if self._user(who).changed_from == NEVER:
                self.forget(who.id)

    def forget(self, user_id: str) -> None:
        """Empty a window. The next save deletes it from the store."""
        (who,) = self._find([user_id])
        self.windows.forget(who.slot)
        self._apply_standing(who)

    def save(self, now: int = 0, cache_bytes: int = CACHE_BYTES) -> None:
        """Write changed windows to the store, and drop them from memory if they take too much."""
        self.windows.save(self.position, now)
        if not self.windows.fits_in(cache_bytes):
            self.windows.clear()

    def _load(self, users: Packed) -> Array:
        """Their slots, with room for a post for each time that a user is named."""
        first = len(self.windows.names)
        slots, loaded = self.windows.slots(users)
        if loaded and self.needs_opt_in:
            self.windows.arena.users["scoring_from"][first : first + len(loaded)] = NEVER
        for slot, user_id in enumerate(map(bytes.decode, loaded), first):
            if user_id in self.standings:
                self._apply_standing(_Loaded(user_id, slot))
        return slots

    def _find(self, user_ids: Sequence[str]) -> list[_Loaded]:
        slots = self.windows.names.find(users := pack(user_ids))
        if ABSENT in slots:
            slots = self._load(users)
        return list(map(_Loaded, user_ids, slots.tolist()))

    def _at(self, slot: int) -> _Loaded:
        return _Loaded(self.windows.names[slot], int(slot))

    def _findings(self, who: _Loaded) -> Findings:
        return findings_of(self.windows.arena, who.slot, self._assessor)

    def _user(self, who: _Loaded) -> User:
        return self.windows.arena.users[who.slot]

    def _snapshot(self, who: _Loaded) -> Snapshot:
        return snapshot_of(self.windows.arena, who.slot, self._assessor)

    def _apply_standing(self, who: _Loaded) -> None:
        """Tell the kernel whose posts it may score, and at which it must stop."""
        user, standing = self._user(who), self.standing(who.id)
        user.scoring_from = standing.consent.scoring_from(self.needs_opt_in)
        user.since, user.has_withdrawn = standing.since, standing.consent.has_withdrawn
        user.dismissed_until, episode = standing.dismissed_until, standing.episode
        user.bases = sum(1 << BASES.index(name) for name in episode.grounds.basis) * episode.is_open
        watch = watch_for(episode, user.end, self._policy)
        user.watch_above, user.watch_below, user.watch_until = watch

    def _look_at_post(self, who: _Loaded, work: judge.Work, i: int, result: Result) -> None:
        record, judgement = work.records[i], work.judgements[i]
        now, before, at = int(judgement.stated), int(judgement.stated_before), int(record.at)
        stated = dict.fromkeys(kinds_in(now & ~before), at)
        if stated and self.standing(who.id).uncover(at):
            self._apply_standing(who)

        post_id = post_id_in(self.windows.arena.heap, record.extra, record.id_size)
        happening: Happening = "deletion" if record.deleted else "post"
        moment = self._findings(who).moment(happening, f"{record.edited_at} {post_id}")
        moment = moment._replace(stated=stated, retracted=frozenset(kinds_in(before & ~now)))
        self._advance(who, moment, i, result)
        user = self._user(who)
        # A deletion opens nothing, so what else the window states must wait for the next post.
        user.statements_seen, judgement.bases = not record.deleted, user.bases

    def _control(self, who: _Loaded, batch: Batch, i: int, position: int, result: Result) -> None:
        event = batch.controls[i]
        result.judgements[i].outcome = judge.CONTROL
        standing = self.standing(who.id)
        if position < self.watermark or position <= standing.since:
            return  # its effect is in the standing already
        at, arrival = int(batch.records[i].at), int(batch.arrivals[i])
        if event.type == "review":
            self._review(who, event, at, arrival, i, result)
            return

        consent, end = standing.consent, self._end_of(who)
        if event.type == "opt_in":
            was_barred = consent.scoring_from(self.needs_opt_in) == NEVER
            consent.opt_in(at, arrival)
            if consent.opted_out:
                result.judgements[i].outcome, result.refused[i] = judge.IGNORED, IGNORED_OPT_IN
                return
            empties = was_barred
        elif not (empties := consent.withdraw(event, at, arrival, end)):
            return

        self.standings[who.id] = standing
        result.changed.add(who.id)
        if empties:
            standing.since = position
            self.windows.forget(who.slot)
        if event.type in ("erase_user", "opt_out"):
            moment = Moment(event.type, end, f"{event.type} {at}")
            self._advance(who, moment, i, result)
            standing.episodes, standing.by_hand = [], None
            result.erased.append(who.id)
        self._apply_standing(who)

    def _review(
        self, who: _Loaded, event: Control, at: int, arrival: int, i: int, result: Result
    ) -> None:
        standing, end = self.standing(who.id), self._end_of(who)
        dismissed_until = standing.dismissed_until
        happening = standing.review(event, at, arrival, end)
        if not (happening and event.verdict):
            return
        self.standings[who.id] = standing
        result.changed.add(who.id)
        result.verdicts.append(event.verdict)
        self._apply_standing(who)
        if happening != "review" or standing.dismissed_until < dismissed_until:
            moment = self._findings(who).moment(happening, f"review {at}")._replace(end=end)
            self._advance(who, moment, i, result)

    def _end_of(self, who: _Loaded) -> int:
        """The window's end, even if the window has been lost."""
        return max(int(self._user(who).end), self.standing(who.id).episode.told_at)

    def _advance(self, who: _Loaded, moment: Moment, i: int, result: Result) -> None:
        standing = self.standing(who.id)
        episode, changes = advance(who.id, standing.episode, moment, self._policy)
        if not episode.id:
            return
        if changes and self._makes_alerts:
            window = self._snapshot(who)
            for change in changes:
                result.alerts.append(alert_for(who.id, change, moment.end, window, self.model))
                result.triggers.append(i)
        standing.keep(episode)
        self.standings[who.id] = standing
        self._apply_standing(who)
        result.changed.add(who.id)
