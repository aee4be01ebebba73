"""Reading what the workers have stored, while they go on writing."""

import asyncio
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from earlyrisk.errors import InputError, StateError
from earlyrisk.models.bundle import Model
from earlyrisk.settings import Settings
from earlyrisk.state.store import StaleError
from earlyrisk.stream.engine import Engine
from earlyrisk.stream.kafka.ledger import Entries, read_ledgers
from earlyrisk.stream.kafka.topics import Topics
from earlyrisk.stream.snapshot import Snapshot

_ATTEMPTS = 20
_USERS_AT_ONCE = 500  # few enough to be read between two of a worker's saves


def ledger_size(topics: Topics, settings: Settings, shadow: bool) -> int:
    name = "shadow-ledger" if shadow else "ledger"
    if found := topics.describe([name]):
        return found[name].partitions
    if shadow:
        raise InputError(
            f"no shadow has run in {settings.namespace}; "
            "start one with `earlyrisk worker --shadow --model MODEL`"
        )
    raise InputError(f"no worker has run in {settings.namespace}; check --namespace")


def whole_ledger(topics: Topics, settings: Settings, shadow: bool) -> list[Entries]:
    return asyncio.run(read_ledgers(settings, ledger_size(topics, settings, shadow), shadow))


def models_in(ledger: Iterable[Entries]) -> set[str]:
    """The ids of the models that last owned these partitions."""
    return {part.watermark.model for part in ledger if part.watermark and part.watermark.model}


def refuse_other_model(ledger: Iterable[Entries], model: Model, who: str, option: str) -> None:
    """Another model would give risks that no worker ever saw."""
    if others := models_in(ledger) - {model.id}:
        raise InputError(
            f"{who} the model {min(others)}, not {model.id}; pass that model's file as {option}"
        )


def stored_windows(engine: Engine, user_ids: Sequence[str]) -> Iterator[tuple[str, Snapshot]]:
    """From the engine's store. A snapshot's post ids can be read until the next is asked for."""
    for start in range(0, len(user_ids), _USERS_AT_ONCE):
        _load(engine, chunk := user_ids[start : start + _USERS_AT_ONCE])
        yield from ((user_id, engine.snapshot(user_id)) for user_id in chunk)


def _load(engine: Engine, user_ids: Sequence[str]) -> None:
    for _ in range(_ATTEMPTS):
        with suppress(StaleError):  # a worker saved between two of our reads
            engine.windows.clear()
            engine.windows.store.open()
            engine.windows.slots(user_ids)
            return
    raise StateError("the workers save too often to be read; give them a larger --cache-mb")
