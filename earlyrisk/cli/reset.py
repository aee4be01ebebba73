"""`reset`: the way forward when a worker refuses its state."""

import sys
from typing import Annotated

import typer

from earlyrisk.cli.options import takes_settings
from earlyrisk.settings import Settings


@takes_settings
def reset(
    settings: Settings,
    windows: Annotated[
        bool, typer.Option("--windows", help="Only drop the windows; workers rebuild them.")
    ] = False,
    shadow: Annotated[
        bool, typer.Option("--shadow", help="Only drop what a stopped shadow has built.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
) -> None:
    """Drop the windows, and adopt a posts topic that was repartitioned or made anew.

    Consent, erasures, episodes and reviews are kept.
    """
    from earlyrisk.stream.worker.reset import adopt_posts_topic, drop_windows

    whose = "the shadow's" if shadow else "all"
    if not yes:
        typer.confirm(f"Drop {whose} windows of {settings.namespace}?", abort=True, err=True)
    if windows or shadow:
        drop_windows(settings, shadows_only=shadow)
        print(f"Dropped {whose} windows.", file=sys.stderr)
    else:
        adopt_posts_topic(settings)
        advice = "start the workers, and restore the windows with `earlyrisk publish --backfill`"
        print(f"Done. Now {advice}.", file=sys.stderr)
