"""Through the command line: what users type, and what they see."""

import csv
import gzip
import io
import json
import subprocess
import sys
from datetime import timedelta, timezone

import pytest
from typer.testing import CliRunner

from earlyrisk.cli.app import app
from earlyrisk.errors import InputError
from tests.made_up import FINE, SAD, START, toy_model

HEADER = ["post_id", "user_id", "created_at", "text"]
# One user is low throughout, one is fine, and one recovers. A date's day is 12 or less at first.
ROWS = [
    [f"{637_000_000_000_000_001 + n}", user, START + timedelta(hours=17 * n), f'{word}, "so"; é']
    for n in range(60)
    for user, word in [("007", SAD), ("b", FINE), ("c", SAD if n < 20 else FINE)]
]


def earlyrisk(*arguments, **options):
    return CliRunner().invoke(app, list(map(str, arguments)), **options)


def table(header=HEADER, rows=ROWS, date=lambda time: time.isoformat(), gap=" ", **dialect):
    content = io.StringIO()
    body = ([post, user, date(time), text.replace(" ", gap)] for post, user, time, text in rows)
    csv.writer(content, **{"lineterminator": "\n", **dialect}).writerows([header, *body])
    return content.getvalue()


def spelled(pattern):
    return table(date=lambda time: time.strftime(pattern))


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """The alerts and the final windows of `earlyrisk run` on a file."""
    folder = tmp_path_factory.mktemp("run")
    toy_model().save(folder / "model")

    def run(content, *options):
        (folder / "posts").write_bytes(content.encode() if isinstance(content, str) else content)
        files = [folder / "posts", "--model", folder / "model", "--users", folder / "users"]
        result = earlyrisk("run", *files, *options, catch_exceptions=False)
        assert result.exit_code == 0, result.stderr
        alerts = sorted(result.stdout.splitlines())  # users who post at once come in file order
        return alerts, sorted((folder / "users").read_text().splitlines())

    return run


@pytest.fixture(scope="module")
def expected(run):
    posts = (dict(zip(HEADER, row, strict=True)) for row in ROWS)
    alerts, users = run("\n".join(json.dumps(post, default=str) for post in posts))
    statuses = {(alert["user_id"], alert["status"]) for alert in map(json.loads, alerts)}
    assert statuses >= {("007", "raised"), ("c", "raised"), ("c", "cleared")}
    return alerts, users


SAVED = {
    "plain": table(),
    "semicolons": table(delimiter=";"),
    "tabs": table(delimiter="\t"),
    "bom": table().encode("utf-8-sig"),
    "utf-16": table(delimiter="\t").encode("utf-16"),
    "crlf": table(lineterminator="\r\n"),
    "gzip": gzip.compress(table().encode()),
    "title row": "Forum export, January\n\n" + table(delimiter=";"),
    "empty rows": table(lineterminator="\n\n,,,\n"),
    "line breaks in the text": table(gap="\r\n", lineterminator="\r\n"),
    "header case": table(["Post ID", "USER_ID", "createdAt", " Text "]),
    "usual names": table(["id", "author", "created_utc", "body"]),
    "newest first": table(rows=ROWS[::-1]),
    "grouped by user": table(rows=sorted(ROWS, key=lambda row: row[1])),
    "no zone": spelled("%Y-%m-%d %H:%M:%S"),
    "slashes": spelled("%Y/%m/%d %H:%M"),
    "month names": spelled("%d %b %Y %I:%M %p"),
    "twitter dates": spelled("%a %b %d %H:%M:%S +0000 %Y"),
    "epoch seconds": table(date=lambda time: int(time.timestamp())),
    "epoch milliseconds": table(date=lambda time: int(time.timestamp() * 1000)),
}


@pytest.mark.parametrize("way", SAVED)
def test_the_same_posts_give_the_same_alerts(run, expected, way):
    assert run(SAVED[way]) == expected


@pytest.mark.parametrize(
    ("content", "option", "value"),
    [
        (spelled("%d/%m/%Y %H:%M"), "--date-order", "day-first"),
        (spelled("%m/%d/%y %H:%M"), "--date-order", "month-first"),
        (table().encode("cp1252"), "--encoding", "cp1252"),
        (table([*HEADER[:3], "story"]), "--map", "text=story"),
    ],
    ids=["day-first", "month-first", "cp1252", "unusual name"],
)
def test_or_a_message_names_the_option_that_gives_them(run, expected, content, option, value):
    with pytest.raises(InputError, match=option):
        run(content)
    assert run(content, option, value) == expected


def test_a_local_offset_survives_sorting_and_converting(save):
    east = timezone(timedelta(hours=8))
    path = save("posts.csv", table(rows=ROWS[::-1], date=lambda t: t.astimezone(east).isoformat()))
    lines = earlyrisk("convert", "--sort", path).stdout.splitlines()
    times = [json.loads(line)["created_at"] for line in lines]
    assert times == [row[2].astimezone(east).isoformat() for row in ROWS]


def test_an_unreadable_row_is_listed_and_sets_the_status(save):
    result = earlyrisk("convert", save("posts.csv", table(rows=ROWS[:2]) + "9,a,soon,SECRET\n"))
    assert (result.exit_code, len(result.stdout.splitlines())) == (3, 2)
    assert "posts.csv, line 4: `created_at` is not a date" in result.stderr
    assert "SECRET" not in result.stderr


def test_converting_keeps_labels_and_their_faults(tmp_path, save, read):
    rows = "user,date,text,label\na,2026-03-01,x,yes\nb,2026-03-01,x,\n"
    out = tmp_path / "out.jsonl.gz"
    assert earlyrisk("convert", save("a.csv", rows), "--out", out).exit_code == 0
    events, report = read(out)
    assert (events, report.labels) == (read(tmp_path / "a.csv")[0], {"a": 1})
    earlyrisk("convert", save("b.csv", rows + "a,2026-03-02,y,no\n"), "--out", out)
    assert read(out)[1].label_problem


def test_converting_never_spoils_an_existing_file(tmp_path, save):
    posts, out = save("posts.csv", spelled("%d/%m/%Y")), save("out.jsonl", "earlier")
    assert "one of the inputs" in str(earlyrisk("convert", posts, "--out", posts).exception)
    assert "--date-order" in str(earlyrisk("convert", posts, "--out", out).exception)
    assert (out.read_text(), set(tmp_path.iterdir())) == ("earlier", {posts, out})


@pytest.mark.parametrize(
    "option", ["--map=story", "--map=story=text", "--timezone=Mars", "--encoding=hex"]
)
def test_a_bad_option_is_named(save, option):
    error = earlyrisk("convert", save("posts.csv", table()), option).exception
    assert isinstance(error, InputError)
    assert option.partition("=")[0] in str(error)


def test_a_packed_table_on_a_real_pipe():
    command = [sys.executable, "-c", "from earlyrisk.cli import main; main()", "convert", "-"]
    done = subprocess.run(command, input=SAVED["gzip"], capture_output=True, check=True)
    assert len(done.stdout.splitlines()) == len(ROWS)
