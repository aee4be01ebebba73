"""From torch to the record that the engine serves."""

import numpy as np

from earlyrisk.models.compiled import Array
from earlyrisk.models.features import FEATURES
from earlyrisk.models.network import FIRST, NETWORK
from earlyrisk.training.fatc.alignment import LIMIT
from earlyrisk.training.fatc.networks import Networks
from earlyrisk.training.fatc.pair import Pair


def exported(pair: Pair, network: Networks) -> Array:
    """An array of one NETWORK for the pair's target, all of whose names must be in FEATURES."""
    first, first_bias, direct, second, second_bias, output, output_bias = (
        part[0].double().numpy() for part in network
    )
    rows = [FEATURES.index(name) for name in pair.names]
    lower, upper = slice(len(first)), slice(FIRST, FIRST + len(second))
    records = np.zeros(1, NETWORK)
    record = records[0]
    record["scale"][rows], record["shift"][rows] = np.transpose(
        [pair.target_lines[name] for name in pair.names]
    )
    record["limit"] = LIMIT
    record["input_weights"][rows, lower], record["bias"][lower] = first.T, first_bias[:, 0]
    record["input_weights"][rows, upper] = direct.T
    # Training's activation is 4 sigmoid - 2, which the weights and biases above it take over.
    record["hidden_weights"][lower, : len(second)] = 4 * second.T
    record["bias"][upper] = second_bias[:, 0] - 2 * second.sum(1)
    record["output_weights"][: len(second)] = 4 * output[0]
    record["output_bias"] = output_bias[0] - 2 * output.sum()
    return records
