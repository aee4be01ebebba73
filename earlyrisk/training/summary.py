"""What training and calibration found, for people."""

from earlyrisk.models.bundle import Model
from earlyrisk.models.fusion import WITH_NETWORK
from earlyrisk.models.signals import PART_NAMES
from earlyrisk.training.budget import BAND_NAMES, users_needed
from earlyrisk.training.thresholds import MOST_ALERTED, Calibration
from earlyrisk.training.timelines import Timelines

_FULL_PERIOD = 27  # days
_SPENT = 0.9
_WEAK_AUC = 0.65


def training_notes(model: Model, users: Timelines, held_out_auc: float) -> dict[str, str]:
    positives = int(users.labels.sum())
    advice = "; the labels are barely told apart" * (held_out_auc < _WEAK_AUC)
    return {
        "data": f"Trained on {len(users.records):,} posts by {positives:,} users labelled 1 and "
        f"{len(users) - positives:,} labelled 0, "
        f"keeping {len(model.scorer.step_one.keys):,} n-grams.",
        "weights": weights_line(model),
        "fit": f"AUC within training's own folds: {held_out_auc:.2f}{advice}. "
        "`earlyrisk evaluate --folds 10` measures it properly.",
    }


def weights_line(model: Model) -> str:
    weights = zip(PART_NAMES, model.fusion[WITH_NETWORK], strict=False)
    return f"Weights: {', '.join(f'{name} {weight:.2f}' for name, weight in weights)}."


def calibration_lines(calibration: Calibration) -> list[str]:
    model, budget, groups, days, _, _, _, unread = calibration
    lines = [f"Budget: {100 * budget.share:.3g}% of ordinary active users alerted per four weeks."]
    thresholds = [f"{risk:.3f}" for risk in model.description.policy.thresholds]
    for name, (overall, bands) in groups.items():
        lines.append(f"  {name + ', by posts':<22}   users  alerted  at most  one post  threshold")
        rows = zip((*BAND_NAMES, "all"), (*bands, overall), (*thresholds, ""), strict=True)
        for band, rate, threshold in rows:
            shares = rate.share, rate.bound, rate.by_one_post / max(rate.periods, 1)
            cells = [f"{share:.1%}" if rate.users else "-" for share in shares]
            figures = "{:>8} {:>8} {:>9}".format(*cells)
            lines.append(f"    {band:<20} {rate.users:>7,} {figures} {threshold:>10}".rstrip())
    lines += _spending_lines(calibration)
    if unread > 0.5:
        lines.append(
            f"The model has no score for {unread:.0%} of these posts, so it will miss most users. "
            "`earlyrisk distil` teaches it their language."
        )
    thin = [
        name
        for band, name in enumerate(BAND_NAMES)
        if not any(bands[band].can_show(budget.share) for _, bands in groups.values())
    ]
    if thin and not budget.reviews_a_day:
        lines.append(
            f"The budget is not assured for windows of {', '.join(thin)} posts: that takes "
            f"{users_needed(budget.share):,} or more ordinary users in a band. "
            "Run `earlyrisk calibrate` on more of your community's posts."
        )
    if days < _FULL_PERIOD:
        lines.append(
            f"These posts span {days:.0f} days, so four weeks will bring more alerts than this. "
            "Calibrate again once you have four weeks."
        )
    return lines


def _spending_lines(calibration: Calibration) -> list[str]:
    """How much of the budget is used, and why if that is not about all of it."""
    budget, daily = calibration.budget, calibration.reviews_a_day
    single, stated = calibration.single_posts_a_day, budget.reviews_a_day
    lines = [f"Among these users, that is about {daily:,.2f} reviews a day."]
    rates = [overall for overall, _ in calibration.rates.values()]
    is_over = any(rate.by_one_post > budget.share * rate.periods for rate in rates)
    if single > stated if stated else is_over:
        lines.append(
            f"Single posts on self-harm or a diagnosis bring {single:,.2f} a day by themselves, "
            "which is over the budget. No threshold mutes them."
        )
    elif calibration.is_floored:
        lines.append(
            "Some of the budget is not spent, because at lower thresholds one bad evening could "
            "raise an alert. --no-floor lifts that limit."
        )
    elif stated and daily < _SPENT * stated:
        why = "lower thresholds would find no one else, or too many at once"
        if budget.share == MOST_ALERTED:
            why = f"at most {MOST_ALERTED:.0%} of active users are ever alerted"
        lines.append(f"The {stated:g} that you stated are not all spent, because {why}.")
    return lines
