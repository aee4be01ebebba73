from datetime import UTC, datetime

import pytest

from earlyrisk.errors import InputError, RejectedError
from earlyrisk.readers.dates import as_time


@pytest.mark.parametrize(
    "spelled",
    [
        "2026-03-14 23:10",
        "2026/3/14 23:10",
        "14/03/2026 23:10",
        "14.03.2026, 23:10:00",
        "3/14/2026 11:10 PM",
        "14 March 2026 23:10",
        "March 14, 2026 at 11:10 pm",
        "14-Mar-26 23:10",
        "2026年3月14日 23:10",
        "2026-03-14 23:10:00 UTC",
        "Sat Mar 14 23:10:00 +0000 2026",
        "Sat, 14 Mar 2026 23:10:00 GMT",
        "20260314231000",
        "20260314T231000Z",
        "1773529800",
        "1773529800,0",
        1773529800000,
        1773529800000000,
        "1.7735298E+09",
    ],
)
def test_spellings_of_one_time(spelled):
    assert as_time(spelled, None, UTC).isoformat() == "2026-03-14T23:10:00+00:00"


@pytest.mark.parametrize("hour", range(24))
@pytest.mark.parametrize("form", ["%m/%d/%Y %I:%M:%S %p", "%-d.%-m.%Y %-H:%M:%S"])
def test_every_hour_of_a_spreadsheets_clock(hour, form):
    time = datetime(2026, 3, 14, hour, 5, 9, tzinfo=UTC)
    assert as_time(time.strftime(form), None, UTC) == time


@pytest.mark.parametrize(
    "spelled",
    [
        "2026-03-14 23:10:00+08",
        "2026-03-14 23:10:00 +0800",
        "14/03/2026 23:10 GMT+8",
        "Sat Mar 14 2026 23:10:00 GMT+0800 (China Standard Time)",
    ],
)
def test_an_offset_is_kept(spelled):
    assert as_time(spelled, None, UTC).isoformat() == "2026-03-14T23:10:00+08:00"


@pytest.mark.parametrize(
    ("spelled", "cause"),
    [
        ("yesterday", "not a date"),
        ("March 2026", "not a date"),
        ("14 March", "not a date"),
        ("23:10", "not a date"),
        ("2026-02-30", "not a date"),
        ("14/03/2026 24:10", "not a date"),
        ("14/03/2026 13:10 PM", "not a date"),
        ("46095.96", "format it as a date"),
        ("1.77353E+12", "rounded"),
        ("2026-03-14 23:10 CST", "abbreviation"),
        ("1900-01-01", "before 1970"),
    ],
)
def test_what_is_not_surely_a_date_is_refused(spelled, cause):
    with pytest.raises(RejectedError, match=cause):
        as_time(spelled, None, UTC)


@pytest.mark.parametrize("spelled", ["01/02/2026", "01.02.2026", "1/2/26"])
def test_day_or_month_first_is_asked_not_guessed(save, read, spelled):
    path = save("posts.csv", f"user,date,text\na,{spelled} 09:30,x\n")
    with pytest.raises(InputError, match=r"line 2: .* --date-order day-first"):
        read(path)
    assert read(path, date_order="day-first")[0][0]["created_at"] == "2026-02-01T09:30:00Z"
    assert read(path, date_order="month-first")[0][0]["created_at"] == "2026-01-02T09:30:00Z"


def test_a_date_against_the_order_given_is_refused():
    with pytest.raises(RejectedError, match="does not fit --date-order month-first"):
        as_time("14/03/2026", "month-first", UTC)


def test_a_date_without_a_zone_takes_the_rows_and_then_the_setting(save, read):
    rows = "user,date,text,timezone\na,2026-07-01 09:00,x,Europe/Paris\nb,2026-07-01 09:00,x,\n"
    events, _ = read(save("posts.csv", rows), timezone="Asia/Shanghai")
    assert [event["created_at"][10:] for event in events] == ["T09:00:00+02:00", "T09:00:00+08:00"]
