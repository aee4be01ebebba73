import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from earlyrisk.errors import InputError
from earlyrisk.readers import json_records, read_events

POSTS = [
    {"post_id": "1", "user_id": "a", "created_at": "2026-03-01T23:10:00+08:00", "text": "café"},
    {"post_id": "2", "user_id": "b", "created_at": "2026-03-02T01:00:00Z", "text": "two\nlines"},
]
LINES = "".join(json.dumps(post, ensure_ascii=False) + "\n" for post in POSTS)


@pytest.mark.parametrize(
    "content",
    [
        LINES,
        "\ufeff" + LINES,
        LINES.replace("\n", "\r\n"),
        LINES.replace("\n", "\r"),
        "\n  \n" + LINES.strip(),
        LINES.encode("utf-16"),
        gzip.compress(LINES.encode()),
        json.dumps(POSTS),
        json.dumps(POSTS, indent=2),
        json.dumps({"count": 2, "posts": POSTS}, indent=1),
        "[\n" + ",\n".join(map(json.dumps, POSTS)) + "\n]",
        "\n".join(json.dumps(post, indent=2) for post in POSTS),
        [{name.upper(): value for name, value in post.items()} for post in POSTS],
        [{**post, "created_at": post["created_at"].replace("+08:00", " +0800")} for post in POSTS],
        [{**post, "likes": float("nan")} for post in POSTS],
    ],
    ids=lambda _: "",
)
def test_every_way_of_saving_json_gives_the_same_posts(save, read, content):
    events, report = read(save("export", content))
    assert events == POSTS
    assert report.ok


def test_bad_lines_are_reported_by_number_and_never_quoted(save, read):
    bad = [
        "SECRET words",
        '{"post_id": 3, "user_id": "a", "created_at": "SECRET", "text": "SECRET"}',
        '{"post_id": 4, "user_id": "a", "created_at": 1772406600, "text": "x", "type": "SECRET"}',
        '{"post_id": 5, "user_id": "a", "created_at": 1772406600}',
        '{"post_id": 6.37e17, "user_id": "a", "created_at": 1772406600, "text": "SECRET"}',
        '{"text": ' + "[" * 100_000,
    ]
    events, report = read(save("posts.jsonl", "\n".join([bad[0], LINES.strip(), *bad[1:]])))
    assert events == POSTS
    causes = ["JSON", "not a date", "unknown `type`", "no column for text", "rounded", "deeply"]
    for problem, line, cause in zip(report.problems, [1, 4, 5, 6, 7, 8], causes, strict=True):
        assert problem.place == f"line {line}"
        assert cause in problem.cause
    assert "SECRET" not in "".join(report.lines())


def test_without_a_report_a_bad_line_is_an_error(save):
    with pytest.raises(InputError, match="line 3"):
        list(read_events([save("posts.jsonl", LINES + "oops")]))


def test_line_numbers_and_records_cross_blocks(save, read, monkeypatch):
    monkeypatch.setattr(json_records, "BLOCK", 37)
    events, report = read(save("posts.jsonl", LINES * 20 + "oops\n"))
    assert (events, report.problems[0].place) == (POSTS * 20, "line 41")
    events, report = read(save("posts.json", json.dumps(POSTS * 20, indent=1)[:-30]))
    assert events == (POSTS * 20)[:-1]
    assert "the rest of the file was not read" in report.problems[0].cause


def test_controls_pass_and_a_withdrawal_needs_no_date(save, read):
    deletion = {"type": "delete_post", "user_id": "a", "created_at": "2026-03-03T00:00:00Z"}
    lines = [*POSTS, {**deletion, "post_id": 1}, {"type": "erase_user", "user_id": "b"}, deletion]
    events, report = read(save("posts.jsonl", lines))
    assert events[:3] == [*POSTS, {**deletion, "post_id": "1"}]
    assert (events[3]["type"], len(events)) == ("erase_user", 4)
    assert "needs `post_id`" in report.problems[0].cause


def test_the_fast_path_misses_nothing(save, read):
    assert read(save("a.jsonl", [{**POSTS[0], "Likes": 3}]))[0][0]["likes"] == 3
    assert read(save("b.jsonl", [POSTS[0], {**POSTS[1], "label": 1}]))[1].labels == {"b": 1}
    assert read(save("c.jsonl", [POSTS[0], {**POSTS[1], "user_id": "[deleted]"}]))[0] == POSTS[:1]
    rounded = save("e.jsonl", [POSTS[0], {**POSTS[1], "user_id": "6.37E+17"}])
    assert "`user_id` was rounded" in read(rounded)[1].problems[0].cause
    mapped = save("d.jsonl", [{**POSTS[0], "more": {"story": "told"}}])
    assert read(mapped, columns={"text": "more.story"})[0][0]["text"] == "told"


def test_half_an_emoji_does_not_cost_the_post(save, read):
    assert read(save("a.jsonl", [{**POSTS[0], "text": "cut \ud83d"}]))[0][0]["text"] == "cut ?"


KEYS = st.sampled_from(
    """id id_str user user_id author author_id text body title created_at created_utc subreddit type
    data includes kind did time_us commit account content cooked post_stream posts tweets nickname
    delete action reason event payload public_metrics likes visual profile timezone label edited_at
    """.split()  # noqa: SIM905
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=4,
)


@given(st.lists(st.dictionaries(KEYS, VALUES, max_size=12), max_size=4), st.booleans())
def test_no_record_crashes_the_read_or_costs_its_neighbours(save, read, records, on_a_post):
    records = [POSTS[0] | record if on_a_post else record for record in records]
    events, _ = read(save("posts.jsonl", [POSTS[0], *records, POSTS[1]]))
    assert (events[0], events[-1]) == (POSTS[0], POSTS[1])
