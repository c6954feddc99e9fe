"""Files and channels whose scale, level or axes are unlike those of their peers.

A file is odd only if it is far from the median, by a large factor and by many deviations, with a gap between it and the
rest. A child, or a quiet trial, is none of these.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import permutations, product

import numpy as np

from forcebody_meta.data.profiles.signals import Signal, apart, deviation, middle, overall

from .oddities import Oddity, amount, in_channels
from .units import likely_cause

_DEVIATIONS = 5
_FACTOR = 6  # among like files. Nature gives less, and a wrong unit more
_MIXED_FACTOR = 30
_SURE_FACTOR = 200
_SURE_GAP = 20
_EVERYONE = "the other files"
_FEWEST_FOR_CHANNELS = 8
_RARE = 0.15
_AXES = "xyz"
_OF_A_THOUSAND = 300  # a factor beyond this is nearer to 1,000 than to 100
_MOST_CHANNELS = 0.7  # the share that a wrong unit must scale
_MOST_SCALED = 0.25  # of the files. More are a kind of their own
_LEAST_AXIS_ERROR = 0.15  # the distance of a file's means and spreads, scaled to length 1, from the usual ones
_AXIS_ERROR_FACTOR = 4  # times the median of that distance
_MOST_TURNED = 0.4  # of the files
_GAIN_OF_A_TURN = 2.5  # by which other axes must shrink the distance
_CHANNEL_FACTOR = 10
_REVERSED_SHIFT = 1.2  # of the mean, in usual sizes of the channel
_OFFSET_SHIFT = 3  # likewise
_SHIFT_DEVIATIONS = 8
_SPIKE_FACTOR = 2.5  # times the usual ratio of peak to root mean square


def faults(signal: Signal) -> Iterator[Oddity]:
    """A file gets one finding at most, from the broadest test that it fails."""
    left = ~signal.is_dead
    tests = [_whole_files] if signal.is_clock or signal.found.form.is_picture else [_whole_files, _axes, _channels]
    for test in tests:
        with np.errstate(all="ignore"):
            by_row = dict(test(signal, left))
        left[list(by_row)] = False
        yield from (Oddity("odd-scale", signal.field.name, signal.files[row], *told) for row, told in by_row.items())


Told = Iterator[tuple[int, tuple[str, str]]]  # a row, with what was seen and its cause


def _whole_files(signal: Signal, among: np.ndarray) -> Told:
    sizes = overall(signal.size)
    among = among & (sizes > 0)
    by_row: dict[int, tuple[float, float, str]] = {}
    everyone = [(np.flatnonzero(among), _EVERYONE)] if signal.condition and among.sum() > 2 else []
    for rows, peers in [*everyone, *signal.peer_groups(among, 3)]:
        is_odd = _in_another_unit(signal, rows, sizes[rows])
        if (~is_odd).sum() >= _FEWEST_FOR_CHANNELS and not (signal.is_clock or signal.found.form.is_picture):
            is_odd[~is_odd] = _scaled(signal, rows[~is_odd], sizes[rows[~is_odd]], is_like=peers != _EVERYONE)
        if is_odd.any():
            odd, rest = rows[is_odd], rows[~is_odd]
            factors = middle(_ratios(signal, odd, rest), axis=1)
            by_row |= {row: (f, float(np.median(sizes[rest])), peers) for row, f in zip(odd, factors, strict=True)}
    # A subject's files have one cause, and so have files that are too many to name one by one.
    subjects = signal.cohort.subjects
    owners = {row: (subjects.codes[signal.files[row]] if subjects else 0, _decade(by_row[row][0])) for row in by_row}
    by_owner = defaultdict(list)
    for row, owner in owners.items():
        by_owner[owner].append(by_row[row][0])
    causes = {owner: likely_cause(float(np.median(factors)), signal.unit) for owner, factors in by_owner.items()}
    for row, (_, usual, peers) in by_row.items():
        seen = (
            f"has a size (root mean square) of {amount(sizes[row], signal.unit)}, against {amount(usual)} in {peers}."
        )
        yield row, (f"{seen} {causes[owners[row]]}".strip(), causes[owners[row]])


def _decade(factor: float) -> tuple[bool, bool]:
    return factor > 1, abs(np.log(factor)) > np.log(_OF_A_THOUSAND)


def _ratios(signal: Signal, rows: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """Each channel's size over its usual one."""
    ratios = signal.size[rows] / middle(signal.size[usual])
    return np.where((ratios == 0) | np.isinf(ratios), np.nan, ratios)


def _is_throughout(ratios: np.ndarray, sign: int) -> np.ndarray:
    """A wrong unit scales every channel. A spike or an offset does not."""
    logs = sign * np.log(ratios)
    is_off, is_known = logs > np.maximum(np.log(3), np.fmax.reduce(logs, 1, keepdims=True) / 2), ~np.isnan(ratios)
    return is_off.any(1) & (is_off.sum(1) >= _MOST_CHANNELS * is_known.sum(1))


def _in_another_unit(signal: Signal, rows: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """A minority of any size, so far from the rest that no difference in activity explains it."""
    is_odd = np.zeros(len(rows), bool)
    for sign in (1, -1):
        logs = sign * np.log(sizes)
        is_apart = apart(logs, np.ones(len(rows), bool), np.log(_SURE_GAP))
        if is_apart.any() and np.median(logs[is_apart]) - np.median(logs[~is_apart]) >= np.log(_SURE_FACTOR):
            is_odd |= is_apart & _is_throughout(_ratios(signal, rows, rows[~is_apart]), sign)
    return is_odd if 2 * is_odd.sum() < len(rows) else np.zeros(len(rows), bool)


def _scaled(signal: Signal, rows: np.ndarray, sizes: np.ndarray, is_like: bool) -> np.ndarray:
    """A few files, by a smaller factor. `is_like` says that these all have one condition."""
    logs, spreads = np.log(sizes) - np.median(np.log(sizes)), overall(signal.spread[rows])
    ratios, spread_logs = _ratios(signal, rows, rows), np.log(spreads / np.median(spreads))
    has_level = np.median(overall(signal.mean[rows]) / sizes) > 0.5
    if is_like or (has_level and not signal.condition):
        factors = {1: _FACTOR, -1: _FACTOR}
    else:  # among files of all kinds, a small signal may just be a quiet one
        factors = {1: _MIXED_FACTOR if signal.condition else _FACTOR}
    is_odd = np.zeros(len(rows), bool)
    for sign, factor in factors.items():
        is_far = (sign * logs >= max(np.log(factor), _DEVIATIONS * deviation(logs))) & _is_throughout(ratios, sign)
        is_far &= sign * spread_logs > np.log(3) if is_like or sign < 0 else True
        is_apart = apart(sign * logs, is_far, np.log(2 if is_like else 3))
        is_odd |= signal.cohort.unexplained(signal.files[rows], is_apart) & (is_apart.mean() <= _MOST_SCALED)
    return is_odd


def _axes(signal: Signal, among: np.ndarray) -> Told:
    """Whether a file would look like its peers with its axes exchanged or reversed."""
    shape = signal.found.form.channel_shape
    if shape[-1:] != (3,):
        return
    count = len(signal.files)
    means, spreads = _axis_means(signal), overall(signal.spread.reshape(count, -1, 3))
    means -= np.clip(means, -spreads / 3, spreads / 3)  # so small a mean comes of where a cycle was cut
    traits = np.stack([means, spreads], 1)
    sizes = np.sqrt((traits**2).sum((1, 2)))
    traits /= sizes[:, None, None]  # a child has the same directions
    for rows, peers in signal.peer_groups(among & ~np.isnan(traits).any((1, 2)), _FEWEST_FOR_CHANNELS):
        usual = middle(traits[rows])
        errors = np.sqrt(((traits[rows] - usual) ** 2).sum((1, 2)))
        is_odd = apart(errors, errors > max(_LEAST_AXIS_ERROR, _AXIS_ERROR_FACTOR * np.median(errors)), errors / 3)
        is_odd &= np.abs(np.log(sizes[rows] / np.median(sizes[rows]))) < np.log(_FACTOR)
        flat = signal.is_flat[rows].sum(1)
        is_odd &= flat <= np.median(flat)  # a dead channel is not a turn
        if is_odd.mean() > _MOST_TURNED:
            continue
        for at in np.flatnonzero(signal.cohort.unexplained(signal.files[rows], is_odd)):
            error, change = _best_turn(traits[rows[at]], usual, errors[at])
            if error < errors[at] / _GAIN_OF_A_TURN:
                seen = f"would be like {peers} with {change}. It may use another frame, or another axis for up."
                yield rows[at], (seen, "axes")


def _axis_means(signal: Signal) -> np.ndarray:
    means = signal.mean.reshape(len(signal.files), -1, 3)
    return np.nansum(means, 1) / (~np.isnan(means)).sum(1)


def _best_turn(traits: np.ndarray, usual: np.ndarray, before: float) -> tuple[float, str]:
    """Of the changes that do about equally well, the simplest."""
    options = []
    for order, signs in product(permutations(range(3)), product((1, -1), repeat=3)):
        turned = traits[:, order] * [signs, (1, 1, 1)]
        moved = [_AXES[axis] for axis in range(3) if order[axis] != axis]
        flipped = [_AXES[order[axis]] for axis in range(3) if signs[axis] < 0]
        words = [f"its {' and '.join(moved)} axes exchanged"] if moved else []
        words += [f"its {' and '.join(flipped)} {'axes' if len(flipped) > 1 else 'axis'} reversed"] if flipped else []
        error = float(np.linalg.norm(turned - usual))
        options.append((error + 0.1 * before * (len(moved) + len(flipped)), error, ", and ".join(words)))
    return min(options)[1:]


def _channels(signal: Signal, among: np.ndarray) -> Told:
    """Far from its peers, and beyond a gap from the files of every kind."""
    count, width = signal.mean.shape
    usual = {name: np.full((count, width), np.nan) for name in ("mean", "size", "reach", "spread")}
    is_high, is_low, is_shifted = (np.zeros((count, width), bool) for _ in range(3))
    words: dict[int, str] = {}
    for rows, peers in signal.peer_groups(among, _FEWEST_FOR_CHANNELS):
        words |= dict.fromkeys(rows.tolist(), peers)
        for name in usual:
            usual[name][rows] = middle(getattr(signal, name)[rows])
        mean, size, reach = (usual[name][rows[0]] for name in ("mean", "size", "reach"))
        logs = np.log(signal.reach[rows] / reach)
        logs[np.isinf(logs) | signal.is_flat[rows]] = np.nan
        is_unusual = np.abs(logs) > _DEVIATIONS * deviation(logs)
        is_high[rows], is_low[rows] = (
            is_unusual & (logs > np.log(_CHANNEL_FACTOR)),
            is_unusual & (logs < -np.log(_SURE_FACTOR)),
        )
        shifts = np.abs(signal.mean[rows] - mean)
        has_opposite_sign = signal.mean[rows] * mean < 0
        has_level = np.abs(mean) > size / 2
        is_reversed = has_opposite_sign & has_level & (shifts > _REVERSED_SHIFT * size)
        is_shifted[rows] = (is_reversed | (shifts > _OFFSET_SHIFT * size)) & ~signal.is_flat[rows] & (size > 0)
        is_shifted[rows] &= (shifts > _SHIFT_DEVIATIONS * deviation(signal.mean[rows])) & (
            shifts > overall(size, 0) / 4
        )
    logs, shifts = np.log(signal.reach), signal.mean - usual["mean"]
    logs[np.isinf(logs) | ~among[:, None]] = np.nan
    means = np.where(among[:, None], signal.mean, np.nan)
    is_high = _each_apart(logs, is_high, np.log(4)) | _each_apart(logs - np.log(usual["reach"]), is_high, np.log(20))
    is_low = _each_apart(np.log(usual["reach"]) - logs, is_low, np.log(20))
    is_shifted = np.logical_or(
        *(_each_apart(sign * means, is_shifted & (sign * shifts > 0), np.abs(shifts) / 2) for sign in (1, -1))
    )
    is_scaled = is_high | is_low
    for row in np.flatnonzero(signal.cohort.unexplained(signal.files, (is_scaled | is_shifted).any(1))).tolist():
        channels = np.flatnonzero(is_scaled[row] | is_shifted[row]).tolist()
        first = int(is_scaled[row].argmax()) if is_scaled[row].any() else channels[0]
        of_file = {name: getattr(signal, name)[row, first] for name in usual}
        told = _channel_words(signal, of_file, {name: usual[name][row, first] for name in usual}, is_scaled[row].any())
        where = in_channels(signal.found.form, [first])
        others = f" It is also odd{in_channels(signal.found.form, [c for c in channels if c != first])}."
        seen = f"{told[0]}{where}, against {told[1]} in {words[row]}. {told[2]}".strip()
        if len(channels) > 1:
            seen += others
        yield row, (seen, told[2])


def _each_apart(values: np.ndarray, is_far: np.ndarray, gap: float | np.ndarray) -> np.ndarray:
    is_odd, gaps = np.zeros(values.shape, bool), np.broadcast_to(gap, values.shape)
    for channel in np.flatnonzero(is_far.any(0)):
        is_apart = apart(values[:, channel], is_far[:, channel], gaps[:, channel])
        is_odd[:, channel] = is_apart & (is_apart.sum() <= max(_RARE * len(values), 1))
    return is_odd


def _channel_words(signal: Signal, seen: dict, usual: dict, is_scaled: bool) -> tuple[str, str, str]:
    """What was seen, what is usual, and the likely cause."""
    if usual["spread"] / 3 < seen["spread"] < 3 * usual["spread"] and seen["size"] > 3 * usual["size"] or not is_scaled:
        is_reversed = abs(seen["mean"] + usual["mean"]) < abs(usual["mean"]) / 2
        cause = "Its sign may be reversed." if is_reversed else "It may have an offset."
        return f"has a mean of {amount(seen['mean'], signal.unit)}", amount(usual["mean"]), cause
    is_spike = seen["reach"] / seen["size"] > _SPIKE_FACTOR * usual["reach"] / usual["size"]
    cause = "That looks like a spike." if is_spike else likely_cause(seen["reach"] / usual["reach"], signal.unit)
    return f"reaches {amount(seen['reach'], signal.unit)} in magnitude", amount(usual["reach"]), cause
