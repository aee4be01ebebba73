import os
import subprocess
import sys

import numpy as np
import pytest

from earlyrisk.models.linking import Kernel
from earlyrisk.state.differences import differences


@pytest.mark.parametrize("size", [8, 64, 104, 200])
def test_rows_come_back_from_only_the_bytes_that_differ(size):
    store, restore, reach = differences(size)

    def both_ways(rows, stored, restored):
        end = start = 0
        for at in range(0, len(rows), size):
            end = store(rows, at, at - size if at else -1, stored, end)
        for at in range(0, len(rows), size):
            start = restore(restored, at, at - size if at else -1, stored, start)
        return end, start

    rng = np.random.default_rng(size)
    changes = rng.random((200, size)) < np.linspace(0, 1.1, 200)[rng.permutation(200), None]
    rows = (changes * rng.integers(1, 256, changes.shape)).cumsum(axis=0).astype(np.uint8).ravel()
    length = changes.sum() + len(rows) // 8
    stored, restored = (
        np.full(length + 2 * reach, 7, np.uint8),
        np.full(len(rows) + 64, 7, np.uint8),
    )

    assert Kernel(both_ways, {})(rows, stored, restored) == (length, length)
    assert restored[: len(rows)].tolist() == rows.tolist()
    assert set(stored[length + reach :]) == set(restored[len(rows) :]) == {7}


@pytest.mark.slow
def test_they_do_on_a_processor_without_wide_vectors_too():
    plain = os.environ | {"NUMBA_CPU_NAME": "generic"}
    command = [sys.executable, "-m", "pytest", "--no-servers", "-m", "not slow", __file__]
    subprocess.run(command, env=plain, check=True, capture_output=True)
