"""A case: one address shows it and takes every step of the work on it."""

from collections.abc import Callable
from typing import Any
from uuid import uuid4

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.forms import Form
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone

from earlyrisk.console import audit, forms, queues
from earlyrisk.console.access import Request
from earlyrisk.console.evidence import MOST_POSTS, Card, Evidence, gather, reasons_of
from earlyrisk.console.models import Action, Case, CaseAlert, Priority
from earlyrisk.console.work import NewEvidenceError, RefusedError, Work, working_on
from earlyrisk.web.service import current
from earlyrisk.wording import counted

_EARLIER_CASES = 10

# step: (its form, the method that takes the form's fields, what the reviewer is then told)
STEPS: dict[str, tuple[type[Form], Callable[..., None], str]] = {
    "claim": (forms.Claim, Work.claim, "This case is yours."),
    "confirm": (forms.Confirm, Work.confirm, "Confirmed. The case stays open until you close it."),
    "dismiss": (forms.Dismiss, Work.dismiss, "Case {number} is dismissed."),
    "close": (forms.Close, Work.close, "Case {number} is closed."),
    "undo": (forms.Undo, Work.undo, "Undone. The case is open, and yours."),
    "note": (forms.Note, Work.add_note, "Your note is saved."),
    "outreach": (forms.Outreach, Work.record_outreach, "Saved."),
    "hand_over": (forms.HandOver, Work.hand_over, "Case {number} is handed over."),
}
_DECISIONS = ("confirm", "dismiss", "close")


def case(request: Request, number: int) -> HttpResponse:
    found = _load(number)
    if request.method != "POST" or "show" in request.POST:
        return _page(request, found)
    if (step := request.POST.get("step", "")) not in STEPS:
        raise BadRequest
    form_class, method, done = STEPS[step]
    form = form_class(request.POST, auto_id=f"{step}-%s")
    if not form.is_valid():
        return _page(request, found, {step: form}, "Not saved yet: please check the form.")
    # The log is asked first, as no transaction may wait for it.
    cited = _evidence(found)[1].cited if step in _DECISIONS else []
    try:
        with working_on(found, request.user, request.POST.get("form_id", "")[:32]) as work:
            if not work.is_repeat:
                method(work, **form.cleaned_data)
                if step in _DECISIONS and _unseen(request, _alerts(found), cited):
                    raise NewEvidenceError  # which takes the step back
    except RefusedError as refusal:
        return _page(request, _load(number), {step: form}, str(refusal))

    if work.case.is_closed and step in _DECISIONS:
        messages.success(request, done.format(number=number), extra_tags=str(number))
        return redirect(queues.next_for(request.user) or "queue")
    messages.success(request, done.format(number=number))
    return redirect("queue" if step == "hand_over" else found)


def _load(number: int) -> Case:
    return get_object_or_404(Case.objects.select_related("member", "owner"), pk=number)


def _alerts(case: Case) -> list[CaseAlert]:
    return list(case.alerts.exclude(status="cleared"))


def _evidence(case: Case) -> tuple[list[CaseAlert], Evidence]:
    alerts = _alerts(case)
    return alerts, gather(current(), case, alerts)


def _marks(alerts: list[CaseAlert], cited: list[Card]) -> list[str]:
    """Stand for the evidence on a page. Its forms send them back."""
    return [*(alert.alert_id for alert in alerts[-1:]), *(card.key for card in cited if card.post)]


def _unseen(request: Request, alerts: list[CaseAlert], cited: list[Card]) -> set[str]:
    return set(_marks(alerts, cited)) - set(request.POST.get("seen", "").split())


def _page(
    request: Request, case: Case, sent: dict[str, Form] | None = None, problem: str = ""
) -> HttpResponse:
    alerts, evidence = _evidence(case)
    asked = set(" ".join(request.POST.getlist("show")).split())
    wants_all = "all" in asked
    around = evidence.timeline[-MOST_POSTS:] if wants_all else evidence.around
    shown = {
        card.key
        for part, cards in (("cited", evidence.cited), ("around", around))
        for card in cards
        if card.post and asked & {part, card.key, "all"}
    }
    _note_the_look(request, case, len(shown))

    earlier = Case.objects.filter(member=case.member_id).exclude(pk=case.pk).order_by("-id")
    last_alert = case.alerts.last()
    context: dict[str, Any] = {
        "case": case,
        "is_mine": case.owner_id == request.user.pk,
        "may_act": case.owner_id in (None, request.user.pk) and not case.is_closed,
        "is_grave": case.priority > Priority.ROUTINE,
        "due_at": case.due_at(request.team),
        "reasons": reasons_of(alerts, evidence),
        "has_alerts": bool(alerts),
        "ending": _ending(last_alert),
        "evidence": evidence,
        "around": around,
        "is_cited_veiled": any(card.post and card.key not in shown for card in evidence.cited),
        "is_around_veiled": any(card.key not in shown for card in around),
        "more": min(len(evidence.timeline), MOST_POSTS) if around != evidence.timeline else 0,
        "asked": " ".join(shown | (asked & {"all"})),
        "shown": shown,
        "is_around_open": bool(asked & {"around", "all", "among"}),
        "seen": (seen := " ".join(_marks(alerts, evidence.cited))),
        "was_seen": request.POST.get("seen", seen),
        "unseen": _unseen(request, alerts, evidence.cited) if "seen" in request.POST else (),
        "entries": list(case.entries.select_related("author").reverse()),
        "earlier": earlier.prefetch_related("entries__author")[:_EARLIER_CASES],
        "forms": {step: form(auto_id=f"{step}-%s") for step, (form, _, _) in STEPS.items()}
        | (sent or {}),
        "form_id": uuid4().hex[:24],  # each form adds its step
        "problem": problem,
        "unsaved": request.POST.get("note") if problem else "",
        "today": timezone.localdate(),
    }
    if case.follow_up_on and case.follow_up_on > timezone.localdate():
        context["forms"]["outreach"].initial["follow_up_on"] = case.follow_up_on
    return render(request, "console/case.html", context, status=409 if problem else 200)


def _note_the_look(request: Request, case: Case, posts: int) -> None:
    if posts:
        audit.record(request.user, Action.READ_POSTS, case, counted(posts, "post"))
    else:
        audit.record(request.user, Action.VIEWED_CASE, case)
    this = Case.objects.filter(pk=case.pk)
    if case.first_look_at is None:
        this.filter(first_look_at=None).update(first_look_at=timezone.now())
    # Showing a post swaps only the posts into the page, so the rest of the news is still unseen.
    if case.has_news and case.owner_id == request.user.pk and "show" not in request.POST:
        this.filter(notified_at=case.notified_at).update(has_news=False)


def _ending(alert: CaseAlert | None) -> str:
    """Why the monitor no longer has an alert open. It says nothing when one lapses."""
    if alert and alert.status == "cleared":
        return " ".join(alert.reasons)
    if alert and alert.expires_at < timezone.now():
        return "The posts that it rested on are now over four weeks old"
    return ""
