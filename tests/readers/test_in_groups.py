"""Records are read many at a time. No record may fare differently for that."""

import csv
import io
import json
import random

import pytest

import earlyrisk
from earlyrisk.readers import in_groups

ODD = {
    "another spelling": {"Likes": "3"},
    "a label": {"label": 1},
    "a loose date": {"created_at": "2026-03-01 10:00"},
    "no date": {"created_at": "soon"},
    "nobody's": {"user_id": "[deleted]"},
    "a deletion": {"type": "delete_post"},
}
POSTS = [
    {"post_id": f"p{i}", "user_id": "ann", "created_at": "2026-03-01T10:00:00Z", "text": "hello"}
    for i in range(400)
]


@pytest.mark.parametrize("name", ["posts.json", "posts.jsonl"])
@pytest.mark.parametrize("odd", ODD)
def test_an_odd_record_among_plain_ones_is_read_as_it_is_alone(save, read, name, odd):
    def events_and_report(given):
        return read(save(name, given if name.endswith("l") else json.dumps(given)))

    alone, its_report = events_and_report([record := POSTS[200] | ODD[odd]])
    events, report = events_and_report([*POSTS[:200], record, *POSTS[201:]])
    assert events == [*POSTS[:200], *alone, *POSTS[201:]]
    assert (report.unreadable, report.seen_labels) == (
        its_report.unreadable,
        its_report.seen_labels,
    )


def test_the_posts_before_a_cut_are_kept(save, read):
    text = json.dumps(POSTS)
    events, report = read(save("posts.json", text[: text.index('"p390"')]))
    assert events == POSTS[:390]
    assert not report.ok


def test_each_is_a_plain_post(save):
    assert set(map(type, earlyrisk.read(save("posts.jsonl", POSTS)))) == {earlyrisk.Post}


# For each column, its usual cells and then odd ones.
CELLS = {
    "id": (["p1", "p2", "a-3", 4], ["", " 5 ", "6.0", "6.37E+17", "x" * 300, None, True]),
    "author": (["ann", "bo_b", 7], ["", "[deleted]", "AutoModerator", " ann", "7.0", "y" * 300]),
    "date": (
        ["2026-03-01 10:00:00", "2026-03-02T09:00:00+08:00", "14/03/2026 9:05", 1772359200],
        ["2026-03-01", "", "soon", None, "1950-01-01 10:00", "20260301", "N/A"],
    ),
    "time": (["10:00", "9:05 PM"], ["", "late"]),
    "title": (["", "A title"], ["None", 3, "t" * 30_001]),
    "edited_at": (["", "2026-04-01 10:00"], ["never", None]),
    "timezone": (["", "Europe/Paris", "UTC"], ["Mars"]),
    "likes": ([0, "1", 1, ""], ["1,234", -1, "many", True, 1.0]),
    "is_repost": ([0, "true", False, ""], ["perhaps", 1.0]),
    "followers": (["", 3], ["x"]),
    "gender": (["", "f"], [1, "z" * 70]),
    "type": (["", "post", "Comment"], ["delete_post", "erase_user", "opt_in", "like"]),
    "deleted": (["", 0, "false"], [1, "yes"]),
    "deleted_at": ([""], ["2026-05-01 10:00", "0000-00-00"]),
    "visibility": (["public", ""], ["Private", "direct"]),
    "is_bot": ([0, ""], [1, "maybe"]),
    "label": ([1, ""], [0, "depressed", "odd"]),
    "images": ([""], ["missing.jpg"]),
    "other": (["x"], [{"a": 1}, [1]]),
}
TEXTS = (
    ["hello", "你好", "two\nlines"],
    ["", "[deleted]", "[removed]", "#NAME?", 12, None, "w" * 100_001],
)


@pytest.mark.parametrize("kind", ["csv", "jsonl"])
@pytest.mark.parametrize("seed", range(40))
def test_a_table_read_by_column_gives_what_it_does_row_by_row(save, read, monkeypatch, kind, seed):
    rng = random.Random(seed)
    columns = {n: own for n, own in CELLS.items() if n in ("author", "date") or rng.random() < 0.4}
    columns[rng.choice(["text", "body"])] = TEXTS
    rows = [
        {name: rng.choice(cells[rng.random() < 0.03]) for name, cells in columns.items()}
        for _ in range(80)
    ]
    table = io.StringIO()
    csv.writer(table).writerows([columns, *(row.values() for row in rows)])
    path = save(f"posts.{kind}", table.getvalue() if kind == "csv" else rows)
    options = {"timezone": rng.choice(["UTC", "Asia/Shanghai"])}

    by_column = read(path, **options)
    monkeypatch.setattr(in_groups, "FEWEST", len(rows) + 1)
    assert by_column == read(path, **options)
    assert len(by_column[0]) > 30
