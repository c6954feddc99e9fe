"""Signals that do not move: throughout, in some channels, or for a long stretch."""

from collections.abc import Iterator

import numpy as np

from forcebody_meta.core.text import counted
from forcebody_meta.data.profiles.signals import Signal, apart

from .oddities import Oddity, exact, in_channels

_RARE = 0.15
_FEWEST_FOR_A_NORM = 8
_LONG_SHARE = 0.25
_LONG_FRAMES = 20


def faults(signal: Signal) -> Iterator[Oddity]:
    yield from _dead_fields(signal)
    if not signal.found.form.is_picture:
        for rows, peers in signal.peer_groups(~signal.is_dead, _FEWEST_FOR_A_NORM):
            yield from _dead_channels(signal, rows, peers)
            yield from _frozen(signal, rows, peers)


def _dead_fields(signal: Signal) -> Iterator[Oddity]:
    """A constant may be what a field is for. Floats that are all zero never are."""
    each, is_dead = signal.found.each, signal.is_dead
    is_zero = is_dead & (each.zeros == each.valid)
    is_odd = is_dead if 2 * is_dead.sum() < len(is_dead) else is_zero & (signal.found.form.kind == "f")
    usual = f" It varies in {counted(int((~is_dead).sum()), 'other file')}." if not is_dead.all() else ""
    severity = "note" if len(is_dead) == 1 else ""  # with no peer, it may be a locked joint or an unused channel
    for row in np.flatnonzero(signal.cohort.unexplained(signal.files, is_odd)):
        value = exact(each.least[row]) if each.least[row] == each.greatest[row] else "constant"
        where = f" the frames that `{signal.field.mask}` marks as valid" if signal.field.mask else ""
        yield Oddity(
            "dead-signal",
            signal.field.name,
            signal.files[row],
            f"is {value} throughout{where}.{usual}",
            severity=severity,
        )


def _dead_channels(signal: Signal, rows: np.ndarray, peers: str) -> Iterator[Oddity]:
    is_flat = signal.is_flat[rows]
    is_odd = is_flat & (is_flat.sum(0) <= max(_RARE * len(rows), 1))
    for at in np.flatnonzero(signal.cohort.unexplained(signal.files[rows], is_odd.any(1))):
        channels = np.flatnonzero(is_odd[at])
        values = set(signal.mean[rows[at], channels].tolist())
        value = f"{values.pop():.6g}" if len(values) == 1 else "constant"
        seen = f"is {value} throughout{in_channels(signal.found.form, channels.tolist())}, unlike in {peers}."
        yield Oddity("dead-signal", signal.field.name, signal.files[rows[at]], seen, f"channel {channels[0]}")


def _frozen(signal: Signal, rows: np.ndarray, peers: str) -> Iterator[Oddity]:
    each = signal.found.each
    frames, is_whole = each.frames[rows], _rests_too_long(signal, rows, each.still[rows])
    in_one = np.maximum(each.still, each.stuck)[rows]
    is_in_one = _rests_too_long(signal, rows, in_one) & (in_one > each.still[rows]) & ~is_whole
    for still, is_odd in ((each.still[rows], is_whole), (in_one, is_in_one)):
        for at in np.flatnonzero(is_odd):
            where = "" if is_whole[at] else in_channels(signal.found.form, [int(each.stuck_channel[rows[at]])])
            seen = f"does not change{where} for {int(still[at]) + 1:,} of its {int(frames[at]):,} frames in a row."
            seen += f" In {peers} it rests for {int(still[~(is_odd | is_whole)].max()) + 1:,} at most."
            yield Oddity("dead-signal", signal.field.name, signal.files[rows[at]], seen, f"frozen{where}")


def _rests_too_long(signal: Signal, rows: np.ndarray, still: np.ndarray) -> np.ndarray:
    share = still / signal.found.each.frames[rows]
    is_odd = apart(np.log(share + 0.01), (share >= _LONG_SHARE) & (still >= _LONG_FRAMES), np.log(3))
    return signal.cohort.unexplained(signal.files[rows], is_odd) & (is_odd.sum() <= max(_RARE * len(rows), 1))
