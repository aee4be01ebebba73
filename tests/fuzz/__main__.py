"""python -m tests.fuzz [NAME...] [--seconds 600] [--seed N]: all four at once by default."""

import json
import os
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import islice
from random import Random
from typing import Annotated

import typer

os.environ["NUMBA_BOUNDSCHECK"] = "1"  # before numba is imported


def fuzz(name, seed, seconds, inputs):
    import numba

    from tests.fuzz.targets import FUZZERS

    assert numba.config.BOUNDSCHECK
    outcomes, tries = Counter(), islice(FUZZERS[name](Random(seed)), inputs)
    outcomes.update(islice(tries, 100))  # compiling is not counted in the time
    deadline = time.monotonic() + seconds
    for outcome in tries:
        outcomes[outcome] += 1
        if time.monotonic() > deadline:
            break
    print(json.dumps({"fuzzer": name, "seed": seed, **outcomes}), flush=True)


def main(
    names: Annotated[list[str] | None, typer.Argument()] = None,
    seconds: float = 600,
    inputs: int | None = None,
    seed: int = 0,
):
    names = names or ["decoder", "tokeniser", "state", "loader"]
    with ProcessPoolExecutor(len(names)) as pool:
        list(pool.map(partial(fuzz, seed=seed, seconds=seconds, inputs=inputs), names))


if __name__ == "__main__":
    app = typer.Typer(pretty_exceptions_enable=False, add_completion=False)
    app.command()(main)
    app()
