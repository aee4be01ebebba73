"""Kafka's batches, as aiokafka's builder writes them."""

import tracemalloc
from contextlib import suppress

import pytest
from aiokafka.record.default_records import DefaultRecordBatch, DefaultRecordBatchBuilder
from aiokafka.record.util import calc_crc32c
from hypothesis import example, given, settings
from hypothesis import strategies as st

from earlyrisk.errors import StateError
from earlyrisk.events import MAX_RECORD_BYTES, decode_all, decode_posts
from earlyrisk.stream.kafka.batches import KEPT_BYTES, PIECE_BYTES, pieces_of
from earlyrisk.stream.kafka.records import joined

PLAIN, GZIP, SNAPPY, LZ4, ZSTD = range(5)
FIELDS = st.none() | st.binary()


def batch(first, records, codec=PLAIN, headers=()):
    builder = DefaultRecordBatchBuilder(2, codec, False, -1, -1, -1, 2**30)
    for i, (key, value) in enumerate(records):
        builder.append(i, 1000 + first + i, key, value, list(headers))
    return first.to_bytes(8) + builder.build()[8:]


def signed(data):
    return data[:17] + calc_crc32c(data[21:]).to_bytes(4) + data[21:]


def read(data, start=0):
    pieces = list(pieces_of(data, start, []))
    return list(joined([piece.records for piece in pieces])), pieces[-1].end


@settings(max_examples=30)
@given(
    st.lists(st.tuples(FIELDS, FIELDS), min_size=1, max_size=4),
    st.sampled_from([PLAIN, GZIP, SNAPPY, LZ4, ZSTD]),
    st.sampled_from([0, 2 * PIECE_BYTES]),
    st.integers(0, 5),
)
def test_records_come_back_from_any_start_however_large_the_batch(records, codec, padding, start):
    headers, count = [("padding", bytes(padding))], len(records)
    data = batch(0, records, codec, headers) + batch(count, records, codec)
    expected = [(i, 1000 + i, *record) for i, record in enumerate(records * 2)]
    cut_short = batch(2 * count, records)[:-1]
    assert read(data + cut_short, start) == (expected[start:], max(start, 2 * count))


@pytest.mark.parametrize("codec", [GZIP, LZ4, ZSTD])
def test_a_huge_record_is_never_held_whole(codec):
    data = batch(0, [(None, bytes(30 << 20)), (b"key", b"next")], codec)
    tracemalloc.start()
    (huge, following), _ = read(data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert MAX_RECORD_BYTES < len(huge[-1]) <= KEPT_BYTES + PIECE_BYTES
    assert following == (1, 1001, b"key", b"next")
    assert peak < 16 << 20


def test_a_header_that_is_not_text_stops_nothing():
    data = batch(0, [(None, b"value")], headers=[("name", b"")]).replace(b"name", b"\xffame")
    data = signed(data)
    with pytest.raises(UnicodeDecodeError):
        list(DefaultRecordBatch(data))
    assert read(data) == ([(0, 1000, None, b"value")], 1)


def test_a_damaged_batch_is_named():
    with pytest.raises(StateError, match="offset 5 is damaged"):
        read(batch(5, [(None, b"value")]).replace(b"value", b"vaLue"))


@pytest.mark.parametrize("codec", [PLAIN, LZ4])
def test_each_piece_says_where_the_next_starts(codec):
    records = [(b"key", b"%1999d" % number) for number in range(1500)]
    data = b"".join(batch(first, records, codec) for first in (0, 1500, 3000))
    pieces = list(pieces_of(data, 7, []))
    assert len(pieces) > 2
    assert [piece.records[0].offset for piece in pieces] == [7, *(p.end for p in pieces[:-1])]
    assert [value for *_, value in read(data)[0]] == [value for _, value in records] * 3


@given(st.dictionaries(st.integers(57, 90), st.integers(0, 255), min_size=1, max_size=4))
def test_records_that_lie_about_their_sizes_stay_within_their_batch(changes):
    data = bytearray(batch(0, [(b"key", b"value")] * 2))
    for place, byte in changes.items():
        data[place] = byte
    with suppress(StateError):
        records, _ = read(signed(bytes(data)) + batch(2, [(None, b"secret" * 50)]))
        assert [b"secret" in (value or b"") for *_, value in records].count(True) == 1


POST = b'{"post_id":"p","user_id":"u","created_at":0,"text":"t"'
PARTS = [
    POST + b"}",
    POST + b',"a":[{}',
    b"{}]}",
    POST + b',"a":"}',
    b'{"}',
    POST[:-1] + b"}",
    b" ",
]


@given(st.lists(st.lists(st.sampled_from(PARTS), max_size=2).map(b"".join), min_size=1, max_size=3))
@example([PARTS[0] + PARTS[1], PARTS[2]])
@example([PARTS[0] + PARTS[3], PARTS[4]])
@example([PARTS[0] + PARTS[5], PARTS[4]])
@example([PARTS[0], PARTS[0]])
def test_records_that_are_decoded_together_cannot_borrow_from_each_other(values):
    (piece,) = pieces_of(batch(0, [(None, value) for value in values]), 0, [])
    lines = piece.records.json_lines(MAX_RECORD_BYTES)
    posts = lines and decode_posts(lines, len(values))
    assert decode_all(values) == (posts, {}) if posts else set(values) != {PARTS[0]}
