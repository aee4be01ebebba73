"""Posts in our schema are decoded many at a time. No record may fare differently for that."""

import json

import pytest

import earlyrisk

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
    def events_and_report(records):
        return read(save(name, records if name.endswith("l") else json.dumps(records)))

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
