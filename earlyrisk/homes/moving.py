"""Taking a data folder's contents elsewhere: to a backup, or to Kafka."""

import asyncio
import shutil
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path

from msgspec.structs import replace

from earlyrisk.errors import InputError
from earlyrisk.events import Alert, encode
from earlyrisk.homes.folder import Folder, private_file
from earlyrisk.homes.kafka import Cursor
from earlyrisk.homes.log import Log, events_in
from earlyrisk.models.times import LONG_AGO, NEVER
from earlyrisk.settings import Settings
from earlyrisk.stream.kafka.ledger import Ledger, Watermark
from earlyrisk.stream.kafka.publisher import publish
from earlyrisk.stream.kafka.routing import partitions_of
from earlyrisk.stream.kafka.sender import Outbox, open_sender
from earlyrisk.stream.kafka.topics import LATEST, LIVE_TOPICS, Topic, Topics, open_topics

_CHUNK = 5000


def back_up(folder: Folder, path: Path) -> None:
    """Make a data folder of its own there, while `serve` goes on."""
    label, copy = folder.used_label(), Folder(path)
    if copy.path.exists() and (copy.path.is_file() or any(copy.path.iterdir())):
        raise InputError(f"{path} is in use; give a new or empty folder")
    copy.path.mkdir(0o700, parents=True, exist_ok=True)
    # The cases first: they can catch up with a later log, but must not know of more than it does.
    for database in filter(Path.exists, (folder.cases, folder.log)):
        with closing(Log(database)) as source:
            source.copy_to(copy.path / database.name)
    for model in folder.path.glob("*.model"):
        shutil.copyfile(model, private_file(copy.path / model.name))
    copy.relabel(label)  # last, so that an unfinished copy is not taken for a whole one


def copy_to_kafka(
    log: Log, settings: Settings, partitions: int, cursors: Iterable[str]
) -> dict[str, str]:
    """Fill an unused namespace, and return each cursor of the log as it is there.

    The watermarks are put after the posts, so workers build the windows without alerting again.
    """
    with open_topics(settings) as topics:
        found = topics.ensure(LIVE_TOPICS, partitions)
        if any(any(_ends(topics, name, topic).values()) for name, topic in found.items()):
            raise InputError(
                f"the namespace {settings.namespace} has been used; give a new --namespace, "
                "and start its workers and producers only after the move"
            )
        publish(settings, map(events_in, log.chunks(0, _CHUNK)))

        moved, start, alerts = {}, 0, found["alerts"]
        for stop in sorted({int(cursor or 0) for cursor in cursors} | {NEVER}):
            outbox, own = Outbox(), list(_alerts(log, start, stop))
            user_ids, records = [alert.user_id for alert in own], list(map(encode, own))
            outbox.add_by_user(settings.topic("alerts"), alerts.partitions, user_ids, records)
            asyncio.run(_send(settings, outbox))
            moved[stop], start = str(Cursor(alerts.id, _ends(topics, "alerts", alerts))), stop

        posts = found["posts"]
        outbox, standings = Outbox(), log.standings()
        ledgers = [Ledger(settings, number) for number in range(posts.partitions)]
        for number, user_id in zip(partitions_of(standings, len(ledgers)), standings, strict=True):
            standing = replace(standings[user_id], since=LONG_AGO)  # a position in the old log
            ledgers[number].write_standing(outbox, user_id, standing)
        for number, end in _ends(topics, "posts", posts).items():
            mark = Watermark(end, 0, posts.id, posts.partitions, "", "", 0)
            ledgers[number].write_watermark(outbox, mark)
        asyncio.run(_send(settings, outbox))
    return {cursor: moved[int(cursor or 0)] for cursor in cursors}


def forget_log(folder: Folder) -> None:
    """From now on the folder holds only the cases."""
    folder.relabel(replace(folder.used_label(), home="kafka"))
    for path in folder.path.glob(f"{folder.log.name}*"):
        path.unlink()


def _ends(topics: Topics, name: str, topic: Topic) -> dict[int, int]:
    return topics.offsets(name, range(topic.partitions), LATEST)


def _alerts(log: Log, after: int, last: int) -> Iterator[Alert]:
    while after < last and (found := log.alerts_after(after)):
        yield from (alert for number, alert in found.items() if number <= last)
        after = max(found)


async def _send(settings: Settings, outbox: Outbox) -> None:
    async with open_sender(settings) as sender:
        await sender.send(outbox)
