"""A few seconds of each fuzzer. Bounds checks need a process of their own."""

import json
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize(
    ("name", "inputs"), [("decoder", 6000), ("tokeniser", 6000), ("state", 1500), ("loader", 400)]
)
@pytest.mark.slow
def test_inputs_are_taken_or_refused_clearly(name, inputs):
    command = [sys.executable, "-m", "tests.fuzz", name, "--inputs", str(inputs)]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    outcomes = json.loads(done.stdout)
    assert outcomes["taken"] > inputs / 20
    assert name == "tokeniser" or outcomes["refused"] > inputs / 20
