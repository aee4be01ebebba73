"""The routes that programs call. They need no session, so they come before Django's middleware."""

import hmac
from collections.abc import Callable, Iterable, Mapping
from http import HTTPStatus
from typing import Any, NamedTuple

from django.db import DatabaseError
from django.http import HttpHeaders
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from earlyrisk.errors import EarlyRiskError, RejectedError
from earlyrisk.events import encode
from earlyrisk.homes.home import KEEPING
from earlyrisk.stream.worker.metrics import READY, REGISTRY
from earlyrisk.web import hooks, metrics
from earlyrisk.web.bodies import Answer, TooLargeError, take_events
from earlyrisk.web.intake import BusyError, Intake
from earlyrisk.web.openapi import description
from earlyrisk.web.proxies import is_proxied
from earlyrisk.web.service import Service
from earlyrisk.web.signing import signature

Application = Callable[[dict[str, Any], Any], Iterable[bytes]]
_MAX_HOOK_BYTES = 2 << 20
_ADVICE = {
    HTTPStatus.UNAUTHORIZED: ("WWW-Authenticate", "Bearer"),
    HTTPStatus.METHOD_NOT_ALLOWED: ("Allow", "POST"),
    HTTPStatus.TOO_MANY_REQUESTS: ("Retry-After", "1"),
    HTTPStatus.SERVICE_UNAVAILABLE: ("Retry-After", "5"),
}


class Reply(NamedTuple):
    status: HTTPStatus
    body: bytes
    kind: str = "application/json"


class WayIn(NamedTuple):
    variable: str
    secret: str | None
    signature_header: str | None  # None if the secret is a bearer token
    take: Callable[[bytes, Mapping[str, str]], Answer]


class Routes:
    """A WSGI application that passes every other path on to `pages`."""

    def __init__(self, service: Service, pages: Application) -> None:
        self._service, self._pages = service, pages
        self._intake = intake = Intake(service.home)
        web = service.settings
        self.ways_in = {
            "/events": WayIn("TOKEN", web.token, None, lambda body, _: take_events(body, intake)),
            "/hooks/discourse": WayIn(
                "DISCOURSE_SECRET",
                web.discourse_secret,
                "X-Discourse-Event-Signature",
                hooks.Discourse(intake, web.discourse_group).take,
            ),
            "/hooks/mastodon": WayIn(
                "MASTODON_SECRET",
                web.mastodon_secret,
                "X-Hub-Signature",
                hooks.Mastodon(intake).take,
            ),
        }
        self._readings: dict[str, Callable[[dict[str, Any]], Reply]] = {
            "/healthz": lambda _: _probe("stalled" if intake.is_stalled() else None),
            "/readyz": lambda _: _probe(self._problem()),
            "/metrics": self._metrics,
            "/openapi.json": lambda _: Reply(HTTPStatus.OK, encode(description())),
        }
        READY.set_function(lambda: self._problem() is None)

    def __call__(self, environ: dict[str, Any], respond: Any) -> Iterable[bytes]:
        path = environ["PATH_INFO"].rstrip("/")
        if way := self.ways_in.get(path):
            reply = self._take(way, environ)
            metrics.REQUESTS.labels(path, reply.status.value).inc()
        elif read := self._readings.get(path):
            reply = read(environ)
        else:
            return self._pages(environ, respond)
        headers = [("Content-Type", reply.kind), ("Content-Length", str(len(reply.body)))]
        if reply.status in _ADVICE:
            headers.append(_ADVICE[reply.status])
        respond(f"{reply.status.value} {reply.status.phrase}", headers)
        return [] if environ["REQUEST_METHOD"] == "HEAD" else [reply.body]

    def _take(self, way: WayIn, environ: dict[str, Any]) -> Reply:
        if not way.secret:
            return _error(
                HTTPStatus.NOT_FOUND, f"this is off until EARLYRISK_{way.variable} is set"
            )
        if environ["REQUEST_METHOD"] != "POST":
            return _error(HTTPStatus.METHOD_NOT_ALLOWED, "use POST")
        body: bytes = environ["wsgi.input"].read()
        headers: Mapping[str, str] = {}
        if way.signature_header is None:
            if not self._has_token(environ):
                return _error(HTTPStatus.UNAUTHORIZED, "send `Authorization: Bearer` and the token")
        else:
            if len(body) > _MAX_HOOK_BYTES:
                return _error(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, "a webhook may have 2 MiB")
            headers = HttpHeaders(environ)
            if not _same(headers.get(way.signature_header, ""), signature(way.secret, body)):
                why = (
                    f"{way.signature_header} is missing, or not made with EARLYRISK_{way.variable}"
                )
                return _error(HTTPStatus.UNAUTHORIZED, why)
        if environ.get("HTTP_CONTENT_ENCODING", "identity") != "identity":
            return _error(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, "send the body uncompressed")
        return _answered(way, body, headers)

    def _has_token(self, environ: dict[str, Any]) -> bool:
        scheme, _, given = environ.get("HTTP_AUTHORIZATION", "").partition(" ")
        token = self._service.settings.token
        return bool(token and scheme.lower() == "bearer" and _same(given.strip(), token))

    def _problem(self) -> str | None:
        """Without the cause, which anyone could read here. `doctor` and the log have it."""
        is_failing = KEEPING in self._service.failures
        return self._intake.problem() or ("the log cannot be used" if is_failing else None)

    def _metrics(self, environ: dict[str, Any]) -> Reply:
        """In a small community, the moment at which a count of alerts rises can name a member."""
        if is_proxied(environ) and not self._has_token(environ):
            return _error(HTTPStatus.UNAUTHORIZED, "through a proxy, metrics need the token")
        return Reply(HTTPStatus.OK, generate_latest(REGISTRY), CONTENT_TYPE_LATEST)


def _answered(way: WayIn, body: bytes, headers: Mapping[str, str]) -> Reply:
    try:
        answer = way.take(body, headers)
    except TooLargeError as error:
        return _error(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, str(error))
    except RejectedError as error:
        return _error(HTTPStatus.BAD_REQUEST, str(error))
    except BusyError as error:
        return _error(HTTPStatus.TOO_MANY_REQUESTS, str(error))
    except (EarlyRiskError, DatabaseError):
        return _error(HTTPStatus.SERVICE_UNAVAILABLE, "events cannot be stored; send these again")
    # A platform would only send a refused webhook again.
    is_in_vain = answer.rejected and not answer.accepted and not way.signature_header
    return Reply(HTTPStatus.BAD_REQUEST if is_in_vain else HTTPStatus.ACCEPTED, _line(answer))


def _same(given: str, wanted: str) -> bool:
    return hmac.compare_digest(given.encode("latin-1"), wanted.encode())  # as WSGI decoded it


def _line(value: object) -> bytes:
    return encode(value) + b"\n"


def _error(status: HTTPStatus, why: str) -> Reply:
    return Reply(status, _line({"error": why}))


def _probe(problem: str | None) -> Reply:
    status = HTTPStatus.SERVICE_UNAVAILABLE if problem else HTTPStatus.OK
    return Reply(status, f"{problem or 'ok'}\n".encode(), "text/plain")
