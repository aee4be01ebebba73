"""`explain`: why one user has, or has no, alert."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from earlyrisk.cli.inputs import Inputs, takes_posts
from earlyrisk.cli.options import Consent, ConsentOption, ModelPath, takes_settings
from earlyrisk.errors import InputError
from earlyrisk.events import encode
from earlyrisk.settings import Settings


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"
    HTML = "html"


@takes_posts
@takes_settings
def explain(
    user: Annotated[str, typer.Argument(metavar="USER")],
    inputs: Inputs,
    settings: Settings,
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[FILE]...", help="Posts to replay, in place of the live state."),
    ] = None,
    output: Annotated[Format, typer.Option("--format", case_sensitive=False)] = Format.TEXT,
    model_path: ModelPath = None,
    consent: ConsentOption = Consent.OPT_OUT,
    shadow: Annotated[bool, typer.Option("--shadow", help="The shadow model's view.")] = False,
) -> None:
    """Show a user's window, evidence and risk, and why there is or is not an alert."""
    from earlyrisk.models.bundle import load_model
    from earlyrisk.operations.explanation import explanation_of
    from earlyrisk.operations.explanation_views import as_page, as_text
    from earlyrisk.operations.history import from_events, from_servers

    if not user:
        raise InputError("USER is empty; give the `user_id` of the posts")
    model, needs_opt_in = load_model(model_path), consent == Consent.OPT_IN
    if files:
        model.check_clock(timezone := inputs.options.timezone)
        history = from_events(user, inputs.in_file_order(files), model, timezone, needs_opt_in)
    else:
        history = from_servers(user, settings, model, shadow)
    explanation = explanation_of(history, model, needs_opt_in)
    if output == Format.TEXT:
        print(as_text(explanation))
    else:
        typer.echo(encode(explanation) if output == Format.JSON else as_page(explanation).encode())
