"""Who gets in, and to what."""

import re
from datetime import timedelta

import pytest
from django.contrib.sessions.models import Session
from django.core.management import call_command
from django.db import DatabaseError
from django.test import override_settings
from django.utils import timezone
from django_otp.oath import totp
from django_otp.plugins.otp_totp.models import TOTPDevice

from earlyrisk.console import accounts
from earlyrisk.console.models import Account, AuditRecord
from earlyrisk.console.urls import urlpatterns
from earlyrisk.settings import WebSettings
from earlyrisk.web.project import django_settings
from tests.console.desk import Visitor
from tests.console.made_up import PASSWORD, PLAN

ANYONE = {"sign-in", "sign-out", "setup", "welcome"}
SIGNED_IN = ANYONE | {"queue", "guide", "account", "two-step", "still-here", "code"}
REVIEWER = SIGNED_IN | {"list", "search", "next", "take-imported", "new-case", "case"}
MAY_OPEN = {
    "stranger": ANYONE,
    "awaiting code": ANYONE | {"code"},
    "switched off": ANYONE,
    "auditor": SIGNED_IN | {"audit"},
    "reviewer": REVIEWER,
    "lead": REVIEWER | {"audit", "figures", "people", "person", "settings", "members"},
}
NEW_PASSWORD = dict.fromkeys(("new_password1", "new_password2"), "another long phrase")


def sign_in(username, password=PASSWORD):
    visitor = Visitor()
    return visitor, visitor.post("/sign-in/", username=username, password=password)


@pytest.mark.parametrize("role", MAY_OPEN)
def test_every_address_as_each_role(desk, role):
    case = desk.case_for("quiet-heron", PLAN)
    desk.ana.do("note", case, note="a private note")
    account = desk.join("x", role if role in ("auditor", "reviewer") else "lead").account
    if role == "awaiting code":
        TOTPDevice.objects.create(user=account)
    Account.objects.filter(pk=account.pk).update(is_active=role != "switched off")
    opened = set()
    for pattern in urlpatterns:
        path = "/" + re.sub("<.*?>", "1", str(pattern.pattern))
        client = Visitor(None if role == "stranger" else account).client
        for response in (client.get(path), client.post(path, {"show": "all"})):
            is_sent_away = re.match(r"/sign-in/(code/)?\?next=", response.get("Location", ""))
            if not is_sent_away and response.status_code != 403:
                opened.add(pattern.name)
            assert "no-store" in response["Cache-Control"]
            assert "default-src 'none'" in response["Content-Security-Policy"]
            assert "unsafe" not in response["Content-Security-Policy"]
            if role not in ("reviewer", "lead"):
                assert not re.search("pills|private note", response.text)
                assert role == "auditor" or "quiet-heron" not in response.text
    assert opened == MAY_OPEN[role]


def test_a_form_from_another_site_is_refused(desk):
    case = desk.case_for("m", PLAN)
    assert Visitor(desk.ana.account, enforce_csrf_checks=True).do("claim", case).status == 403
    assert desk.ana.members("mine") == []


def test_the_first_link_works_once(desk, capsys):
    accounts.invite_lead(desk.service)
    assert not capsys.readouterr().err
    accounts.invite_lead(desk.service, even_if_there_is_one=True)
    path = re.search("/setup/.*", capsys.readouterr().err)[0]
    weak = dict.fromkeys(NEW_PASSWORD, "password1234")
    assert "too common" in Visitor().post(path, name="N", username="n", **weak).text
    assert "already exists" in Visitor().post(path, name="N", username="ANA", **NEW_PASSWORD).text
    assert "Welcome" in Visitor().post(path, name="N", username="n", **NEW_PASSWORD).text
    assert Visitor().post(path, name="O", username="o", **NEW_PASSWORD).status == 404


def test_five_wrong_passwords_lock_an_account_until_a_lead_resets_it(desk):
    for name in ("ana", "Ana", "ANA", " ana", "aNa"):
        sign_in(name, "wrong")
    assert sign_in("ana")[1].status == 429
    assert "Who needs a look" in sign_in("Ben")[1].text
    assert AuditRecord.objects.filter(action="failed_sign_in").count() == 5

    (link,) = desk.lead.post(f"/team/{desk.ana.account.pk}/", reset="").all("#link")
    assert desk.ana.get("/").all("h1") == ["Sign in"]
    visitor = Visitor()
    form = visitor.get(link).response.request["PATH_INFO"]
    assert "Who needs a look" in visitor.post(form, **NEW_PASSWORD).text
    assert "no longer works" in Visitor().get(link).text
    assert "Who needs a look" in sign_in("ana", NEW_PASSWORD["new_password1"])[1].text


def test_two_step_sign_in_takes_each_code_once(desk):
    desk.ana.get("/account/two-step/")
    key = TOTPDevice.objects.get().bin_key
    assert "not your password" in desk.ana.post("/account/two-step/", password="x", code=1).text
    first, second = (f"{totp(key, drift=drift):06}" for drift in (0, 1))
    assert "is on" in desk.ana.post("/account/two-step/", password=PASSWORD, code=first).text
    visitor, page = sign_in("ana")
    assert page.all("h1") == ["One more step"]
    assert "Who needs" in visitor.post("/sign-in/code/?next=//elsewhere.example", code=second).text
    assert "did not work" in sign_in("ana")[0].post("/sign-in/code/", code=second).text


def test_only_a_person_puts_off_the_idle_time_out(desk):
    session = Session.objects.filter(pk=desk.ana.client.session.session_key)
    session.update(expire_date=(soon := timezone.now() + timedelta(minutes=1)))
    assert "Who needs a look" in desk.ana.get("/", headers={"X-Automatic": "1"}).text
    assert session.get().expire_date == soon
    desk.ana.get("/")
    assert round((session.get().expire_date - timezone.now()).total_seconds() / 60) == 30
    session.update(expire_date=timezone.now())
    assert desk.ana.get("/").all("h1") == ["Sign in"]


@pytest.mark.parametrize(
    ("url", "request_has", "status"),
    [
        (None, {}, 200),
        (None, {"REMOTE_ADDR": "192.0.2.1"}, 403),
        (None, {"REMOTE_ADDR": "192.0.2.1", "HTTP_X_FORWARDED_PROTO": "https"}, 403),
        (None, {"HTTP_X_FORWARDED_FOR": "192.0.2.1"}, 403),
        (None, {"HTTP_X_REAL_IP": "192.0.2.1"}, 403),
        (None, {"HTTP_X_FORWARDED_PROTO": "http"}, 403),
        (None, {"HTTP_HOST": "care.example"}, 403),
        ("http://localhost:8080", {"REMOTE_ADDR": "192.0.2.1"}, 200),
        ("http://care.example", {"HTTP_HOST": "care.example"}, 403),
        ("https://care.example", {"HTTP_HOST": "care.example"}, 403),
        (
            "https://care.example",
            {"HTTP_HOST": "care.example", "HTTP_X_FORWARDED_PROTO": "https"},
            200,
        ),
    ],
)
def test_away_from_loopback_it_takes_https(desk, url, request_has, status):
    """The test client makes these requests up, and opens no connection."""
    desk.service.settings = web = WebSettings(url=url)
    chosen = django_settings(desk.service.folder, "", web)
    names = [name for name in chosen if re.match("ALLOWED|SECURE|SESSION|CSRF", name)]
    with override_settings(**{name: chosen[name] for name in names}):
        response = Visitor().client.get("/sign-in/", **request_has)
    assert response.status_code == status
    if status == 200:
        assert bool(response.cookies["earlyrisk_csrf"]["secure"]) == web.link.startswith("https")


def test_the_database_itself_refuses_to_change_the_audit_log(desk):
    desk.ana.open(desk.case_for("m", PLAN))
    for change in (
        AuditRecord.objects.all().delete,
        lambda: AuditRecord.objects.update(detail="x"),
    ):
        with pytest.raises(DatabaseError, match="cannot be changed"):
            change()


def test_the_migrations_are_up_to_date(capsys):
    call_command("makemigrations", "console", check=True, dry_run=True, skip_checks=True)
    assert "No changes" in capsys.readouterr().out
