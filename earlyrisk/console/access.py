"""Who may open a page, and over what connection. A page that names no role is closed to all."""

from collections.abc import Callable
from functools import wraps
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import DisallowedHost, PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone
from django.utils.cache import add_never_cache_headers
from django.utils.deprecation import MiddlewareMixin
from django_otp import user_has_device

from earlyrisk.console.models import Account, Team
from earlyrisk.web.proxies import is_proxied
from earlyrisk.web.service import current

View = Callable[..., HttpResponseBase]
STRANGER, AWAITING_CODE = "stranger", "awaiting code"
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")


class Request(HttpRequest):
    """As the views of those who have signed in get it."""

    user: Account
    team: Team


def allow(view: View, *roles: str) -> View:
    @wraps(view)
    def allowed(*arguments: Any, **named: Any) -> HttpResponseBase:
        return view(*arguments, **named)

    allowed.roles = roles  # type: ignore[attr-defined]
    return allowed


def is_automatic(request: HttpRequest) -> bool:
    """Sent by a page's timer, and so no sign that anyone is there."""
    return "X-Automatic" in request.headers


class SafeConnection(MiddlewareMixin):
    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        try:
            host = urlsplit(f"//{request.get_host()}").hostname
        except DisallowedHost:
            host = None
        if host and (request.is_secure() or _is_local(request, host)):
            return None
        return render(None, "console/needs_https.html", status=403)

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        if not response.has_header("Cache-Control"):  # only the static files have one
            add_never_cache_headers(response)
        return response


def _is_local(request: HttpRequest, host: str) -> bool:
    if settings.SESSION_COOKIE_SECURE or is_proxied(request.META) or host not in _THIS_MACHINE:
        return False
    # A container's port that is published on its host's loopback is reached from a bridge.
    is_declared = urlsplit(current().settings.url or "").hostname in _THIS_MACHINE
    return is_declared or ip_address(request.META["REMOTE_ADDR"]).is_loopback


class Gate(MiddlewareMixin):
    def process_request(self, request: Request) -> None:
        request.team = Team.load()
        timezone.activate(request.team.timezone)

    def process_view(self, request: Request, view: View, *_: object) -> HttpResponse | None:
        roles, role = getattr(view, "roles", ()), role_of(request)
        if role != STRANGER and not is_automatic(request):
            request.session.modified = True  # which puts off the idle time-out
        if role in roles or STRANGER in roles:
            return None
        if role in (STRANGER, AWAITING_CODE):
            page = reverse("sign-in" if role == STRANGER else "code")
            return redirect_to_login(request.get_full_path(), page)
        raise PermissionDenied


def role_of(request: HttpRequest) -> str:
    user: Any = getattr(request, "user", None)
    if user is None or not user.is_authenticated:
        return STRANGER
    return AWAITING_CODE if not user.is_verified() and user_has_device(user) else str(user.role)


def page_context(request: HttpRequest) -> dict[str, Any]:
    is_in = role_of(request) not in (STRANGER, AWAITING_CODE)
    return {
        "me": request.user if is_in else None,
        "team": getattr(request, "team", None),
        "page": request.resolver_match and request.resolver_match.url_name,
        "idle_seconds": settings.SESSION_COOKIE_AGE,
    }
