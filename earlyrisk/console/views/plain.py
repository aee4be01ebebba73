"""Pages that only say something: the reviewer's guide, and what went wrong."""

from functools import cache
from importlib.resources import files

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from markdown_it import MarkdownIt

from earlyrisk.web.project import LOCKOUT_MINUTES

_PROBLEMS = {
    400: ("That did not work", "The page sent something unexpected. Nothing was changed."),
    403: ("This page is not for your role", "If you need it, please ask your lead."),
    404: ("There is nothing here", "If this was a case, it may have been erased or have expired."),
    500: (
        "Something went wrong on our side",
        "Please check whether your last step was saved. If this keeps happening, tell your lead.",
    ),
}
_EXPIRED = ("That page was out of date", "Nothing was changed. Please open it again, and retry.")
_LOCKED = (
    "Too many tries",
    f"This account is locked for {LOCKOUT_MINUTES} minutes. "
    "If that cannot wait, your lead can send you a link.",
)


@cache
def _guide() -> str:
    return str(MarkdownIt().render((files("earlyrisk.console") / "guide.md").read_text("utf-8")))


def guide(request: HttpRequest) -> HttpResponse:
    return render(request, "console/guide.html", {"guide": _guide()})


def expired_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    return _say(request, _EXPIRED, 403)


def locked_out(request: HttpRequest, *_: object) -> HttpResponse:
    return _say(request, _LOCKED, 429)


def _say(request: HttpRequest | None, words: tuple[str, str], status: int) -> HttpResponse:
    context = {"title": words[0], "advice": words[1]}
    return render(request, "console/problem.html", context, status=status)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _say(None, _PROBLEMS[400], 400)


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _say(request, _PROBLEMS[403], 403)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _say(request, _PROBLEMS[404], 404)


def server_error(request: HttpRequest) -> HttpResponse:
    """It may be the database that failed, so nobody asks who is signed in."""
    return _say(None, _PROBLEMS[500], 500)
