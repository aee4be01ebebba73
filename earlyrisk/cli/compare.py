"""`compare`: a shadow model against the live one."""

from pathlib import Path
from typing import Annotated

import typer

from earlyrisk.cli.options import AsJson, ModelPath, takes_settings
from earlyrisk.cli.outputs import check_writable, working
from earlyrisk.events import encode, encode_lines
from earlyrisk.settings import Settings


@takes_settings
def compare(
    candidate: Annotated[Path, typer.Argument(metavar="CANDIDATE", help="The shadow's model.")],
    settings: Settings,
    model_path: ModelPath = None,
    users: Annotated[
        Path | None, typer.Option(help="Write the users on whom they disagree, as JSON lines.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Compare a running shadow with the live model, and say what promoting it would do."""
    from earlyrisk.models.bundle import load_model
    from earlyrisk.operations import comparison

    if users:
        check_writable(users, candidate, model_path)
    models = load_model(model_path), load_model(candidate)
    with working("Reading both models' windows"):
        total, differing = comparison.compare(settings, *models)
    if users:
        users.write_bytes(encode_lines(differing))
    typer.echo(encode(total) if as_json else comparison.as_text(total))
