import random
import tempfile
import tracemalloc
from datetime import datetime, timedelta, timezone

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from earlyrisk.api.monitor import Monitor
from earlyrisk.api.ordering import batches_in_time_order
from earlyrisk.events import Control, Post, encode, seconds
from earlyrisk.readers import sorting
from earlyrisk.readers.ordering import in_time_order
from tests.faults.traffic import Traffic
from tests.made_up import toy_model

START = 1_772_000_000
EAST = timezone(timedelta(hours=8))


def event(number, second, kind):
    time = START + second
    if kind == "deletion":
        return Control("delete_post", "u", float(time), str(number))
    spelled = {
        "seconds": time * 1.0,
        "ms": time * 1000.0,
        "east": datetime.fromtimestamp(time, EAST),
    }
    return Post(str(number), "u", spelled[kind], "text")


KINDS = st.sampled_from(["deletion", "seconds", "ms", "east"])


@settings(max_examples=200)
@given(
    st.lists(st.tuples(st.integers(0, 6), KINDS), max_size=60),
    st.integers(1, 9),
    st.sampled_from([0, 4000, 10**9]),
    st.integers(1, 5),
    st.sampled_from([7, 10_000]),
)
def test_it_is_a_stable_sort_that_keeps_offsets(drawn, chunk, memory, blocks, most):
    events = [event(number, *each) for number, each in enumerate(drawn)]
    chunks = [events[start : start + chunk] for start in range(0, len(events), chunk)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sorting, "_BLOCKS_IN_A_RUN", blocks)
        patch.setattr(sorting, "CHUNK", most)
        ordered = [each for chunk in in_time_order(chunks, memory) for each in chunk]
    assert encode(ordered) == encode(sorted(events, key=lambda each: seconds(each.created_at)))


def contents(batches):
    """All that the engine takes from each event."""
    rows = []
    for batch in batches:
        records = batch.records.copy()
        extras = np.split(batch.extras, records["extra"][1:])
        records["extra"] = 0
        for i, (record, extra) in enumerate(zip(records, extras, strict=True)):
            flags = batch.backfill[i], batch.future[i], batch.controls.get(i)
            rows.append((batch.user_ids[i], repr(record), extra.tobytes(), *flags))
    return rows


@pytest.mark.parametrize("memory", [0, 30_000, 10**9])
@pytest.mark.parametrize("is_shuffled", [False, True])
def test_scored_batches_are_put_in_the_order_of_their_events(monkeypatch, memory, is_shuffled):
    monkeypatch.setattr(sorting, "_BLOCKS_IN_A_RUN", 4)
    monkeypatch.setattr(sorting, "CHUNK", 50)
    events = Traffic(toy_model(), 0, 20, withdrawal_share=0.05).more(300)
    events += [Post("é", "ü", 7e9, "", backfill=True, visual=[[0.5] * 21]), event(1, 0, "deletion")]
    events.sort(key=lambda each: seconds(each.created_at))
    if is_shuffled:
        random.Random(0).shuffle(events)
    chunks = [events[start : start + 30] for start in range(0, len(events), 30)]
    prepare = Monitor(toy_model()).prepare
    expected = contents(prepare(in_time_order(chunks)))
    assert contents(batches_in_time_order(prepare(chunks), memory)) == expected
    assert any(row[-1] for row in expected)


def scattered(chunks):
    for first in range(0, chunks * 500, 500):
        yield [event(n, n * 7919 % 1000, "seconds") for n in range(first, first + 500)]


def test_memory_does_not_grow_with_the_input(monkeypatch):
    monkeypatch.setattr(sorting, "_BLOCKS_IN_A_RUN", 50)
    peaks = []
    for chunks in (10, 100):
        tracemalloc.start()
        assert sum(map(len, in_time_order(scattered(chunks), 2_000_000))) == chunks * 500
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.5 * peaks[0]


def test_the_spilled_posts_have_no_name_on_disk(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    merging = in_time_order(scattered(4), 0)
    assert next(merging)
    assert not list(tmp_path.iterdir())
