"""Runs mlcroissant's own readers, joins and casts on all the data, but has it assemble records only for chosen rows.

Assembling records is nearly all of its time. The steps are replaced on one Dataset, so other users of it see no change.
"""

from collections.abc import Callable, Collection, Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

import numpy as np

from forcebody_meta.core.model import Json

from .mlcroissant_adapter import MlcroissantInput, mlcroissant_dataset, quiet, vetted

if TYPE_CHECKING:
    import mlcroissant
    import pandas as pd


@dataclass(frozen=True)
class FrameField:
    """One field, with its values as mlcroissant has read them and before it casts them."""

    id: str
    values: "pd.Series | None"  # None unless they all come from one column
    cast: Callable[[Any], Any] | None  # makes a record's value of one of them. None for a field with parts
    data_type: Any  # the Python or NumPy type that it casts to
    is_transformed: bool
    is_repeated: bool
    parts: tuple["FrameField", ...]


@dataclass(frozen=True)
class Frame:
    """The rows that mlcroissant is about to make records of: those of one file or, after a join, of all."""

    rows: int
    fields: list[FrameField]
    file_starts: np.ndarray  # the first row of each file


def chosen_records(given: MlcroissantInput, choose: Callable[[Frame], np.ndarray]) -> Generator[Json, None, None]:
    """The records of the rows whose sorted numbers `choose` gives for each frame."""
    from mlcroissant._src.operation_graph.operations import ReadFields

    with quiet(), mlcroissant_dataset(given) as dataset:
        joined_on = _ids_joined_on(dataset.metadata)
        for step in _steps(dataset, ReadFields):
            if step.node.uuid == given.record_set:
                _replace_call(step, partial(_read_chosen, step, choose))
            elif not step.node.data:
                _replace_call(step, partial(_read_for_join, step, joined_on))
        yield from dataset.records(given.record_set)


def file_records(
    given: MlcroissantInput, choose: Callable[[list[str]], Collection[str]]
) -> Generator[tuple[Json, bool], None, None]:
    """A record for each file of a set, and whether mlcroissant yielded it.

    It matches, reads and casts the files that are not chosen all the same, but where they lie and without links.
    They must be on disk.
    """
    from etils import epath
    from mlcroissant._src.core.path import Path
    from mlcroissant._src.operation_graph.operations import FilterFiles, Read
    from mlcroissant._src.operation_graph.operations.filter import match_path

    linked = choose(list(given.members))
    unlinked = {PurePath(path): vetted(at, path).location for path, at in given.members.items() if path not in linked}
    others: list[Any] = []

    def list_chosen(step: Any, *folders: Any) -> list[Any]:
        files = FilterFiles.call(step, *folders)
        chosen = linked or choose([str(file.fullpath) for file in files])  # the latter were unpacked from archives
        others.extend(file for file in files if str(file.fullpath) not in chosen)
        others.extend(
            Path(filepath=epath.Path(location), fullpath=path)
            for path, location in unlinked.items()
            if match_path(step.node.includes, path)
        )
        return [file for file in files if str(file.fullpath) in chosen]

    members = {path: entry for path, entry in given.members.items() if path in linked}
    with quiet(), mlcroissant_dataset(replace(given, members=members)) as dataset:
        fields: list[Any] = next(r.fields for r in dataset.metadata.record_sets if r.uuid == given.record_set)
        origins = {field.source.uuid for field in fields}
        if len(origins) > 1 or not all(map(_is_file_property, fields)):
            raise NotImplementedError("only its records show what it makes of these fields")
        for step in _steps(dataset, FilterFiles):
            _replace_call(step, partial(list_chosen, step))
        yield from ((record, True) for record in dataset.records(given.record_set))
        reader = next((step for step in _steps(dataset, Read) if step.node.uuid in origins), None)
        casts = [(field.id, field.source.get_column().name, _cast_of(field)) for field in fields]
        for file in others:
            properties = {"fullpath": file.fullpath, "filename": file.fullpath.name, "content": _content(reader, file)}
            yield {id: cast(properties[name]) for id, name, cast in casts}, False


def _is_file_property(field: "mlcroissant.Field") -> bool:
    name = getattr(field.source.extract.file_property, "name", None)
    return name in ("fullpath", "filename", "content") and not field.references and not field.sub_fields


def _content(reader: Any, file: Any) -> Any:
    """mlcroissant has no reading step for a member of an archive, and takes its bytes."""
    from mlcroissant import FileProperty

    if reader is not None:
        frame = reader._read_file_content(reader.node.encoding_formats, file)
        if FileProperty.content in frame:
            return frame[FileProperty.content].iloc[0]
    return file.filepath.read_bytes()


def _steps(dataset: "mlcroissant.Dataset", kind: type) -> list[Any]:
    """The graph can hold several equal objects for one step, and any of them may be the one that runs."""
    graph = dataset.operations.operations
    steps = {id(step): step for edge in (*graph.edges, *graph.in_edges) for step in edge}
    return [step for step in steps.values() if isinstance(step, kind)]


def _replace_call(step: Any, call: Callable[..., Any]) -> None:
    object.__setattr__(step, "call", call)  # it is a frozen dataclass


def _ids_joined_on(metadata: "mlcroissant.Metadata") -> set[str]:
    from mlcroissant import Field

    fields = [node for node in metadata.nodes() if isinstance(node, Field)]
    return {source.uuid for field in fields for source in (field.source, field.references) if source}


def _read_chosen(step: Any, choose: Callable[[Frame], np.ndarray], table: "pd.DataFrame") -> Iterator[Json]:
    from mlcroissant import FileProperty
    from mlcroissant._src.operation_graph.operations.field import _extract_value

    for field in step._get_fields(step.node.fields):
        table = table if step.node.data else _extract_value(table, field)
    paths = table[FileProperty.filepath].to_numpy() if FileProperty.filepath in table else []
    identities = np.fromiter(map(id, paths), np.int64, len(paths))  # a file's rows share one object
    fields = [] if step.node.data else [_frame_field(field, table) for field in step.node.fields]
    frame = Frame(len(table), fields, np.flatnonzero(np.diff(identities, prepend=0)))
    yield from type(step).call(step, table.iloc[choose(frame)])


def _read_for_join(step: Any, joined_on: set[str], table: "pd.DataFrame") -> Iterator[Json]:
    """Only the fields that another record set uses. The others are compared in their own record set's pass."""
    used = [field for field in step._get_fields(step.node.fields) if field.uuid in joined_on]
    fields = [_frame_field(field, table) for field in used if field in step.node.fields]
    columns = {f.id: map(f.cast, f.values.astype(object)) for f in fields if f.cast and f.values is not None}
    if not used or len(columns) < len(used):
        yield from type(step).call(step, table)
    else:
        yield from (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))


def _frame_field(field: "mlcroissant.Field", table: "pd.DataFrame") -> FrameField:
    names = _column_names(field)
    name = names.pop() if len(names) == 1 else None
    return FrameField(
        id=field.name if field.ctx.is_v0() else field.id,
        values=table[name] if name is not None and name in table else None,
        cast=None if field.sub_fields or not field.source else _cast_of(field),
        data_type=field.data_type,
        is_transformed=bool(field.source and field.source.transforms),
        is_repeated=bool(field.repeated),
        parts=tuple(_frame_field(part, table) for part in field.sub_fields or ()),
    )


def _column_names(field: "mlcroissant.Field") -> set[Any]:
    if field.sub_fields:
        return set().union(*map(_column_names, field.sub_fields))
    return {field.source.get_column() if field.source else None}


def _cast_of(field: "mlcroissant.Field") -> Callable[[Any], Any]:
    """What `ReadFields` does to one value."""
    from mlcroissant._src.operation_graph.operations.field import _cast_value, _is_na, apply_transforms_fn

    data_type, is_repeated = field.data_type, field.repeated
    last: Sequence[Any] = (None, None)  # a path stands in every row of its file

    def cast(value: Any) -> Any:
        nonlocal last
        if value is last[0]:
            return last[1]
        result = apply_transforms_fn(value, field)
        if _is_na(result):
            result = None
        elif is_repeated:
            result = [_cast_value(field.ctx, item, data_type) for item in result]
        else:
            result = _cast_value(field.ctx, result, data_type)
        if isinstance(value, PurePath):
            last = value, result
        return result

    return cast
