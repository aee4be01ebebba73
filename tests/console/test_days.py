"""A team's days in Chromium, against `earlyrisk serve` on each home. The tests share one team."""

import json
import re
import signal
from base64 import b32decode
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import UTC, datetime
from threading import Barrier
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import Request, urlopen

import pytest
from django_otp.oath import totp
from playwright.sync_api import expect, sync_playwright

from earlyrisk.console.wording import REASONS
from earlyrisk.events import encode_lines
from earlyrisk.homes.home import request
from scripts.deployment import Deployment, wait_until
from scripts.postgres import Postgres
from scripts.serving import Serve
from scripts.tools import program
from tests.console.browser import PHONE, Person
from tests.console.made_up import DIAGNOSIS, EVERYDAY, HARM, PASSWORD, PLAN, wrote
from tests.serve.rig import command

LONG_ID = "https://social.example/users/" + "a-very-long-name-" * 4


@pytest.fixture(scope="module")
def browser():
    """For this module alone: while Playwright runs, its thread can run no other event loop."""
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"))


class Team:
    def __init__(self, browser, serve, inspects):
        self._browser, self.serve, self._inspects, self.people = browser, serve, inspects, []
        self.lead = lead = self.person()
        lead.go(re.search(r"http://\S+/setup/\S+", serve.log.read_text())[0])
        lead.inspect("setup", "Make a lead's account")
        lead.fill(Name="Lee Lead", Username="lee")
        lead.set_password("Make the account")
        lead.inspect("settings", "Write your guidance here")
        lead.fill(What_to_do="Ring the nurse on call.", Helplines="Night line: 555 0100")
        lead.press("Save the settings")
        lead.sees("The settings are saved")
        for path, name, words in [
            ("/", "queue-silent", "No open cases"),
            ("/figures/", "figures-empty", "Workload"),
        ]:
            lead.go(path)
            lead.inspect(name, words)
        self.ana, self.ben = self.invite("Ana", "Reviewer"), self.invite("Ben", "Reviewer")

    def person(self):
        self.people.append(Person(self._browser, self.serve.address, self._inspects))
        return self.people[-1]

    def invite(self, name, role):
        self.lead.go("/team/")
        self.lead.fill(Name=name, Username=name)
        self.lead.choose(role)
        self.lead.press("Make their link")
        person = self.person()
        person.go(self.lead.page.locator("#link").inner_text())
        if name == "Ana":
            self.lead.inspect("link", "Send this link")
            person.inspect("welcome", "Welcome, Ana")
        person.set_password("Save and sign in")
        person.sees("Who")
        return person

    def has_label(self, member, label):
        def is_there():
            return f"{member},{label},review" in command(self.serve.environment, "reviews").stdout

        wait_until(is_there, what=f"the verdict on {member}")


@pytest.fixture(scope="module", params=["embedded", "kafka"])
def shared_team(request, browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    with ExitStack() as stack:
        if request.param == "kafka":
            kafka, redis = map(request.getfixturevalue, ("kafka", "redis"))
            live = stack.enter_context(Deployment(folder, kafka.address, redis.url))
            worker = live.worker()
            database = stack.enter_context(Postgres(folder / "postgres"))
            worker.wait()
            serve = Serve(folder / "serve", live.environment, database=database.url)
        else:
            serve = Serve(folder)
        team = Team(browser, stack.enter_context(serve), inspects=request.param == "embedded")
        yield team
        for person in team.people:
            person.page.close()


@pytest.fixture
def team(shared_team):
    yield shared_team
    faults = [fault for person in shared_team.people for fault in person.faults]
    for person in shared_team.people:
        person.faults.clear()
    assert not faults, "\n".join(faults)
    assert not re.search("Traceback|Internal Server|pills", shared_team.serve.log.read_text())


def test_a_reviewers_day(team):
    ana, ben, send = team.ana, team.ben, team.serve.send
    ana.go()
    send(wrote("heron", f"{EVERYDAY} Day {day}.", 24 * day) for day in range(9, 0, -1))
    send(
        [
            wrote("heron", PLAN, 1, url="https://forum.example/p/1"),
            wrote("oak", HARM, 90, backfill=True),
        ]
    )
    send([wrote("kettle", HARM, 2, "gone"), wrote(LONG_ID + "\0", DIAGNOSIS, 3, "\0")])
    send([request("delete_post", "kettle", post_id="gone")])
    ana.lists("heron", "kettle", LONG_ID)  # with no reload
    ana.inspect("queue", "Overdue")

    ana.press("Take the next case")
    ana.inspect("case-veiled", "Ring the nurse on call.")
    assert "pills" not in ana.page.content()
    ana.fill(Add_a_note="Looks serious.")
    ana.press("Show this post")
    ana.sees(PLAN)
    ana.choose("What they wrote before")
    ana.press("Show their last 10 posts")
    ana.choose("Confirm")
    ana.inspect("case-shown", "Day 9.")
    ana.press("Hide all")
    expect(ana.page.locator("main")).not_to_contain_text("pills")
    ana.press("Save the note")
    ana.sees("Ana added a note")
    ana.choose("Confirm")
    ana.choose("They may be in danger now")
    ana.press("Confirm the concern")
    ana.sees("Ana confirmed the concern")
    ana.choose("Record an outreach")
    ana.fill(How_did_it_go="She is with her sister.", Follow_up_on=f"{datetime.now(UTC):%Y-%m-%d}")
    ana.page.get_by_label("What did you do?").select_option("Spoke with them")
    ana.press("Save the outreach")
    ana.sees("Ana recorded an outreach")
    ana.choose("Hand over")
    ana.inspect("case-confirmed", "She is with her sister.")
    ana.page.get_by_label("To whom?").select_option(label="Ben")
    ana.fill(What_should_they_know="Please ring her at six.")
    ana.press("Hand the case over")
    ana.sees("is handed over")

    ben.go("/queue/follow-ups/")
    ben.follow("heron")
    ben.inspect("case-handed-over", "Ana left a note with this case")
    ben.choose("Close")
    ben.press("Close the case")
    ben.inspect("case-deleted", "This post has been deleted")  # the next case has come up
    ben.choose("Dismiss")
    ben.choose("It is about the past")
    ben.press("Dismiss and close")
    ben.inspect("case-long-id", "Says they have depression")
    ben.press("Undo")
    ben.sees("Ben undid the decision")
    team.has_label("heron", 1)

    ana.go()
    ana.page.get_by_label("Find a member").fill("HER")
    ana.press("Find")
    ana.inspect("search", "Closed, confirmed")
    ana.follow("heron")
    ana.inspect("case-closed", "This case is closed")
    ana.go("/cases/new/")
    ana.fill(Member="moth", What_worries_you="A friend wrote to us.")
    ana.choose("High")
    ana.press("Open the case")
    ana.inspect("new-case", "no recent posts under this id")
    ana.press("Open the case")
    ana.inspect("case-by-hand", "Ana opened this case:")
    ana.choose("Confirm")
    ana.choose("could use support")
    ana.press("Confirm the concern")
    team.has_label("moth", 1)
    ana.awaits("/queue/imported/", "<bdi>oak")
    ana.inspect("queue-imported", "oak")
    ana.press("Take a look")
    ana.sees("thoughts of death or self-harm")


def test_a_case_is_worked_by_keyboard_alone(team):
    ana, keys = team.ana, team.ana.page.keyboard
    team.serve.send([wrote("keys", PLAN)])
    ana.awaits("/", "keys")
    for control, key, outcome in [
        ("Take the next case", "Enter", "This case is yours"),
        ("Show this post", "Enter", PLAN),
        ("Confirm", "Enter", "What do you see?"),
        ("They may be in danger", "ArrowDown", ""),
        ("Confirm the concern", "Enter", "Next steps"),
        ("Add a note", "K", "could use support"),
        ("Save the note", "Enter", "Your note is saved"),
        ("Close", "Enter", ""),
        ("Close the case", "Enter", "is closed"),
    ]:
        ana.page.wait_for_load_state()
        ana.tab_to(control)
        keys.press(key)
        ana.sees(outcome)


def test_new_evidence_comes_before_a_verdict_on_a_phone(team):
    ben = team.ben
    ben.page.set_viewport_size(PHONE)
    team.serve.send([wrote("river", DIAGNOSIS, 1)])
    ben.opens("river")
    ben.follow("Decide")
    ben.choose("Dismiss")
    ben.choose("It is about the past")
    team.serve.send([wrote("river", PLAN)])
    wait_until(lambda: "New" in team.lead.page.request.get("/").text().partition("river")[2][:200])
    ben.press("Dismiss and close")
    ben.inspect("case-new-evidence", "there is new evidence")
    ben.sees("Urgent")


def test_of_two_reviewers_who_race_one_wins(team):
    members = [f"race-{number}" for number in range(4)]
    team.serve.send(wrote(member, HARM) for member in members)
    ready = Barrier(2)

    def decide(url, cookies, step, seen):
        fields = {"csrfmiddlewaretoken": cookies["earlyrisk_csrf"], "step": step, "seen": seen}
        body = urlencode(fields | {"reason": REASONS[f"{step}ed"][0]}).encode()
        cookie = "; ".join(map("=".join, cookies.items()))
        ready.wait()
        try:
            return urlopen(Request(url, body, {"Cookie": cookie})).status
        except HTTPError as error:
            return error.code

    jars = [{c["name"]: c["value"] for c in p.page.context.cookies()} for p in (team.ana, team.ben)]
    with ThreadPoolExecutor(2) as pool:
        for member in members:
            team.ana.opens(member)
            url, seen = team.ana.page.url, team.ana.page.locator("[name=seen]").first.input_value()
            statuses = pool.map(decide, [url] * 2, jars, ["confirm", "dismiss"], [seen] * 2)
            assert sorted(statuses) == [200, 409]
            team.ana.go(url)
            history = team.ana.page.locator(".history").inner_text()
            assert len(re.findall("took the case|confirmed the|dismissed the", history)) == 2


def test_a_crash_in_mid_review_and_a_day_away_lose_and_double_nothing(team):
    ana, serve = team.ana, team.serve
    serve.send([wrote("lamp", HARM, 30)])
    ana.opens("lamp")
    ana.choose("Dismiss")
    ana.choose("It is about someone else")
    ana.page.locator("#dismiss-note").fill("About her brother.")
    serve.stop()
    ana.press("Dismiss and close")
    ana.inspect("case-offline", "The console cannot be reached")
    expect(ana.page.locator("#offline")).to_be_visible()

    missed = [wrote(f"away-{number}", PLAN, 24 - number / 2) for number in range(40)]
    (day := serve.folder / "day.jsonl").write_bytes(encode_lines(missed + missed))
    command(serve.environment, "publish", day)
    serve.start()
    ana.press("Dismiss and close")
    ana.sees("is dismissed")
    team.has_label("lamp", 0)
    ana.awaits("/queue/overdue/", "away-39")
    rows = ana.page.locator(".row bdi").filter(has_text="away-")
    expect(rows).to_have_text([post.user_id for post in missed])
    ana.sees("Waiting 24 hours")


def test_a_leads_day(team):
    lead, auditor = team.lead, team.invite("Aud", "Auditor")
    team.serve.send([wrote("wren", PLAN)])
    team.ana.opens("wren")
    team.ana.press("Show this post")
    team.ana.sees(PLAN)
    auditor.go()
    auditor.inspect("audit", "Read posts: 1 post")
    auditor.fill(Member="nobody")
    auditor.press("Filter")
    auditor.inspect("audit-empty", "Nothing matches")
    auditor.go(team.ana.page.url)
    auditor.inspect("forbidden", "not for your role")

    lead.follow("Figures")
    lead.inspect("figures", "By priority")
    waits = lead.page.locator("tr", has_text="Urgent").locator("[data-label*=wait]")
    expect(waits).to_have_text([re.compile("minute|hour")] * 2)
    lead.follow("Member data")
    lead.inspect("member-lookup", "A member's data")
    lead.fill(Member="wren")
    lead.press("Look them up")
    lead.inspect("member", "They have an open case")
    with lead.page.expect_download() as download:
        lead.press("Download a copy")
    export = json.loads(download.value.path().read_text())
    assert (export["posts"][0]["text"], len(export["cases"])) == (PLAN, 1)
    lead.choose("Opt out:")
    lead.fill(To_be_sure="wren")
    lead.press("Remove their data")
    lead.inspect("receipt", "Opted out and erased")
    team.ana.go(team.ana.page.url)
    team.ana.inspect("not-found", "There is nothing here")

    auditor.go("/account/")
    auditor.inspect("account", "Two-step sign-in is off")
    auditor.follow("Turn it on")
    auditor.inspect("two-step", "Scan this")
    key = b32decode(auditor.page.locator("#key").inner_text().replace(" ", ""))
    auditor.fill(**{"Six-digit": f"{totp(key):06}", "Your password": PASSWORD})
    auditor.press("Turn it on")
    auditor.sees("Two-step sign-in is on")
    auditor.press("Sign out")
    auditor.inspect("sign-in", "Forgotten your password")
    auditor.fill(Username="Aud", Password=PASSWORD)
    auditor.press("Sign in")
    auditor.inspect("code", "One more step")
    auditor.fill(**{"Six-digit": f"{totp(key, drift=1):06}"})
    auditor.press("Continue")
    auditor.sees("A member no longer held")
    auditor.follow("Guide")
    auditor.inspect("guide", "Look after yourself")

    lead.follow("Team")
    lead.inspect("team", "Two-step sign-in")
    lead.page.get_by_role("link", name="Aud", exact=True).click()
    lead.inspect("person", "If they cannot sign in")
    lead.choose("May sign in")
    lead.press("Save")
    auditor.sees("Forgotten your password")  # with no reload, as after the idle time-out


def test_the_demo_fills_the_queue_and_touches_nothing_real(browser, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    serve = Serve(tmp_path, database="not-a-database")
    serve.command.append("--demo")
    serve.environment["TMPDIR"] = str(scratch)
    with serve:
        visitor = Person(browser, serve.address, inspects=False)
        visitor.go()
        password = re.search(r"the password (\w+)", serve.log.read_text())[1]
        visitor.fill(Username="reviewer", Password=password)
        visitor.press("Sign in")
        visitor.sees("The monitor is up to date")
        visitor.opens("quiet-heron")
        visitor.sees("Urgent")
        assert serve.stop(signal.SIGINT) == 0
    assert not serve.data.exists()
    assert not list(scratch.iterdir())
