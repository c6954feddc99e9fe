"""Bars for a composition, a histogram for a distribution, lines against time, and a field's spread over files."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from .canvas import COLOURS, WIDTH, Axis, Panel, Plot, box, round_step, text

_BAR_HEIGHT = 18
_MOST_BINS = 30
_MOST_POINTS = 200
_MOST_BANDS = 140


def bars(counts: Mapping[Any, int], most: int = 14, marked: Iterable[Any] = ()) -> Panel:
    """The commonest first. A marked one is shown however rare it is."""
    odd = set(map(str, marked))
    ranked = sorted(((str(label), count) for label, count in counts.items()), key=lambda pair: (-pair[1], pair[0]))
    rest = [pair for pair in ranked[most - 1 :] if pair[0] not in odd]
    if len(rest) > 1:
        ranked = [pair for at, pair in enumerate(ranked) if at < most - 1 or pair[0] in odd]
        ranked.append((f"{len(rest):,} others", sum(count for _, count in rest)))
    panel = Panel(_BAR_HEIGHT * len(ranked) + 2)
    longest = max((count for _, count in ranked), default=0) or 1
    left = 8 + max((sum(7.8 if letter.isupper() else 6.2 for letter in label[:20]) for label, _ in ranked), default=0)
    for row, (label, count) in enumerate(ranked):
        y, width = row * _BAR_HEIGHT, max((WIDTH - left - 62) * count / longest, 1)
        panel.parts += [
            text(left - 5, y + 12, label, "end", 20),
            box(left, y + 2, width, _BAR_HEIGHT - 5, "odd" if label in odd else "fill"),
            text(left + width + 4, y + 12, f"{count:,}"),
        ]
    return panel


def binned(
    batches: Callable[[], Iterable[np.ndarray]], is_whole: bool = False, most: int = _MOST_BINS
) -> tuple[np.ndarray, np.ndarray] | None:
    """Round edges, and the finite numbers between each two. None if there are none."""
    least, greatest, count = math.inf, -math.inf, 0
    for finite in (batch[np.abs(batch) < 1e300] for batch in batches()):
        least, greatest = finite.min(initial=least), finite.max(initial=greatest)
        count += len(finite)
    if not count:
        return None
    span = greatest - least if greatest - least > max(1e-9 * abs(least), 1e-300) else max(abs(least), 1)
    step = max(round_step(span, min(most, 8 + 2 * math.isqrt(count))), is_whole)
    first, last = (math.floor(round(end / step, 9)) for end in (least, greatest))
    counts = np.zeros(last - first + 1, int)
    for batch in batches():
        places = np.floor((batch[np.abs(batch) < 1e300] / step).round(9)) - first
        counts += np.bincount(places.clip(0, len(counts) - 1).astype(int), minlength=len(counts))
    return (first + np.arange(len(counts) + 1)) * step - (0.5 if is_whole and step == 1 else 0), counts


def histogram(edges: np.ndarray, counts: np.ndarray, unit: str = "", counted: str = "") -> Panel:
    plot = Plot(Axis(edges[0], edges[-1], unit), Axis(0, counts.max(), counted, is_whole=True))
    for left, right, count in zip(plot.x(edges[:-1]), plot.x(edges[1:]), counts, strict=True):
        if count:
            height = max(plot.bottom - plot.y(count), 2)
            plot.parts.append(box(left, plot.bottom - height, max(right - left - 1, 1), height, "fill"))
    return plot


def lines(values: np.ndarray, is_valid: np.ndarray, rate: float | None, unit: str) -> Panel:
    """Frames by channels. Frames that are not valid are grey, and valid ones that hold no number are red."""
    is_drawn = is_valid & np.isfinite(values)
    drawn = values[is_drawn] if is_drawn.any() else np.zeros(1)
    seconds = 1 / rate if rate else 1
    across = Axis(0, max(len(values) - 1, 1) * seconds, "time (s)" if rate else "index", is_whole=not rate)
    plot = Plot(across, Axis(drawn.min(), drawn.max(), unit))
    starts = np.unique(np.linspace(0, len(values), _MOST_POINTS, endpoint=False).astype(int))
    xs = plot.x(np.append(starts, len(values)) * seconds)
    for style, frames in ("masked", ~is_valid.all(1)), ("bad", (is_valid & ~is_drawn).any(1)):
        ends = np.flatnonzero(np.diff(np.logical_or.reduceat(frames, starts), prepend=False, append=False))
        for start, stop in ends.reshape(-1, 2):
            plot.parts.append(box(xs[start], plot.top, max(xs[stop] - xs[start], 2), plot.bottom - plot.top, style))
    shown = np.where(is_drawn, values, np.nan)
    lows, highs = (plot.y(reduce.reduceat(shown, starts)) for reduce in (np.fmin, np.fmax))
    for low, high, colour in zip(lows.T, highs.T, COLOURS, strict=False):
        plot.parts.append(f'<path d="{_path(xs, low, high)}" class="line" stroke="{colour}"/>')
    return plot


def _path(xs: np.ndarray, lows: np.ndarray, highs: np.ndarray) -> str:
    """Through both extremes of each stretch of frames, so that no spike is lost."""
    steps, is_down, last = [], False, 0.0
    for x, low, high in zip(xs.tolist(), lows.tolist(), highs.tolist(), strict=False):
        if math.isnan(low):
            is_down = False
            continue
        first, last = (low, high) if abs(low - last) < abs(high - last) else (high, low)
        steps.append(f"{'L' if is_down else 'M'}{x:.1f} {first:.1f}")
        steps.append(f"V{last:.1f}" if abs(first - last) > 0.8 or not is_down else "")
        is_down = True
    return "".join(steps)


def spread(least: np.ndarray, mean: np.ndarray, greatest: np.ndarray, unit: str, marked: Sequence[int] = ()) -> Panel:
    """A band from the least to the greatest value of each file, with its mean. NaN leaves a gap."""
    known = np.isfinite(mean)
    usual = known & ~np.isin(np.arange(len(mean)), marked)
    usual = usual if usual.any() else known
    up = Axis(least[usual].min(), greatest[usual].max(), unit) if usual.any() else Axis(0, 1, unit)
    plot = Plot(Axis(0, len(mean), "files, in order of path", is_whole=True), up)
    starts = np.unique(np.linspace(0, len(mean), _MOST_BANDS, endpoint=False).astype(int))
    xs = plot.x(np.append(starts, len(mean)))
    counts = np.add.reduceat(known.astype(int), starts)
    middles = plot.y(np.add.reduceat(np.where(known, mean, 0), starts) / np.maximum(counts, 1))
    lows, highs = plot.y(np.fmin.reduceat(least, starts)), plot.y(np.fmax.reduceat(greatest, starts))
    bands, means = [], []
    for at in np.flatnonzero(counts):
        width = (xs[at + 1] - xs[at]) * (0.85 if len(starts) < 50 else 1)
        bands.append(f"M{xs[at]:.1f} {highs[at]:.1f}h{width:.1f}V{lows[at]:.1f}h{-width:.1f}z")
        means.append(f"M{xs[at]:.1f} {middles[at] - 1:.1f}h{width:.1f}v2h{-width:.1f}z")
    marks = (f"M{x:.0f} {plot.top}l-3-6h6z" for x in np.unique(plot.x(np.array(marked, float) + 0.5).round()))
    for style, steps in ("band", bands), ("fill", means), ("odd", marks):
        plot.parts.append(f'<path d="{"".join(steps)}" class="{style}"/>')
    return plot
