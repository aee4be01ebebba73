"""`evaluate`: how well a model, or training itself, finds the labelled users."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer

from earlyrisk.cli import fitting
from earlyrisk.cli.fitting import Background, LabelsPath, PolicyChanges
from earlyrisk.cli.inputs import Files, Inputs, takes_posts
from earlyrisk.cli.options import ConsentOption, ModelPath
from earlyrisk.cli.outputs import check_writable, working
from earlyrisk.errors import InputError
from earlyrisk.readers.columns import plain
from earlyrisk.settings import CONSENT
from earlyrisk.training.recipe import Budget, Recipe

if TYPE_CHECKING:
    from earlyrisk.evaluation.metrics import Outcome
    from earlyrisk.readers import Labels
    from earlyrisk.training.fit import Fitted
    from earlyrisk.training.timelines import Timelines

_FEW_VALUES, _MOST_VALUES = 12, 1000


@takes_posts
@fitting.takes_recipe
@fitting.takes_budget
@fitting.takes_policy
def evaluate(
    files: Files,
    inputs: Inputs,
    recipe: Recipe,
    budget: Budget,
    policy: PolicyChanges,
    labels_path: LabelsPath = None,
    model_path: ModelPath = None,
    folds: Annotated[
        int | None,
        typer.Option(min=2, max=100, help="Train in folds of users, with --model's screen."),
    ] = None,
    repeats: Annotated[int, typer.Option(min=1, max=100, help="Of the folds, dealt anew.")] = 1,
    tune: Annotated[
        bool, typer.Option("--tune", help="Set thresholds for F-latency instead of the budget.")
    ] = False,
    baselines: Annotated[
        bool, typer.Option("--baselines", help="Add the two-step paper's baseline and ablations.")
    ] = False,
    background: Background = None,
    by: Annotated[
        list[str] | None,
        typer.Option(metavar="COLUMN", help="Of the labels.  [default: each with few values]"),
    ] = None,
    json: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write JSON here; - is stdout.")
    ] = None,
    html: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a page here.")] = None,
    consent: ConsentOption = CONSENT,
) -> None:
    """Measure a model on labelled timelines, or measure training by folds of users."""
    from earlyrisk.evaluation import report
    from earlyrisk.evaluation.report_page import as_html
    from earlyrisk.evaluation.systems import MODEL, outcome_of
    from earlyrisk.evaluation.tables import as_text
    from earlyrisk.models.bundle import Model, load_model
    from earlyrisk.training.replay import Cohort, with_policy

    trains = recipe != Recipe() or budget != Budget() or repeats > 1 or tune or baselines
    if not folds and (trains or background):
        raise InputError(
            "some of these options are for training; add --folds 10, or leave them out"
        )
    if tune and (background or budget != Budget()):
        raise InputError("--tune ignores the budget and --background; leave one or the other out")
    for path in filter(None, (json, html)):
        check_writable(path, *files, *(background or ()), labels_path, model_path)
    model = load_model(model_path)
    if not folds:
        model.check_clock(inputs.options.timezone)
    else:
        model = with_policy(Model(model.scorer), clear=model.description.policy.clear)
    model = with_policy(model, **policy)
    users, labels = fitting.read_labelled(files, labels_path, inputs, model, consent)
    columns, reviewed = _columns(labels, by), fitting.reviewed_users(labels)
    ordinary = fitting.read_background(background, labels, inputs, model, consent)

    def systems(users: "Timelines") -> dict[str, list["Outcome"]]:
        if not folds:
            return {MODEL: [outcome_of(Cohort(model, users))]}
        from earlyrisk.evaluation.folds import Learner, Training, cross_validate, tuned
        from earlyrisk.training.fit import with_budget

        def budgeted(fitted: "Fitted") -> Model:
            return with_budget(fitted, budget, ordinary, reviewed).model

        training = Training(model, recipe, tuned if tune else budgeted)
        learners: dict[str, Learner] = {MODEL: training}
        learners |= training.baselines() if baselines else {}
        return cross_validate(learners, users, recipe, folds, repeats)

    method = f"Model {model.id}, replayed through the engine."
    if folds:
        times, goal = (
            f", {repeats} times over" * (repeats > 1),
            "F-latency" if tune else "the budget",
        )
        method = (
            f"Trained in {folds} folds of users{times}, with thresholds set for {goal} in each."
        )
    with working("Evaluating"):
        results = report.evaluate(method, systems, users, columns, reviewed)
    encoded, to_stdout = msgspec.json.encode(results).decode(), json == Path("-")
    if json and not to_stdout:
        json.write_text(encoded + "\n", "utf-8")
    if html:
        html.write_text(as_html(results), "utf-8")
    print(encoded if to_stdout else as_text(results))


def _columns(labels: "Labels", asked: list[str] | None) -> dict[str, dict[str, str]]:
    sizes = {name: len(set(column.values())) for name, column in labels.columns.items()}
    names = list(map(plain, asked)) if asked else [n for n in sizes if 1 < sizes[n] <= _FEW_VALUES]
    for name in names:
        if name not in sizes:
            others = ", ".join(sizes) or "no others"
            raise InputError(f"--by {name}: the labels have no such column; they have {others}")
        if sizes[name] > _MOST_VALUES:
            raise InputError(f"--by {name}: it has over {_MOST_VALUES:,} values; group them first")
    return {name: labels.columns[name] for name in names}
