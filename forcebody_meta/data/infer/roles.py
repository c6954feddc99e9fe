"""Which fields of a table are inputs, labels, options, groups, tasks and ids: as declared, or from names and values."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from forcebody_meta.core.model import Field, RecordSet, Release
from forcebody_meta.core.text import listing
from forcebody_meta.core.vocabulary import split_role
from forcebody_meta.data.contents import Contents
from forcebody_meta.data.tables.columns import Column
from forcebody_meta.data.tables.parts import is_embedded_file, part_values, way_to
from forcebody_meta.data.tables.table import Table

from . import role_names as names
from .options import as_text, options_in_cells, options_in_question
from .patterns import is_split_name, split_in

_SAMPLE_ROWS = 1000
_SAMPLE_CELLS = 50_000
_SAMPLE_CHARACTERS = 300  # of a cell
_SPREAD_UP_TO = 200_000  # rows. Of a longer table, only the two ends are read
_MOST_CLASSES = 200
_FEW_CLASSES = 10
_FEWEST_FEATURES = 3
_WORDY, _LONG = 3, 8  # words
_MOST_BESIDE_A_TEXT = 3  # other columns, in a table whose text has no telling name
_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]{1,2}|[^\s\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]+")
_SHARD = re.compile(r"(?:part|shard|chunk|batch|data|file)?[\W_\d]*(?:of[\W_\d]+)?[0-9a-f]*", re.I)


@dataclass(frozen=True, kw_only=True)
class Roles:
    """Each is a tuple of column names, dotted for the parts of a struct."""

    inputs: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()  # rules use the first
    options: tuple[str, ...] = ()  # a column for each option, or one with all
    groups: tuple[str, ...] = ()
    tasks: tuple[str, ...] = ()
    ids: tuple[str, ...] = ()
    others: tuple[str, ...] = ()  # without a role, and neither the split nor declared `other`
    files: tuple[str, ...] = ()  # the inputs that name a file or contain one
    lettered: str | None = None  # the input whose lines are the options
    are_features: bool = False  # the inputs are numbers and categories, which two rows may share by chance
    is_guess: bool = False  # no name bears it out, so `build` does not publish it
    declared: frozenset[str] = frozenset()

    @property
    def label(self) -> str | None:
        return next(iter(self.labels), None)

    @property
    def by_name(self) -> dict[str, str]:
        roles = ("id", "task", "group", "input", "label", "option")
        found = {name: role for role in roles for name in getattr(self, f"{role}s")}
        return found | dict.fromkeys(self.labels, "label")

    def assumed(self, *roles: str) -> str:
        """Such as "the input is `text`; the label is `y`". Empty if the source declares them all."""
        clauses = []
        for role in roles:
            columns = self.labels[:1] if role == "label" else getattr(self, f"{role}s")
            if role == "option" and self.lettered and "input" not in roles:
                clauses.append(f"the options are listed in `{self.lettered}`")
            elif not self.declared.issuperset(columns):
                subject = f"{role} is" if len(columns) == 1 and role != "option" else f"{role}s are"
                clauses.append(f"the {subject} {listing((f'`{name}`' for name in columns), 5)}")
        return "; ".join(clauses)


def roles_in(contents: Contents) -> dict[str, Roles]:
    """By record set, for the tables that are examples for a model. A database's tables, say, have none."""
    release = contents.release
    schema = release.build_info and release.build_info.schema
    tables = [(r, table) for r, table in contents.readable() if r.name != schema and r.inline is None and table.rows]
    found = {}
    for record_set, table in tables:
        context = _Context(
            file_columns=[s.row.column for s in release.file_sets if s.row and s.row.table == record_set.name],
            held_back=_held_back(record_set, table, tables),
            has_splits=bool(record_set.splits.by or record_set.splits.files or named_splits(record_set)),
        )
        if roles := _Inference(record_set, table, context).roles():
            found[record_set.name] = roles
    return found


def with_roles(contents: Contents) -> Release:
    """With the evident roles on the fields that declare none."""
    found = {name: roles.by_name for name, roles in roles_in(contents).items() if not roles.is_guess}

    def cast(field: Field, roles: dict[str, str]) -> Field:
        field = replace(field, parts=tuple(cast(part, roles) for part in field.parts))
        if field.role or field.name not in roles:
            return field
        return replace(field, role=roles[field.name], is_role_inferred=True)

    record_sets = (
        replace(r, fields=tuple(cast(field, found[r.name]) for field in r.fields)) if r.name in found else r
        for r in contents.release.record_sets
    )
    return replace(contents.release, record_sets=tuple(record_sets))


def named_splits(record_set: RecordSet) -> set[str]:
    """The splits that its paths name, or else its own name."""
    return set(filter(None, map(split_in, record_set.paths))) or set(filter(None, [split_in(record_set.name)]))


def _held_back(record_set: RecordSet, table: Table, tables: list[tuple[RecordSet, Table]]) -> str | None:
    """The one column of a training table that a test table lacks."""
    if "train" not in map(split_role, named_splits(record_set)):
        return None
    for other, other_table in tables:
        lacking = [name for name in table.names if name not in other_table.columns and name != record_set.splits.by]
        if len(lacking) == 1 < len(table.names) and set(map(split_role, named_splits(other))) == {"test"}:
            return lacking[0]
    return None


@dataclass(frozen=True, kw_only=True)
class _Context:
    file_columns: Collection[str]
    held_back: str | None
    has_splits: bool


@dataclass
class _Sample:
    """Some values of a column."""

    column: Column
    values: list[Any]

    @cached_property
    def texts(self) -> list[str]:
        return list(filter(None, map(as_text, self.values)))

    @cached_property
    def distinct(self) -> int:
        return len(set(self.texts))

    @cached_property
    def words(self) -> float:
        if self.column.type not in ("text", "struct") or not self.texts:
            return 0
        some = self.texts[:: len(self.texts) // 100 + 1]
        return sum(len(_WORD.findall(text[:_SAMPLE_CHARACTERS])) for text in some) / len(some)

    @property
    def is_varied(self) -> bool:
        return 2 * self.distinct > len(self.texts)

    @property
    def is_prose(self) -> bool:
        return self.words >= _WORDY and 4 * self.distinct > len(self.texts)

    @property
    def is_class(self) -> bool:
        return self.column.is_flat and 0 < self.distinct <= min(_MOST_CLASSES, max(len(self.texts) / 2, 2))


def _leaves(column: Column) -> Iterator[Column]:
    """A struct stands for its parts, unless it is one value: a file, the options or an answer."""
    plain = names.plain_name(column.name)
    is_whole = is_embedded_file(column) or names.OPTION_LISTS.fullmatch(plain) or plain in ("answer", "answers")
    if column.parts and not column.depth and not is_whole:
        for part in column.parts:
            yield from _leaves(part)
    else:
        yield column


class _Inference:
    """Gives out the roles in turn, the surest first. `free` has the columns that are left."""

    def __init__(self, record_set: RecordSet, table: Table, context: _Context) -> None:
        self.record_set, self.table, self.context = record_set, table, context
        self.declared: dict[str, list[str]] = defaultdict(list)
        taken = {record_set.splits.by}
        for field in (field for field in record_set.all_fields if field.role and not field.is_role_inferred):
            way = way_to(table, field.header or field.name)
            if way:
                self.declared[field.role].append(way[-1].name)
                taken |= {way[-1].name, *(part.name for part in way[-1].descendants())}
        self.columns = {leaf.name: leaf for column in table.columns.values() for leaf in _leaves(column)}
        self.free = {name: names.plain_name(name) for name in self.columns if name not in taken}
        self.is_headerless = all(names.UNNAMED.fullmatch(name) for name in self.free if name not in self._path_columns)
        self.is_guess = False

    def roles(self) -> Roles | None:
        if not self._may_have_roles():
            return None
        options = self._take("option", self._options)
        label = self._take("label", self._named_label)
        self._drop_split_columns()
        tasks = self._take("task", self._tasks)
        ids = self._take("id", self._ids)
        inputs = self._take("input", lambda: self._inputs(bool(label or options)) or self._sources(label))
        if not label:
            label = self._take("label", lambda: self._unnamed_label(inputs, options))
        elif inputs and not options and "input" not in self.declared:
            inputs += self._take("", lambda: self._judged(label[0]))
        labels = label + self._take("", lambda: self._named(names.ABOUT_THE_LABEL, search=True) if label else [])
        groups = self._take("group", self._groups)
        are_features = not any(map(self._is_rich, inputs)) and not options
        if not inputs and label and self._may_have_features(label[0]):
            inputs = self._take("", lambda: list(self.free))
        if not inputs and not self.declared:
            return None
        if label and options and all(names.DISTRACTORS.fullmatch(names.plain_name(name)) for name in options):
            options = (label[0], *options)
        return Roles(
            inputs=inputs,
            labels=labels,
            options=options,
            groups=groups,
            tasks=tasks,
            ids=ids,
            others=tuple(self.free),
            files=tuple(filter(self._is_file, inputs)),
            lettered=None if options or not label else next(filter(self._lists_options, inputs), None),
            are_features=are_features,
            is_guess=self.is_guess,
            declared=frozenset(name for columns in self.declared.values() for name in columns),
        )

    def _take(self, role: str, infer: Callable[[], Iterable[str]]) -> tuple[str, ...]:
        """Where the source gives a role to any column, no other gets it."""
        found = tuple(self.declared.get(role) or infer())
        for name in found:
            self.free.pop(name, None)
        return found

    def _named(self, pattern: re.Pattern[str], search: bool = False) -> list[str]:
        return [name for name, plain in self.free.items() if (pattern.search if search else pattern.fullmatch)(plain)]

    def _may_have_roles(self) -> bool:
        """Judged by the names alone, so that most tables are not read."""
        if self.declared or self.context.has_splits or self.is_headerless:
            return True
        if {"a", "b", "c"} <= set(self.free.values()):
            return True
        telling = (*names.LABELS, names.INPUTS, names.OPTION_LISTS, names.LABELS_OF_TEXTS)
        return any(map(self._named, telling)) or any(map(is_embedded_file, self.columns.values()))

    @cached_property
    def _rows(self) -> Table:
        rows = self.table.rows
        size = min(rows, _SAMPLE_ROWS, max(_SAMPLE_CELLS // len(self.columns), 20))
        if rows > _SPREAD_UP_TO:
            return self.table.at(np.r_[: size // 2, rows - size // 2 : rows])
        return self.table.at(np.sort(np.random.RandomState(0).permutation(rows)[:size]))

    @cached_property
    def _samples(self) -> dict[str, _Sample]:
        declared = {name: way_to(self.table, name)[-1] for found in self.declared.values() for name in found}
        columns = self.columns | declared
        read = [name for name, column in columns.items() if not _is_bulky(column)]
        rows = self._rows
        if not read:
            values = {}
        elif all(name in self.table.columns for name in read):  # `take` is remembered between builds
            values = dict(zip(read, zip(*rows.take(range(rows.rows), read), strict=True), strict=True))
        else:
            values = dict(zip(read, zip(*part_values(rows, read), strict=True), strict=True))
        return {name: _Sample(column, list(values.get(name, ()))) for name, column in columns.items()}

    @cached_property
    def _path_columns(self) -> list[str]:
        parts = re.findall(r"\{(\w+)", str(self.record_set.options.get("pattern") or ""))
        return [name for name in dict.fromkeys([*parts, *self.table.path_regexes]) if name in self.table.flat]

    def _is_file(self, name: str) -> bool:
        return name in self.context.file_columns or is_embedded_file(self._samples[name].column)

    def _is_rich(self, name: str) -> bool:
        sample = self._samples[name]
        is_named = any(p.fullmatch(names.plain_name(name)) for p in (names.INPUTS, names.LIKELY_INPUTS))
        return self._is_file(name) or sample.is_prose or (is_named and sample.column.type in ("text", "struct"))

    def _options(self) -> list[str]:
        for name in (name for name in self._named(names.OPTION_LISTS) if self.columns[name].depth < 2):
            values = [value for value in self._samples[name].values if value is not None][:100]
            if 2 * sum(len(options_in_cells([value]).texts) > 1 for value in values) > len(values):
                return [name]
        families: dict[str, dict[str, str]] = defaultdict(dict)
        for name, plain in self.free.items():
            if (match := names.OPTION_COLUMN.fullmatch(plain)) and self.columns[name].is_flat:
                families[match["stem"]][match["place"]] = name
        for stem, family in families.items():
            places = sorted(family, key=lambda place: (len(place), place))
            is_run = "abcdefghij".startswith("".join(places)) or "".join(places) in "012345678910"
            # A, B and C are as often the names of measurements, so they need a question or an answer beside them.
            is_asked = places[0] == "a" and (self._named(names.INPUTS) or self._columns_of_letters(len(places)))
            if len(places) > 1 and is_run and (stem or is_asked):
                return [family[place] for place in places]
        return self._named(names.DISTRACTORS) or self._unnamed_options()

    def _columns_of_letters(self, options: int) -> list[str]:
        def has_letters(sample: _Sample) -> bool:
            return sum(text in tuple("ABCDEFGHIJ"[:options]) for text in sample.texts) > 0.8 * len(sample.texts)

        return [name for name in self.free if has_letters(self._samples[name])]

    def _unnamed_options(self) -> list[str]:
        """Without a header: the columns between a question and a last column of letters."""
        columns = [name for name in self.free if names.UNNAMED.fullmatch(name)] if self.is_headerless else []
        start = next((at for at, name in enumerate(columns) if self._samples[name].is_prose), len(columns))
        between = columns[start + 1 : -1]
        if not 2 <= len(between) <= 10:
            return []
        answers = self._samples[columns[-1]].texts
        places = "ABCDEFGHIJ"[: len(between)] + ("0123456789"[: len(between) + 1] if len(between) > 2 else "")
        are_texts = all(self.columns[name].type == "text" for name in between)
        fitting = sum(len(text) == 1 and text.upper() in places and (are_texts or text.isalpha()) for text in answers)
        return between if fitting > 0.8 * len(answers) else []

    def _named_label(self) -> list[str]:
        has_text = bool(self._named(names.INPUTS))
        is_point = "x" in self.free.values()
        for name in (name for pattern in names.LABELS for name in self._named(pattern)):
            sample = self._samples[name]
            is_caption = not has_text and sample.column.type == "text" and sample.is_varied and len(sample.texts) > 9
            is_caption &= not names.JUDGED.fullmatch(self.free[name])
            if sample.texts and not is_caption and not (is_point and self.free[name] == "y"):
                return [name]
        return [name for name in self.free if name == self.context.held_back or self._is_blank_in_test(name)][:1]

    def _is_blank_in_test(self, name: str) -> bool:
        by = self.record_set.splits.by
        if by not in self._samples or not self._samples[name].values:
            return False
        pairs = set(zip(self._samples[by].values, (v is None for v in self._samples[name].values), strict=True))
        states = {(split_role(str(split)), is_blank) for split, is_blank in pairs}
        return {("train", False), ("test", True)} <= states and not {("train", True), ("test", False)} & states

    def _unnamed_label(self, inputs: tuple[str, ...], options: tuple[str, ...]) -> list[str]:
        if not inputs:
            return self._last_class()
        named = [name for name in self._named(names.LABELS_OF_TEXTS) if self._samples[name].texts]
        if options:  # a subject or a category is not the answer
            named = [name for name in named if names.FREE_ANSWERS.search(self.free[name])]
            named = self._columns_of_letters(len(options)) or named
        if named:
            return named[:1]
        classes = [name for name in self.free if self._samples[name].is_class and self._samples[name].distinct > 1]
        if self.is_headerless and options:
            classes = list(self.free)[-1:]
        elif options or len(self.free) != 1 or not (self.is_headerless or self.context.has_splits):
            return []
        classes = [name for name in classes if not names.GROUPS.fullmatch(self.free[name])]
        self.is_guess |= bool(classes)
        return classes

    def _last_class(self) -> list[str]:
        """By custom, a table of features ends with its class."""
        if len(self.free) <= _FEWEST_FEATURES or not (self.is_headerless or self.context.has_splits):
            return []
        name = list(self.free)[-1]
        sample = self._samples[name]
        if not sample.is_class or not 1 < sample.distinct <= _FEW_CLASSES or not self._may_have_features(name):
            return []
        self.is_guess = True
        return [name]

    def _sources(self, label: tuple[str, ...]) -> list[str]:
        is_text = label and self._samples[label[0]].is_prose
        return [name for name in self._named(names.SOURCES) if is_text and self._samples[name].is_prose]

    def _judged(self, label: str) -> list[str]:
        """Beside a label that says whether it is right, an answer is an input."""
        if not self._samples[label].is_class or names.JUDGED.fullmatch(names.plain_name(label)):
            return []
        many = 2 * self._samples[label].distinct
        return [name for name in self._named(names.JUDGED) if self._samples[name].distinct > many]

    def _drop_split_columns(self) -> None:
        for name in list(self.free):
            sample = self._samples[name]
            if sample.is_class and all(map(is_split_name, set(sample.texts))):
                del self.free[name]

    def _tasks(self) -> list[str]:
        from_paths = [name for name in self._path_columns if name in self.free]
        tasks = [name for name in from_paths if not all(map(_SHARD.fullmatch, set(self._samples[name].texts)))]
        for name in from_paths:
            self.free.pop(name)
        return tasks or [name for name in self._named(names.TASKS) if self._samples[name].is_class]

    def _ids(self) -> list[str]:
        def is_id(name: str, plain: str) -> bool:
            sample = self._samples[name]
            if not sample.column.is_flat or sample.is_prose or self._is_file(name):
                return False
            if names.IDS.fullmatch(plain) or (name == "column_1" and _counts_up(sample)):
                return True
            is_key = self.record_set.key == (name,) and "key" not in self.record_set.inferred
            is_content = self._is_rich(name) or names.SUBJECTS_OF_TEXTS.fullmatch(plain)
            return not is_content and sample.is_varied and bool(is_key or names.ID_ENDINGS.fullmatch(plain))

        return [name for name, plain in self.free.items() if is_id(name, plain)]

    def _inputs(self, has_label: bool) -> list[str]:
        """Texts and files. Empty for a table of features."""
        is_for_models = has_label or self.context.has_splits
        files = [n for n in self.free if self._is_file(n) and not names.MASKS.search(self.free[n])]
        texts = [n for n in self.free if self._samples[n].words and n not in files]
        named = [n for n in texts if names.INPUTS.fullmatch(self.free[n])]
        likely = [n for n in texts if names.LIKELY_INPUTS.fullmatch(self.free[n])]
        prose = [
            name
            for name in texts
            if self._samples[name].is_prose
            and self.columns[name].is_flat
            and not any(p.search(self.free[name]) for p in (names.REMARKS, names.ABOUT_THE_LABEL))
            and not names.LABELS_OF_TEXTS.fullmatch(self.free[name])
        ]
        is_narrow = len(self.free) - len({*prose, *likely}) <= _MOST_BESIDE_A_TEXT
        if any(self._samples[name].is_prose or self._samples[name].is_varied for name in named):
            if not is_for_models and self.record_set.references:
                return []
            found = named + likely
        elif is_for_models and (is_narrow or any(self._samples[name].words >= _LONG for name in prose)):
            is_told = any(self._samples[name].is_varied for name in likely)
            found = named + likely + prose if prose or is_told else []
            self.is_guess |= bool(found) and not likely and not has_label
        elif self.is_headerless and is_narrow:
            found, self.is_guess = prose, True
        else:
            found = []
        is_embedded = any(is_embedded_file(self.columns[name]) for name in files)
        if not found and not (is_embedded or has_label or self._named(names.LABELS_OF_TEXTS)):
            return []
        subjects = self._named(names.SUBJECTS_OF_TEXTS) if found else []
        return [name for name in self.free if name in {*files, *found, *subjects}]

    def _groups(self) -> list[str]:
        named = self._named(names.GROUPS)
        return [name for name in self.free if name == self.record_set.splits.group or name in named]

    def _may_have_features(self, label: str) -> bool:
        """A table that refers to others is part of a database, or lists recordings."""
        if label in self.declared.get("label", ()):
            return True
        if self.record_set.references or self.context.file_columns or len(self.free) < 2:
            return False
        return self._samples[label].is_class or self._samples[label].column.type in ("integer", "float")

    def _lists_options(self, name: str) -> bool:
        """A tenth is enough, since a table may have many tasks."""
        texts = self._samples[name].texts[::3] if self._samples[name].column.type == "text" else []
        return 10 * sum(len(options_in_question(text).texts) > 1 for text in texts) > len(texts)


def _is_bulky(column: Column) -> bool:
    """Files and arrays of numbers are large, and their values tell nothing of their role."""
    has_files = any(part.type == "binary" for part in (column, *column.descendants()))
    return has_files or (column.type == "float" and column.depth > 0) or (column.type == "integer" and column.depth > 1)


def _counts_up(sample: _Sample) -> bool:
    """As the row numbers that pandas writes without a name. They start again in each file."""
    numbers = [value for value in sample.values if isinstance(value, int)]
    return len(numbers) > 1 and bool(np.mean(np.diff(numbers) > 0) > 0.7)
