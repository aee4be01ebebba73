"""`doctor`: what is wrong with this set-up."""

from typing import Annotated

import typer

from earlyrisk.cli.options import AsJson, ModelPath, Timezone, takes_place
from earlyrisk.events import encode_lines
from earlyrisk.settings import TIMEZONE, Place


@takes_place
def doctor(
    place: Place,
    model_path: ModelPath = None,
    timezone: Timezone = TIMEZONE,
    patience: Annotated[
        float, typer.Option(min=0, max=86400, help="Seconds that a post may wait to be scored.")
    ] = 60,
    as_json: AsJson = False,
) -> None:
    """Check the model, the servers or the data folder, and say how to fix each finding.

    It changes no data. The exit status is 1 if there is a problem, and 0 for warnings alone.
    """
    from earlyrisk.homes.doctor import examine_folder
    from earlyrisk.homes.folder import Folder
    from earlyrisk.homes.opening import embedded_folder
    from earlyrisk.operations.doctor import examine

    findings = examine_folder(Folder(place.data)) if place.data else []
    if embedded_folder(place) is None:
        findings += examine(place.servers, model_path, timezone, patience)
    if as_json:
        typer.echo(encode_lines(findings), nl=False)
    else:
        print(*findings, sep="\n")
    if any(finding.level == "problem" for finding in findings):
        raise typer.Exit(1)
