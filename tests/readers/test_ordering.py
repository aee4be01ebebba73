import tempfile
import tracemalloc
from datetime import datetime, timedelta, timezone

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from earlyrisk.events import Control, Post, encode, seconds
from earlyrisk.readers import ordering
from earlyrisk.readers.ordering import in_time_order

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
)
def test_it_is_a_stable_sort_that_keeps_offsets(drawn, chunk, memory, blocks):
    events = [event(number, *each) for number, each in enumerate(drawn)]
    chunks = [events[start : start + chunk] for start in range(0, len(events), chunk)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ordering, "_BLOCKS_IN_A_RUN", blocks)
        ordered = [each for chunk in in_time_order(chunks, memory) for each in chunk]
    assert encode(ordered) == encode(sorted(events, key=lambda each: seconds(each.created_at)))


def scattered(chunks):
    for first in range(0, chunks * 500, 500):
        yield [event(n, n * 7919 % 1000, "seconds") for n in range(first, first + 500)]


def test_memory_does_not_grow_with_the_input(monkeypatch):
    monkeypatch.setattr(ordering, "_BLOCKS_IN_A_RUN", 50)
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
