"""A table in Parquet files, read in place: only the columns and row groups that are asked for."""

import json
import uuid
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from itertools import accumulate, chain
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from forcebody_meta.core.findings import Finding, Unreadable
from forcebody_meta.core.reading import Reading
from forcebody_meta.core.text import counted
from forcebody_meta.formats.tabular import parquet

from .answers import Answers
from .columns import by_value, changed, changed_type, column_of, is_list_view, leaves, missing_in, plainer, types_within
from .mlcroissant_forms import as_json_text, cast_for_mlcroissant, is_rounded_by_pandas
from .path_columns import path_columns, regex_for
from .shards import over_shards
from .table import Numbered, Place, Table, Wanted, array_of, batch_of
from .text_files import Opener, refuse_pointer, union_findings
from .text_tables import column_reading

_FIRST_DAY, _LAST_DAY = -719_162, 2_932_896  # of the years 1 and 9999, counted from 1970
_PER_DAY = {"s": 86_400, "ms": 86_400_000, "us": 86_400_000_000, "ns": 86_400_000_000_000}

Cast = Callable[[Any], Any]


class _Files:
    """The rows as the files store them, over the union of their columns."""

    def __init__(self, open_file: Opener, paths: Sequence[str], reading: Reading) -> None:
        self.open_file, self.paths, self.int96_unit = open_file, paths, "ns"
        self.footers = self._by_path(paths, _footer, int96_unit="ns")
        with_int96 = [path for path, footer in self.footers.items() if footer.has_int96]
        if any(self._by_path(with_int96, parquet.has_far_int96).values()):
            self.int96_unit = "us"
            self.footers = self._by_path(paths, _footer, int96_unit="us")
        self.ends = list(accumulate(sum(footer.group_rows) for footer in self.footers.values()))
        first = self.footers[paths[0]].schema
        fields = self._union()
        self.findings = union_findings({p: footer.schema.names for p, footer in self.footers.items()}, list(fields))
        if self.int96_unit == "us":
            message = "Its INT96 timestamps are read to the microsecond, as some lie outside the years 1677 to 2262."
            self.findings.append(Finding("table-tidied", message, paths[0]))
        self.for_pandas = _pandas_metadata(first)
        for name in self.for_pandas.get("index_columns", []):
            if isinstance(name, str) and name.startswith("__index_level_") and fields.pop(name, None):
                message = f"`{name}`, the unnamed index that pandas stored, is left out."
                fix = "`to_parquet(index=False)` does not store it."
                self.findings.append(Finding("table-tidied", message, paths[0], fix=fix))
        self.from_paths = {
            n: v for n, v in path_columns(paths, reading, has_partitions=True).items() if n not in fields
        }
        fields |= {name: pa.field(name, array_of(values).type) for name, values in self.from_paths.items()}
        self.schema = pa.schema(fields.values(), first.metadata)

    def _by_path(self, paths: Sequence[str], read: Callable[..., Any], **options: str) -> dict[str, Any]:
        runs = over_shards(self.open_file, paths, lambda run: partial(_each, partial(read, **options), run))
        return dict(zip(paths, chain.from_iterable(runs), strict=True))

    def part(self, paths: Sequence[str]) -> "_Files":
        """A run of its files, with the columns of all. It has no opener until a worker gives it one."""
        part, first = copy(self), self.paths.index(paths[0])
        del part.open_file
        part.paths, part.footers = paths, {path: self.footers[path] for path in paths}
        part.ends = list(accumulate(sum(footer.group_rows) for footer in part.footers.values()))
        part.from_paths = {name: values[first : first + len(paths)] for name, values in self.from_paths.items()}
        return part

    def _union(self) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        for path, footer in self.footers.items():
            for arrow_field in (
                arrow_field
                for arrow_field in footer.schema
                if fields.setdefault(arrow_field.name, arrow_field).type != arrow_field.type
            ):
                pair = [
                    pa.schema({arrow_field.name: changed_type(f.type, _decoded)})
                    for f in (fields[arrow_field.name], arrow_field)
                ]
                try:
                    fields[arrow_field.name] = pa.unify_schemas(pair, promote_options="permissive").field(0)
                except pa.ArrowException:
                    raise self._conflict(
                        path, arrow_field.name, arrow_field.type, fields[arrow_field.name].type
                    ) from None
        return {
            name: arrow_field.with_nullable(
                arrow_field.nullable or any(f.schema.get_field_index(name) < 0 for f in self.footers.values())
            )
            for name, arrow_field in fields.items()
        }

    def _conflict(self, path: str, name: str, odd: Any, usual: Any) -> Unreadable:
        message = f"`{name}` is {odd} here, and {usual} in other files of the table. No one type fits both."
        fix = "Write the files with one type for it, or make them two tables."
        return Unreadable(Finding("unreadable-table", message, path, field=name, fix=fix))

    def read(self, names: Sequence[str], wanted: Wanted) -> Numbered:
        start = 0
        for number, (path, footer) in enumerate(self.footers.items()):
            groups: dict[int, int] = {}
            for group, rows in enumerate(footer.group_rows):
                groups |= {group: start} if rows and wanted(start, start + rows) else {}
                start += rows
            in_file = [name for name in names if footer.schema.get_field_index(name) >= 0]
            if not in_file:
                yield from ((at, self._filled(number, names, None, footer.group_rows[g])) for g, at in groups.items())
            elif groups:
                with self.open_file(path) as file:
                    for group, offset, batch in parquet.batches(path, file, in_file, list(groups), self.int96_unit):
                        yield groups[group] + offset, self._filled(number, names, batch, len(batch))

    def _filled(self, number: int, names: Sequence[str], batch: pa.RecordBatch | None, rows: int) -> Any:
        columns = {}
        for name in names:
            kind = self.schema.field(name).type
            if name in self.from_paths:
                columns[name] = pa.repeat(pa.scalar(self.from_paths[name][number], kind), rows)
            elif batch is None or batch.schema.get_field_index(name) < 0:
                columns[name] = pa.nulls(rows, kind)
            else:
                array = batch.column(name)
                try:
                    columns[name] = array if array.type == kind else changed(array, _decoded).cast(kind)
                except pa.ArrowException:
                    raise self._conflict(self.paths[number], name, array.type, kind) from None
        return batch_of(columns, rows)

    def place(self, row: int) -> Place:
        return self.paths[bisect_right(self.ends, row)], None


def _each(read: Callable[[str, BinaryIO], Any], paths: Sequence[str], open_file: Opener) -> list[Any]:
    found = []
    for path in paths:
        with open_file(path) as file:
            found.append(read(path, file))
    return found


def _footer(path: str, file: BinaryIO, int96_unit: str) -> parquet.Footer:
    refuse_pointer(path, file)
    return parquet.footer(path, file, int96_unit)


def _decoded(array: pa.Array) -> Any:
    return None if pa.types.is_null(array.type) else plainer(array)


def _pandas_metadata(schema: pa.Schema) -> dict[str, Any]:
    try:
        return dict(schema.pandas_metadata or {})
    except (ValueError, TypeError):
        return {}


@dataclass
class _Survey:
    complete: list[str] = field(default_factory=list)
    large: list[str] = field(default_factory=list)  # with integers that a float cannot hold
    findings: list[dict[str, Any]] = field(default_factory=list)


def parquet_table(
    open_file: Opener, paths: Sequence[str], reading: Reading, answers: Answers, with_survey: bool
) -> Table:
    """Without `with_survey`, only the footers are read, and nothing is known of missing values or of mlcroissant."""
    files = _Files(open_file, paths, reading)
    stored = Table(paths[0], files.schema, files.read, files.ends[-1], files.place)
    plain_casts = {arrow_field.name: how for arrow_field in files.schema if (how := _plain_form(arrow_field))}
    plain = _cast_table(stored, plain_casts)
    survey = _Survey()
    if with_survey:
        survey = _Survey(**answers.plain("survey", lambda: asdict(_surveyed(files, plain, plain_casts))))
    casts = _declared_casts(plain, reading)
    has_nullable_types = any(
        str(c.get("numpy_type")) in ("Int64", "UInt64") for c in files.for_pandas.get("columns", [])
    )
    rounded = [n for n in survey.large if n not in plain.flat or not (n in survey.complete or has_nullable_types)]
    schemas = [footer.schema for footer in files.footers.values()]
    table = replace(
        _cast_table(plain, casts),
        findings=files.findings + [Finding(**finding) for finding in survey.findings],
        complete=frozenset(survey.complete),
        rounded=frozenset(name for name in rounded if casts.get(name) is not _as_text),
        answers=answers,
        stored=None if casts or _has_nested_views(files.schema) else replace(stored, answers=answers.derived("stored")),
        from_paths=files.from_paths,
        file_schema=schemas[0] if all(schema == schemas[0] for schema in schemas) else None,
    )
    if with_survey:
        uncast = {*cast_for_mlcroissant(table), *(name for name, how in casts.items() if how is _as_text)}
        uncast |= {
            arrow_field.name
            for arrow_field in files.schema
            if _extension_name(arrow_field).startswith(("pandas.", "arrow.uuid"))
        }
        uncast |= {
            arrow_field.name
            for arrow_field in files.schema
            if any(map(is_list_view, (arrow_field.type, *types_within(arrow_field.type))))
        }
        if len(paths) > 1:
            regexes = {name: regex_for(name, paths, values) for name, values in files.from_paths.items()}
            table.path_regexes = {name: regex for name, regex in regexes.items() if regex}
        table.mlcroissant_trouble = _trouble(files, table, uncast)
    return table


def _has_nested_views(schema: pa.Schema) -> bool:
    """pyarrow cannot write a part of such a column."""
    return any(part in (pa.string_view(), pa.binary_view()) for kind in schema.types for part in types_within(kind))


def _trouble(files: _Files, table: Table, uncast: set[str]) -> list[str]:
    reasons = [f"`{n}` is held in the names of its files" for n in files.from_paths if n not in table.path_regexes]
    reasons += [
        f"`{n}` has the type {files.schema.field(n).type}, which it cannot cast" for n in table.names if n in uncast
    ]
    reasons += [f"`{n}` has large integers beside blanks, which it would round" for n in sorted(table.rounded - uncast)]
    kinds = [dict(zip(footer.schema.names, footer.schema.types, strict=True)) for footer in files.footers.values()]
    if lacking := sum(set(table.names) - set(files.from_paths) > set(own) & set(table.names) for own in kinds):
        reasons.append(f"{counted(lacking, 'file')} lack some of its columns")
    if files.int96_unit != "ns":
        reasons.append("it has INT96 timestamps that pandas would wrap around")
    if {"index", "level_0"} <= set(table.names):
        reasons.append("pandas cannot name its index beside the columns `index` and `level_0`")
    return reasons


def _surveyed(files: _Files, table: Table, plain_casts: dict[str, Cast]) -> _Survey:
    """Text and bytes are the bulk of most tables, so they are read only where the footers do not count their nulls."""
    survey, incomplete = _Survey(), {name for name, values in files.from_paths.items() if None in values}
    to_read = []
    for name, column in ((name, column) for name, column in table.columns.items() if name not in files.from_paths):
        known = [footer.nulls.get(name) for footer in files.footers.values()]
        kinds = {part.type for part in (column, *column.descendants())}
        is_alike = len({footer.schema.field(name).type for footer in files.footers.values() if None not in known}) == 1
        if column.is_flat and (column.type != "text" or not is_alike) or kinds & {"integer", "date", "datetime", "map"}:
            to_read.append(name)
        elif any(footer.nulls.get(name, True) for footer in files.footers.values()):
            incomplete.add(name)
    faults: dict[str, Finding] = {}
    runs = over_shards(files.open_file, files.paths, lambda run: partial(_seen, files.part(run), plain_casts, to_read))
    for with_gaps, large, faults_of_run in runs:
        incomplete |= with_gaps
        survey.large = sorted({*survey.large, *large})
        faults |= {name: fault for name, fault in faults_of_run.items() if name not in faults}
    survey.complete = [name for name in table.names if name not in incomplete]
    survey.findings = list(map(asdict, faults.values()))
    return survey


def _seen(
    files: _Files, plain_casts: dict[str, Cast], names: list[str], open_file: Opener
) -> tuple[set[str], set[str], dict[str, Finding]]:
    """Of these columns: those with missing values, those with large integers, and the first fault of each."""
    files.open_file = open_file
    table = _cast_table(Table(files.paths[0], files.schema, files.read, files.ends[-1], files.place), plain_casts)
    incomplete, large, faults = set[str](), set[str](), dict[str, Finding]()
    for start, batch in table.numbered(names):
        for name, array in zip(names, batch.columns, strict=True):
            incomplete |= {name} if missing_in(array).true_count else set()
            large |= {name} if name not in large and is_rounded_by_pandas(array) else set()
            if name not in faults and any(map(_is_out_of_range, leaves(array))):
                message = f"`{name}` has a date outside the years 1 to 9999, which Python and pandas cannot express."
                fix = "Correct it, or store the column as integers or text."
                faults[name] = Finding("wrong-type", message, table.place(start)[0], field=name, fix=fix)
    return incomplete, large, faults


def _is_out_of_range(array: pa.Array) -> bool:
    kind = array.type
    if not (pa.types.is_timestamp(kind) or pa.types.is_date(kind)):
        return False
    per_day = 1 if kind == pa.date32() else _PER_DAY[getattr(kind, "unit", "ms")]
    ends = pc.min_max(array.view(pa.int32() if kind == pa.date32() else pa.int64())).as_py().values()
    return any(end is not None and not _FIRST_DAY <= end // per_day <= _LAST_DAY for end in ends)


def _extension_name(arrow_field: pa.Field) -> str:
    """An extension that no library has registered shows only in the field's metadata."""
    return (
        getattr(arrow_field.type, "extension_name", "")
        or (arrow_field.metadata or {}).get(b"ARROW:extension:name", b"").decode()
    )


def _plain_form(arrow_field: Any) -> Cast | None:
    if _extension_name(arrow_field) == "arrow.uuid":
        return _uuids_as_text
    if _extension_name(arrow_field) == "pandas.period":
        given = (
            getattr(arrow_field.type, "freq", None)
            or json.loads(arrow_field.metadata[b"ARROW:extension:metadata"])["freq"]
        )
        return partial(_periods_as_text, given)
    is_plain = not pa.types.is_nested(arrow_field.type) and plainer(pa.nulls(0, arrow_field.type)) is None
    return (
        None
        if is_plain or changed_type(arrow_field.type, plainer) == arrow_field.type
        else partial(changed, change=plainer)
    )


def _uuids_as_text(array: pa.Array) -> Any:
    return by_value(lambda raw: str(uuid.UUID(bytes=raw)), pa.string())(changed(array, plainer))


def _periods_as_text(frequency: str, array: pa.Array) -> Any:
    import pandas

    return by_value(lambda n: str(pandas.Period(ordinal=n, freq=frequency)), pa.string())(changed(array, plainer))


def _declared_casts(table: Table, reading: Reading) -> dict[str, Cast]:
    """Where a column is declared with another type than it is stored in. Bytes never become text."""
    casts: dict[str, Cast] = {}
    as_floats = ("decimal", "float") if reading.nan_is_missing else ("decimal",)
    for name, column in table.columns.items():
        declared = column_reading(reading, name).type
        if declared == "text" and column.type in ("struct", "map", "time", "duration"):
            parts = leaves(pa.nulls(0, table.schema.field(name).type))
            if all(column_of("", part.type).type != "binary" for part in parts):
                casts[name] = _as_text
        elif column.is_flat and column.type in as_floats and declared == "float":
            casts[name] = _as_floats
    return casts


def _as_text(array: pa.Array) -> Any:
    return as_json_text(array) if pa.types.is_nested(array.type) else by_value(str, pa.string())(array)


def _as_floats(array: pa.Array) -> Any:
    floats = array.cast(pa.float64())
    is_missing = missing_in(floats)
    return pc.if_else(is_missing, None, floats) if is_missing.true_count > floats.null_count else floats


def _cast_table(table: Table, forms: dict[str, Cast]) -> Table:
    kinds = {f.name: forms[f.name](pa.nulls(0, f.type)).type if f.name in forms else f.type for f in table.schema}
    return replace(table, schema=pa.schema(kinds), read=partial(_read_cast, table.read, forms))


def _read_cast(read: Any, forms: dict[str, Cast], names: Sequence[str], wanted: Wanted) -> Iterator[Any]:
    for start, batch in read(names, wanted):
        columns = {n: forms[n](array) if n in forms else array for n, array in zip(names, batch.columns, strict=True)}
        yield start, batch_of(columns, len(batch))
