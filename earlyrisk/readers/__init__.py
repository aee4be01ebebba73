"""Reads the files that communities and researchers have: tables, platform exports, corpora."""

from earlyrisk.readers.options import ReadOptions
from earlyrisk.readers.posts import read_events, read_in_time_order
from earlyrisk.readers.report import Report
from earlyrisk.readers.users import Labels, Table, read_labels, read_table

__all__ = [
    "Labels",
    "ReadOptions",
    "Report",
    "Table",
    "read_events",
    "read_in_time_order",
    "read_labels",
    "read_table",
]
