"""Each platform's record with parts changed or missing: read, passed over or reported."""

import json
import random

import pytest

from bench.speed.readers import FORMATS, made_up, write
from earlyrisk.events import decode, encode
from earlyrisk.readers import Report, in_groups, json_documents, limits, read_events

ODD = [
    None,
    True,
    -1,
    1.5,
    1e300,
    2**70,
    "",
    "SECRET words",
    "\ud83d",
    [],
    [[1]],
    ["x"],
    {},
    {"a": 1},
]
PAGES = {
    "discord": lambda each: {"guild": {"id": "1"}, "channel": {"id": "2"}, "messages": [each]},
    "telegram": lambda each: {"type": "public_channel", "id": 1, "messages": [each]},
    "weibo": lambda each: {"user": {"id": "1"}, "weibo": [each]},
}


@pytest.mark.parametrize("name", FORMATS)
def test_each_format_is_read_whole_and_never_held_whole(tmp_path, read, monkeypatch, name):
    monkeypatch.setattr(json_documents, "LONG", 1000)
    monkeypatch.setattr(limits, "MAX_DOCUMENT", 150_000)
    write(name, tmp_path / "export", 1000)
    events, report = read(tmp_path / "export")
    assert [event["text"].count("Went for a walk") for event in events] == [1] * 1000
    assert report.ok


def changed(value, choose):
    keys = [key for key in value if not key.startswith("field_")] if type(value) is dict else []
    if not keys or choose([True, *[False] * 5]):
        return choose(ODD)
    key = choose(keys)
    if choose([True, False, False, False]):
        return {name: each for name, each in value.items() if name != key}
    return value | {key: changed(value[key], choose)}


@pytest.mark.parametrize("name", FORMATS)
def test_no_changed_record_stops_the_read_or_gives_a_bad_event(save, name):
    choose, report = random.Random(name).choice, Report()
    record = PAGES.get(name, dict)(FORMATS[name][0](next(made_up(1))))
    if name in PAGES:
        records = [PAGES[name](changed(FORMATS[name][0](each), choose)) for each in made_up(300)]
    else:
        records = [changed(record, choose) for _ in range(300)]
    path = save(
        "export.jsonl", "\n".join(map(json.dumps, [record, *records, changed(record, choose)]))
    )
    events = [event for chunk in read_events([path], report=report) for event in chunk]
    assert [decode(encode(event)) for event in events] == events != []
    assert "SECRET" not in "".join([*report.causes, *(each.cause for each in report.problems)])


@pytest.mark.parametrize("name", FORMATS)
def test_records_read_together_give_what_they_do_one_by_one(tmp_path, read, monkeypatch, name):
    rng, (record_of, save_as) = random.Random(name), FORMATS[name]

    def record(post):
        own = record_of(post)
        odd = changed(own, rng.choice) if rng.random() < 0.1 else own
        return odd if isinstance(odd, dict) and odd.keys() == own.keys() else own

    with (path := tmp_path / "export").open("w", encoding="utf-8", errors="replace") as file:
        save_as(file, iter([record_of(next(made_up(1))), *map(record, made_up(600))]))
    together = read(path)
    monkeypatch.setattr(in_groups, "FEWEST", 10_000)
    assert together == read(path)
    assert len(together[0]) > 300
