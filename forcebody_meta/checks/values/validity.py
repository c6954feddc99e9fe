"""Values that are not there, or not numbers, where a recording claims that they are."""

import re
from collections.abc import Iterator

import numpy as np

from forcebody_meta.core.model import Field
from forcebody_meta.core.text import counted
from forcebody_meta.data.profiles.cohort import FEWEST_PEERS, Cohort
from forcebody_meta.data.profiles.measure import NAN, VALID
from forcebody_meta.data.profiles.sets import Channels

from .oddities import Oddity, exact, in_channels

_USUAL_FROM = 0.2  # what more than this share of the files do is how the set is made
_POINTS = re.compile(r"marker|points?$|keypoint|landmark", re.I)
_RARELY_LOST = 0.05  # the share of files in which a channel may be all NaN, for that to be odd


def faults(cohort: Cohort) -> Iterator[Oddity]:
    for name, found in cohort.usable():
        field, each = cohort.field(name), found.each
        if found.form.is_detail:
            continue
        yield from _empty(cohort, field, found)
        for row in np.flatnonzero(each.infinite):
            seen = f"has {counted(int(each.infinite[row]), 'infinite value')}{_where_valid(field)}."
            yield Oddity("not-a-number", name, found.files[row], seen, "infinite")
        for row in np.flatnonzero(each.coded) if not field.values and not field.range else ():
            seen = f"holds {exact(each.code[row])}, {counted(int(each.coded[row]), 'time')}{_where_valid(field)}."
            seen += " That lies far from its other values, and is a usual code for a missing one."
            yield Oddity("missing-code", name, found.files[row], seen, exact(each.code[row]))
        if field.nan is not False and each.nan.any():  # `nan: false` is checked against the files with the bounds
            yield from _nan(cohort, field, found)


def _where_valid(field: Field) -> str:
    return f" in frames that `{field.mask}` marks as valid" if field.mask else ""


def _empty(cohort: Cohort, field: Field, found: Channels) -> Iterator[Oddity]:
    each, forms = found.each, cohort.profile.arrays[field.name]
    empty, every = sum(int((one.each.size == 0).sum()) for one in forms), sum(len(one.files) for one in forms)
    if empty == every or empty <= max(_USUAL_FROM * every, 1):
        usual = f" It has values in {counted(every - empty, 'other file')}." if every > empty else ""
        for row in np.flatnonzero(cohort.unexplained(found.files, each.size == 0)):
            yield Oddity("empty-values", field.name, found.files[row], f"is an empty array.{usual}")
    if field.flag and field.mask:
        for row in np.flatnonzero((each.size > 0) & (each.valid + each.nan + each.infinite == 0)):
            seen = f"has no valid frame by its mask `{field.mask}`, though its flag `{field.flag}` says it is usable."
            yield Oddity("mask-contradicts-flag", field.name, found.files[row], seen)


def _nan(cohort: Cohort, field: Field, found: Channels) -> Iterator[Oddity]:
    each, count = found.each, len(found.files)
    share = each.nan / np.maximum(each.nan + each.valid, 1)
    is_void = share == 1
    for row in np.flatnonzero(cohort.unexplained(found.files, is_void) if field.nan else is_void):
        usual = f" It has numbers in {counted(count - is_void.sum(), 'other file')}." if not is_void.all() else ""
        if not field.nan or is_void.mean() <= _USUAL_FROM:
            yield Oddity("not-a-number", field.name, found.files[row], f"is NaN throughout.{usual}", "all")
    if field.nan:
        return
    has_some = (each.nan > 0) & ~is_void
    is_unexpected = has_some & ~_are_hidden_points(field, found)
    if not field.mask and (count < FEWEST_PEERS or is_unexpected.sum() > max(_USUAL_FROM * count, 1)):
        is_unexpected[:] = False
    is_mostly = has_some & (share > 0.5) & (share > 4 * np.quantile(share, 0.8)) & (count >= FEWEST_PEERS)
    is_lost = (found.channels[:, VALID] == 0) & (found.channels[:, NAN] > 0) & ~is_void[:, None]
    is_lost &= (is_lost.sum(0) <= max(_RARELY_LOST * count, 1)) & (count >= 2 * FEWEST_PEERS)
    for row in np.flatnonzero(is_unexpected | is_mostly | is_lost.any(1)):
        where = in_channels(found.form, np.flatnonzero(found.channels[row, NAN]).tolist())
        seen = f"has {int(each.nan[row]):,} NaN ({share[row]:.1%} of its values){where}{_where_valid(field)}."
        if is_lost[row].any() and not is_mostly[row]:
            seen = f"is NaN throughout{in_channels(found.form, np.flatnonzero(is_lost[row]).tolist())}."
        usual = f" {int((each.nan == 0).sum()):,} of the {count:,} files have no NaN in it."
        yield Oddity("not-a-number", field.name, found.files[row], seen + usual, "some")


def _are_hidden_points(field: Field, found: Channels) -> np.ndarray:
    """A marker that no camera saw is NaN in all its coordinates. That is how motion capture says so."""
    shape = found.form.channel_shape
    is_points = field.representation in ("markers", "keypoints") or _POINTS.search(field.name)
    if not is_points or not shape:
        return np.zeros(len(found.files), bool)
    coordinates = shape[-1] if shape[-1] <= 4 else 3 if shape[-1] % 3 == 0 else 2 if shape[-1] % 2 == 0 else 1
    nan = found.channels[:, NAN].reshape(len(found.files), -1, coordinates)[:, :, :3]
    return (nan == nan[:, :, :1]).all((1, 2))
