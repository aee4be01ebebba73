"""The `earlyrisk` command."""

import atexit
import gc


def main() -> None:
    # Importing numba makes 200,000 objects that all stay. To walk them during start-up, and again
    # at exit, would take a fifth of a short command.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    from earlyrisk.cli.app import run_app

    run_app()
