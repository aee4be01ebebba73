"""Events and state in, state and alerts out. It serves the worker, `Monitor` and training.

The engine has no clock, and reaches its windows only through the store that it is given.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from msgspec import Struct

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
from earlyrisk.state.records import FROM_STANDING, User
from earlyrisk.state.store import MemoryStore, Store, head_names
from earlyrisk.state.window import ADDED
from earlyrisk.stream.engine import judge
from earlyrisk.stream.engine.batch import FUTURE_REASON, Batch
from earlyrisk.stream.engine.consent import IGNORED_OPT_IN
from earlyrisk.stream.engine.episode import Change, Happening, Moment, advance, watch_for
from earlyrisk.stream.engine.evidence import alert_for, evidence_for, question_for
from earlyrisk.stream.engine.findings import Findings, findings_in
from earlyrisk.stream.engine.risk import View, assessor_for
from earlyrisk.stream.engine.snapshot import Snapshot, post_ids_in, snapshot_of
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


class _Loaded(Struct, gc=False):
    """A user whose window is in memory."""

    id: str
    slot: int


class _Look(Struct, gc=False):
    """An event that might matter to an episode."""

    who: _Loaded
    index: int  # in its batch
    window: Findings
    moment: Moment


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
            while start < stop:
                start, aside = judge.judge(work, start, stop, arena, assessor, self.watermark)
                if aside:
                    self._look_at_posts(work, aside, result)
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
            unread = [user_id for user_id in chunk if user_id not in cached]
            stored = {who.id: who.slot for who in reader._find(unread)}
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
        self._apply_standings([who])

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
        if loaded and self.standings:
            named = enumerate(map(bytes.decode, loaded), first)
            self._apply_standings(_Loaded(name, at) for at, name in named if name in self.standings)
        return slots

    def _find(self, user_ids: Sequence[str]) -> list[_Loaded]:
        slots = self.windows.names.find(users := pack(user_ids))
        if ABSENT in slots:
            slots = self._load(users)
        return list(map(_Loaded, user_ids, slots.tolist()))

    def _at(self, slot: int) -> _Loaded:
        return _Loaded(self.windows.names[slot], int(slot))

    def _user(self, who: _Loaded) -> User:
        return self.windows.arena.users[who.slot]

    def _snapshot(self, who: _Loaded) -> Snapshot:
        return snapshot_of(self.windows.arena, who.slot, self._assessor)

    def _apply_standings(self, whose: Iterable[_Loaded]) -> None:
        """Tell the kernel whose posts it may score, and which it must set aside."""
        users = self.windows.arena.users
        ends, rows = users["end"], users.view(FROM_STANDING)
        for who in whose:
            standing = self.standing(who.id)
            consent, episode = standing.consent, standing.episode
            rows[who.slot] = (
                consent.scoring_from(self.needs_opt_in),
                standing.since,
                consent.has_withdrawn,
                standing.dismissed_until,
                episode.grounds.basis_bits if episode.is_open else 0,
                *watch_for(episode, ends.item(who.slot), self._policy),
            )

    def _look_at_posts(self, work: judge.Work, count: int, result: Result) -> None:
        indexes, arena, looks = work.aside[:count], self.windows.arena, []
        posts, judgements, slots = work.records, work.judgements, work.slots[indexes]
        post_ids = post_ids_in(arena.heap, posts["extra"][indexes], posts["id_size"][indexes])
        columns = (
            *(posts[name][indexes].tolist() for name in ("at", "edited_at", "deleted")),
            *(judgements[name][indexes].tolist() for name in ("stated", "stated_before")),
        )
        whose, windows = map(self._at, slots.tolist()), findings_in(work.found[:count])
        for who, i, window, post_id, at, edited_at, is_deleted, now, before in zip(
            whose, indexes.tolist(), windows, post_ids, *columns, strict=True
        ):
            stated = kinds_in(now & ~before)
            if stated and self.standing(who.id).uncover(at):
                self._apply_standings([who])
                window = self._snapshot(who)
            happening: Happening = "deletion" if is_deleted else "post"
            moment = window.moment(happening, f"{edited_at} {post_id}")
            moment.dated, moment.stated, moment.retracted = at, stated, kinds_in(before & ~now)
            looks.append(_Look(who, i, window, moment))
        self._advance(looks, result)
        judgements["bases"][indexes] = arena.users["bases"][slots]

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
            self._advance([_Look(who, i, self._snapshot(who), moment)], result)
            standing.episodes, standing.by_hand = [], None
            result.erased.append(who.id)
        self._apply_standings([who])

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
        self._apply_standings([who])
        if happening != "review" or standing.dismissed_until < dismissed_until:
            window = self._snapshot(who)
            moment = window.moment(happening, f"review {at}")
            moment.end = end
            self._advance([_Look(who, i, window, moment)], result)

    def _end_of(self, who: _Loaded) -> int:
        """The window's end, even if the window has been lost."""
        return max(int(self._user(who).end), self.standing(who.id).episode.told_at)

    def _advance(self, looks: list[_Look], result: Result) -> None:
        """The looks are at different users."""
        changed, told = [], []
        for look in looks:
            user_id = look.who.id
            standing = self.standing(user_id)
            episode, changes = advance(user_id, standing.episode, look.moment, self._policy)
            if episode.id:
                standing.keep(episode)
                self.standings[user_id] = standing
                result.changed.add(user_id)
                changed.append(look.who)
                for change in changes:
                    told.append((look, change))
        self._apply_standings(changed)
        if told and self._makes_alerts:
            self._alert(told, result)

    def _alert(self, told: list[tuple[_Look, Change]], result: Result) -> None:
        arena, questions = self.windows.arena, [question_for(a.window, b) for a, b in told]
        answers = evidence_for(questions, arena.posts, arena.heap, self._assessor.rules.clear)
        model_id = self.model.id
        for (look, change), evidence in zip(told, answers, strict=True):
            result.alerts.append(alert_for(look.who.id, change, look.window, evidence, model_id))
            result.triggers.append(look.index)
