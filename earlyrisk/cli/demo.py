"""`demo`: the engine on made-up timelines, drawn in the terminal."""

import sys
import textwrap
from typing import Annotated

import typer

from earlyrisk.cli.demo_posts import DAYS, STORIES, demo_posts
from earlyrisk.cli.options import ModelPath
from earlyrisk.events import Alert, encode_lines

_BARS = "▁▂▃▄▅▆▇█"
_MARKS = {"raised": "R", "escalated": "E", "updated": "U", "cleared": "C"}


def demo(
    posts: Annotated[
        bool, typer.Option("--posts", help="Print the posts as JSON lines, for `publish -`.")
    ] = False,
    model_path: ModelPath = None,
) -> None:
    """Watch made-up members' risk build over six weeks. Needs no server."""
    if posts:
        sys.stdout.buffer.writelines(map(encode_lines, demo_posts()))
        return
    from earlyrisk.models import kernel_cache

    if kernel_cache.WAS_EMPTY and not sys.stderr.isatty():  # a terminal shows the progress
        print(kernel_cache.NOTICE, file=sys.stderr)
    from earlyrisk.api.monitor import Monitor
    from earlyrisk.models.fusion import risk_of

    monitor = Monitor(model_path)
    bars = dict.fromkeys(STORIES, "")
    alerts: list[tuple[int, Alert]] = []
    for day, batch in enumerate(monitor.prepare(demo_posts())):
        result = monitor.apply(batch)
        alerts += [(day, alert) for alert in result.alerts]
        latest = dict(zip(batch.user_ids, result.judgements["odds"].tolist(), strict=True))
        for user, odds in latest.items():
            bars[user] += _BARS[min(int(risk_of(odds) * len(_BARS)), len(_BARS) - 1)]

    typer.secho("Five made-up members: each one's risk at the end of every day\n", bold=True)
    typer.echo(" " * 14 + "".join(f"week {week + 1} " for week in range(DAYS // 7)))
    for user, story in STORIES.items():
        marks = {day: _MARKS[alert.status] for day, alert in alerts if alert.user_id == user}
        typer.secho(f"{user:14}{bars[user]}  {story}", fg="yellow" if marks else None)
        typer.secho((" " * 14 + "".join(marks.get(day, " ") for day in range(DAYS))).rstrip())
    typer.secho("Alerts (R raised, E escalated, U updated, C cleared)\n", bold=True)
    for day, alert in alerts:
        risk = f"{alert.priority}; risk {alert.risk:.2f}, threshold {alert.threshold:.2f}"
        typer.echo(f"day {day + 1:2}  {alert.user_id} {alert.status} ({risk})")
        for reason in alert.evidence.reasons[:1]:
            typer.echo(textwrap.indent(textwrap.fill(reason, 80), " " * 8))
    typer.echo("\nAn alert asks a trained person to look. It is not a diagnosis.")
