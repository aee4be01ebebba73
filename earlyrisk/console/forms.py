"""What people type, checked, with labels and hints in their words."""

from collections.abc import Iterable
from datetime import date
from typing import Any
from zoneinfo import available_timezones

from django import forms
from django.contrib.auth.forms import AuthenticationForm, SetPasswordForm
from django.contrib.auth.validators import UnicodeUsernameValidator
from django.forms.renderers import TemplatesSetting
from django.utils import timezone

from earlyrisk.console.models import REVIEWING, Account, Priority, Role, Team
from earlyrisk.console.wording import OUTREACHES, REASONS
from earlyrisk.events import MAX_ID_CHARS, normal_id
from earlyrisk.settings import RETENTION_DAYS
from earlyrisk.web.project import LEAST_PASSWORD_CHARS

_MOST_NOTE_CHARS = 5000
_AS_TYPED = {"autocapitalize": "none", "autocomplete": "off", "spellcheck": "false"}


class Renderer(TemplatesSetting):
    form_template_name = "console/parts/form.html"


def _same(choices: Iterable[str]) -> list[tuple[str, str]]:
    return [(choice, choice) for choice in choices]


def _note(label: str, required: bool = False, hint: str = "", rows: int = 3) -> forms.CharField:
    return forms.CharField(
        label=label if required else f"{label} (optional)",
        required=required,
        max_length=_MOST_NOTE_CHARS,
        help_text=hint,
        widget=forms.Textarea({"rows": rows, "dir": "auto"}),
    )


class MemberField(forms.CharField):
    def __init__(self, **options: Any) -> None:
        options.setdefault("label", "Member's id")
        options.setdefault("widget", forms.TextInput(_AS_TYPED))
        super().__init__(max_length=MAX_ID_CHARS, **options)

    def clean(self, value: Any) -> str:
        typed = super().clean(value)
        return normal_id(typed) if typed else ""


class UsernameField(forms.CharField):
    """Phones capitalise the first letter, so case does not count."""

    default_validators = [UnicodeUsernameValidator()]  # noqa: RUF012

    def __init__(self, **options: Any) -> None:
        widget = forms.TextInput(_AS_TYPED | {"autocomplete": "username"})
        super().__init__(max_length=150, widget=widget, **options)

    def to_python(self, value: Any) -> str:
        return str(Account.normalize_username(super().to_python(value) or "")).lower()


class Claim(forms.Form):
    from_owner = forms.IntegerField(required=False, widget=forms.HiddenInput)


class Undo(forms.Form):
    stage = forms.IntegerField(widget=forms.HiddenInput)


class Confirm(forms.Form):
    reason = forms.ChoiceField(
        label="What do you see?", choices=_same(REASONS["confirmed"]), widget=forms.RadioSelect
    )
    note = _note("Note", rows=2)


class Dismiss(forms.Form):
    reason = forms.ChoiceField(
        label="Why is there no concern?",
        choices=_same(REASONS["dismissed"]),
        widget=forms.RadioSelect,
    )
    note = _note("Note", rows=2)

    def clean_note(self) -> str:
        note: str = self.cleaned_data["note"]
        if self.cleaned_data.get("reason") == REASONS["dismissed"][-1] and not note:
            raise forms.ValidationError("Please say what the reason is.")
        return note


class Close(forms.Form):
    note = _note("How did it end?", rows=2)


class Note(forms.Form):
    note = _note("Add a note", True, "Use your own words, and do not paste posts.")


class Outreach(forms.Form):
    how = forms.ChoiceField(
        label="What did you do?",
        choices=[("", "Choose…"), *_same(OUTREACHES), ("none", "Only set a follow-up")],
    )
    note = _note("How did it go?", rows=2)
    follow_up_on = forms.DateField(
        label="Follow up on (optional)",
        required=False,
        widget=forms.DateInput({"type": "date"}, "%Y-%m-%d"),
    )

    def clean_follow_up_on(self) -> date | None:
        day: date | None = self.cleaned_data["follow_up_on"]
        if day and day < timezone.localdate():
            raise forms.ValidationError("That day has passed. Choose today or later.")
        return day


class HandOver(forms.Form):
    to = forms.ModelChoiceField(
        Account.objects.filter(is_active=True, role__in=REVIEWING)
        .exclude(password__startswith="!")  # invited, and yet to come
        .order_by("name"),
        label="To whom?",
        required=False,
        empty_label="Back to the queue",
    )
    note = _note("What should they know?", rows=2)


class Lookup(forms.Form):
    member = MemberField(help_text="Exactly as it appears on their case, or on your platform.")


class NewCase(Lookup):
    priority = forms.TypedChoiceField(
        label="How soon does it need attention?",
        choices=[
            (Priority.URGENT, "Urgent: suicidal intent, a plan or an act"),
            (Priority.HIGH, "High: thoughts of death or self-harm"),
            (Priority.ROUTINE, "Routine: they seem to be struggling"),
        ],
        coerce=lambda value: Priority(int(value)),
        widget=forms.RadioSelect,
    )
    note = _note("What worries you?", True, "Use your own words, and do not paste posts.")


class Withdrawal(forms.Form):
    kind = forms.ChoiceField(
        label="What did they ask for?",
        choices=[
            ("opt_out", "Opt out: erase everything, and stop reading their posts"),
            ("erase_user", "Erase: remove everything so far, but read their new posts"),
        ],
        widget=forms.RadioSelect,
    )
    member = MemberField(widget=forms.HiddenInput)
    again = MemberField(label="To be sure, type their id again")

    def clean_again(self) -> None:
        if self.cleaned_data["again"] != self.cleaned_data.get("member"):
            raise forms.ValidationError("That is not the same id.")


class SignIn(AuthenticationForm):
    username = UsernameField()
    error_messages = {  # noqa: RUF012
        "invalid_login": "That username and password do not match. Please try again.",
        "inactive": "This account has been switched off.",
    }


class NewPassword(SetPasswordForm):  # type: ignore[type-arg]
    def __init__(self, *arguments: Any, **named: Any) -> None:
        super().__init__(*arguments, **named)
        word_password_fields(self)


def word_password_fields(form: forms.BaseForm) -> None:
    first, second = form.fields["new_password1"], form.fields["new_password2"]
    first.help_text = (
        f"At least {LEAST_PASSWORD_CHARS} characters. A few unrelated words work well."
    )
    second.label, second.help_text = "The same again", ""


class Code(forms.Form):
    code = forms.CharField(
        label="Six-digit code",
        max_length=12,
        widget=forms.TextInput({"inputmode": "numeric", "autocomplete": "one-time-code"}),
    )

    def clean_code(self) -> str:
        return "".join(self.cleaned_data["code"].split())


class Password(forms.Form):
    password = forms.CharField(
        label="Your password",
        strip=False,
        widget=forms.PasswordInput({"autocomplete": "current-password"}),
    )


class Person(forms.ModelForm):  # type: ignore[type-arg]
    name = forms.CharField(max_length=80, help_text="As colleagues will see it.")
    username = UsernameField(help_text="To sign in with. An email address will do.")

    class Meta:
        model = Account
        fields = ("name", "username")


def _role() -> forms.ChoiceField:
    choices = [
        (Role.REVIEWER, "Reviewer: works on cases, and reads posts"),
        (Role.LEAD, "Lead: also manages the team, and members' data"),
        (Role.AUDITOR, "Auditor: sees the audit log, and no posts or notes"),
    ]
    return forms.ChoiceField(choices=choices, initial=Role.REVIEWER, widget=forms.RadioSelect)


class Invitation(Person):
    role = _role()

    class Meta(Person.Meta):
        fields = ("name", "username", "role")  # type: ignore[assignment]


class Colleague(forms.ModelForm):  # type: ignore[type-arg]
    role = _role()
    is_active = forms.BooleanField(
        label="May sign in",
        required=False,
        help_text="If they can no longer review, their open cases go back to the queue.",
    )

    class Meta:
        model = Account
        fields = ("name", "role", "is_active")


def _whole(label: str, least: int, most: int, hint: str = "") -> forms.IntegerField:
    return forms.IntegerField(label=label, min_value=least, max_value=most, help_text=hint)


class Settings(forms.ModelForm):  # type: ignore[type-arg]
    name = forms.CharField(label="Community's name (optional)", max_length=60, required=False)
    timezone = forms.ChoiceField(
        label="Time zone", choices=lambda: _same(sorted(available_timezones() - {"localtime"}))
    )
    guidance = _note(
        "What to do in an urgent case", hint="Your own steps, and whom to wake.", rows=6
    )
    helplines = _note("Helplines", hint="One on each line, with its number and hours.", rows=4)
    urgent_minutes = _whole("Urgent, in minutes", 1, 1440)
    high_hours = _whole("High, in hours", 1, 720)
    routine_hours = _whole("Routine, in hours", 1, 720)
    remind_minutes = _whole("Repeat the notice of an unclaimed urgent case, in minutes", 1, 1440)
    silent_hours = _whole("Warn when no post has arrived, in hours", 1, 720)
    # No shorter than the log's, from which the alerts of a removed case could come again.
    retention_days = _whole(
        "Keep closed cases, in days",
        RETENTION_DAYS,
        3650,
        "Then they are removed for good, with their notes. Open cases are always kept.",
    )

    class Meta:
        model = Team
        fields = (
            *("name", "timezone", "guidance", "helplines"),
            *("urgent_minutes", "high_hours", "routine_hours"),
            *("remind_minutes", "silent_hours", "retention_days"),
        )


class AuditFilter(forms.Form):
    account = forms.ModelChoiceField(
        Account.objects.order_by("name"), label="Who", required=False, empty_label="Anyone"
    )
    member = MemberField(required=False)
    start = forms.DateField(label="From", required=False, widget=forms.DateInput({"type": "date"}))
    end = forms.DateField(label="To", required=False, widget=forms.DateInput({"type": "date"}))
