"""What a user can say about their files that the files do not say themselves."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

DateOrder = Literal["day-first", "month-first"]


@dataclass(frozen=True)
class ReadOptions:
    columns: Mapping[str, str] = field(default_factory=dict)  # our field -> the file's column
    date_order: DateOrder | None = None
    timezone: str = "UTC"  # of dates that name no zone
    encoding: str | None = None  # of text without a byte-order mark; UTF-8 if None
