"""Infers the roles of one table from the names of its columns and a sample of its rows."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from forcebody_meta.core.model import RecordSet
from forcebody_meta.core.text import listing
from forcebody_meta.core.vocabulary import split_role
from forcebody_meta.data.tables.columns import Column
from forcebody_meta.data.tables.parts import is_embedded_file, part_values, way_to
from forcebody_meta.data.tables.table import Table

from . import role_names as names
from .options import options_in_cells, options_in_question
from .patterns import is_split_name
from .pointed_options import families_in, pointed_options
from .role_samples import ColumnSample, counts_up, is_bulky

_SAMPLE_ROWS = 1000
_SAMPLE_CELLS = 50_000
_SPREAD_UP_TO = 200_000  # rows. Of a longer table, only the two ends are read
_FEW_CLASSES = 10
_FEWEST_FEATURES = 3
_FEWEST_FLAGS = 3
_LONG_WORDS = 8
_NEARLY_ALL = 0.95
_SHARE_OF_LETTERS = 0.8  # of a column's values that name an option, if it is the answer
_MOST_BESIDE_A_TEXT = 3  # other columns, in a table whose text has no telling name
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
    are_flags: bool = False  # the labels are a column of 0 and 1 for each class, and together make one label
    is_guess: bool = False  # no name bears it out, so `build` does not publish it
    declared: frozenset[str] = frozenset()

    @property
    def label(self) -> str | None:
        return next(iter(self.labels), None)

    @property
    def label_columns(self) -> tuple[str, ...]:
        return self.labels if self.are_flags else self.labels[:1]

    @property
    def by_name(self) -> dict[str, str]:
        roles = ("id", "task", "group", "input", "label", "option")
        role_of = {name: role for role in roles for name in getattr(self, f"{role}s")}
        return role_of | dict.fromkeys(self.labels, "label")

    def assumed(self, *roles: str) -> str:
        """Such as "the input is `text`; the label is `y`". Empty if the source declares them all."""
        clauses = []
        for role in roles:
            columns = self.label_columns if role == "label" else getattr(self, f"{role}s")
            if role == "option" and self.lettered and "input" not in roles:
                clauses.append(f"the options are listed in `{self.lettered}`")
            elif not self.declared.issuperset(columns):
                subject = f"{role} is" if len(columns) == 1 and role != "option" else f"{role}s are"
                clauses.append(f"the {subject} {listing((f'`{name}`' for name in columns), 5)}")
        return "; ".join(clauses)


@dataclass(frozen=True, kw_only=True)
class TableContext:
    file_columns: Collection[str]
    held_back: str | None
    has_splits: bool


def _leaves(column: Column) -> Iterator[Column]:
    """A struct stands for its parts, unless it is one value: a file, the options or an answer."""
    plain = names.plain_name(column.name)
    is_whole = is_embedded_file(column) or names.OPTION_LISTS.fullmatch(plain) or plain in ("answer", "answers")
    if column.parts and not column.depth and not is_whole:
        for part in column.parts:
            yield from _leaves(part)
    else:
        yield column


class RoleInference:
    """Gives out the roles in turn, the surest first. `free` has the columns that are left."""

    def __init__(self, record_set: RecordSet, table: Table, context: TableContext) -> None:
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
        self.pointer: str | None = None  # the column whose values showed which are the options

    def roles(self) -> Roles | None:
        if not self._may_have_roles():
            return None
        options = self._take("option", self._options)
        label = self._take("label", lambda: self._named_label(bool(options)))
        self._drop_split_columns()
        tasks = self._take("task", self._tasks)
        ids = self._take("id", self._ids)
        inputs = self._take("input", lambda: self._inputs(bool(label or options)) or self._sources(label))
        flags = self._take("", self._flags) if inputs and not label and not options else ()
        if not label:
            label = flags or self._take("label", lambda: self._unnamed_label(inputs, options))
        elif inputs and not options and "input" not in self.declared:
            inputs += self._take("", lambda: self._judged(label[0]))
        labels = flags or label + self._take(
            "", lambda: self._named(names.ABOUT_THE_LABEL, search=True) if label else []
        )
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
            are_flags=bool(flags),
            is_guess=self.is_guess or bool(flags),
            declared=frozenset(name for columns in self.declared.values() for name in columns),
        )

    def _take(self, role: str, infer: Callable[[], Iterable[str]]) -> tuple[str, ...]:
        """Where the source gives a role to any column, no other gets it."""
        columns = tuple(self.declared.get(role) or infer())
        for name in columns:
            self.free.pop(name, None)
        return columns

    def _named(self, pattern: re.Pattern[str], search: bool = False) -> list[str]:
        return [name for name, plain in self.free.items() if (pattern.search if search else pattern.fullmatch)(plain)]

    def _may_have_roles(self) -> bool:
        """Judged by the names alone, so that most tables are not read."""
        if self.declared or self.context.has_splits or self.is_headerless:
            return True
        if {"a", "b", "c"} <= set(self.free.values()):
            return True
        has_list = any(column.type == "text" and column.depth == 1 for column in self.columns.values())
        if (has_list or families_in(self.free) or len(self.free) == 2) and not self.record_set.references:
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
    def _samples(self) -> dict[str, ColumnSample]:
        declared = {name: way_to(self.table, name)[-1] for with_role in self.declared.values() for name in with_role}
        columns = self.columns | declared
        read = [name for name, column in columns.items() if not is_bulky(column)]
        rows = self._rows
        if not read:
            values = {}
        elif all(name in self.table.columns for name in read):  # `take` is remembered between builds
            values = dict(zip(read, zip(*rows.take(range(rows.rows), read), strict=True), strict=True))
        else:
            values = dict(zip(read, zip(*part_values(rows, read), strict=True), strict=True))
        return {name: ColumnSample(column, list(values.get(name, ()))) for name, column in columns.items()}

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
        return self._named(names.DISTRACTORS) or self._unnamed_options() or self._pointed_options()

    def _pointed_options(self) -> list[str]:
        options, self.pointer = pointed_options(self.free, self._samples) or ([], None)
        return options

    def _columns_of_letters(self, options: int) -> list[str]:
        def has_letters(sample: ColumnSample) -> bool:
            return sum(text in tuple("ABCDEFGHIJ"[:options]) for text in sample.texts) > _SHARE_OF_LETTERS * len(
                sample.texts
            )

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
        return between if fitting > _SHARE_OF_LETTERS * len(answers) else []

    def _named_label(self, has_options: bool) -> list[str]:
        if self.pointer:
            return [self.pointer]
        has_text = has_options or bool(self._named(names.INPUTS))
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

    def _flags(self) -> list[str]:
        """A column of 0 and 1 for each class, where the table has little else beside its inputs."""
        flags = [n for n, plain in self.free.items() if self._samples[n].is_flag and not names.PROPERTIES.match(plain)]
        is_block = len(flags) >= max(_FEWEST_FLAGS, len(self.free) - 1)
        return flags if is_block and not self._named(names.LABELS_OF_TEXTS) else []

    def _unnamed_label(self, inputs: tuple[str, ...], options: tuple[str, ...]) -> list[str]:
        if not inputs:
            return self._last_class()
        named = [name for name in self._named(names.LABELS_OF_TEXTS) if self._samples[name].texts]
        if options:  # a subject or a category is not the answer
            named = [name for name in named if names.FREE_ANSWERS.search(self.free[name])]
            named = self._columns_of_letters(len(options)) or named
        if named:
            return named[:1]
        classes = [name for name in self.free if self._samples[name].is_class and self._samples[name].sorts_rows]
        if self.is_headerless and options:
            classes = list(self.free)[-1:]
        elif options or not (self.is_headerless or self.context.has_splits or self._is_text_and_class):
            return []
        elif len(self.free) != 1:
            classes = self._placed_class(classes, inputs)
        classes = [name for name in classes if not names.GROUPS.fullmatch(self.free[name])]
        self.is_guess |= bool(classes)
        return classes

    @cached_property
    def _is_text_and_class(self) -> bool:
        """Whatever its two columns are called."""
        samples = [self._samples[name] for name in self.columns]
        has_class = any(sample.is_class and 1 < sample.distinct <= _FEW_CLASSES for sample in samples)
        return len(samples) == 2 and has_class and any(sample.words >= _LONG_WORDS for sample in samples)

    def _placed_class(self, classes: list[str], inputs: tuple[str, ...]) -> list[str]:
        """The only column of few values that every row has. Among several, the only one next to an input."""
        order = list(self.columns)
        few = [
            name
            for name in classes
            if (sample := self._samples[name]).distinct <= _FEW_CLASSES
            and len(sample.texts) == len(sample.values)
            and not names.REMARKS.search(self.free[name])
            and not names.CIRCUMSTANCES.search(self.free[name])
        ]
        places = {order.index(name) + step for name in inputs if name in order for step in (-1, 1)}
        few = few if len(few) == 1 else [name for name in few if order.index(name) in places]
        return few if len(few) == 1 else []

    def _last_class(self) -> list[str]:
        """By custom, a table of features ends with its class. It may have many if it alone is in words."""
        if len(self.free) <= _FEWEST_FEATURES or not (self.is_headerless or self.context.has_splits):
            return []
        filled = [name for name in self.free if self._samples[name].texts]  # a comma may end each line
        if not filled:
            return []
        worded = [name for name in filled if self.columns[name].type == "text"]
        is_apart = worded in (filled[:1], filled[-1:])
        name = filled[-1]
        if is_apart and not (self._samples[name].is_class and self._samples[name].distinct <= _FEW_CLASSES):
            name = worded[0]
        sample = self._samples[name]
        is_few = sample.distinct <= _FEW_CLASSES or (is_apart and name == filled[-1])
        if not sample.is_class or sample.distinct < 2 or not is_few or not self._may_have_features(name):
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
        has_content = any(map(is_embedded_file, self.columns.values()))

        def is_id(name: str, plain: str) -> bool:
            sample = self._samples[name]
            if not sample.column.is_flat or sample.is_prose or self._is_file(name):
                return False
            if names.IDS.fullmatch(plain) or (name == "column_1" and counts_up(sample)):
                return True
            if has_content and names.FILE_NAMES.fullmatch(plain):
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
        if any(self._samples[name].distinct > _NEARLY_ALL * len(self._samples[name].texts) for name in prose):
            prose = [name for name in prose if not self._samples[name].has_stock_phrases]
        is_narrow = len(self.free) - len({*prose, *likely}) <= _MOST_BESIDE_A_TEXT
        if any(self._samples[name].is_prose or self._samples[name].is_varied for name in named):
            if not is_for_models and self.record_set.references:
                return []
            chosen = named + likely
        elif is_for_models and (is_narrow or any(self._samples[name].words >= _LONG_WORDS for name in prose)):
            is_told = any(self._samples[name].is_varied for name in likely)
            chosen = named + likely + prose if prose or is_told else []
            self.is_guess |= bool(chosen) and not likely and not has_label
        elif (self.is_headerless and is_narrow) or self._is_text_and_class:
            chosen, self.is_guess = prose, True
        else:
            chosen = []
        is_embedded = any(is_embedded_file(self.columns[name]) for name in files)
        if not chosen and not (is_embedded or has_label or self._named(names.LABELS_OF_TEXTS)):
            return []
        subjects = self._named(names.SUBJECTS_OF_TEXTS) if chosen else []
        return [name for name in self.free if name in {*files, *chosen, *subjects}]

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
