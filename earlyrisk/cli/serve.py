"""`serve`."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer

from earlyrisk.cli.options import (
    Listen,
    LogLevel,
    LogLevelOption,
    ModelPath,
    consent_option,
    takes_place,
    timezone_option,
    web_settings,
)
from earlyrisk.settings import CONSENT, TIMEZONE, Consent, Place, WebSettings

if TYPE_CHECKING:
    from earlyrisk.models.bundle import Model
    from earlyrisk.web.service import Service

_AS_LAST_TIME = "[default: as last time, at first {}]"


@takes_place
def serve(
    place: Place,
    listen: Listen = WebSettings.listen,
    model_path: ModelPath = None,
    timezone: Annotated[str | None, timezone_option(_AS_LAST_TIME.format(TIMEZONE))] = None,
    consent: Annotated[Consent | None, consent_option(_AS_LAST_TIME.format(CONSENT))] = None,
    log_level: LogLevelOption = LogLevel.INFO,
    new_lead: Annotated[
        bool, typer.Option("--new-lead", help="Print a one-time link that makes a lead's account.")
    ] = False,
    demo: Annotated[
        bool, typer.Option("--demo", help="Try the console on a made-up community. Keeps nothing.")
    ] = False,
) -> None:
    """Take events over HTTP, send notices and serve the console, until stopped.

    It needs no other server. With --kafka, it publishes there and workers do the scoring.
    """
    from earlyrisk.api.inputs import model_from
    from earlyrisk.web import process
    from earlyrisk.web.logs import start_logging

    start_logging("error" if demo else log_level)
    model, web = model_from(model_path, timezone or TIMEZONE), web_settings(listen)
    if demo:
        # Only the address is kept, so that no real database or pager gets anything made up.
        _serve_demo(WebSettings(web.listen, web.url), model)
    else:
        needs_opt_in = None if consent is None else consent.needs_opt_in
        process.serve(place, web, model, timezone, needs_opt_in, partial(_invite_lead, new_lead))


# The console can be imported only once Django is configured.
def _invite_lead(is_asked_for: bool, service: "Service") -> None:
    from earlyrisk.console.accounts import invite_lead

    invite_lead(service, is_asked_for)


def _serve_demo(web: WebSettings, model: "Model") -> None:
    from earlyrisk.cli.demo_community import arriving_posts, past_posts
    from earlyrisk.homes.embedded import EmbeddedHome
    from earlyrisk.homes.folder import Folder
    from earlyrisk.web import process

    def start(service: "Service") -> None:
        from earlyrisk.console import demo

        demo.set_up(web.link)
        posts = arriving_posts()
        service.every(3, "the demo", lambda: service.home.publish([next(posts)]))

    with TemporaryDirectory(prefix="earlyrisk-demo-") as path:
        (folder := Folder(Path(path))).prepare("embedded")
        with EmbeddedHome(folder) as home:
            home.adopt(model)
            home.publish(list(past_posts()))
        process.serve(Place(folder.path), web, model, on_start=start)
