"""What a draft had to decide about its tables, and the data cannot confirm. Each completes "Not understood: "."""

from collections.abc import Iterable, Iterator, Sequence

from forcebody_meta.core.model import Json, RecordSet
from forcebody_meta.core.split_words import SPLIT_WORD, held_out_role
from forcebody_meta.core.text import listing
from forcebody_meta.data.contents import Contents
from forcebody_meta.data.infer.part_names import PLACEHOLDERS
from forcebody_meta.formats.datasets_configs import guessed_split, split_of_shard
from forcebody_meta.storage.patterns import PART, pattern_regex

_GUESSED_PARTS = ("subset", "task", "subject")
_MOST_SPLITS = 3
_MOST_VARIANTS = 6


def guesses(document: Json, contents: Contents, *, is_default_given: bool) -> Iterator[str]:
    if "configs" in document.get("card", {}):  # their author has said it all
        return
    entries = {name: entry for name, entry in document["tables"].items() if "path" in entry and "columns" in entry}
    tables = [(entry, contents.release.tables[name]) for name, entry in entries.items()]
    if pooled := [path for entry, table in tables for path in _held_out_in_train(entry, table)]:
        yield f"whether {_quoted(pooled)} is held out. It is served as `train`; if that is wrong, give it `splits`."
    if folders := [name for entry, table in tables for name in _guessed_splits(entry, table)]:
        yield f"whether the folders {_quoted(folders)} are splits, as drafted. If not, move that part to `tasks`."
    if folders := [name for entry, table in tables for name in _possible_splits(entry, table)]:
        yield f"whether the folders {_quoted(folders)} are splits. If so, name that part in `splits.by`."
    if names := [table.name for entry, table in tables if _may_be_variants(entry, table)]:
        yield f"whether the files of {_quoted(names)} are parts of one table, as drafted, or versions of each other."
    main = document.get("card", {}).get("default_config")
    if "path" in document["tables"].get(main, ()) and not is_default_given and (rivals := _rivals(main, document)):
        yield f"which table is the main one: `{main}`, as drafted, or {_quoted(rivals)}. See `card.default_config`."


def _values(entry: Json, part: str, paths: Sequence[str]) -> list[str]:
    matches = filter(None, map(pattern_regex(entry["path"]).fullmatch, paths))
    return sorted({value for match in matches if (value := match.groupdict().get(part))})


def _held_out_in_train(entry: Json, table: RecordSet) -> list[str]:
    is_all_train = "splits" not in entry and guessed_split(table.paths) == "train"
    return list(filter(held_out_role, table.paths)) if is_all_train else []


def _guessed_splits(entry: Json, table: RecordSet) -> list[str]:
    values = _values(entry, entry.get("splits", {}).get("by", ""), table.paths)
    return [] if any(map(SPLIT_WORD.search, values)) or all(map(split_of_shard, table.paths)) else values


def _possible_splits(entry: Json, table: RecordSet) -> list[str]:
    """Two or three sibling folders with like tables, such as seen/ and unseen/."""
    for part in PART.finditer(entry["path"].rpartition("/")[0]) if "splits" not in entry else ():
        if PLACEHOLDERS.fullmatch(part[1]) or part[1] in _GUESSED_PARTS:
            values = _values(entry, part[1], table.paths)
            if 1 < len(values) <= _MOST_SPLITS and guessed_split(table.paths) == "train":
                return values
    return []


def _may_be_variants(entry: Json, table: RecordSet) -> bool:
    """A few files, pooled on no evidence but their columns."""
    return "splits" not in entry and 1 < len(_values(entry, "name", table.paths)) <= _MOST_VARIANTS


def _rivals(main: str, document: Json) -> list[str]:
    """The tables that have as much to show for being the main one, apart from their size."""
    sets = (entry for section in ("arrays", "files") for entry in document.get(section, {}).values())
    with_files = {entry["row"].partition(".")[0] for entry in sets if "row" in entry}

    def standing(name: str) -> tuple[bool, ...]:
        entry = document["tables"][name]
        return "tasks" in entry, bool({"by", "files", "lists"} & set(entry.get("splits", ()))), name in with_files

    return [name for name in document["tables"] if name != main and standing(name) >= standing(main)]


def _quoted(names: Iterable[str]) -> str:
    return listing((f"`{name}`" for name in dict.fromkeys(names)), _MOST_SPLITS)
