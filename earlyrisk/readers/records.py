"""Finds what a record is, by its platform's shape or by its column names, and reads it."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache, partial
from typing import Any

from earlyrisk.errors import RejectedError
from earlyrisk.events import Event, Post
from earlyrisk.readers import platforms
from earlyrisk.readers.builder import add_label, build, is_control, required_id
from earlyrisk.readers.by_column import ColumnReader
from earlyrisk.readers.cells import FORMULA_ERRORS, plain_word
from earlyrisk.readers.columns import (
    POST_COLUMNS,
    USER_COLUMNS,
    Layout,
    Matcher,
    flatten,
    respelled,
)
from earlyrisk.readers.deletions import Deletions
from earlyrisk.readers.header import Sheet
from earlyrisk.readers.in_groups import ReadMany, events_in_groups
from earlyrisk.readers.json_records import Placed, Record
from earlyrisk.readers.native import REQUIRED, NativeReader
from earlyrisk.readers.options import ReadOptions
from earlyrisk.readers.platforms import plain
from earlyrisk.readers.platforms.shape import MISSHAPEN, NotAPostError, Page, Shape, has_keys
from earlyrisk.readers.sources import NoPostsError, Source

_NESTED = frozenset((dict, list))
_Found = Event | list[Any] | None  # a list is of further records


class Interpreter:
    """Lives for one read of many files, since a deletion may be in another file than its post."""

    def __init__(self, options: ReadOptions, deletions: Deletions) -> None:
        self.matcher = Matcher(POST_COLUMNS, options.columns)
        self._layout = lru_cache(256)(self.matcher.layout)
        self._user_layout = lru_cache(256)(Matcher(USER_COLUMNS, options.columns).layout)
        self.native = None if options.columns or options.records else NativeReader(self._layout)
        self._path = options.records.split(".") if options.records else []
        self._needed_by_all = [] if options.user else ["user_id"]
        self._needed = [*self._needed_by_all, "created_at", "text"]
        self._shapes = [*platforms.shapes(), plain.WRAPPER]
        pages = (each for each in self._shapes if isinstance(each, Page))
        self._long = {key for page in pages for key in page.long.split()}
        self._candidates = lru_cache(1024)(self._shapes_with)
        self._options, self._deletions = options, deletions
        self._table_reader = lru_cache(256)(self._reader_of_table)
        self._reader_of_shape = cache(partial(ColumnReader.of_shape, deletions=deletions))

    def divides(self, record: Record, key: str) -> bool:
        """Whether the list under the record's next key may be read in parts."""
        if key in self._path:
            return True
        if key not in self._long:
            return False
        kinds = self._candidates((*record, key))
        page = next((each for each in kinds if key in re.split("[ |]", each.keys)), None)
        return isinstance(page, Page) and key in page.long.split()

    def sheet_events(self, sheet: Sheet, source: Source) -> Iterator[Event]:
        """A header that lacks a needed column ends the read, as no row under it can be used."""
        layout = sheet.layout
        flat = [each for each in self._shapes if isinstance(each, Shape) and each.flat]
        names = respelled(layout.header, re.findall(r"\w+", " ".join(each.keys for each in flat)))
        shapes = [each for each in self._candidates(tuple(names.values())) if each in flat]
        try:
            if shapes or self._labels_alone(layout, source):
                layout.require()
            else:
                layout.require(*(self._needed_by_all if "type" in layout.columns else self._needed))
        except RejectedError as error:
            raise NoPostsError(source.name, str(error)) from None

        table = self._table_reader(tuple(layout.header))
        is_spelt_as_usual = list(names) == list(names.values())

        def reader_for(row: Record) -> ReadMany | None:
            if not shapes:
                return table
            shape = _first_fitting(shapes, row) if is_spelt_as_usual else None
            return self._shape_reader(shape, layout) if shape else None

        users, read_one = set(), partial(self._row_events, layout, shapes, names)
        for event in events_in_groups(sheet.records, source, reader_for, read_one):
            users.add(event.user_id)
            yield event
        if alike := len(users) - len({plain_word(user).strip(".\0") for user in users}):
            source.report.notes["user ids kept apart that differ only in case or form"] += alike

    def all_events(self, records: Placed, source: Source) -> Iterator[Event]:
        """Of a JSON or Parquet file's records. What fails is reported."""
        return events_in_groups(records, source, self._reader_for, self._events)

    def _reader_for(self, record: Any) -> ReadMany | None:
        """What can read this record together with others like it."""
        if self._path or not isinstance(record, dict):
            return None
        keys = tuple(record)
        if (shapes := self._candidates(keys)) and (shape := _first_fitting(shapes, record)):
            return self._shape_reader(shape, self._layout(keys))
        if self.native and REQUIRED.issubset(keys):
            return self.native
        return self._table_reader(keys) if _NESTED.isdisjoint(map(type, record.values())) else None

    def _shape_reader(self, shape: Shape | Page, layout: Layout) -> ReadMany | None:
        is_overridden = self._options.columns or "label" in layout.columns
        if is_overridden or isinstance(shape, Page) or shape.one_user:
            return None
        return self._reader_of_shape(shape)

    def _reader_of_table(self, header: tuple[str, ...]) -> ReadMany | None:
        if not (layout := self._layout(header)).has(*self._needed):
            return None
        return ColumnReader.of_table(layout, self._options.user, self._deletions)

    def _row_events(
        self,
        layout: Layout,
        shapes: Sequence[Shape | Page],
        names: dict[str, str],
        row: Record,
        source: Source,
        place: str,
    ) -> Iterator[Event]:
        """`names` has each column's name as the shapes spell it."""
        try:
            record = {names[column]: cell for column, cell in row.items()} if shapes else row
            if isinstance(shape := _first_fitting(shapes, record), Shape):
                event = self._by_shape(shape, record, source, place)
            else:
                event = self._by_columns(layout, row, source, place)
            if isinstance(event, Post) and event.text in FORMULA_ERRORS:
                raise RejectedError(f"a spreadsheet took `text` for a formula: {event.text}")
            if event:
                yield event
        except NotAPostError as reason:
            source.pass_over(reason)
        except RejectedError as error:
            source.reject(place, error)

    def _events(self, record: Any, source: Source, place: str) -> Iterator[Event]:
        """One record may be a page of posts."""
        pending, is_outermost = [(record, 0)], True
        while pending:
            record, item = pending.pop()
            where = f"{place}, item {item}" if item else place
            try:
                if isinstance(record, list):
                    found: _Found = record
                else:
                    found = self._read(record, source, where, is_outermost)
            except NotAPostError as reason:
                source.pass_over(reason)
                continue
            except RejectedError as error:
                source.reject(where, error)
                continue
            finally:
                is_outermost = False
            if isinstance(found, list):
                pending += reversed([(each, number) for number, each in enumerate(found, 1)])
            elif found:
                yield found

    def _read(self, record: Any, source: Source, place: str, is_outermost: bool) -> _Found:
        if not isinstance(record, dict):
            raise RejectedError("not a JSON object")
        shape = _first_fitting(self._candidates(tuple(record)), record)
        # A platform's own page knows which of its posts are private, so it comes first.
        may_hold_list = self._path and is_outermost and shape in (None, plain.WRAPPER)
        if may_hold_list and (self._path[0] in record or not self._is_post(record)):
            return plain.records_at(self._path, record)
        if isinstance(shape, Shape):
            return self._by_shape(shape, record, source, place)
        if shape:
            try:
                return shape.items(record, source)
            except MISSHAPEN:
                raise RejectedError("a page of posts lacks some of its usual parts") from None
        if self.native and (post := self.native.post(record, source, place)):
            return post
        row = flatten(record)
        layout = self._layout(tuple(row))
        if thread := plain.thread(record, self._is_post):
            return thread
        if "text" not in layout.columns and (key := plain.list_in(row, self._is_post)):
            raise RejectedError(
                f"this is no post; if the posts are in `{key}`, give --records {key}"
            )
        return self._by_columns(layout, row, source, place)

    def _is_post(self, record: Record) -> bool:
        columns = self._layout(tuple(flatten(record))).columns
        return len(columns.keys() & REQUIRED - {"post_id"}) > 1

    def _shapes_with(self, keys: tuple[str, ...]) -> list[Shape | Page]:
        """A post in our schema is no platform's, whatever else it holds."""
        if REQUIRED.issubset(keys):
            return []
        columns = self._layout(keys).columns
        is_post = "text" in columns and ("user_id" in columns or "created_at" in columns)

        def may_be(kind: Shape | Page) -> bool:
            if isinstance(kind, Page):
                return kind.is_post or not is_post
            # What names its users is no one member's export, however like one it looks.
            return not (kind.one_user and "user_id" in columns and "user_id" not in kind.fields)

        return [each for each in self._shapes if has_keys(each.keys, keys) and may_be(each)]

    def _by_columns(self, layout: Layout, row: Record, source: Source, place: str) -> Event | None:
        if labels := self._labels_alone(layout, source):
            fields = {field: row[column] for field, column in labels.columns.items()}
            add_label(required_id("user_id", fields), fields["label"], source, place)
            source.report.take(source.name, "read as labels")
            return None
        fields = {field: row[column] for field, column in layout.columns.items()}
        if source.options.user:
            fields.setdefault("user_id", source.options.user)
        if is_control(fields):
            layout.require(*self._needed_by_all)
            return build(fields, source, place)
        layout.require(*self._needed)
        if layout.description:
            source.report.take(source.name, layout.description)
        plain.screen(fields, is_reddit := plain.is_reddit(layout))
        return self._event(fields, source, place, "reddit" if is_reddit else None)

    def _labels_alone(self, layout: Layout, source: Source) -> Layout | None:
        """The layout of a labels file that came among the posts, as in a corpus's folder."""
        if "text" in layout.columns:
            return None
        labels = self._user_layout(tuple(layout.header))
        evident = len(layout.header) == 2 or re.search("truth|label", source.path.name, re.I)
        return labels if evident and len(labels.columns) == 2 else None

    def _by_shape(self, shape: Shape, record: Record, source: Source, place: str) -> Event | None:
        source.report.take(source.name, shape.description)
        if shape.caveat and (caveat := shape.caveat(record)):
            source.report.take(source.name, caveat)
        try:
            fields = shape.read({**record, "_export": source.facts} if shape.one_user else record)
        except RejectedError as error:
            raise RejectedError(f"a value {error}") from None
        except MISSHAPEN:
            raise RejectedError(f"it looks like {shape.name}, but lacks a usual part") from None
        if shape.one_user:
            fields["user_id"] = (
                source.options.user or fields.get("user_id") or _owner(fields, source)
            )
        fields |= self._overrides(record, source)
        return self._event(fields, source, place, shape.platform)

    def _overrides(self, record: Record, source: Source) -> Record:
        """A label added to a platform's record, and what --map asks for."""
        mapped = source.options.columns
        if not mapped:
            column = self._layout(tuple(record)).columns.get("label")
            return {"label": record[column]} if column else {}
        row = flatten(record)
        layout = self._layout(tuple(row))
        taken = {f: c for f, c in layout.columns.items() if f in mapped or f == "label"}
        source.report.take(source.name, layout.describe(taken))
        return {field: row[column] for field, column in taken.items()}

    def _event(self, fields: Record, source: Source, place: str, platform: Any) -> Event | None:
        if platform not in platforms.AUTHORLESS_DELETIONS:
            return build(fields, source, place)
        return self._deletions.build(platform, fields, source, place)


def _first_fitting(shapes: Sequence[Shape | Page], record: Record) -> Shape | Page | None:
    for shape in shapes:
        try:
            if not shape.when or shape.when(record):
                return shape
        except MISSHAPEN:
            continue
    return None


def _owner(fields: Record, source: Source) -> str:
    """Whose export this is. Failing that, a name that no other member's export can get."""
    if not source.facts.get("user"):
        if fields["platform"] == "weibo" and source.path.stem.isdigit():  # as its crawlers name it
            return source.path.stem
        source.facts["user"] = f"author-of-{required_id('post_id', fields)}"
        source.report.take(source.name, "it names no user, so one is made up; give --user ID")
    return str(source.facts["user"])
