"""`distil`: teach a model's symptom screen a community's own language."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from earlyrisk.cli.fitting import Out, read_timelines
from earlyrisk.cli.inputs import Files, Inputs, takes_posts
from earlyrisk.cli.model_output import Force, Output
from earlyrisk.cli.options import ConsentOption, ModelPath
from earlyrisk.cli.outputs import check_writable
from earlyrisk.settings import CONSENT
from earlyrisk.training.distil import DEFAULT_ENCODER, missing_extra


@takes_posts
def distil(
    files: Files,
    inputs: Inputs,
    out: Out,
    model_path: ModelPath = None,
    most_posts: Annotated[
        int, typer.Option(min=1, help="Learn from a sample of at most this many posts.")
    ] = 30_000,
    encoder: Annotated[
        str, typer.Option(help="A multilingual sentence-transformers model, or its folder.")
    ] = DEFAULT_ENCODER,
    cache: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Keep the encoder's vectors here, for a later run."),
    ] = None,
    consent: ConsentOption = CONSENT,
    force: Force = False,
) -> None:
    """Teach the symptom screen your community's language, from unlabelled posts."""
    check_writable(out, *files)
    import numpy as np

    from earlyrisk.models.bundle import load_model
    from earlyrisk.models.description import Reference
    from earlyrisk.training.replay import described

    try:
        from earlyrisk.training.distil.encoder import Encoder
        from earlyrisk.training.distil.reading import read_texts
        from earlyrisk.training.distil.teach import teach
    except ModuleNotFoundError as error:
        raise missing_extra(error) from None

    base = load_model(model_path)
    users = read_timelines(files, inputs, base, consent)
    own = np.flatnonzero(users.records["is_repost"] != 1)
    chosen = np.zeros(len(users.records), bool)
    chosen[np.random.default_rng(0).permutation(own)[:most_posts]] = True
    sample = users.of_posts(chosen)
    texts, authors = sample.strings(), sample.user_ids[sample.authors].tolist()
    old = base.scorer.screen
    screen = teach(old, texts, authors, Encoder(encoder, cache))

    added, writers = len(screen.keys) - len(old.keys), len(sample)
    note = f"The screen learnt {added:,} n-grams from {len(texts):,} posts by {writers:,} users."
    model = described(
        replace(base, scorer=base.scorer._replace(screen=screen)),
        reference=Reference(),  # the old screen's budget and traffic no longer hold
        notes=base.description.notes | {"distilled": note},
    )
    before, after = (read_texts(each, texts).evidence for each in (old, screen))
    lines = [
        note,
        f"It reads {np.mean(after >= 0):.0%} of them (before: {np.mean(before >= 0):.0%}) and "
        f"finds a symptom in {np.mean(after > 0.5):.1%} (before: {np.mean(before > 0.5):.1%}).",
    ]
    if len(old.format_1.keys):
        lines.append("It replaces a screen of format 1, and any language that only that one knew.")
    print(*lines, sep="\n", file=sys.stderr)
    Output(out, base, force).write(model, [users], base)
    print("Set its thresholds with `earlyrisk calibrate` before you use it.", file=sys.stderr)
