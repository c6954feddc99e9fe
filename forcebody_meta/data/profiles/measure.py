"""The profile of one array. It is made a block of frames at a time, and blocks merge."""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import xxhash

from .missing_codes import may_be_code, stands_apart

BLOCK_VALUES = 1 << 21
MOST_CHANNELS = 256
_MOST_COLOURS = 4
_PROBES = 8
_LEAST_SPREAD = 1e-6  # of a sum of squares. Where the mean leaves less of it, subtracting the two loses digits
_ONE_THREAD_VALUES = 10_000  # BLAS starts threads for a longer product, which would compete with our workers

# The rows of `Measure.channels`.
VALID, NAN, LEAST, GREATEST, MEAN, SQUARES = range(6)


class Totals(NamedTuple):
    """Of all channels together. All but `size` leave out what the mask rules out."""

    size: float = 0
    valid: float = 0  # finite
    nan: float = 0
    infinite: float = 0
    zeros: float = 0
    least: float = math.inf
    greatest: float = -math.inf
    total: float = 0
    frames: float = 0
    still: float = 0  # the longest run of frames that equal the one before
    stuck: float = 0  # the same for one channel that otherwise moves, if the run is long and not of zeros
    stuck_channel: float = 0
    falls: float = 0  # of a single channel: the frames that are below the one before. A clock has none
    coded: float = 0  # values that are a code for "missing"
    code: float = 0
    strays: float = 0  # values that are not among the allowed ones
    stray: float = 0


class Measure(NamedTuple):
    totals: Totals
    channels: np.ndarray  # VALID to SQUARES, by channel. SQUARES sums the squared distances from the mean
    digest: int  # of the content, masked or not


def channel_shape(shape: tuple[int, ...], is_picture: bool) -> tuple[int, ...]:
    """The last axes, whose entries are profiled apart."""
    if is_picture:
        return shape[-1:] if len(shape) > 2 and shape[-1] <= _MOST_COLOURS else ()
    return next(tail for tail in (shape[1:], shape[1:][-1:], ()) if math.prod(tail) <= MOST_CHANNELS)


def blocks_of(array: np.ndarray) -> Iterable[np.ndarray]:
    if array.size <= BLOCK_VALUES:
        return (array,)
    step = max(BLOCK_VALUES * len(array) // array.size, 1)
    return (array[start : start + step] for start in range(0, len(array), step))


def fitted_mask(mask: np.ndarray, shape: tuple[int, ...]) -> np.ndarray | None:
    """The mask on an array's first axes. As in `load`, channels that it does not cover are invalid."""
    if not 0 < mask.ndim <= len(shape) or len(mask) != shape[0]:
        return None
    if mask.shape == shape[: mask.ndim]:
        return mask.astype(bool, copy=False)
    fitted = np.zeros(shape[: mask.ndim], bool)
    common = tuple(slice(min(sizes)) for sizes in zip(mask.shape, shape, strict=False))
    fitted[common] = mask[common]
    return fitted


def measure(
    blocks: Iterable[np.ndarray], width: int, mask: np.ndarray | None = None, allowed: tuple[float, ...] = ()
) -> Measure:
    """`width` is the number of channels, and `mask` a fitted one."""
    content, start = xxhash.xxh3_64(), 0
    merged: tuple[Totals, np.ndarray] | None = None
    with np.errstate(all="ignore"):
        for block in blocks:
            # Single precision, so that a copy in another float type is still the same content.
            content.update(
                np.ascontiguousarray(block, np.float32 if block.dtype.kind in "fO" else None)
                .reshape(-1)
                .view("u1")
                .data
            )
            own = None if mask is None else mask[start : start + len(block)]
            part = _of_block(np.abs(block) if block.dtype.kind == "c" else block, width, own, allowed)
            merged = _merged(merged, part) if merged else part
            start = start + len(block)
    return Measure(*(merged or _of_nothing(0, width)), content.intdigest())


def _of_nothing(size: int, width: int) -> tuple[Totals, np.ndarray]:
    channels = np.zeros((SQUARES + 1, width))
    channels[LEAST], channels[GREATEST] = math.inf, -math.inf
    return Totals(size), channels


def _of_all_true(size: int, frames: int, width: int) -> tuple[Totals, np.ndarray]:
    """Most masks are."""
    channels = np.zeros((SQUARES + 1, width))
    channels[VALID], channels[LEAST : MEAN + 1] = frames, 1
    count = frames * width
    falls = 0 if width == 1 else frames
    return Totals(size, count, least=1, greatest=1, total=count, frames=frames, still=frames - 1, falls=falls), channels


def _of_block(
    block: np.ndarray, width: int, mask: np.ndarray | None, allowed: tuple[float, ...]
) -> tuple[Totals, np.ndarray]:
    size, claimed = block.size, None
    if mask is not None and not mask.all():
        if mask.ndim == 1:
            block = block[mask]
        else:
            spread = np.broadcast_to(mask.reshape(mask.shape + (1,) * (block.ndim - mask.ndim)), block.shape)
            claimed = spread.reshape(-1, width).T
    if not block.size:
        return _of_nothing(size, width)
    if block.dtype.kind == "b" and claimed is None and not allowed and np.count_nonzero(block) == block.size:
        return _of_all_true(size, block.size // width, width)
    rows = np.ascontiguousarray(block.reshape(-1, width).T)  # NumPy reduces along rows five times as fast
    least, greatest = rows.min(1), rows.max(1)
    ends = float(least.min()), float(greatest.max())
    if claimed is None and math.isfinite(ends[0]) and math.isfinite(ends[1]):
        channels, values, infinite = _finite_channels(rows, least, greatest), rows, 0
    else:
        channels, values, infinite = _patchy_channels(rows, claimed)
        ends = float(channels[LEAST].min()), float(channels[GREATEST].max())
    totals = Totals(
        size,
        values.size,
        0 if values is rows else channels[NAN].sum(),
        infinite,
        int(np.count_nonzero(values == 0)),
        *ends,
        float(np.add.reduce(channels[MEAN] * channels[VALID])),
        rows.shape[1],
        _longest_run(_moves(rows)),
        *_most_stuck(rows, least != greatest),
        int(np.count_nonzero(rows[0, 1:] < rows[0, :-1])) if width == 1 else rows.shape[1],
        *_code_among(values, *ends),
        *_strays(values, allowed),
    )
    return totals, channels


def _finite_channels(rows: np.ndarray, least: np.ndarray, greatest: np.ndarray) -> np.ndarray:
    channels = np.empty((SQUARES + 1, len(rows)))
    exact = rows.astype(np.float64)
    mean = exact.sum(1) / rows.shape[1]
    about_zero = _sums_of_squares(exact)
    squares = about_zero - rows.shape[1] * mean * mean
    if not (squares >= _LEAST_SPREAD * about_zero).all() or math.isinf(about_zero.max()):
        exact -= mean[:, None]
        squares = _sums_of_squares(exact)
    channels[VALID], channels[NAN], channels[LEAST], channels[GREATEST] = rows.shape[1], 0, least, greatest
    channels[MEAN], channels[SQUARES] = mean, squares
    return channels


def _sums_of_squares(rows: np.ndarray) -> np.ndarray:
    return np.vecdot(rows, rows) if rows.shape[1] <= _ONE_THREAD_VALUES else np.einsum("ij,ij->i", rows, rows)


def _moves(rows: np.ndarray) -> np.ndarray:
    """For each frame but the first, whether any channel differs from the frame before. One flat pass is quickest."""
    flat, differs = rows.reshape(-1), np.zeros(rows.shape, bool)
    np.not_equal(flat[1:], flat[:-1], out=differs.reshape(-1)[1:])
    return np.logical_or.reduce(differs)[1:]


def _patchy_channels(rows: np.ndarray, claimed: np.ndarray | None) -> tuple[np.ndarray, np.ndarray, int]:
    """With the valid values, and the number of infinite ones."""
    is_valid, is_nan, is_infinite = np.isfinite(rows), np.isnan(rows), np.isinf(rows)
    if claimed is not None:
        is_valid, is_nan, is_infinite = is_valid & claimed, is_nan & claimed, is_infinite & claimed
    exact, valid = rows.astype(np.float64), is_valid.sum(1)
    least, greatest = np.where(is_valid, exact, math.inf).min(1), np.where(is_valid, exact, -math.inf).max(1)
    mean = np.where(is_valid, exact, 0).sum(1) / np.maximum(valid, 1)
    distances = np.where(is_valid, exact - mean[:, None], 0)
    channels = np.array([valid, is_nan.sum(1), least, greatest, mean, np.einsum("ij,ij->i", distances, distances)])
    return channels, rows[is_valid], int(np.count_nonzero(is_infinite))


def _most_stuck(rows: np.ndarray, varies: np.ndarray) -> tuple[int, int]:
    """A run of a quarter of the frames covers two of these probes, which rules out most channels cheaply."""
    if len(rows) == 1 or rows.dtype.kind != "f" or rows.shape[1] < _PROBES:
        return 0, 0
    probes = rows[:, :: rows.shape[1] // _PROBES]
    repeats = np.logical_and(probes[:, 1:] == probes[:, :-1], probes[:, 1:])
    if not np.count_nonzero(repeats):
        return 0, 0
    suspects = np.flatnonzero(repeats.any(1) & varies)
    runs = [(_longest_run((rows[c, 1:] != rows[c, :-1]) | (rows[c, 1:] == 0)), c) for c in suspects.tolist()]
    return max(runs, default=(0, 0))


def _longest_run(moves: np.ndarray) -> int:
    at = moves.nonzero()[0]
    if len(at) in (0, len(moves)):
        return len(moves) - len(at)
    between = (at[1:] - at[:-1]).max() - 1 if len(at) > 1 else 0
    return int(max(at[0], between, len(moves) - 1 - at[-1]))


def _code_among(values: np.ndarray, least: float, greatest: float) -> tuple[int, float]:
    for code in filter(may_be_code, (least, greatest) if values.size else ()):
        rest = values[values != code]
        if not rest.size or stands_apart(code, float(rest.min()), float(rest.max())):
            return values.size - rest.size, code
    return 0, 0


def _strays(values: np.ndarray, allowed: tuple[float, ...]) -> tuple[int, float]:
    if not allowed:
        return 0, 0
    strays = values[~np.isin(values, np.array(allowed, values.dtype if values.dtype.kind == "f" else None))]
    return len(strays), float(strays[0]) if len(strays) else 0


def _merged(first: tuple[Totals, np.ndarray], second: tuple[Totals, np.ndarray]) -> tuple[Totals, np.ndarray]:
    (one, ones), (other, others) = first, second
    summed: Any = map(sum, zip(one, other, strict=True))
    totals = Totals(*summed)._replace(
        least=min(one.least, other.least),
        greatest=max(one.greatest, other.greatest),
        still=one.still + other.still + 1 if other.still + 1 == other.frames else max(one.still, other.still),
        stuck=max(one.stuck, other.stuck),
        stuck_channel=one.stuck_channel if one.stuck >= other.stuck else other.stuck_channel,
        code=one.code if one.coded else other.code,
        stray=one.stray if one.strays else other.stray,
    )
    channels = ones + others
    weight, step = others[VALID] / np.maximum(channels[VALID], 1), others[MEAN] - ones[MEAN]
    channels[LEAST] = np.minimum(ones[LEAST], others[LEAST])
    channels[GREATEST] = np.maximum(ones[GREATEST], others[GREATEST])
    channels[MEAN] = ones[MEAN] + step * weight
    channels[SQUARES] += step**2 * ones[VALID] * weight
    return totals, channels
