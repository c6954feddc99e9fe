"""What all charts share: a panel of fixed size, axes with round ticks, and text that stays text."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from html import escape
from typing import Any

import numpy as np

WIDTH = 340
_LEFT, _RIGHT, _TOP, _BOTTOM = 46, 10, 18, 32
_NOT_IN_XML = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_COLUMNS = 3
_TITLE_HEIGHT = 24

# The page defines the variables, for light and dark. A picture on its own takes the defaults.
STYLE = """\
.chart text{font:11px system-ui,Helvetica,Arial,sans-serif;fill:var(--muted,#59636e)}
.chart .title{font-size:13px;font-weight:600;fill:var(--ink,#1c2128)}
.chart .end{text-anchor:end}.chart .mid{text-anchor:middle}
.chart .grid{stroke:var(--line,#d8dee4);fill:none}.chart .fill{fill:var(--bar,#3b74c4)}
.chart .band{fill:var(--bar,#3b74c4);opacity:.3}.chart .masked{fill:#8c959f;opacity:.3}
.chart .bad{fill:#d1242f;opacity:.3}.chart .odd{fill:#d1242f}
.chart .line{fill:none;stroke-width:1.2;stroke-linejoin:round;stroke-linecap:round}"""
COLOURS = ("#3b74c4", "#e0801f", "#2a9d6f", "#b056b8", "#c9a400", "#7d8590")


def text(x: float, y: float, words: object, style: str = "", most: int = 60) -> str:
    plain = _NOT_IN_XML.sub(" ", str(words))
    plain = plain if len(plain) <= most else plain[: most - 1] + "…"
    return f'<text x="{x:.0f}" y="{y:.0f}"' + (f' class="{style}"' if style else "") + f">{escape(plain)}</text>"


def box(x: float, y: float, width: float, height: float, style: str) -> str:
    return f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" class="{style}"/>'


def round_step(span: float, most: int) -> float:
    """The least of 1, 2 or 5 times a power of ten that cuts the span into no more than `most` parts."""
    power = 10.0 ** math.floor(math.log10(span / most))
    return next(power * factor for factor in (1, 2, 5, 10) if span <= most * power * factor * (1 + 1e-9))


def tick_label(number: float) -> str:
    for size, letter in (1e15, ""), (1e9, "G"), (1e6, "M"), (1e4, "k"):
        if abs(number) >= size:
            return f"{number / (1e3 if letter == 'k' else size):.4g}{letter}" if letter else f"{number:.2g}"
    return f"{number + 0.0:.5g}"


@dataclass
class Axis:
    least: float
    greatest: float
    label: str = ""
    is_whole: bool = False

    def __post_init__(self) -> None:
        self.least, self.greatest = (min(max(float(end), -1e300), 1e300) for end in (self.least, self.greatest))
        if not self.greatest - self.least > max(1e-9 * abs(self.least), 1e-300):
            room = abs(self.least) / 2 if abs(self.least) > 1e-300 else 1
            self.least, self.greatest = self.least - room, self.least + room

    def ticks(self, most: int) -> list[float]:
        step = max(round_step(self.greatest - self.least, most), self.is_whole)
        return [n * step for n in range(math.ceil(self.least / step), math.floor(self.greatest / step + 1e-9) + 1)]

    def share(self, values: Any) -> Any:
        return np.clip((values - self.least) / (self.greatest - self.least), 0, 1)


@dataclass
class Panel:
    height: int
    parts: list[str] = field(default_factory=list)

    def svg(self, label: str) -> str:
        """For a page that has the STYLE."""
        head = f'<svg class="chart" viewBox="0 0 {WIDTH} {self.height}" role="img" aria-label="{escape(label)}">'
        return head + "".join(self.parts) + "</svg>"


class Plot(Panel):
    """A panel with two axes."""

    def __init__(self, across: Axis, up: Axis, height: int = 170) -> None:
        super().__init__(height)
        self.across, self.up = across, up
        self.top, self.bottom = _TOP, height - _BOTTOM
        rules = "".join(f"M{_LEFT} {self.y(tick):.1f}H{WIDTH - _RIGHT}" for tick in up.ticks(5))
        marks = "".join(f"M{self.x(tick):.1f} {self.bottom}v4" for tick in across.ticks(6))
        self.parts += [
            f'<path d="{rules}{marks}M{_LEFT} {self.bottom}H{WIDTH - _RIGHT}" class="grid"/>',
            *(text(_LEFT - 4, self.y(tick) + 4, tick_label(tick), "end") for tick in up.ticks(5)),
            *(text(self.x(tick), self.bottom + 15, tick_label(tick), "mid") for tick in across.ticks(6)),
            text((_LEFT + WIDTH - _RIGHT) / 2, height - 3, across.label, "mid", 50),
            text(_LEFT, 10, up.label, most=50),
        ]

    def x(self, values: Any) -> Any:
        return _LEFT + self.across.share(values) * (WIDTH - _LEFT - _RIGHT)

    def y(self, values: Any) -> Any:
        return self.bottom - self.up.share(values) * (self.bottom - self.top)


def picture(panels: Sequence[tuple[str, Panel]]) -> str:
    """An SVG file of titled panels, side by side, on white so that it can be read on a dark page too."""
    columns = 2 if len(panels) == 4 else min(len(panels), _COLUMNS)
    parts, top = [], 8
    for start in range(0, len(panels), columns):
        row = panels[start : start + columns]
        for column, (title, panel) in enumerate(row):
            parts += [
                f'<g transform="translate({8 + column * (WIDTH + 16)} {top + _TITLE_HEIGHT})">',
                text(0, -8, title, "title", 48),
                *panel.parts,
                "</g>",
            ]
        top += _TITLE_HEIGHT + max(panel.height for _, panel in row) + 12
    width = columns * (WIDTH + 16)
    size = f'width="{width}" height="{top}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" class="chart" {size} viewBox="0 0 {width} {top}">'
    style = re.sub(r"var\(--\w+,(#\w+)\)", r"\1", STYLE)
    return "\n".join([head, f"<style>{style}</style>", f'<rect {size} fill="#fff"/>', *parts, "</svg>", ""])
