"""Records to events: by its platform if a record has a known shape, else by its column names."""

import re
from collections.abc import Iterator
from datetime import UTC
from functools import lru_cache
from typing import Any

from earlyrisk.errors import InputError, RejectedError
from earlyrisk.events import Event, Post
from earlyrisk.readers import platforms
from earlyrisk.readers.builder import add_label, build, is_control, required_id
from earlyrisk.readers.cells import plain_word
from earlyrisk.readers.columns import POST_COLUMNS, USER_COLUMNS, Layout, Matcher, flatten, plain
from earlyrisk.readers.dates import as_time
from earlyrisk.readers.deletions import Deletions
from earlyrisk.readers.header import Sheet
from earlyrisk.readers.json_records import Record
from earlyrisk.readers.options import ReadOptions
from earlyrisk.readers.platforms.shape import NotAPostError, Page, Shape
from earlyrisk.readers.sources import Source

_NEEDED = ("user_id", "created_at", "text")
# What reading a platform's record raises when a part is missing or of the wrong type.
_MISSHAPEN = (LookupError, TypeError, AttributeError, ValueError, OverflowError, RecursionError)


class Interpreter:
    """Lives for one read of many files, since a deletion may be in another file than its post."""

    def __init__(self, options: ReadOptions, deletions: Deletions) -> None:
        self.matcher = Matcher(POST_COLUMNS, options.columns)
        self.layout = lru_cache(256)(self.matcher.layout)
        self._user_layout = lru_cache(256)(Matcher(USER_COLUMNS, options.columns).layout)
        self._shapes = platforms.shapes()
        self._candidates = lru_cache(256)(self._shapes_with)
        self._deletions = deletions

    def sheet_events(self, sheet: Sheet, source: Source) -> Iterator[Event]:
        """A header that lacks a needed column stops the read, as no row under it can be used."""
        layout = sheet.layout
        names = {column: plain(column) for column in layout.header}
        candidates = self._candidates(tuple(names.values()))
        shape = next((each for each in candidates if isinstance(each, Shape) and each.flat), None)
        try:
            if shape or self._labels_alone(layout, source):
                layout.require()
            else:
                layout.require(*(["user_id"] if "type" in layout.columns else _NEEDED))
        except RejectedError as error:
            raise InputError(f"{source.name}: {error}") from None
        users = set()
        for place, row in sheet.records:
            try:
                if shape:
                    row = {names[column]: cell for column, cell in row.items()}
                    event = self._by_shape(shape, row, source, place)
                else:
                    event = self._by_columns(layout, row, source, place)
                if event:
                    users.add(event.user_id)
                    yield event
            except RejectedError as error:
                source.reject(place, error)
        if alike := len(users) - len({plain_word(user).strip(".\0") for user in users}):
            source.report.notes["user ids kept apart that differ only in case or form"] += alike

    def events(self, record: Any, source: Source, place: str) -> Iterator[Event]:
        """The events in one record, which may be a page of posts. What fails is reported."""
        pending = [(record, 0)]
        while pending:
            record, item = pending.pop()
            where = f"{place}, item {item}" if item else place
            try:
                found = record if isinstance(record, list) else self._read(record, source, where)
            except RejectedError as error:
                source.reject(where, error)
                continue
            if isinstance(found, list):
                pending += reversed([(each, number) for number, each in enumerate(found, 1)])
            elif found:
                yield found

    def _read(self, record: Any, source: Source, place: str) -> Event | list[Any] | None:
        if not isinstance(record, dict):
            raise RejectedError("not a JSON object")
        for shape in self._candidates(tuple(record)):
            if shape.nested and not isinstance(record[shape.nested], dict | list):
                continue
            if isinstance(shape, Shape):
                return self._by_shape(shape, record, source, place)
            try:
                return shape.items(record, source)
            except _MISSHAPEN:
                raise RejectedError("a page of posts lacks some of its usual parts") from None
        row = flatten(record)
        return self._by_columns(self.layout(tuple(row)), row, source, place)

    def _shapes_with(self, keys: tuple[str, ...]) -> list[Shape | Page]:
        """A post is not a page, and one in our schema is no platform's, whatever else it holds."""
        if {"post_id", *_NEEDED}.issubset(keys):
            return []
        is_post = "text" in self.layout(keys).columns
        return [
            shape
            for shape in self._shapes
            if all(not set(keys).isdisjoint(term.split("|")) for term in shape.keys.split())
            and not (is_post and isinstance(shape, Page))
        ]

    def _by_columns(self, layout: Layout, row: Record, source: Source, place: str) -> Event | None:
        if labels := self._labels_alone(layout, source):
            fields = {field: row[column] for field, column in labels.columns.items()}
            add_label(required_id("user_id", fields), fields["label"], source, place)
            source.report.take(source.name, "read as labels")
            return None
        fields = {field: row[column] for field, column in layout.columns.items()}
        layout.require(*(["user_id"] if is_control(fields) else _NEEDED))
        if layout.description:
            source.report.take(source.name, layout.description)
        if layout.columns.get("text", "").lower() in ("body", "selftext"):  # Reddit's names
            fields = platforms.reddit.deleted_if_gone(fields)
        return build(fields, source, place)

    def _labels_alone(self, layout: Layout, source: Source) -> Layout | None:
        """The layout of a labels file that came among the posts, as in a corpus's folder."""
        if "text" in layout.columns:
            return None
        labels = self._user_layout(tuple(layout.header))
        evident = len(layout.header) == 2 or re.search("truth|label", source.path.name, re.I)
        return labels if evident and len(labels.columns) == 2 else None

    def _by_shape(self, shape: Shape, record: Record, source: Source, place: str) -> Event | None:
        source.report.take(source.name, f"read as {shape.name}")
        try:
            fields = {"platform": shape.platform, **shape.read(record)}
        except NotAPostError as reason:
            source.report.notes[f"{reason} passed over"] += 1
            return None
        except RejectedError as error:
            raise RejectedError(f"a value {error}") from None
        except _MISSHAPEN:
            raise RejectedError(f"it looks like {shape.name}, but lacks a usual part") from None
        fields |= self._overrides(record, source)
        if "user_id" not in fields:
            post_id = required_id("post_id", fields)
            time = as_time(fields["created_at"], None, UTC) if fields["created_at"] else None
            self._deletions.add(shape.platform, post_id, time, source.name, place)
            return None
        event = build(fields, source, place)
        if isinstance(event, Post) and shape.platform in platforms.AUTHORLESS_DELETIONS:
            self._deletions.saw(event)
        return event

    def _overrides(self, record: Record, source: Source) -> Record:
        """A label added to a platform's record, and what --map asks for."""
        mapped = source.options.columns
        if not mapped:
            column = self.layout(tuple(record)).columns.get("label")
            return {"label": record[column]} if column else {}
        row = flatten(record)
        layout = self.layout(tuple(row))
        taken = {f: c for f, c in layout.columns.items() if f in mapped or f == "label"}
        source.report.take(source.name, layout.describe(taken))
        return {field: row[column] for field, column in taken.items()}
