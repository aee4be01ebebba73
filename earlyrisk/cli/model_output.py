"""The last step of every command that makes a model: compare it, and write it if it is safe."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

from earlyrisk.cli.outputs import working
from earlyrisk.errors import ModelError

if TYPE_CHECKING:
    from earlyrisk.models.bundle import Model
    from earlyrisk.training.timelines import Timelines

Force = Annotated[
    bool, typer.Option("--force", help="Write the model even if it loses a built-in plain case.")
]


class Output(NamedTuple):
    path: Path
    present: "Model"
    force: bool

    @classmethod
    def to(cls, path: Path, present: Path | None, force: bool) -> "Output":
        """`present` is the model in use, or None for the starter."""
        from earlyrisk.models.bundle import load_model

        return cls(path, load_model(present), force)

    def write(self, model: "Model", communities: Sequence["Timelines"], scored_by: "Model") -> None:
        from earlyrisk.training.change import comparison_of

        with working("Comparing with the present model"):
            lines, lost = comparison_of(model, self.present, communities, scored_by)
        print(*lines, sep="\n", file=sys.stderr)
        if lost and not self.force:
            raise ModelError(
                f"the new model was not written, as it loses these plain cases: {'; '.join(lost)}. "
                "Keep the present model, or add --force to write this one all the same"
            )
        model.save(self.path)
        print(f"Wrote model {model.id} to {self.path}.", file=sys.stderr)
