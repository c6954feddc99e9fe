"""Symbolic shapes, such as [T,C,3]: working them out from a survey, and holding a survey against them."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import count, repeat

import numpy as np

from forcebody_meta.core.findings import Finding
from forcebody_meta.core.model import Field, FileSet, Link, shape_text
from forcebody_meta.core.names import name_matches
from forcebody_meta.core.text import counted, listing, nearest
from forcebody_meta.data.tables.file_names import files_of_rows
from forcebody_meta.data.tables.table import Table
from forcebody_meta.formats.recording import PICKLED, SINGLE
from forcebody_meta.formats.registry import array_format, format_named
from forcebody_meta.storage.paths import is_glob

from .layout import Layout
from .survey import Survey, survey

ANY_SIZE = "*"
_FEWEST_FOR_A_NORM = 4


def survey_set(declared: Iterable[str], layouts: dict[str, Layout]) -> Survey:
    """The one array of an npy file takes the name of the one field that is declared."""
    named = [name for name in declared if not is_glob(name)]
    is_single = all(format_named(array_format(path)).single for path in layouts)
    return survey(layouts, named[0] if is_single and len(named) == 1 else SINGLE)


def column_per_file(paths: list[str], table: Table, path_column: str, column: str) -> np.ndarray:
    """The integer that each file's row gives in a column, or -1."""
    found = np.full(len(paths) + 1, -1, np.int64)  # the last entry serves rows without a file
    sizes = table.answers.integers(("sizes", column), lambda: _sizes_in(table, column))
    found[files_of_rows(table, path_column, paths)] = sizes
    return found[:-1]


def _sizes_in(table: Table, column: str) -> np.ndarray:
    sizes = (int(v) if isinstance(v, int | float) and 0 <= v < 2**63 else -1 for (v,) in table.tuples([column]))
    return np.fromiter(sizes, np.int64, table.rows)


def dimension_sizes(file_set: FileSet, found: Survey, tables: Mapping[str, Table]) -> dict[str, np.ndarray]:
    """Each named dimension's size in each file: from its column, or else as most of its fields have it."""
    uses: dict[str, list[np.ndarray]] = {}
    for field in file_set.fields:
        if field.shape and field.verified and field.name in found.forms:
            sizes = found.sizes(field.name, len(field.shape))
            for axis, symbol in enumerate(field.shape):
                if symbol != ANY_SIZE and not symbol.isdigit():
                    uses.setdefault(symbol, []).append(sizes[:, axis])
    dims = {symbol: _consensus(np.array(vectors)) for symbol, vectors in uses.items()}
    table = tables.get(file_set.row.table) if file_set.row else None
    for symbol, binding in file_set.dims.items():
        if (
            isinstance(binding, Link)
            and table
            and file_set.row
            and {file_set.row.column, binding.column} <= set(table.flat)
        ):
            bound = column_per_file(found.paths, table, file_set.row.column, binding.column)
            dims[symbol] = np.where(bound >= 0, bound, dims.get(symbol, -1))
    return dims


def _consensus(vectors: np.ndarray) -> np.ndarray:
    agreed = vectors.max(axis=0)
    for file in np.flatnonzero(((vectors != agreed) & (vectors >= 0)).any(axis=0)):
        sizes = [size for size in vectors[:, file].tolist() if size >= 0]
        agreed[file] = max(sizes, key=sizes.count)
    return agreed


def expand_families(declared: Iterable[Field], found: Survey) -> tuple[Field, ...]:
    """One field for each name that a pattern such as `qc_*` matches. A name given in full wins."""
    declared = list(declared)
    exact = {field.name for field in declared}
    fields: dict[str, Field] = {}
    for field in declared:
        if field.name in found.forms or not is_glob(field.name):
            fields[field.name] = field
            continue
        for name in found.forms:
            if name not in exact and name_matches(field.name, name):
                fields.setdefault(name, replace(field, name=name, optional=True))
    return tuple(fields.values())


def complete_fields(file_set: FileSet, found: Survey, dims: dict[str, np.ndarray]) -> tuple[Field, ...]:
    """Every field of the files, the declared ones first, each with its dtype and symbolic shape."""
    if found.is_opaque:
        declared = [replace(field, verified=False) for field in file_set.fields]
        return tuple(declared or [Field(SINGLE, PICKLED, None, verified=False)])
    dims = dict(dims)
    free_names = (name for name in (f"D{n}" for n in count(1)) if name not in dims and name not in file_set.dims)
    by_name = {field.name: field for field in file_set.fields}
    fields = []
    others = [name for name in found.forms if name not in by_name]
    is_ordered = not any(map(array_format, found.paths[:1]))  # a format's own order has a meaning
    for name in [*by_name, *(others if is_ordered else sorted(others))]:
        if name not in found.forms:
            continue
        field, dtypes = by_name.get(name, Field(name, shape=None)), found.dtypes(name)
        field = replace(field, optional=not found.holders(name).all())
        if dtypes == [PICKLED]:
            fields.append(replace(field, dtype=field.dtype or PICKLED, verified=False))
            continue
        shape = field.shape
        if shape is None and len({form.axes for form in found.forms[name]}) == 1:
            usual = [*found.usual_symbols(name), *[""] * found.usual_axes(name)]
            spare = repeat(ANY_SIZE) if found.is_incidental(name) else free_names
            shape = tuple(
                symbol if _takes(symbol, sizes, dims, file_set) else _symbol(sizes, dims, spare)
                for symbol, sizes in zip(usual, found.sizes(name, found.usual_axes(name)).T, strict=False)
            )
        fields.append(replace(field, dtype="|".join(dtypes), shape=shape))
    return tuple(fields)


def _takes(symbol: str, sizes: np.ndarray, dims: dict[str, np.ndarray], file_set: FileSet) -> bool:
    """Whether an axis can have the symbol that its format gives it. One that the source binds is held to that."""
    if not symbol or symbol.isdigit():
        return False
    known = dims.get(symbol, sizes)
    if symbol not in file_set.dims and ((known != sizes) & (known >= 0) & (sizes >= 0)).any():
        return False
    dims[symbol] = np.where(known >= 0, known, sizes)
    return True


def _symbol(sizes: np.ndarray, dims: dict[str, np.ndarray], free_names: Iterator[str]) -> str:
    present = sizes >= 0
    if sizes[present].min() == sizes[present].max():
        return str(sizes.max())
    for symbol, known in dims.items():
        if np.array_equal(known[present], sizes[present]):
            return symbol
    symbol = next(free_names)
    if symbol != ANY_SIZE:
        dims[symbol] = sizes
    return symbol


def contradictions(file_set: FileSet, found: Survey, dims: dict[str, np.ndarray]) -> Iterator[Finding]:
    """Where files differ from what is declared of their fields."""
    if found.is_opaque or not found.paths:
        return
    declared = {field.name for field in file_set.fields}
    misshapen: dict[int, list[str]] = {}
    for field in file_set.fields:
        if not field.optional:
            yield from _lacking(field.name, found, declared, "missing-field", "is declared")
        if field.name not in found.forms or found.dtypes(field.name) == [PICKLED]:
            continue
        for form in found.forms[field.name]:
            if field.dtype and form.dtype not in field.dtype.split("|"):
                message = f"`{field.name}` is {form.dtype}, not {field.dtype}."
                yield from (Finding("wrong-dtype", message, found.paths[i], field=field.name) for i in form.files)
        if field.shape is not None:
            sizes = found.sizes(field.name, len(field.shape))
            wrong = np.zeros(len(found.paths), bool)
            for axis, symbol in enumerate(field.shape):
                if symbol.isdigit() or symbol in dims:
                    wrong |= (sizes[:, axis] >= 0) & (
                        sizes[:, axis] != (dims[symbol] if symbol in dims else int(symbol))
                    )
            for form in found.forms[field.name]:
                wrong[form.files] |= form.axes != len(field.shape)
            for file in np.flatnonzero(wrong).tolist():
                misshapen.setdefault(file, []).append(field.name)
    by_name = {field.name: field for field in file_set.fields}
    for file, names in sorted(misshapen.items()):
        yield _wrong_shape(file_set, [by_name[name] for name in names], found, dims, file)
    for symbol, allowed in file_set.dims.items():
        if isinstance(allowed, tuple) and symbol in dims:
            for file in np.flatnonzero((dims[symbol] >= 0) & ~np.isin(dims[symbol], allowed)).tolist():
                message = f"{symbol} is {dims[symbol][file]}, not one of {list(allowed)}."
                yield Finding("wrong-shape", message, found.paths[file])


def _wrong_shape(
    file_set: FileSet, fields: list[Field], found: Survey, dims: dict[str, np.ndarray], file: int
) -> Finding:
    first = fields[0]
    meanings = [
        f"{symbol} = {dims[symbol][file]}"
        + (f" from {link}" if isinstance(link := file_set.dims.get(symbol), Link) else "")
        for symbol in dict.fromkeys(first.shape or ())
        if symbol in dims and dims[symbol][file] >= 0
    ]
    message = f"`{first.name}` has the shape {found.shape(first.name, file)}, not {shape_text(first.shape)}"
    message += f" with {', '.join(meanings)}." if meanings else "."
    if len(fields) > 1:
        message += f" Also wrong: {listing(field.name for field in fields[1:])}."
    return Finding("wrong-shape", message, found.paths[file], field=first.name)


def _lacking(name: str, found: Survey, known: set[str], code: str, norm: str) -> Iterator[Finding]:
    without = np.flatnonzero(~found.holders(name))
    others = [other for other in found.forms if other not in known] if len(without) else []
    if len(without) == len(found.paths) > 1:
        close = nearest(name, others)
        message = f"`{name}` {norm}, but none of the {len(without):,} files has it."
        yield Finding(code, message + (f" Did you mean `{close}`?" if close else ""), found.paths[0], field=name)
        return
    close = nearest(name, others)
    holders = found.holders(close or "")
    for file in without:
        hint = f" It has `{close}`." if holders[file] else ""
        yield Finding(code, f"`{name}` {norm}, but this file lacks it.{hint}", found.paths[file], field=name)


def _grey_photos(paths: list[str], total: int) -> Finding:
    """Most collections of photos have a few, so they get one note."""
    message = f"Most images have colour, but not {len(paths):,} of {total:,}: {listing(paths, 3)}."
    fix = "A loader that expects three channels must convert them."
    return Finding("odd-file", message, paths[0], field="image", fix=fix, severity="note", also=tuple(paths[1:]))


def oddities(found: Survey, declared: Iterable[Field], dims: dict[str, np.ndarray]) -> Iterator[Finding]:
    """Files that differ from nearly all others, in what nobody declared."""
    total = len(found.paths)
    by_name = {field.name: field for field in declared}

    def is_rare(number: int, among: int = total) -> bool:
        return among >= _FEWEST_FOR_A_NORM and 0 < number <= max(1, among // 50)

    usual = {name for name in found.forms if 2 * found.holders(name).sum() > total}
    for name, forms in found.forms.items():
        if found.is_incidental(name):
            continue
        field, holders = by_name.get(name), found.holders(name)
        held = int(holders.sum())
        if field is None and is_rare(total - held):
            yield from _lacking(name, found, usual, "odd-file", f"is in {counted(held, 'file')}")
        elif field is None and is_rare(held) and usual:  # without any usual field, no file is the odd one
            message = f"It has `{name}`, which {counted(total - held, 'other file')} lack."
            yield from (Finding("odd-file", message, found.paths[i], field=name) for i in np.flatnonzero(holders))
        dtype, axes = found.dtypes(name)[0], found.usual_axes(name)
        odd = np.zeros(total, bool)
        for form in forms:
            if form.dtype != dtype and not (field and field.dtype) and is_rare(len(form.files), held):
                message = f"`{name}` is {form.dtype} here, and {dtype} in most files."
                yield from (Finding("odd-file", message, found.paths[i], field=name) for i in form.files)
            odd[form.files] = form.axes != axes
        if field and field.shape is not None:
            continue
        is_photo = name == "image" and "mode" in found.forms and axes == 3
        if is_photo and is_rare(int(odd.sum()), held):
            yield _grey_photos([found.paths[file] for file in np.flatnonzero(odd)], held)
            odd[:] = False
        for sizes in found.sizes(name, axes).T:
            present = sizes >= 0
            if any(np.array_equal(known[present], sizes[present]) for known in dims.values()):
                continue
            values, counts = np.unique(sizes[present], return_counts=True)
            norms = [values[counts.argmax()], *dims.values()]
            strays = min((present & (sizes != norm) for norm in norms), key=np.sum)
            odd |= strays & is_rare(int(strays.sum()), held)
        if is_rare(int(odd.sum()), held):
            for file in np.flatnonzero(odd).tolist():
                message = f"`{name}` has the shape {found.shape(name, file)}, unlike in the other files."
                yield Finding("odd-file", message, found.paths[file], field=name)
