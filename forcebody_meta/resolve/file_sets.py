"""The source's sets of files, with the fields that the array files turned out to hold."""

from dataclasses import replace

from ..findings import Finding
from ..formats.registry import STOCK_READS, media_type
from ..model import Field, FileSet, Json, Link
from ..recordings.shapes import complete_fields, contradictions, dimension_sizes, expand_families, oddities, survey_set
from ..recordings.survey import Survey
from ..scan.scanner import layouts_of
from ..source.loader import Source
from ..store.paths import includes_for
from ..text import counted, identifier, listing, suggest
from .gather import Data
from .record_sets import checked_link, checked_rate, described_field


def survey_arrays(source: Source, data: Data) -> dict[str, Survey]:
    return {
        name: survey_set(list(plan.entry.get("fields", {})), layouts_of(plan.members, data.facts))
        for name, plan in data.inventory.sets.items()
        if plan.holds_arrays
    }


def describe_set(
    source: Source, document: Json, name: str, data: Data, found: Survey | None, paths: list[str]
) -> FileSet:
    """`paths` are all the files that the release will hold, outputs included."""
    plan = data.inventory.sets[name]
    entry = plan.entry and (document.get("arrays", {}).get(name) or document["files"].get(name, {}))
    formats = [entry["media_type"]] if "media_type" in entry else list(dict.fromkeys(map(media_type, plan.members)))
    stock_reads = set(formats) <= set(STOCK_READS) and len({STOCK_READS[f] for f in formats}) == 1
    has_records = entry.get("records", plan.holds_arrays or stock_reads or "labels" in entry)
    if has_records and not stock_reads:
        formats.append("text/plain")  # the one type whose bytes stock mlcroissant hands over as they are
    file_set = FileSet(
        entry.get("id", f"{identifier(name)}-fileset"),
        identifier(name),
        includes_for(plan.patterns, plan.members, paths),
        tuple(formats),
        entry.get("description", "").strip(),
        count=len(plan.members),
        size=sum(data.store.files[path].size for path in plan.members),
        has_records=has_records,
        labels="labels" in entry,
        row=checked_link(source, entry.get("row"), data.tables),
        holds_arrays=plan.holds_arrays,
    )
    return file_set if found is None else _with_fields(source, entry, file_set, data, found)


def _with_fields(source: Source, entry: Json, file_set: FileSet, data: Data, found: Survey) -> FileSet:
    declared = [
        replace(described_field(source, name, f), dtype=f.get("dtype", ""), optional=f.get("optional", False))
        for name, f in entry.get("fields", {}).items()
    ]
    file_set = replace(file_set, fields=expand_families(declared, found), dims=_dims(source, entry, data))
    sizes = dimension_sizes(file_set, found, data.tables)
    data.findings += contradictions(file_set, found, sizes)
    data.findings += oddities(found, file_set.fields, sizes)
    fields = complete_fields(file_set, found, sizes)
    _check_masks(source, entry, file_set, fields, data)
    if pickled := [field.name for field in fields if not field.verified]:
        message = (
            f"{counted(len(pickled), 'field')} of `{file_set.name}` lie in pickles, unverified: {listing(pickled)}."
        )
        data.findings.append(Finding("pickled-content", message, found.paths[0]))
    rate = checked_rate(source, entry.get("rate"), data.tables)
    return replace(file_set, fields=tuple(replace(field, rate=rate) if field.shape else field for field in fields))


def _dims(source: Source, entry: Json, data: Data) -> dict[str, Link | tuple[int, ...]]:
    dims: dict[str, Link | tuple[int, ...]] = {}
    for symbol, binding in entry.get("dims", {}).items():
        if not isinstance(binding, str):
            dims[symbol] = tuple(binding) if isinstance(binding, list) else (binding,)
        elif link := checked_link(source, binding, data.tables):
            if link.table != Link.parse(entry.get("row", "")).table:
                fix = f"Set `row` to the column of `{link.table}` that holds the files' paths."
                source.report("invalid-value", f"`{symbol}` needs each file tied to a row.", binding, fix)
            elif data.tables[link.table].cells[link.column].type not in ("integer", "float"):
                source.report("invalid-value", f"`{binding}` holds no numbers, so it cannot give `{symbol}`.", binding)
            else:
                dims[symbol] = link
    return dims


def _check_masks(source: Source, entry: Json, file_set: FileSet, fields: tuple[Field, ...], data: Data) -> None:
    by_name = {field.name: field for field in fields}
    known = [*by_name, *entry.get("fields", {}), *(data.tables[file_set.row.table].names if file_set.row else [])]
    for name, declared in entry.get("fields", {}).items():
        for key in ("mask", "flag"):
            if key in declared and declared[key] not in known:
                message = f"The {key} of `{name}`, `{declared[key]}`, is no field."
                source.report("missing-field", message, declared[key], suggest(declared[key], known), name)
        field, mask = by_name.get(name), by_name.get(declared.get("mask", ""))
        if field and mask and field.shape is not None and mask.shape and field.shape[:1] != mask.shape[:1]:
            source.report(
                "wrong-shape", f"`{name}` and its mask differ in their first axis.", declared["mask"], key=name
            )
