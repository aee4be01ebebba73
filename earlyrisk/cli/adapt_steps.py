"""The steps of `adapt` that read its inputs and write its model."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from earlyrisk.cli import fitting
from earlyrisk.cli.fitting import PolicyChanges
from earlyrisk.cli.inputs import Inputs
from earlyrisk.cli.model_output import Output
from earlyrisk.cli.outputs import working
from earlyrisk.errors import InputError
from earlyrisk.models.features import FEATURES, GROUPS, HOURS
from earlyrisk.settings import Consent
from earlyrisk.training.recipe import LEAST_USERS, Recipe

if TYPE_CHECKING:
    from earlyrisk.models.bundle import Model
    from earlyrisk.training.fatc.pair import Pair
    from earlyrisk.training.fatc.serving import Plan
    from earlyrisk.training.fatc.sides import Side


def tell(*lines: str) -> None:
    for line in lines:
        print(line, file=sys.stderr)


def base_model(
    path: Path | None, lexicon: Path | None, policy: PolicyChanges, timezone: str
) -> "Model":
    from earlyrisk.models.bundle import load_model
    from earlyrisk.models.lexicon import read_lexicon
    from earlyrisk.training.replay import described, with_policy

    if path and (lexicon or policy):
        raise InputError("--model keeps its own lexicon and alert rules; leave those options out")
    model = load_model(path)
    model.check_clock(timezone)
    if not path:
        model = described(replace(model, networks=model.networks[:0]), platforms=(), notes={})
    if lexicon:
        model = replace(model, scorer=model.scorer._replace(lexicon=read_lexicon(lexicon)))
    return with_policy(model, **policy)


def read_side(
    role: str,
    path: Path,
    labels_path: Path | None,
    inputs: Inputs,
    model: "Model",
    consent: Consent,
    platform: str | None = None,
) -> "Side":
    from earlyrisk.readers import read_labels, read_table
    from earlyrisk.training.fatc import sides

    labels = read_labels(labels_path, inputs.options) if labels_path else None
    sample, why_not = sides.first_posts(path, inputs.options)
    if sample or path.is_dir():
        # The two sides may use the same ids for different people.
        inputs.report.seen_labels, inputs.report.label_problem = {}, None
        users = fitting.read_timelines([path], inputs, model, consent)
        users = users.labelled(inputs.report.labels if labels is None else labels)
        if role == "target":
            users, platform = sides.on_one_platform(users, sample, platform)
        with working("Computing windows"):
            side = sides.of_posts(users, model, platform)
    else:
        side = sides.of_table(read_table(path, inputs.options), labels, why_not)
    tell(*side.notes)
    if side.domain.rarer_class < LEAST_USERS:
        positives, controls = (int((side.domain.labels == label).sum()) for label in (1, 0))
        raise InputError(
            f"the {role} needs at least {LEAST_USERS} users of each label, and has {positives} "
            f"labelled 1 and {controls} labelled 0; add a label column, or give --{role}-labels"
        )
    return side._replace(reviewed=fitting.reviewed_users(labels)) if labels else side


def unused_features(names: list[str], columns: set[str], recipe: Recipe) -> set[str]:
    if unknown := set(names) - {*GROUPS, *FEATURES, *columns}:
        raise InputError(
            f"--without takes a feature or one of {', '.join(GROUPS)}, not {min(unknown)}"
        )
    unused = {feature for name in names for feature in GROUPS.get(name, [name])}
    return (
        unused | set(() if recipe.gender else ("gender", "sex")) | set(() if recipe.time else HOURS)
    )


def write_model(
    output: Output, plan: "Plan", pair: "Pair", target: "Side", timezone: str
) -> tuple[dict[str, Any], list[str]]:
    """Returns the report, for programs and for people."""
    from earlyrisk.training.fatc import report, wording
    from earlyrisk.training.fatc.choice import choose
    from earlyrisk.training.fatc.serving import served
    from earlyrisk.training.replay import described

    offline = [name for name in pair.names if name not in FEATURES]
    if offline:
        tell(f"Not among the live features, so not in the model: {wording.listed(offline)}.")
    if set(pair.source_lines) <= set(offline):
        raise InputError("no shared column can be computed live; name them as in docs/features.md")
    with working("Transferring, in folds of users"):
        pair = pair.without(offline)
        choice = choose(pair, pair.target.labelled[None])[0]
        model, advice = served(plan, pair, choice, target)
        found = report.findings(pair, choice.flipped)
    clock = model.description.clock
    learnt_hours = set(HOURS) & set(pair.names) or model.generation != plan.base.generation
    if learnt_hours and plan.recipe.time and clock in ("none", "local"):
        clock = "local" if target.timelines and target.timelines.has_local_time else timezone
    note = {f"platform {plan.platform}": f"{wording.pair_line(pair)} {wording.choice_line(choice)}"}
    model = described(model, clock=clock, notes=model.description.notes | note)
    tell(*advice)
    output.write(model, [target.timelines] if target.timelines else [], plan.base)
    plots = output.path.with_name(f"{output.path.name}.png")
    with working("Plotting"):
        report.plot(pair, found, plots)
    tell(
        f"The network serves posts whose `platform` is {plan.platform}"
        + ("." if plan.others else " or is not given."),
        f"Wrote plots to {plots}.",
    )
    result = {
        "platform": plan.platform,
        "chosen": choice.name,
        "cross_validated_auc": choice.aucs,
        "rescaled": {f.name: {"scale": f.scale, "shift": f.shift} for f in found if f.is_rescaled},
        "divergent": [f.name for f in found if f.is_divergent],
        "exclusive": [name for name in pair.names if name not in pair.source_lines],
        "not_served": offline,
    }
    return result, wording.adaptation_lines(pair, choice, found)
