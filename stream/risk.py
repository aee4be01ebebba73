"""A window's risk under a model."""

from typing import NamedTuple

import numpy as np

from earlyrisk.models import fusion
from earlyrisk.models.bundle import Model
from earlyrisk.models.compiled import Array, Row, compiled, inlined
from earlyrisk.models.features import FEATURES
from earlyrisk.models.network import network_logit
from earlyrisk.models.step_two import TWO_STEP, step_two_log_odds, twelve_numbers
from earlyrisk.state.features import table_one
from earlyrisk.state.records import DAY
from earlyrisk.stream.fields import platform_code

# All that goes into one judgement. `two_step` leaves out posts that step one could not read.
VIEW = np.dtype(
    [
        ("odds", "f8"),
        ("parts", "f8", len(fusion.PARTS)),
        ("two_step", "f8", len(TWO_STEP)),
        ("features", "f4", len(FEATURES)),
        ("network", "i4"),  # its index, or -1
        ("posts", "i4"),
    ],
    align=True,
)
_WEIGHTS = np.dtype(
    [
        ("step_two", "f8", (3, len(TWO_STEP))),
        ("fusion", "f8", (2, len(fusion.PARTS) + 1)),
        ("step_one_share", "f8"),
    ]
)


class Assessor(NamedTuple):
    weights: Row
    networks: Array
    platforms: Array


def assessor_for(model: Model) -> Assessor:
    weights = np.array([(model.step_two, model.fusion, model.description.step_one_share)], _WEIGHTS)
    platforms = np.array(list(map(platform_code, model.description.platforms)), np.uint32)
    return Assessor(weights[0], model.networks.copy(), platforms)


@inlined
def _network_for(user: Row, posts: Array, platforms: Array) -> int:
    """By the platform of the newest post. A network with no platform takes what no other does."""
    platform = 0
    for at in range(user.start + user.size - 1, user.start - 1, -1):
        if not posts[at].deleted:
            platform = posts[at].platform
            break
    fallback = 0 if platform == 0 and len(platforms) == 1 else -1
    for i in range(len(platforms)):
        if platforms[i] == platform:
            return i
        if platforms[i] == 0:
            fallback = i
    return fallback


@inlined
def case_of(view: Row) -> int:
    return fusion.WITH_NETWORK if view.network >= 0 else fusion.WITHOUT_NETWORK


@compiled
def assess(
    user: Row, posts: Array, weights: Row, networks: Array, platforms: Array, view: Row
) -> None:
    """Fill `view`. Its features are computed only where a network needs them."""
    twelve_numbers(user.periods, user.pairs, False, view.two_step)
    read = 0
    for period in range(3):
        read += user.periods[0, period] + user.periods[1, period]
    step_two = step_two_log_odds(weights.step_two, view.two_step)
    view.parts[fusion.TWO_STEP_PART] = fusion.tempered(step_two, read)

    view.network, network = _network_for(user, posts, platforms), 0.0
    if view.network >= 0:
        table_one(user, posts, view.features)
        network = network_logit(networks[view.network], view.features)
    view.parts[fusion.NETWORK_PART] = fusion.tempered(network, user.readable)

    days, active_days = user.symptom_time / DAY, user.active_time / DAY
    fusion.symptom_parts(
        user.screened, user.evidence / 255, user.symptoms, days, active_days, view.parts
    )
    view.odds, view.posts = fusion.fuse(weights.fusion[case_of(view)], view.parts), user.posts
