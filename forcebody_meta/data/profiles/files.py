"""The profile of one recording. Workers import this module, so it stays light."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from forcebody_meta.core import limits
from forcebody_meta.core.findings import CannotRun, Finding, Outage, Unreadable
from forcebody_meta.data.recordings.access import format_for
from forcebody_meta.data.recordings.layout import Layout
from forcebody_meta.data.recordings.opening import Recording, opened
from forcebody_meta.data.recordings.values import plain_scalar, read_fields
from forcebody_meta.formats.arrays.npz_values import Stream, each_field, npy_field
from forcebody_meta.formats.recording import PICKLED, SINGLE, Damaged, Stated

from .measure import Measure, blocks_of, channel_shape, fitted_mask, measure

_READ_WHOLE_BYTES = 32 * limits.MIB
_BYTES_A_VALUE = 8
_MOST_EXPANSION = limits.READER_MEMORY_RATIO["read"]
_MOST_TEXT_CHARACTERS = 1 << 16
_SPACE_AXES = {"H", "W", "X", "Y", "Z"}
_UNSTATED = Stated()


@dataclass(frozen=True)
class ProfilePlan:
    """What to profile in each file of a set."""

    masks: Mapping[str, str] = field(default_factory=dict)  # by field
    allowed: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    only: tuple[str, ...] | None = None  # None for every field
    single: str = SINGLE  # what the one array of an npy file is called


class Task(NamedTuple):
    recording: Recording
    layout: Layout

    @property
    def place(self) -> tuple[str, int]:
        return self.recording.entry.place


class Form(NamedTuple):
    """Channels are compared only among files that agree in this."""

    kind: str  # NumPy's letter for the dtype, with `i` for all integers
    axes: int
    channel_shape: tuple[int, ...]
    is_picture: bool
    is_detail: bool  # of a header, such as a calibration
    unit: str  # as the file states it
    channel_names: tuple[str, ...]

    def label(self, channel: int) -> str:
        """Such as `[0, 1]` or `[LASI, 2]`."""
        index = [str(at) for at in np.unravel_index(channel, self.channel_shape)]
        if index and int(index[0]) < len(self.channel_names):
            index[0] = self.channel_names[int(index[0])] or index[0]
        return f"[{', '.join(index)}]"


@dataclass
class FileProfile:
    scalars: dict[str, Any] = field(default_factory=dict)
    arrays: dict[str, tuple[Form, Measure]] = field(default_factory=dict)
    texts: dict[str, tuple[str, ...]] = field(default_factory=dict)  # the different items of each array of text
    details: set[str] = field(default_factory=set)  # the fields that are details of a header
    damage: list[Finding] = field(default_factory=list)
    unexamined: list[tuple[str, str]] = field(default_factory=list)  # a field, and why


def profile_file(task: Task, plan: ProfilePlan) -> FileProfile:
    profile, masks = FileProfile(), dict[str, Any].fromkeys(plan.masks.values())
    stated, path = task.layout.said(), task.recording.path
    try:
        for name, value in each_value(task, plan):
            if name == SINGLE:
                name = plan.single
            if type(value) in (float, int, bool, str):
                profile.scalars[name] = value
                continue
            try:
                if name in masks and isinstance(value, Stream):
                    value = np.concatenate([np.zeros((0, *value.shape[1:]), value.dtype), *value.blocks])
                if name in masks and isinstance(value, np.ndarray):
                    masks[name] = value
                mask = masks.get(plan.masks.get(name, ""))
                _add(profile, name, value, mask, stated.get(name, _UNSTATED), plan.allowed.get(name, ()))
            except Damaged as error:
                profile.damage.append(Finding(error.code, f"`{name}` cannot be read: {error}.", path, field=name))
    except Unreadable as error:
        profile.damage.append(error.finding)
    except (Damaged, OSError) as error:
        why = getattr(error, "strerror", None) or error
        profile.damage.append(Finding(getattr(error, "code", Damaged.code), f"It cannot be read: {why}.", path))
    except Outage:
        raise
    except CannotRun as error:
        profile.unexamined.append(("", str(error)))
    profile.details = {name for name, said in stated.items() if said.incidental}
    return profile


class _Passed(NamedTuple):
    """Stands for a value that is not read."""

    reason: str


def each_value(task: Task, plan: ProfilePlan) -> Iterator[tuple[str, Any]]:
    """Masks come before the fields that need them."""
    format = format_for(task.recording.path, task.recording.kind.format)
    wanted = None if plan.only is None else {*plan.only, *(plan.masks[n] for n in plan.only if n in plan.masks)}
    if wanted and plan.single in wanted:
        wanted.add(SINGLE)
    # Only an npz file that NumPy did not write states anything of its fields.
    if not format or not format.numpy or task.layout.stated:
        yield from _through_the_format(task, set(plan.masks.values()), wanted)
        return
    with opened(task.recording) as file:
        content = file.content
        if format.single:
            yield SINGLE, npy_field(content)
            return
        if wanted is None and len(content) <= _READ_WHOLE_BYTES:
            content = content[:]
        yield from each_field(content, set(plan.masks.values()), wanted)


def _through_the_format(task: Task, first: set[str], wanted: set[str] | None) -> Iterator[tuple[str, Any]]:
    groups: list[list[str]] = [[]]
    lazy: list[str] = []
    room, stated = limits.PROFILED_BYTES, task.layout.said()
    stored = task.recording.entry.size + sum(entry.size for _, entry in task.recording.companions)
    for name, dtype, shape in sorted(task.layout.fields(), key=lambda entry: entry[0] not in first):
        size = math.prod(shape) * (np.dtype(dtype).itemsize if dtype in np.sctypeDict else _BYTES_A_VALUE)
        if wanted is not None and name not in wanted:
            continue
        if dtype == PICKLED:
            yield name, None
        elif stated.get(name, _UNSTATED).is_video:
            yield name, _Passed("a video, whose frames are not decoded")
        elif stated.get(name, _UNSTATED).is_lazy and size > max(limits.PROFILED_BYTES, _MOST_EXPANSION * stored):
            yield name, _Passed("far larger than its files, and so nearly all one value")
        elif stated.get(name, _UNSTATED).is_lazy and size > limits.PROFILED_BYTES:
            lazy.append(name)
        elif size > limits.PROFILED_BYTES:
            yield name, _Passed(f"larger than {limits.PROFILED_BYTES // limits.MIB} MiB")
        elif size > room:
            groups.append([name])
            room = limits.PROFILED_BYTES - size
        else:
            groups[-1].append(name)
            room -= size
    for names in filter(None, groups):
        values = read_fields(task.recording, names)
        yield from ((name, plain_scalar(np.asarray(values.pop(name)))) for name in names if name in values)
    for name, array in read_fields(task.recording, lazy).items() if lazy else ():
        blocks = (block for piece in array.blocks() for block in blocks_of(piece))
        yield name, Stream(dtype=array.dtype, shape=array.shape, blocks=blocks)


def _add(
    profile: FileProfile, name: str, value: Any, mask: np.ndarray | None, stated: Stated, allowed: tuple[float, ...]
) -> None:
    if isinstance(value, Damaged):
        raise value
    if value is None or isinstance(value, _Passed):
        profile.unexamined.append((name, value.reason if value else "pickled"))
        return
    blocks: Iterable[np.ndarray] = value.blocks if isinstance(value, Stream) else blocks_of(value)
    kind, shape = value.dtype.kind, value.shape
    if not shape and not value.dtype.names:
        scalar = plain_scalar(next(iter(blocks)).reshape(()))
        profile.scalars[name] = scalar if isinstance(scalar, float | int | str) else str(scalar)
    elif kind in "SU":
        _add_texts(profile, name, blocks)
    elif value.dtype.names and isinstance(value, np.ndarray):
        for part in value.dtype.names:
            _add(profile, f"{name}.{part}", value[part], mask, _UNSTATED, ())
    elif kind not in "biufc":
        for _ in blocks:  # reading proves the CRC
            pass
        profile.unexamined.append((name, "neither numbers nor text"))
    elif mask is not None and (mask := fitted_mask(mask, shape)) is None:
        profile.unexamined.append((name, "not as long as its mask"))
    else:
        is_picture = bool(_SPACE_AXES & set(stated.axes)) if stated.axes else value.dtype == np.uint8 and len(shape) > 1
        is_picture = len(shape) > 1 if stated.is_grid else is_picture
        tail = () if stated.is_grid else channel_shape(shape, is_picture)
        names = tuple(stated.channels) if tail and tail == shape[1:] else ()
        form = Form(
            kind={"u": "i", "c": "f"}.get(kind, kind),
            axes=len(shape),
            channel_shape=tail,
            is_picture=is_picture,
            is_detail=stated.incidental,
            unit=stated.unit,
            channel_names=names,
        )
        profile.arrays[name] = form, measure(blocks, max(math.prod(tail), 1), mask, allowed)


def _add_texts(profile: FileProfile, name: str, blocks: Iterable[np.ndarray]) -> None:
    items: dict[str | bytes, None] = {}
    is_whole = True
    for block in blocks:
        if is_whole:
            items |= dict.fromkeys(block.ravel().tolist())
            is_whole = sum(map(len, items)) <= _MOST_TEXT_CHARACTERS
    if is_whole:
        profile.texts[name] = tuple(i.decode(errors="replace") if isinstance(i, bytes) else i for i in items)
    else:
        profile.unexamined.append((name, "a long array of text"))
