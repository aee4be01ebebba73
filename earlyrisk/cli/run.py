"""`run` and `score`: the engine over files, with no server."""

import sys
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, BinaryIO

import typer

from earlyrisk.cli.inputs import Files, Inputs, takes_posts
from earlyrisk.cli.options import ConsentOption, ModelPath
from earlyrisk.cli.outcomes import Outcomes, listed
from earlyrisk.cli.outputs import check_writable
from earlyrisk.events import encode_lines
from earlyrisk.settings import CONSENT

if TYPE_CHECKING:
    from earlyrisk.api.monitor import Monitor


@takes_posts
def run(
    files: Files,
    inputs: Inputs,
    users: Annotated[
        Path | None, typer.Option(help="Write each user's final window here, as JSON lines.")
    ] = None,
    model_path: ModelPath = None,
    consent: ConsentOption = CONSENT,
) -> None:
    """Run the monitor over files in time order, and print its alerts as JSON lines."""
    from earlyrisk.api.monitor import Monitor

    if users:
        check_writable(users, *files, model_path)
    monitor = Monitor(model_path, inputs.options.timezone, consent)
    statuses: Counter[str] = Counter()
    with Outcomes(inputs) as outcomes:
        for batch in inputs.scored_in_time_order(files, monitor):
            alerts = outcomes.apply(monitor, batch).alerts
            sys.stdout.buffer.write(encode_lines(alerts))
            statuses.update(alert.status for alert in alerts)
        sys.stdout.flush()
        print(f"Events: {listed(outcomes.counts)}. Alerts: {listed(statuses)}.", file=sys.stderr)
    if users:
        with users.open("wb") as file:
            _write_users(monitor, file)


@takes_posts
def score(files: Files, inputs: Inputs, model_path: ModelPath = None) -> None:
    """Print what each post states, 0 to 1, and step one's label, as JSON lines."""
    from earlyrisk.api.inputs import model_from
    from earlyrisk.api.scoring import scores_of

    model = model_from(model_path, timezone := inputs.options.timezone)
    chunks, report = inputs.in_file_order(files), inputs.report
    for scores in scores_of(chunks, model, timezone, lambda: report.is_waiting):
        sys.stdout.buffer.write(encode_lines(scores))


def _write_users(monitor: "Monitor", file: BinaryIO) -> None:
    for user_id, window in monitor.windows():
        row = {
            "user_id": user_id,
            "posts_in_window": window.posts,
            "risk": round(window.risk, 6),
            "peak_risk": round(window.peak_risk, 6),
            "two_step": window.two_step.tolist(),
            "features": window.features,
        }
        file.write(encode_lines([row]))
