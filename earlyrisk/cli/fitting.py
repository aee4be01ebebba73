"""What `train`, `calibrate` and `evaluate` share: their options, and reading labelled timelines."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from earlyrisk.cli.inputs import Inputs
from earlyrisk.cli.options import injected
from earlyrisk.errors import InputError
from earlyrisk.settings import Consent
from earlyrisk.training.recipe import NETWORK_USERS, Budget, Part, Recipe

if TYPE_CHECKING:
    from earlyrisk.models.bundle import Model
    from earlyrisk.readers import Labels
    from earlyrisk.training.timelines import Timelines

PolicyChanges = dict[str, Any]

LabelsPath = Annotated[
    Path | None,
    typer.Option("--labels", metavar="CSV", help="user_id and label, 1 for depressed or 0."),
]
Background = Annotated[
    list[Path] | None,
    typer.Option(metavar="FILE", help="Unlabelled posts of ordinary users, to set thresholds on."),
]
LexiconOption = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Your own word lists: a LIWC .dic, or word,category rows."),
]
Out = Annotated[Path, typer.Option(metavar="MODEL", help="Where to write the model.")]
Parts = Annotated[
    list[Part] | None,
    typer.Option("--part", help="Use only this part of the risk. Repeat for more."),
]


def _recipe(
    parts: Parts = None,
    network: Annotated[
        bool | None,
        typer.Option(help=f"[default: with {NETWORK_USERS} or more users of each label]"),
    ] = None,
    time: Annotated[bool, typer.Option(help="Use the hour and the weekend.")] = Recipe().time,
    gender: Annotated[
        bool, typer.Option("--gender", help="Let the network use gender.")
    ] = Recipe().gender,
    min_authors: Annotated[
        int, typer.Option(min=1, help="Keep only n-grams that this many users wrote.")
    ] = Recipe().min_authors,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, help="For the folds.")] = Recipe().seed,
) -> Recipe:
    if parts:
        if network not in (None, Part.NETWORK in parts):
            raise InputError("--part and --network/--no-network disagree; leave one of them out")
        network = Part.NETWORK in parts
    chosen = frozenset(parts or Part)
    return Recipe(chosen, network, time, gender, min_authors=min_authors, seed=seed)


def _budget(
    given: Annotated[
        str | None,
        typer.Option(
            "--budget",
            metavar="SHARE",
            help="Of ordinary active users alerted per four weeks, as 2% or 0.02.  "
            f"[default: {Budget().share:.0%}]",
        ),
    ] = None,
    reviews_a_day: Annotated[
        float | None, typer.Option(help="The budget, as what your reviewers can take on.")
    ] = None,
    floor: Annotated[
        bool, typer.Option(help="Keep thresholds above what one bad evening can reach.")
    ] = Budget().floor,
) -> Budget:
    if given is not None and reviews_a_day is not None:
        raise InputError("--budget and --reviews-a-day say the same thing; give one of them")
    if reviews_a_day is not None and not 0.001 <= reviews_a_day < float("inf"):
        raise InputError("--reviews-a-day must be at least 0.001")
    stated = Budget().share if given is None else share("budget", given)
    return Budget(stated, given is not None or reviews_a_day is not None, reviews_a_day, floor)


def _policy(
    min_posts: Annotated[
        int | None, typer.Option(min=1, max=10_000, help="The fewest posts for a pattern.")
    ] = None,
    hold_posts: Annotated[
        int | None, typer.Option(min=1, max=10_000, help="Posts that must show a pattern.")
    ] = None,
    hold_hours: Annotated[
        int | None, typer.Option(min=0, max=672, help="Hours that those posts must span.")
    ] = None,
) -> PolicyChanges:
    hours = None if hold_hours is None else float(hold_hours)
    given = {"min_posts": min_posts, "hold_posts": hold_posts, "hold_hours": hours}
    return {name: value for name, value in given.items() if value is not None}


takes_recipe = injected("recipe", _recipe)
takes_budget = injected("budget", _budget)
takes_policy = injected("policy", _policy)


def share(option: str, text: str) -> float:
    number = text.strip().removesuffix("%")
    try:
        value = float(number.replace(",", ".")) / (1 if number == text.strip() else 100)
    except ValueError:
        value = 0.0
    if not 1e-6 <= value < 1:
        raise InputError(f"--{option} takes a share between 0 and 1, such as 0.02 or 2%")
    return value


def read_timelines(
    files: list[Path], inputs: Inputs, model: "Model", consent: Consent
) -> "Timelines":
    from earlyrisk.stream.engine.batch import FUTURE_REASON
    from earlyrisk.training.timelines import timelines_of

    timezone, needs_opt_in = inputs.options.timezone, consent.needs_opt_in
    timelines, future = timelines_of(inputs.in_file_order(files), model, timezone, needs_opt_in)
    inputs.tell_of_rejected({FUTURE_REASON: future})
    return timelines


def read_labelled(
    files: list[Path],
    path: Path | None,
    inputs: Inputs,
    model: "Model",
    consent: Consent,
    keep_unlabelled: bool = False,
) -> tuple["Timelines", "Labels"]:
    """Users with their labels, from the file at `path` or else from the posts' own files."""
    from earlyrisk.readers import Labels, read_labels

    labels = read_labels(path, inputs.options) if path else None
    timelines = read_timelines(files, inputs, model, consent)
    labels = Labels(inputs.report.labels) if labels is None else labels
    if not labels:
        raise InputError("no user has a label; give --labels a table of user_id and label")
    timelines = timelines.labelled(labels)
    known = timelines.labels >= 0
    if not known.any():
        raise InputError("no labelled user has a post; the labels must use the posts' user ids")
    if keep_unlabelled:
        return timelines, labels
    if not known.all() or len(labels) > known.sum():
        print(
            f"Left out {(~known).sum():,} users with no label "
            f"and {len(labels) - known.sum():,} labelled users with no posts.",
            file=sys.stderr,
        )
    return timelines.of_users(known), labels


def read_background(
    files: list[Path] | None, labels: "Labels", inputs: Inputs, model: "Model", consent: Consent
) -> "Timelines | None":
    """Users who are labelled 1 are not ordinary. The reviewed stay: their alerts count too."""
    if not files:
        return None
    reviewed = reviewed_users(labels)
    users = read_timelines(files, inputs, model, consent)
    known = users.labelled({user: labels[user] for user in labels.keys() - reviewed})
    return users.of_users(known.labels != 1)


def reviewed_users(labels: "Labels") -> set[str]:
    sources = labels.columns.get("source", {})
    return {user for user, source in sources.items() if source.strip().lower() == "review"}
