"""What commands show while they work, and the files that they write."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from earlyrisk.errors import EarlyRiskError, InputError


@contextmanager
def working(title: str) -> Iterator[None]:
    """Show a spinner, and name the extra if the work needs a package that is not installed."""
    from rich.console import Console

    try:
        with Console(stderr=True).status(title):
            yield
    except ModuleNotFoundError as error:
        raise EarlyRiskError(
            f"this needs {error.name}; in a clone of earlyrisk, run pip install '.[train]'"
        ) from None


def check_writable(path: Path, *inputs: Path | None) -> None:
    """Fail now rather than after the work, and never replace one of the inputs."""
    if path.exists() and any(file and file.exists() and path.samefile(file) for file in inputs):
        raise InputError(f"{path} is one of the inputs and would be lost; write to another file")
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"cannot write {path}; name a file in a folder that exists")
