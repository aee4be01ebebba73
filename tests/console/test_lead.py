"""The lead's pages, and what is kept for how long."""

import csv
import json
from datetime import timedelta

from django.db import connection
from django.utils import timezone

from earlyrisk.console import records
from earlyrisk.console.models import Case, Entry
from earlyrisk.homes.home import request
from tests.console.made_up import DIAGNOSIS, HARM, PLAN, wrote
from tests.serve.rig import on_disk


def test_the_figures(desk):
    desk.ana.do("confirm", desk.case_for("a", PLAN, 10.5 / 60))
    desk.ana.do("dismiss", desk.case_for("b", PLAN, 50.5 / 60))
    desk.ana.do("outreach", Case.objects.first(), how="Spoke with them")
    desk.case_for("c", PLAN, 1)
    desk.case_for("d", PLAN, 0)
    desk.case_for("e", DIAGNOSIS, 24 * 10)
    page = desk.lead.get("/figures/?days=7")
    rows = {
        row.css_first("th").text(): [c.text() for c in row.css("td")]
        for row in page.html.css("tbody tr")
    }
    assert rows["Urgent"] == ["4", "2", "30 minutes", "50 minutes", "33% (1 of 3)", "50% (1 of 2)"]
    assert rows["Suicide or self-harm"] == rows["Urgent"]
    assert rows["Routine"] == ["0", "0", "–", "–", "–", "–"]
    assert (rows["Ana"], rows["Unassigned"][:2]) == (["1", "0", "2", "1"], ["3", "2"])


def test_ids_are_no_formulas_in_a_spreadsheet(desk):
    desk.ana.open(desk.case_for("=1+1", PLAN))
    for path in ("/figures/", "/audit/"):
        table = desk.lead.post(path, download="").response.content.decode("utf-8-sig")
        assert "'=1+1" in [row["member"] for row in csv.DictReader(table.splitlines())]


def test_an_export_holds_posts_cases_and_notes(desk):
    desk.ana.do("note", desk.case_for("m", PLAN), note="Rang twice")
    export = json.loads(desk.lead.post("/members/", member="m", step="export").response.content)
    assert [post["text"] for post in export["posts"]] == [PLAN]
    assert export["cases"][0]["history"][-1]["note"] == "Rang twice"
    assert export["access"][-1]["action"] == "exported"


def test_an_export_holds_the_verdict_on_a_case_opened_by_hand_and_invents_no_episode(desk):
    desk.ana.post("/cases/new/", member="m", unknown="m", priority=2, note="A friend wrote in")
    desk.ana.do("confirm", Case.objects.get())
    desk.run_jobs()
    export = json.loads(desk.lead.post("/members/", member="m", step="export").response.content)
    (case,), (review,) = export["cases"], export["requests"]
    assert (case["priority"], case["basis"], case["verdict"]) == (
        "urgent",
        ["by_hand"],
        "confirmed",
    )
    assert (review["verdict"], review["reviewer"]) == ("confirmed", "ana")
    verdict = {"verdict": "confirmed", "reviewed_at": review["created_at"]}
    assert (export["verdict_without_alert"], export["episodes"]) == (verdict, [])


def test_an_erasure_leaves_neither_the_notes_nor_the_id_in_the_case_store(desk):
    desk.ana.do("note", desk.case_for("quiet-heron", PLAN), note="Rang twice")
    desk.ana.post("/search/", member="quiet-heron")
    fields = {"member": "quiet-heron", "step": "withdraw", "kind": "erase_user"}
    assert "not the same id" in desk.lead.post("/members/", **fields, again="quiet").text
    assert "Cases 1 Notes 1" in desk.lead.post("/members/", **fields, again="quiet-heron").text
    desk.run_jobs()
    store = connection.settings_dict["NAME"].parent
    assert on_disk(store, "Rang twice") == on_disk(store, "quiet-heron") == []
    assert "Viewed a case A member no longer held" in desk.auditor.get("/audit/").text


def test_so_does_one_that_the_platform_sends(desk):
    desk.ana.do("note", desk.case_for("m", PLAN), note="Rang thrice")
    store = connection.settings_dict["NAME"].parent
    assert on_disk(store, "Rang thrice")
    desk.publish(request("erase_user", "m"))
    assert not on_disk(store, "Rang thrice")


def test_closed_cases_go_after_their_retention_and_open_ones_stay(desk):
    for member in ("old", "recent"):
        desk.ana.do("dismiss", desk.case_for(member, HARM), note=f"On {member}")
    desk.publish(wrote("open", HARM, 24 * 400))
    for member, days in (("old", 181), ("recent", 179)):
        closed_at = timezone.now() - timedelta(days=days)
        Case.objects.filter(member__user_id=member).update(closed_at=closed_at)
    records.expire()
    assert desk.ana.members() + desk.ana.members("closed") == ["open", "recent"]
    assert not Entry.objects.filter(note="On old").exists()


def test_someone_who_can_no_longer_review_gives_their_cases_back(desk):
    desk.ana.do("claim", desk.case_for("m", PLAN))
    desk.lead.post(f"/team/{desk.ana.account.pk}/", name="Ana", role="reviewer")
    assert desk.ben.members("unassigned") == ["m"]
    assert desk.ana.get("/").all("h1") == ["Sign in"]


def test_a_lead_cannot_give_up_their_own_role(desk):
    desk.lead.post(f"/team/{desk.lead.account.pk}/", name="Lee", role="auditor")
    assert desk.lead.get("/settings/").status == 200


def test_the_audit_log_is_filtered_by_person_member_and_day(desk):
    desk.ana.open(desk.case_for("m", PLAN))
    desk.ben.open(desk.case_for("n", PLAN))
    today = timezone.localdate()
    for wanted, members in [
        ({"account": desk.ana.account.pk}, ["m"]),
        ({"member": "n"}, ["n"]),
        ({"start": today, "end": today}, ["n", "m"]),
        ({"end": today - timedelta(days=1)}, []),
        ({"start": "0001-01-01", "end": "9999-12-31"}, ["n", "m"]),
    ]:
        assert desk.auditor.post("/audit/", **wanted).all("td bdi") == members
