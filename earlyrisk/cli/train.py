"""`train`: a model from labelled timelines."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from earlyrisk.cli import fitting
from earlyrisk.cli.fitting import Background, LabelsPath, LexiconOption, Out, PolicyChanges
from earlyrisk.cli.inputs import Files, Inputs, takes_posts
from earlyrisk.cli.model_output import Force, Output
from earlyrisk.cli.options import ConsentOption, from_environment
from earlyrisk.cli.outputs import check_writable, working
from earlyrisk.settings import CONSENT
from earlyrisk.training.recipe import Budget, Recipe

if TYPE_CHECKING:
    from earlyrisk.models.bundle import Model

ScreenOption = Annotated[
    str | None,
    typer.Option(
        metavar="MODEL|none", help="Whose symptom screen to use.  [default: the starter's]"
    ),
]


@takes_posts
@fitting.takes_recipe
@fitting.takes_budget
@fitting.takes_policy
def train(
    files: Files,
    inputs: Inputs,
    recipe: Recipe,
    budget: Budget,
    policy: PolicyChanges,
    out: Out,
    labels_path: LabelsPath = None,
    background: Background = None,
    screen: ScreenOption = None,
    lexicon: LexiconOption = None,
    consent: ConsentOption = CONSENT,
    present: Annotated[
        Path | None,
        from_environment(
            "MODEL", "The model in use, to compare with.  [default: the bundled starter]", "--model"
        ),
    ] = None,
    force: Force = False,
) -> None:
    """Fit a model on labelled users' posts, and set its thresholds."""
    check_writable(out, *files, *(background or ()), labels_path, lexicon)
    with working("Loading"):
        from earlyrisk.training import fit
        from earlyrisk.training.replay import described
        from earlyrisk.training.summary import calibration_lines, training_notes

    is_the_first = present and present.resolve() == out.resolve() and not out.exists()
    output = Output.to(out, None if is_the_first else present, force)
    base = base_of(screen, lexicon, policy)
    users, labels = fitting.read_labelled(files, labels_path, inputs, base, consent)
    ordinary = fitting.read_background(background, labels, inputs, base, consent)
    with working("Fitting, in folds of users"):
        fitted = fit.fit(base, users, recipe)
        notes = training_notes(fitted.model, users, fit.held_out_auc(fitted))
    with working("Setting thresholds"):
        calibration = fit.with_budget(fitted, budget, ordinary, fitting.reviewed_users(labels))
    clock = fit.clock_of(users, recipe, inputs.options.timezone)
    model = described(calibration.model, clock=clock, notes=notes)
    print(*notes.values(), *calibration_lines(calibration), sep="\n", file=sys.stderr)
    output.write(model, [users, ordinary] if ordinary else [users], base)


def base_of(screen: str | None, lexicon: Path | None, policy: PolicyChanges) -> "Model":
    from earlyrisk.models.bundle import load_model
    from earlyrisk.models.lexicon import builtin_lexicon, read_lexicon
    from earlyrisk.models.symptoms import blank_screen
    from earlyrisk.training.fit import base_model

    lender = load_model(Path(screen) if screen and screen != "none" else None)
    chosen = blank_screen() if screen == "none" else lender.scorer.screen
    words = read_lexicon(lexicon) if lexicon else builtin_lexicon()
    return base_model(chosen, words, clear=lender.description.policy.clear, **policy)
