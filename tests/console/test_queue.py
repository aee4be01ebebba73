"""Who is listed where, and what the queue admits about the monitor."""

from datetime import timedelta

import pytest
from django.utils import timezone

from earlyrisk.console import reminders, watch
from earlyrisk.console.models import Case
from earlyrisk.homes.home import Health
from earlyrisk.web.models import Channel
from tests.console.made_up import DIAGNOSIS, EVERYDAY, HARM, PLAN, wrote


def test_the_lists_go_by_priority_and_then_by_waiting(desk):
    stories = {"old": (DIAGNOSIS, 80), "new": (DIAGNOSIS, 1), "harm": (HARM, 1), "plan": (PLAN, 1)}
    cases = {member: desk.case_for(member, *story) for member, story in stories.items()}
    assert desk.ana.members() == ["plan", "harm", "old", "new"]
    assert desk.ana.members("overdue") == ["plan", "old"]
    desk.ana.do("confirm", cases["plan"])
    desk.ana.do("outreach", cases["plan"], how="none", follow_up_on=timezone.localdate())
    desk.ben.do("claim", cases["harm"])
    desk.ben.do("dismiss", cases["new"])
    assert desk.ana.members() == ["harm", "old", "plan"]
    assert desk.ana.members("mine") == desk.ana.members("follow-ups") == ["plan"]
    assert desk.ana.members("unassigned") == desk.ana.members("overdue") == ["old"]
    assert desk.ana.members("closed") == ["new"]
    assert desk.ana.post("/cases/next/").all("h1 bdi") == ["old"]


def test_a_long_list_has_each_case_on_one_page(desk):
    desk.publish(*(wrote(f"m{i}", PLAN, 1) for i in range(60)))
    pages = [desk.ana.get(f"/?page={number}").all(".row bdi") for number in ("x", 2)]
    assert len({*pages[0], *pages[1]}) == len(pages[0]) + len(pages[1]) == 60


def test_search_takes_any_part_of_an_id_in_any_case(desk):
    desk.case_for("Quiet_Heron", HARM)
    desk.case_for("quietXheron", HARM)
    assert desk.ana.post("/search/", member=" t_her ").all(".row bdi") == ["Quiet_Heron"]
    assert "No case found" in desk.ana.post("/search/", member="%").text


def test_a_backfill_fills_a_list_of_its_own(desk):
    desk.publish(wrote("m", PLAN, 48, backfill=True), wrote("n", EVERYDAY, 48, backfill=True))
    assert (desk.ana.members(), desk.ana.members("imported")) == ([], ["m"])
    assert "Writes of suicidal intent" in desk.ana.post("/cases/imported/", member="m").text
    assert "has left this list" in desk.ben.post("/cases/imported/", member="m").text
    desk.ana.do("dismiss", Case.objects.get())
    desk.run_jobs()
    assert desk.ana.members("imported") == []


@pytest.mark.parametrize(
    ("lag", "silent_hours", "unread", "words"),
    [
        (9000, 0, 0, "The monitor is behind: about 9,000 posts"),
        (0, 13, 0, "No posts have reached the monitor for 13 hours"),
        (0, 0, 0.4, "cannot read 40% of recent posts"),
    ],
)
def test_an_empty_queue_is_not_falsely_reassuring(desk, lag, silent_hours, unread, words):
    desk.publish(wrote("m", EVERYDAY))
    assert "The monitor is up to date" in desk.ana.get("/").text
    last = timezone.now() - timedelta(hours=silent_hours)
    watch.latest.health = Health(lag, bool(lag), last, unread)
    text = desk.ana.get("/").text
    assert words in text
    assert "up to date" not in text


def test_a_failing_job_or_an_unanswered_check_is_a_warning(desk):
    desk.publish(wrote("m", EVERYDAY))
    desk.service.failures["opening cases"] = "OperationalError"
    watch.latest.checked -= 120
    text = desk.ana.get("/").text
    assert "keeps failing (opening cases)" in text
    assert "The monitor cannot be reached" in text


def test_an_urgent_case_is_told_of_again_until_someone_has_seen_it(desk):
    def reminded_after(minutes):
        Channel.objects.update_or_create(key="pager", defaults={"unclaimed": 0})
        Case.objects.update(notified_at=timezone.now() - timedelta(minutes=minutes))
        reminders.remind_of_urgent_cases()
        return Channel.objects.get().unclaimed

    case, _ = desk.case_for("m", PLAN), desk.case_for("n", HARM)
    assert [reminded_after(minutes) for minutes in (14, 16, 0)] == [0, 1, 0]
    desk.ana.do("claim", case)
    assert reminded_after(16) == 0
    desk.ana.do("hand_over", case, to=desk.ben.account.pk)
    assert reminded_after(16) == 1  # Ben never opened it
    assert "m" in desk.ana.members("unassigned")


def test_the_first_post_ends_the_warning_that_none_has_come(desk):
    desk.run_jobs()
    assert "No posts have reached" in desk.ana.get("/").text
    desk.case_for("m", PLAN)
    assert "No posts have reached" not in desk.ana.get("/").text
