"""The `earlyrisk` command."""

import atexit
import gc
import sys


def _spare_last_collection() -> None:
    if "torch" not in sys.modules:  # its extensions would report all that is left as leaks
        gc.freeze()


def main() -> None:
    # Importing numba makes 200,000 objects that all stay. To walk them during start-up, and again
    # at exit, would take a fifth of a short command.
    gc.set_threshold(100_000)
    atexit.register(_spare_last_collection)
    from earlyrisk.cli.app import run_app

    run_app()
