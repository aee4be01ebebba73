"""Where compiled kernels are kept, and what a person sees while they are made."""

import hashlib
import shutil
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba.core import event
from platformdirs import user_cache_path

from earlyrisk.models.linking import Kernel

INSTALLED = Path(sys.prefix) / "kernels"  # where the Dockerfile leaves those that it compiled
NOTICE = "Compiling for this machine. That takes about 10 seconds, once."


def kernel_digest(root: Path) -> str:
    """Of all that a kernel can take code or constants from."""
    folders = (root / "models", root / "state", root / "stream" / "engine")
    files = [
        root / "events.py",
        *(path for folder in folders for path in sorted(folder.rglob("*"))),
    ]
    sources = (p.read_bytes() for p in files if p.suffix not in (".model", ".pyc") and p.is_file())
    return hashlib.sha256(b"".join(sources) + bytes(numba.config.BOUNDSCHECK or 0)).hexdigest()[:16]


def start_from(installed: Path, folder: Path) -> None:
    """numba reads only a cache that it can write, so installed kernels are copied, all or none."""
    if installed.is_dir() and not folder.exists():
        with suppress(OSError):  # such as when another process was quicker
            folder.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
                shutil.copytree(installed, Path(scratch) / "copy").rename(folder)


class Progress(event.Listener):  # type: ignore[misc]
    """A line on the terminal that counts the seconds, and goes when a kernel is ready."""

    def __init__(self) -> None:
        self._started: float | None = None
        self._depth = 0

    def on_start(self, compiling: Any) -> None:
        if self._depth or isinstance(compiling.data["dispatcher"], Kernel):
            self._depth += 1
            self._started = self._started or time.monotonic()
            self._show(f"{NOTICE} {time.monotonic() - self._started:.0f} s")

    def on_end(self, _: Any) -> None:
        if self._depth == 1:
            self._show("")
        self._depth = max(self._depth - 1, 0)

    def _show(self, line: str) -> None:
        print(f"\r{line:{len(NOTICE) + 6}}\r", end="", file=sys.stderr, flush=True)


# numba notices a change to a kernel's own file but not to the kernels that it calls.
FOLDER = Path(numba.config.CACHE_DIR or user_cache_path("earlyrisk"))
FOLDER /= kernel_digest(Path(__file__).parent.parent)
start_from(INSTALLED / FOLDER.name, FOLDER)
WAS_EMPTY = not FOLDER.exists()

if sys.stderr and sys.stderr.isatty():
    event.register("numba:compile", Progress())
