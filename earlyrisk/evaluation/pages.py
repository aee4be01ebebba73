"""Self-contained HTML: one file, no script, no request. Templates escape all that they are given.

A page's template extends `base.html`, and shows each plot with `{{ plot }}`.
"""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

# Okabe and Ito's, which colour-blind readers can tell apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_LEFT, _TOP, _HEIGHT = 52, 12, 220
_STEPS = (1, 2, 5, 10)


class Axis(NamedTuple):
    title: str
    span: tuple[float, float] | None = None  # by default, that of the lines
    log: bool = False
    ticks: Mapping[float, str] | None = None  # by default, round numbers


@cache
def _templates() -> Environment:
    loader = PackageLoader("earlyrisk.evaluation")
    return Environment(
        loader=loader,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def render(template: str, **values: Any) -> str:
    return _templates().get_template(template).render(values)


def line_plot(
    title: str,
    lines: Mapping[str, tuple[Sequence[float], Sequence[float]]],
    x: Axis,
    y: Axis,
    width: int = 280,
) -> Markup:
    """A figure in inline SVG, from each named line's x and y values."""
    across = _Scale(x, [v for xs, _ in lines.values() for v in xs], _LEFT, _LEFT + width)
    up = _Scale(y, [v for _, ys in lines.values() for v in ys], _TOP + _HEIGHT, _TOP)
    drawn = [
        {
            "name": name,
            "colour": _COLOURS[i % len(_COLOURS)],
            "points": " ".join(f"{across(a)},{up(b)}" for a, b in zip(xs, ys, strict=True)),
        }
        for i, (name, (xs, ys)) in enumerate(lines.items())
    ]
    return Markup(render("plot.html", title=title, lines=drawn, x=across, y=up))


class _Scale:
    """From an axis's values to pixels."""

    def __init__(self, axis: Axis, values: list[float], start: int, stop: int) -> None:
        self.title, self.start, self.stop = axis.title, start, stop
        low, high = axis.span or (min(values, default=1), max(values, default=1))
        if axis.log:
            self._warp: Any = np.log10
            powers = np.arange(np.floor(np.log10(low)), max(np.ceil(np.log10(high)), 1) + 1)
            ticks, (low, high) = 10**powers, 10 ** powers[[0, -1]]
        else:
            self._warp, high = float, high if high > low else low + 1
            unit = 10 ** np.floor(np.log10((high - low) / 5))
            step = next(s * unit for s in _STEPS if (high - low) / (s * unit) <= 5)
            ticks = np.arange(np.ceil(low / step), np.floor(high / step + 1e-9) + 1) * step
        self._span = self._warp(low), self._warp(high)
        named = axis.ticks or {tick: f"{tick:g}" for tick in ticks}
        self.ticks = [(self(value), name) for value, name in named.items()]

    def __call__(self, value: float) -> float:
        return round(float(np.interp(self._warp(value), self._span, (self.start, self.stop))), 1)
