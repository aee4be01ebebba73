"""`calibrate`: a model's thresholds from a budget of false alerts."""

import sys
from typing import Annotated

import typer

from earlyrisk.cli import fitting
from earlyrisk.cli.fitting import Background, LabelsPath, Out, Parts, PolicyChanges
from earlyrisk.cli.inputs import Files, Inputs, takes_posts
from earlyrisk.cli.model_output import Force, Output
from earlyrisk.cli.options import ConsentOption, ModelPath
from earlyrisk.cli.outputs import check_writable, working
from earlyrisk.errors import InputError
from earlyrisk.settings import CONSENT
from earlyrisk.training.recipe import Budget


@takes_posts
@fitting.takes_budget
@fitting.takes_policy
def calibrate(
    files: Files,
    inputs: Inputs,
    budget: Budget,
    policy: PolicyChanges,
    out: Out,
    model_path: ModelPath = None,
    labels_path: LabelsPath = None,
    prevalence: Annotated[
        str | None,
        typer.Option(
            metavar="SHARE", help="Of users who are depressed, as 5%. Makes `risk` a probability."
        ),
    ] = None,
    background: Background = None,
    parts: Parts = None,
    consent: ConsentOption = CONSENT,
    force: Force = False,
) -> None:
    """Set a model's thresholds on your own community's posts. It needs no labels."""
    from earlyrisk.models.bundle import load_model
    from earlyrisk.readers import Labels
    from earlyrisk.training import thresholds
    from earlyrisk.training.fusion import only_parts
    from earlyrisk.training.probability import at_prevalence, forecast_lines
    from earlyrisk.training.replay import Cohort, described, with_policy
    from earlyrisk.training.safeguards import Safeguards
    from earlyrisk.training.summary import calibration_lines

    check_writable(out, *files, *(background or ()), labels_path)
    stated = None if prevalence is None else fitting.share("prevalence", prevalence)
    model = with_policy(present := load_model(model_path), **policy)
    model.check_clock(inputs.options.timezone)
    if parts:
        model = only_parts(model, parts)
    if labels_path or stated:
        users, labels = fitting.read_labelled(files, labels_path, inputs, model, consent, True)
        reviewed = fitting.reviewed_users(labels)
        judged = users.labelled({user: labels[user] for user in labels.keys() & reviewed})
        verdicts = judged.of_users(judged.labels >= 0)
        users = users.labelled({user: labels[user] for user in labels.keys() - reviewed})
    else:
        users = fitting.read_timelines(files, inputs, model, consent)
        labels, reviewed, verdicts = Labels({}), set(), None

    # In a whole community's posts, the reviewed stay in: to drop them would hide its alerts.
    is_community = 2 * len(reviewed.intersection(users.user_ids)) < len(users)
    ordinary = {"users": users.of_users(users.labels != 1 if is_community else users.labels == 0)}
    communities = [users]
    if others := fitting.read_background(background, labels, inputs, model, consent):
        ordinary["background"] = others
        communities.append(others)
    if not any(ordinary.values()):
        raise InputError(
            "these users were reviewed or are labelled 1, so they cannot set the budget; "
            "add --background with the posts of ordinary users"
        )

    with working("Replaying the alert policy"):
        if stated:
            model = at_prevalence(model, users.of_users(users.labels >= 0), stated)
            notes = {**model.description.notes, "prevalence": stated}
            model = described(model, notes=notes)
        groups = {name: [Cohort(model, group)] for name, group in ordinary.items() if group}
        safeguards = Safeguards(present, communities, verdicts, budget.is_stated, not force)
        calibration = thresholds.calibrate(model, groups, budget, safeguards=safeguards)
    model, lines = calibration.model, [*calibration_lines(calibration), *safeguards.notes]
    if positives := users.of_users(users.labels == 1):
        rate = max((overall for overall, _ in calibration.rates.values()), key=lambda r: r.periods)
        lines += forecast_lines(model, positives, rate, stated)
    print(*lines, sep="\n", file=sys.stderr)
    Output(out, present, force).write(model, communities, present)
