"""What became of the events that a command gave to the monitor."""

import sys
from collections import Counter
from collections.abc import Mapping
from typing import TYPE_CHECKING, Self

from earlyrisk.cli.inputs import UNREADABLE_ROWS, Inputs

if TYPE_CHECKING:
    from earlyrisk.api.monitor import Monitor
    from earlyrisk.stream.engine.batch import Batch
    from earlyrisk.stream.engine.engine import Result


class Outcomes:
    """On leaving its `with` block, it tells of the events that were not used."""

    def __init__(self, inputs: Inputs) -> None:
        self._inputs, self._unscored = inputs, 0
        self._refused: Counter[str] = Counter()
        self.counts: Counter[str] = Counter()

    def apply(self, monitor: "Monitor", batch: "Batch") -> "Result":
        result = monitor.apply(batch)
        self.counts += result.outcomes()
        self._refused.update(result.refused.values())
        self._unscored += result.unscored(batch)
        return result

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._unscored:
            print(f"The model could not read {self._unscored:,} of the posts.", file=sys.stderr)
        for reason, count in self._refused.items():
            print(f"Rejected {count:,}: {reason}.", file=sys.stderr)
        if self.counts["rejected"]:
            self._inputs.exit_status = UNREADABLE_ROWS


def listed(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{n:,} {name.replace('_', ' ')}" for name, n in counts.items()) or "none"
