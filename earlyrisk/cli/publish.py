"""`publish`: files into the log."""

import sys
from collections import Counter
from collections.abc import Iterator
from typing import Annotated

import typer

from earlyrisk.cli.inputs import Files, Inputs, takes_posts
from earlyrisk.cli.options import ConsentOption, ModelPath, Partitions, takes_place
from earlyrisk.events import Control, Event
from earlyrisk.settings import CONSENT, PARTITIONS, Place


@takes_posts
@takes_place
def publish(
    files: Files,
    inputs: Inputs,
    place: Place,
    backfill: Annotated[
        bool, typer.Option("--backfill", help="Build windows without alerting on the past.")
    ] = False,
    speed: Annotated[
        float | None,
        typer.Option(
            min=1e-3, help="Replay at this many times real time; 86400 is a day a second."
        ),
    ] = None,
    partitions: Partitions = PARTITIONS,
    model_path: ModelPath = None,
    consent: ConsentOption = CONSENT,
) -> None:
    """Send files to Kafka or a data folder, in time order. A pipe is sent whenever it pauses."""
    from earlyrisk.homes.opening import open_home, start_if_new
    from earlyrisk.stream.kafka.publisher import paced

    def chunks() -> Iterator[list[Event]]:
        for events in inputs.as_they_come(files):
            for event in events if backfill else ():
                if not isinstance(event, Control):
                    event.backfill = True
            yield events

    needs_opt_in, sent, refused = consent.needs_opt_in, 0, Counter[str]()
    start_if_new(place, model_path, inputs.options.timezone, needs_opt_in)
    with open_home(place, model_path, needs_opt_in, partitions) as home:
        for events in paced(chunks(), speed) if speed else chunks():
            refused.update(home.publish(events).values())
            sent += len(events)
    print(f"Published {sent - refused.total():,} events to {home.name}.", file=sys.stderr)
    inputs.tell_of_rejected(refused)
