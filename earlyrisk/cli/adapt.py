"""`adapt`: DNN-FATC from a platform with many labels to one with few."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from earlyrisk.cli import adapt_steps as steps
from earlyrisk.cli import fitting
from earlyrisk.cli.fitting import LexiconOption, PolicyChanges
from earlyrisk.cli.inputs import Inputs, takes_posts
from earlyrisk.cli.model_output import Force, Output
from earlyrisk.cli.options import AsJson, ConsentOption
from earlyrisk.cli.outputs import check_writable, working
from earlyrisk.errors import InputError
from earlyrisk.settings import CONSENT
from earlyrisk.training.recipe import Budget, Recipe

_SIDE = "Posts with labels, as a file or folder, or a table with a row for each user."
SideLabels = Annotated[
    Path | None, typer.Option(metavar="CSV", help="user_id and label, if they come apart.")
]


def _comparing(*names: str, text: str, **more: Any) -> Any:
    return typer.Option(*names, help=text, rich_help_panel="Comparing", **more)


@takes_posts
@fitting.takes_recipe
@fitting.takes_budget
@fitting.takes_policy
def adapt(
    inputs: Inputs,
    recipe: Recipe,
    budget: Budget,
    policy: PolicyChanges,
    source: Annotated[Path, typer.Option(help=f"The platform to learn from. {_SIDE}")],
    target: Annotated[Path, typer.Option(help="The platform to serve. Include unlabelled users.")],
    out: Annotated[
        Path | None, typer.Option(metavar="MODEL", help="Write the model here, and MODEL.png.")
    ] = None,
    source_labels: SideLabels = None,
    target_labels: SideLabels = None,
    platform: Annotated[
        str | None, typer.Option(help="The target's `platform`.  [default: as its posts say]")
    ] = None,
    model_path: Annotated[
        Path | None, typer.Option("--model", help="Add the platform to this model.")
    ] = None,
    without: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Leave out a feature or a group.")
    ] = None,
    lexicon: LexiconOption = None,
    consent: ConsentOption = CONSENT,
    force: Force = False,
    as_json: AsJson = False,
    compare: Annotated[bool, _comparing("--compare", text="Score every method.")] = False,
    curve: Annotated[bool, _comparing("--curve", text="Also with fewer labels.")] = False,
    groups: Annotated[bool, _comparing("--groups", text="Also without each group.")] = False,
    label_count: Annotated[int, _comparing(text="Target labels in a split.", min=10)] = 280,
) -> None:
    """Transfer a model to a new platform that has few labels."""
    compare = compare or curve or groups
    if not (out or compare):
        raise InputError("give --out MODEL to write a model, or --compare to score the methods")
    if source.resolve() == target.resolve():
        raise InputError("--source and --target are the same, so no user would be held out")
    if recipe.network is False:
        raise InputError("adapt fits the network; to do without it, use `earlyrisk train`")
    if out:
        check_writable(out, source, target, source_labels, target_labels, lexicon)
    with working("Loading"):
        from earlyrisk.training.fatc import comparison, wording
        from earlyrisk.training.fatc.pair import Pair
        from earlyrisk.training.fatc.serving import Plan

    base = steps.base_model(model_path, lexicon, policy, inputs.options.timezone)
    known = steps.read_side("source", source, source_labels, inputs, base, consent)
    new = steps.read_side("target", target, target_labels, inputs, base, consent, platform)
    unused = steps.unused_features(without or [], {*known.domain.names, *new.domain.names}, recipe)
    with working("Aligning"):
        pair = Pair(known.domain, new.domain.without(unused), seed=recipe.seed)
    steps.tell(wording.pair_line(pair))

    if out:
        name = platform or new.platform
        plan = Plan(
            base, bool(model_path), name or target.resolve().name.split(".")[0], recipe, budget
        )
        if plan.others and not name:
            raise InputError("--model has a network already; name this one with --platform")
        result, lines = steps.write_model(
            Output.to(out, model_path, force), plan, pair, new, inputs.options.timezone
        )
        if compare:
            steps.tell(*lines)
    if compare:
        count = comparison.affordable_labels(pair.target, label_count)
        steps.tell(
            f"Comparing over {comparison.SPLITS} balanced splits of {count} labelled and "
            f"{2 * pair.target.rarer_class - count:,} held-out target users; mean ± sd."
        )
        with working("Comparing"):
            result = comparison.compared(pair, count, curve, groups)
        lines = wording.comparison_lines(result)
    print(json.dumps(result) if as_json else "\n".join(lines))
