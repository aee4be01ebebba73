"""A report's tables as cells of text, for the terminal and for the page."""

from collections.abc import Iterator
from typing import NamedTuple

from earlyrisk.evaluation.metrics import NAMES
from earlyrisk.evaluation.report import COMPARED, Report, Variant
from earlyrisk.wording import printable

_SYSTEMS_ACROSS = 4


class Table(NamedTuple):
    header: list[str]
    rows: list[list[str]]

    def lines(self) -> Iterator[str]:
        rows = [list(map(printable, row)) for row in (self.header, *self.rows)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for row in rows:
            yield "  ".join(map(str.ljust, row, widths)).rstrip()


def tables_of(variant: Variant) -> Iterator[Table]:
    systems = list(variant.systems)
    for start in range(0, len(systems), _SYSTEMS_ACROSS):
        names = systems[start : start + _SYSTEMS_ACROSS]
        rows = [
            [title, *(variant.systems[n][key].shown(0 if key == "latency" else 2) for n in names)]
            for key, title in NAMES.items()
        ]
        yield Table(["", *names], rows)
    yield Table(
        ["model minus", *(NAMES[key] for key in COMPARED)],
        [[n, *(own[k].shown(2, "+") for k in COMPARED)] for n, own in variant.model_minus.items()],
    )
    for column, groups in variant.groups.items():
        rows = [
            [
                value or "(empty)",
                f"{g.controls:,}",
                g.false_alerts.shown(3),
                f"{g.positives:,}",
                g.recall.shown(),
            ]
            for value, g in groups.items()
        ]
        yield Table([column, "Labelled 0", "False alerts", "Labelled 1", "Recall"], rows)


def size_of(variant: Variant) -> str:
    return f"{variant.posts:,} posts by {variant.users:,} users, {variant.positives:,} labelled 1"


def as_text(report: Report) -> str:
    blocks = [f"{report.method} Intervals are 95%."]
    for title, variant in report.variants().items():
        blocks.append(f"== {title}: {size_of(variant)}")
        blocks += ("\n".join(table.lines()) for table in tables_of(variant))
    if report.warnings:
        blocks.append("\n".join(f"Warning: {warning}" for warning in report.warnings))
    return "\n\n".join(blocks)
