"""A LeRobot file of frames. Each column is a field along time, with the rate and names of `meta/info.json`."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from forcebody_meta.core.findings import Unreadable
from forcebody_meta.formats.fields import Fields
from forcebody_meta.formats.recording import Damaged, Description, File, Selection
from forcebody_meta.formats.tabular import parquet
from forcebody_meta.storage.base import Store

from .lerobot_info import INFO, Info, parse_info

EPISODE = "episode_index"  # the column that tells a file's episodes apart
COUNTERS = {
    "timestamp": "The time since the episode's start.",
    "frame_index": "The frame's number in its episode.",
    "index": "The frame's number in the dataset.",
    "task_index": "The number of the frame's task.",
}
MEANINGS = COUNTERS | {
    EPISODE: "The number of the frame's episode.",
    "action": "The command that the robot was given.",
    "observation.state": "The robot's measured state.",
    "observation.environment_state": "The state of the robot's surroundings.",
    "next.reward": "The reward after the action.",
    "next.done": "Whether the episode ends after the action.",
    "next.success": "Whether the task is achieved after the action.",
}


def sidecars(path: str, store: Store) -> list[str]:
    folders = path.split("/")[:-1]
    nearest_first = ("/".join([*folders[:depth], INFO]) for depth in range(len(folders), -1, -1))
    return next(([info] for info in nearest_first if info in store.files), [])


def describe(file: File) -> Description:
    with _as_damage():
        return _fields(file).description()


def read(file: File, names: Collection[str]) -> dict[str, Any]:
    with _as_damage():
        return _fields(file).values(names)


def read_part(file: File, name: str, selection: Selection) -> np.ndarray:
    with _as_damage():
        return _fields(file).part(name, selection)


def as_array(column: pa.Array) -> np.ndarray | None:
    """Lists become further axes. None unless they are all equally long, and all of numbers or texts."""
    shape = [len(column)]
    column = column.storage if isinstance(column, pa.ExtensionArray) else column
    while isinstance(column, pa.ListArray | pa.LargeListArray | pa.FixedSizeListArray):
        lengths = column.value_lengths().unique().to_pylist()
        if len(lengths) > 1 or None in lengths:
            return None
        shape.append(next(iter(lengths), 0) or 0)
        column = column.flatten()
    if column.type in (pa.string(), pa.large_string()):
        return np.array([text or "" for text in column.to_pylist()], str).reshape(shape)
    is_whole = pa.types.is_integer(column.type) or pa.types.is_boolean(column.type)
    if pa.types.is_floating(column.type) or (is_whole and not column.null_count):
        return column.to_numpy(zero_copy_only=False, writable=True).reshape(shape)
    return None


def is_picture(kind: pa.DataType) -> bool:
    """As `datasets` stores one."""
    return isinstance(kind, pa.StructType) and kind.get_field_index("bytes") >= 0


@contextmanager
def _as_damage() -> Iterator[None]:
    try:
        yield
    except Unreadable as error:
        raise Damaged(error.finding.message[0].lower() + error.finding.message[1:].rstrip(".")) from None


def _fields(file: File) -> Fields:
    if not file.companions:
        raise Damaged(f"no {INFO} lies above it")
    info, footer = parse_info(file.companions[0].content[:]), parquet.footer(file.path, file.stream())
    fields, groups = Fields(), [group for group, rows in enumerate(footer.group_rows) if rows]
    if not groups:
        raise Damaged("it has no frames")
    first = next(parquet.batches(file.path, file.stream(), footer.schema.names, groups))[2].slice(0, 1)
    for name in footer.schema.names:
        if is_picture(first[name].type) and first[name][0].is_valid and first[name][0]["bytes"].is_valid:
            picture = _pixels(first[name][0])
            load_part = partial(_pictures, file, name, footer.group_rows, picture.shape)
            shape = (sum(footer.group_rows), *picture.shape)
            fields.add_lazy(name, picture.dtype, shape, load_part, "T", rate=info.fps, is_video=True)
        elif (example := as_array(first[name])) is None:
            fields.leave_out(f"the column `{name}`")
        elif name != EPISODE and not name.startswith("__index_level_"):
            shape, load = (sum(footer.group_rows), *example.shape[1:]), partial(_whole, file, name, groups)
            fields.add_unread(name, example.dtype, shape, load, "T", **_stated(name, example.shape[1:], info))
    return fields


def _stated(name: str, shape: tuple[int, ...], info: Info) -> dict[str, Any]:
    labels = info.features[name].labels if name in info.features else ()
    return {
        "description": MEANINGS.get(name, ""),
        "unit": "s" if name == "timestamp" else "",
        "rate": info.fps,
        "channels": labels if shape == (len(labels),) else (),
    }


def _whole(file: File, name: str, groups: Sequence[int]) -> np.ndarray:
    parts = [batch.column(0) for _, _, batch in parquet.batches(file.path, file.stream(), [name], groups)]
    values = as_array(pa.concat_arrays(parts))
    if values is None:
        raise Damaged(f"`{name}` has gaps, or differs in length from frame to frame")
    return values


def _pictures(
    file: File, name: str, group_rows: Sequence[int], shape: tuple[int, ...], selection: Selection
) -> np.ndarray:
    rows, starts = np.asarray(selection[0]), np.cumsum([0, *group_rows])
    groups = np.unique(np.searchsorted(starts, rows, "right") - 1).tolist()
    pictures = []
    for group, offset, batch in parquet.batches(file.path, file.stream(), [name], groups):
        within = rows - starts[group] - offset
        for row in within[(within >= 0) & (within < len(batch))].tolist():
            picture = _pixels(batch.column(0)[row])
            if picture.shape != shape:
                raise Damaged(f"the pictures of `{name}` differ in size")
            pictures.append(picture[tuple(selection[1:])])
        if len(pictures) == len(rows):
            break
    return np.stack(pictures)


def _pixels(cell: pa.StructScalar) -> np.ndarray:
    from forcebody_meta.formats.media.image import decoded_pixels

    if not cell.is_valid or not cell["bytes"].is_valid:
        raise Damaged("a frame lacks its picture")
    return decoded_pixels(cell["bytes"].as_py())
