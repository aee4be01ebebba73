"""Parquet, on pyarrow."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa
from pyarrow.parquet import ParquetFile

from earlyrisk.errors import RejectedError
from earlyrisk.readers.json_records import Placed
from earlyrisk.readers.limits import check_expansion
from earlyrisk.readers.sources import Source

_BATCH = 16  # rows unpacked before their size can be checked


def parquet_records(source: Source) -> Placed:
    with source.seekable() as file, _as_rejection():
        size = file.tell()
        table = ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
        groups = map(table.metadata.row_group, range(table.num_row_groups))
        check_expansion(size, sum(group.total_byte_size for group in groups))
        schema = pa.schema(map(_in_microseconds, table.schema_arrow))
        number = unpacked = 0
        for batch in table.iter_batches(_BATCH):
            unpacked += batch.nbytes  # repeated values are stored once, so the index understates
            check_expansion(size, unpacked)
            for record in batch.cast(schema, safe=False).to_pylist():
                number += 1
                yield f"row {number}", record


def _in_microseconds(column: Any) -> Any:
    """pandas writes nanoseconds, which a datetime cannot hold."""
    if pa.types.is_timestamp(column.type):
        return column.with_type(pa.timestamp("us", column.type.tz))
    return column


@contextmanager
def _as_rejection() -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError, OverflowError, ValueError):
        raise RejectedError("the Parquet file is cut short or damaged") from None
