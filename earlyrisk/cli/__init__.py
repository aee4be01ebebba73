"""The `earlyrisk` command."""

import atexit
import gc
import os
import sys


def _spare_last_collection() -> None:
    if "torch" not in sys.modules:  # its extensions would report all that is left as leaks
        gc.freeze()


def main() -> None:
    # Importing numba makes 200,000 objects that all stay. To walk them during start-up, and again
    # at exit, would take a fifth of a short command.
    gc.set_threshold(100_000)
    # As numpy is imported, its threads would spin for a tenth of a second on every core.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")
    atexit.register(_spare_last_collection)
    from earlyrisk.cli.app import run_app

    run_app()
