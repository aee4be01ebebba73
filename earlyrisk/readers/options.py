"""What a user can say about their files that the files do not say themselves."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from earlyrisk.errors import InputError
from earlyrisk.events import zone
from earlyrisk.readers.columns import POST_COLUMNS
from earlyrisk.settings import TIMEZONE

DateOrder = Literal["day-first", "month-first"]


@dataclass(frozen=True)
class ReadOptions:
    columns: Mapping[str, str] = field(default_factory=dict)  # field -> column; "" for none
    date_order: DateOrder | None = None
    timezone: str = TIMEZONE  # of dates that name no zone
    encoding: str | None = None  # of text without a byte-order mark; UTF-8 if None
    records: str | None = None  # the path to the list of posts in JSON, such as "data.threads"
    user: str | None = None  # the author of one member's export, or of rows that name none

    def __post_init__(self) -> None:
        if unknown := sorted(self.columns.keys() - POST_COLUMNS.keys()):
            raise InputError(
                f"--map FIELD=COLUMN: `{unknown[0]}` is not one of {', '.join(POST_COLUMNS)}"
            )
        if self.user is not None and not self.user.strip():
            raise InputError("--user takes an id, such as participant-17")
        try:
            zone(self.timezone)
        except ValueError:
            raise InputError("--timezone takes an IANA name such as Asia/Shanghai") from None
        try:
            "text".encode(self.encoding or "utf-8")
        except LookupError:
            raise InputError("--encoding takes a name such as cp1252 or gb18030") from None


DEFAULTS = ReadOptions()
