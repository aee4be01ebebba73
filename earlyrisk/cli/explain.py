"""`explain`: why one user has, or has no, alert."""

from enum import StrEnum
from typing import Annotated

import typer

from earlyrisk.cli.inputs import Inputs, takes_posts
from earlyrisk.cli.options import (
    ConsentOption,
    FilesOrLive,
    ModelPath,
    OfShadow,
    takes_place,
)
from earlyrisk.events import checked_id, encode
from earlyrisk.settings import CONSENT, Place


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    HTML = "html"


@takes_posts
@takes_place
def explain(
    user: Annotated[str, typer.Argument(metavar="USER")],
    inputs: Inputs,
    place: Place,
    files: FilesOrLive = None,
    output: Annotated[Format, typer.Option("--format", case_sensitive=False)] = Format.TEXT,
    model_path: ModelPath = None,
    consent: ConsentOption = CONSENT,
    shadow: OfShadow = False,
) -> None:
    """Show a user's window, evidence and risk, and why there is or is not an alert."""
    from earlyrisk.api.monitor import Monitor
    from earlyrisk.homes.opening import open_home, servers_of
    from earlyrisk.models.bundle import load_model
    from earlyrisk.operations.explanation import explanation_of
    from earlyrisk.operations.explanation_views import as_page, as_text
    from earlyrisk.operations.history import course_in
    from earlyrisk.readers.ordering import in_time_order

    user, needs_opt_in = checked_id(user), consent.needs_opt_in
    if files:
        monitor, course = Monitor(model_path, inputs.options.timezone, consent), []
        # Other users' events are dropped unscored: they cannot change this one's window.
        own = ([e for e in events if e.user_id == user] for events in inputs.in_file_order(files))
        for batch in monitor.prepare(in_time_order(own)):
            course += course_in(monitor.apply(batch))
        explanation = monitor.explain(user, course)
    elif shadow:
        from earlyrisk.operations.stored import shadow_history

        servers, model = servers_of(place, "--shadow"), load_model(model_path)
        explanation = explanation_of(shadow_history(user, servers, model, needs_opt_in))
    else:
        with open_home(place, model_path, needs_opt_in) as home:
            explanation = home.explain(user)
    if output == Format.TEXT:
        print(as_text(explanation))
    else:
        typer.echo(encode(explanation) if output == Format.JSON else as_page(explanation).encode())
