"""`users`: members by present risk."""

import sys
from typing import Annotated

import typer

from earlyrisk.cli.inputs import Inputs, takes_posts
from earlyrisk.cli.options import ConsentOption, FilesOrLive, ModelPath, takes_place
from earlyrisk.cli.outcomes import Outcomes
from earlyrisk.events import encode_lines
from earlyrisk.settings import CONSENT, Place


@takes_posts
@takes_place
def users(
    inputs: Inputs,
    place: Place,
    files: FilesOrLive = None,
    is_open: Annotated[bool, typer.Option("--open", help="Those with an open episode.")] = False,
    above: Annotated[
        bool,
        typer.Option(
            "--above", help="Those above the threshold with no open episode, as after a backfill."
        ),
    ] = False,
    limit: Annotated[int | None, typer.Option(min=1, help="At most this many.")] = None,
    model_path: ModelPath = None,
    consent: ConsentOption = CONSENT,
) -> None:
    """List members as JSON lines, highest risk first."""
    from earlyrisk.api.monitor import Monitor

    if files:
        monitor = Monitor(model_path, inputs.options.timezone, consent)
        with Outcomes(inputs) as outcomes:
            for batch in inputs.scored_in_time_order(files, monitor):
                outcomes.apply(monitor, batch)
        members = monitor.users()
    else:
        from earlyrisk.homes.opening import open_home

        with open_home(place, model_path, consent.needs_opt_in) as home:
            members = home.members()
    if is_open or above:
        members = [each for each in members if (is_open if each.open else above and each.above)]
    sys.stdout.buffer.write(encode_lines(members[:limit]))
