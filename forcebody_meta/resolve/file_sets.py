"""The source's sets of files, with the fields that the array files turned out to hold."""

from dataclasses import replace

from ..findings import Finding
from ..formats.registry import STOCK_READS, media_type
from ..model import Field, FileSet, Link
from ..recordings.shapes import complete_fields, contradictions, dimension_sizes, expand_families, oddities, survey_set
from ..recordings.survey import Survey
from ..scan.scanner import layouts_of
from ..source.log import Log
from ..source.specs import SetSpec, SourceSpec
from ..store.paths import includes_for
from ..text import counted, identifier, listing, suggest
from .gather import Data
from .record_sets import checked_link, checked_rate, described_field


def survey_arrays(data: Data) -> dict[str, Survey]:
    return {
        name: survey_set(list(plan.spec.fields if plan.spec else ()), layouts_of(plan.members, data.facts))
        for name, plan in data.inventory.sets.items()
        if plan.holds_arrays
    }


def describe_set(
    source: SourceSpec, name: str, data: Data, found: Survey | None, paths: list[str], log: Log
) -> FileSet:
    """`paths` are all the files that the release will hold, outputs included."""
    plan = data.inventory.sets[name]
    spec = source.arrays.get(name) or source.files[name] if plan.spec else SetSpec()
    formats = [spec.media_type] if spec.media_type else list(dict.fromkeys(map(media_type, plan.members)))
    stock_reads = set(formats) <= set(STOCK_READS) and len({STOCK_READS[f] for f in formats}) == 1
    has_records = plan.holds_arrays or stock_reads or bool(spec.labels) if spec.records is None else spec.records
    if has_records and not stock_reads:
        formats.append("text/plain")  # the one type whose bytes stock mlcroissant hands over as they are
    file_set = FileSet(
        spec.id or f"{identifier(name)}-fileset",
        identifier(name),
        includes_for(plan.patterns, plan.members, paths),
        tuple(formats),
        (spec.description or "").strip(),
        count=len(plan.members),
        size=sum(data.store.files[path].size for path in plan.members),
        has_records=has_records,
        labels=bool(spec.labels),
        row=checked_link(spec.row, data.tables, log),
        holds_arrays=plan.holds_arrays,
    )
    return file_set if found is None else _with_fields(spec, file_set, data, found, log)


def _with_fields(spec: SetSpec, file_set: FileSet, data: Data, found: Survey, log: Log) -> FileSet:
    declared = [
        replace(described_field(name, own, log), dtype=own.dtype, optional=own.optional)
        for name, own in spec.fields.items()
    ]
    file_set = replace(file_set, fields=expand_families(declared, found), dims=_dims(spec, data, log))
    sizes = dimension_sizes(file_set, found, data.tables)
    log.extend(contradictions(file_set, found, sizes))
    log.extend(oddities(found, file_set.fields, sizes))
    fields = complete_fields(file_set, found, sizes)
    _check_masks(spec, file_set, fields, data, log)
    if pickled := [field.name for field in fields if not field.verified]:
        message = (
            f"{counted(len(pickled), 'field')} of `{file_set.name}` lie in pickles, unverified: {listing(pickled)}."
        )
        log.add(Finding("pickled-content", message, found.paths[0]))
    rate = checked_rate(spec.rate, data.tables, log)
    return replace(file_set, fields=tuple(replace(field, rate=rate) if field.shape else field for field in fields))


def _dims(spec: SetSpec, data: Data, log: Log) -> dict[str, Link | tuple[int, ...]]:
    dims: dict[str, Link | tuple[int, ...]] = {}
    for symbol, binding in spec.dims.items():
        if not isinstance(binding, str):
            dims[symbol] = tuple(binding) if isinstance(binding, list) else (binding,)
        elif link := checked_link(binding, data.tables, log):
            if link.table != Link.parse(spec.row or "").table:
                fix = f"Set `row` to the column of `{link.table}` that holds the files' paths."
                log.report("invalid-value", f"`{symbol}` needs each file tied to a row.", binding, fix)
            elif data.tables[link.table].columns[link.column].type not in ("integer", "float"):
                log.report("invalid-value", f"`{binding}` holds no numbers, so it cannot give `{symbol}`.", binding)
            else:
                dims[symbol] = link
    return dims


def _check_masks(spec: SetSpec, file_set: FileSet, fields: tuple[Field, ...], data: Data, log: Log) -> None:
    by_name = {field.name: field for field in fields}
    known = [*by_name, *spec.fields, *(data.tables[file_set.row.table].names if file_set.row else [])]
    for name, declared in spec.fields.items():
        for key, named in (("mask", declared.mask), ("flag", declared.flag)):
            if named and named not in known:
                message = f"The {key} of `{name}`, `{named}`, is no field."
                log.report("missing-field", message, named, suggest(named, known), name)
        field, mask = by_name.get(name), by_name.get(declared.mask)
        if field and mask and field.shape is not None and mask.shape and field.shape[:1] != mask.shape[:1]:
            log.report("wrong-shape", f"`{name}` and its mask differ in their first axis.", declared.mask, key=name)
