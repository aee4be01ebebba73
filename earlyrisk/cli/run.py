"""`run` and `score`: the engine over files, with no server."""

import sys
import time
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, BinaryIO

import typer
from msgspec import Struct

from earlyrisk.cli.inputs import UNREADABLE_ROWS, Files, Inputs, takes_posts
from earlyrisk.cli.options import Consent, ConsentOption, ModelPath
from earlyrisk.events import Id, Post, encode_lines

if TYPE_CHECKING:
    from earlyrisk.stream.engine import Engine


class _Score(Struct, gc=False):
    post_id: Id
    user_id: Id
    score: float
    depressive: bool
    scored: bool


@takes_posts
def run(
    files: Files,
    inputs: Inputs,
    users: Annotated[
        Path | None, typer.Option(help="Write each user's final window here, as JSON lines.")
    ] = None,
    model_path: ModelPath = None,
    consent: ConsentOption = Consent.OPT_OUT,
) -> None:
    """Run the monitor over files in time order, and print its alerts as JSON lines."""
    import numpy as np

    from earlyrisk.models.bundle import load_model
    from earlyrisk.stream.batch import FUTURE_REASON, make_batch
    from earlyrisk.stream.engine import Engine
    from earlyrisk.stream.judge import OUTCOMES

    model, timezone, start = load_model(model_path), inputs.options.timezone, time.time_ns() // 1000
    model.check_clock(timezone)
    if users:
        users.touch()  # fail now rather than after the work
    engine = Engine(model, needs_opt_in=consent == Consent.OPT_IN)
    outcomes, unscored = np.zeros(len(OUTCOMES), int), 0
    statuses: Counter[str] = Counter()
    for events in inputs.in_time_order(files):
        batch = make_batch(events, model, start, timezone)
        result = engine.process(batch)
        sys.stdout.buffer.write(encode_lines(result.alerts))
        outcomes += np.bincount(result.judgements["outcome"], minlength=len(OUTCOMES))
        unscored += result.unscored(batch)
        statuses.update(alert.status for alert in result.alerts)
        engine.limit_memory()
    sys.stdout.flush()
    if users:
        with users.open("wb") as file:
            _write_users(engine, file)

    counts = {name: n for name, n in zip(OUTCOMES, outcomes.tolist(), strict=True) if n}
    print(f"Events: {_listed(counts)}. Alerts: {_listed(statuses)}.", file=sys.stderr)
    if unscored:
        print(f"The model could not read {unscored:,} of the posts.", file=sys.stderr)
    if "rejected" in counts:
        print(f"Rejected {counts['rejected']:,}: {FUTURE_REASON}.", file=sys.stderr)
        inputs.exit_status = UNREADABLE_ROWS


@takes_posts
def score(files: Files, inputs: Inputs, model_path: ModelPath = None) -> None:
    """Print each post's evidence, 0 to 1, and step one's label, as JSON lines."""
    import numpy as np

    from earlyrisk.models.bundle import load_model
    from earlyrisk.stream.batch import score_posts

    model = load_model(model_path)
    model.check_clock(inputs.options.timezone)
    for events in inputs.in_file_order(files):
        posts = [event for event in events if isinstance(event, Post)]
        records, scores = score_posts(posts, model, inputs.options.timezone)
        evidence = model.post_scores(records, scores)
        rows = map(
            _Score,
            [post.post_id for post in posts],
            [post.user_id for post in posts],
            np.nan_to_num(evidence).round(6).tolist(),
            records["depressive"].tolist(),
            (~np.isnan(evidence)).tolist(),
        )
        sys.stdout.buffer.write(encode_lines(rows))


def _write_users(engine: "Engine", file: BinaryIO) -> None:
    engine.save()
    for user_id, window in engine.snapshots():
        row = {
            "user_id": user_id,
            "posts_in_window": window.posts,
            "risk": round(window.risk, 6),
            "peak_risk": round(window.peak_risk, 6),
            "two_step": window.two_step.tolist(),
            "features": window.features,
        }
        file.write(encode_lines([row]))


def _listed(counts: dict[str, int]) -> str:
    return ", ".join(f"{n:,} {name.replace('_', ' ')}" for name, n in counts.items()) or "none"
