"""Starting and stopping the HTTP server and the threads beside it."""

import gc
import signal
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from django.core.management import call_command
from django.core.wsgi import get_wsgi_application
from waitress.server import create_server

from earlyrisk.errors import InputError
from earlyrisk.web.bodies import MAX_BODY_BYTES
from earlyrisk.web.records import database_errors
from earlyrisk.web.service import Service, log, parts

_THREADS = 16


def run_server(service: Service, on_start: Callable[[Service], None] | None = None) -> None:
    """Until SIGTERM or Ctrl-C. Django has been configured, and the folder is held."""
    from earlyrisk.web import notices  # these two import models
    from earlyrisk.web.routes import Routes

    with database_errors():
        call_command("migrate", verbosity=0, skip_checks=True)
    routes = Routes(service, get_wsgi_application())
    server = _listen(routes, service.settings.listen)
    for number in (signal.SIGTERM, signal.SIGINT):  # a shell starts background jobs deaf to SIGINT
        signal.signal(number, signal.default_int_handler)
    try:
        service.write_status()
        notices.start(service)
        for chore in service.home.chores():
            service.every(*chore)
        for part in parts():
            part.start(service)
        if on_start:
            on_start(service)
        _announce(
            service, {path: way.variable for path, way in routes.ways_in.items() if not way.secret}
        )
        # Start-up's objects are never garbage, and a request's many events hold no cycles.
        gc.freeze()
        gc.set_threshold(20_000)
        with suppress(KeyboardInterrupt):
            server.run()  # which lets the requests in hand finish
    finally:
        service.stop()


def _listen(application: Any, address: str) -> Any:
    try:
        return create_server(
            application,
            listen=address,
            threads=_THREADS,
            ident="earlyrisk",
            max_request_body_size=MAX_BODY_BYTES + 1,
            # Past these sizes a body, with its posts, would be written to a temporary file.
            inbuf_overflow=2 * MAX_BODY_BYTES,
            outbuf_overflow=1 << 30,
            recv_bytes=1 << 16,
            channel_timeout=30,
            cleanup_interval=5,
            clear_untrusted_proxy_headers=False,  # Django's settings say which to trust
        )
    except (OSError, ValueError):
        raise InputError(
            f"cannot listen on {address}; give a free host:port with --listen"
        ) from None


def _announce(service: Service, closed: dict[str, str]) -> None:
    log.info(
        "serving %s; other commands need --data %s", service.settings.link, service.folder.path
    )
    for path, variable in closed.items():
        log.info("%s is off until EARLYRISK_%s is set", path, variable)
    if not service.settings.tells_someone:
        log.warning("nobody is told of an urgent alert until EARLYRISK_NOTIFY is set")
