"""Many records to posts, a column at a time, which takes a fraction of the time.

The cells are read as `builder` reads them. Only records that are simply posts are taken here: any
other is left for `builder`, which says what it is or what is wrong with it.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import tzinfo
from functools import lru_cache, partial
from itertools import compress, count, repeat
from operator import itemgetter
from typing import Any, Self

from earlyrisk.errors import RejectedError
from earlyrisk.events import MAX_ID_CHARS, Post, Profile, zone
from earlyrisk.readers import builder, cells
from earlyrisk.readers.columns import PROFILE_COLUMNS, Layout
from earlyrisk.readers.dates import AmbiguousDateError, as_time, lacks_time_of_day
from earlyrisk.readers.deletions import Deletions
from earlyrisk.readers.in_groups import Group
from earlyrisk.readers.json_records import Record
from earlyrisk.readers.optional import OPTIONAL_FIELDS, optional_value
from earlyrisk.readers.options import DateOrder
from earlyrisk.readers.platforms import AUTHORLESS_DELETIONS, plain, reddit
from earlyrisk.readers.platforms.shape import MISSHAPEN, Getter, NotAPostError, Shape, always
from earlyrisk.readers.sources import Source

_NEEDED, _NESTED = {"user_id", "created_at", "text"}, {"images", "visual", "profile"}
# Any other field may say that a record is private, deleted or no post.
_CONTENT = {*_NEEDED, *OPTIONAL_FIELDS, "post_id", "time_of_day", "edited_at", "label"}
_ODD_USERS = frozenset(("", *builder.NOT_USERS))
_ODD_TEXTS = frozenset(("", *reddit.GONE, *cells.FORMULA_ERRORS))


@dataclass(eq=False)
class ColumnReader:
    """For records that all keep their fields in the same places."""

    fields: Mapping[str, Getter]
    skip: Sequence[Getter]  # a record for which any of these holds is left
    description: str
    platform: str | None
    deletions: Deletions

    @classmethod
    def of_table(cls, layout: Layout, user: str | None, deletions: Deletions) -> Self:
        """`user` wrote the rows of a table that names none."""
        fields: dict[str, Getter] = {"user_id": always(user)}
        fields |= {field: itemgetter(column) for field, column in layout.columns.items()}
        if not plain.is_reddit(layout):
            return cls(fields, [], layout.description, None, deletions)
        author, text = fields["user_id"], fields["text"]
        skip = [lambda row: reddit.is_bot(author(row), text(row))]
        return cls(fields, skip, layout.description, "reddit", deletions)

    @classmethod
    def of_shape(cls, shape: Shape, deletions: Deletions) -> Self:
        skip = [*shape.skip_getters.values(), *filter(None, [shape.caveat])]
        return cls(shape.field_getters, skip, shape.description, shape.platform, deletions)

    def __call__(self, group: Group, source: Source) -> Iterable[Post | None]:
        if not (self.fields.keys() >= _NEEDED and _NESTED.isdisjoint(self.fields)):
            return repeat(None)
        source.report.take(source.name, self.description)
        posts = _posts_in(_Table([record for _, record in group], self), source)
        is_noted = "label" in self.fields or self.platform in AUTHORLESS_DELETIONS
        return map(partial(self._noted, source), group, posts) if is_noted else posts

    def _noted(self, source: Source, placed: tuple[str, Record], post: Post | None) -> Post | None:
        """Each in its turn, since the records that are left may bring labels and deletions too."""
        if post and (label := self.fields.get("label")):
            builder.add_label(str(post.user_id), label(placed[1]), source, placed[0])
        if post and self.platform in AUTHORLESS_DELETIONS:
            self.deletions.saw(self.platform, post)
        return post


class _Table:
    def __init__(self, records: Sequence[Record], reader: ColumnReader) -> None:
        self.is_taken = [True] * len(records)
        for holds in reader.skip:
            self.leave(self.read(holds, records))
        self.cells = {field: self.read(get, records) for field, get in reader.fields.items()}

    def leave(self, is_odd: Iterable[object]) -> None:
        for row in compress(count(), is_odd):
            self.is_taken[row] = False

    def read(self, read: Callable[..., Any], *columns: Iterable[Any]) -> list[Any]:
        """What `read` makes of each row's cells. A row that it refuses is left."""
        values: list[Any] = []
        unread = map(read, *columns)
        while True:
            try:
                values.extend(unread)
                return values
            except (RejectedError, AmbiguousDateError, NotAPostError, *MISSHAPEN):
                self.is_taken[len(values)] = False
                values.append("")

    def read_repeating(self, read: Callable[[str, Any], Any], field: str) -> list[Any]:
        """For a column in which the same few values come again and again."""
        return self.read(lru_cache(None, typed=True)(partial(read, field)), self.cells[field])

    def read_string(self, read: Callable[[Any], str], field: str, longest: int) -> list[str]:
        strings = self.read(read, self.cells.get(field, [None] * len(self.is_taken)))
        self.leave(map(longest.__lt__, map(len, strings)))
        return strings


def _posts_in(table: _Table, source: Source) -> list[Post | None]:
    table.leave(table.cells.get("edit_id", ()))  # `Deletions` must hear of those
    for field in table.cells.keys() - _CONTENT:
        table.leave(table.read_repeating(_marks_no_post, field))
    fields = {
        field: table.read_repeating(_optional_value, field)
        for field in OPTIONAL_FIELDS.intersection(table.cells)
    }
    fields["post_id"] = table.read_string(cells.as_id, "post_id", MAX_ID_CHARS)
    fields["user_id"] = users = table.read_string(cells.as_id, "user_id", MAX_ID_CHARS)
    fields["text"] = texts = table.read_string(cells.as_text, "text", builder.LONG_TITLE)
    table.leave(map(_ODD_USERS.__contains__, users))
    table.leave(map(_ODD_TEXTS.__contains__, texts))
    fields |= _times(table, fields.get("timezone"), source)

    posts = _joined({field: list(compress(own, table.is_taken)) for field, own in fields.items()})
    return [next(posts) if is_taken else None for is_taken in table.is_taken]


def _marks_no_post(field: str, value: Any) -> bool:
    plain.screen({field: value}, is_reddit=False)
    return not builder.is_standing_post({field: value})


def _optional_value(field: str, value: Any) -> Any:
    if isinstance(value, str) and len(value) > builder.LONG_TITLE:
        raise RejectedError("may make too large a record")
    return optional_value(field, value)


def _times(table: _Table, zone_names: list[Any] | None, source: Source) -> dict[str, list[Any]]:
    """This comes last, so that it counts only the midnights of rows that are taken."""
    orders, usual = repeat(source.options.date_order), source.options.timezone
    names = zone_names or table.cells.get("zone")  # the member's own, or the platform's
    zones = [zone(name or usual) for name in names] if names else repeat(zone(usual))
    dates = table.cells["created_at"]
    if "time_of_day" in table.cells:
        dates = list(map(builder.with_clock, dates, table.cells["time_of_day"]))
    times = {"created_at": table.read(as_time, dates, orders, zones)}
    if "edited_at" in table.cells:
        times["edited_at"] = table.read(_edited_at, table.cells["edited_at"], orders, zones)
    builder.note_midnights(source, sum(map(lacks_time_of_day, compress(dates, table.is_taken))))
    return times


def _edited_at(value: Any, order: DateOrder | None, local: tzinfo) -> Any:
    return None if cells.is_missing(value) else as_time(value, order, local)


def _joined(fields: dict[str, list[Any]]) -> Iterator[Post]:
    def columns(*names: str) -> list[Iterable[Any]]:
        return [fields.get(name, repeat(None)) for name in names]

    if not all(fields["post_id"]):
        rows = zip(*columns("post_id", "user_id", "created_at", "title", "text"), strict=False)
        fields["post_id"] = [post_id or builder.stable_id(*rest) for post_id, *rest in rows]
    if not fields.keys().isdisjoint(PROFILE_COLUMNS):
        blank, profiles = Profile(), map(Profile, *columns(*Profile.__struct_fields__))
        fields["profile"] = [None if profile == blank else profile for profile in profiles]
    return map(Post, *columns(*Post.__struct_fields__))
