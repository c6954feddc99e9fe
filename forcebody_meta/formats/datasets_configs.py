"""Which files `datasets` reads for each split of a config, whether a card names them or leaves it to guess."""

import re
from collections.abc import Iterable, Sequence

from forcebody_meta.core.model import Json
from forcebody_meta.core.text import as_list
from forcebody_meta.storage.paths import is_safe, matching

from .datasets_view import SPLIT_KEYWORDS, builder_of, files_of_commonest_kind

DEFAULT_CONFIG = "default"
EACH_TASK = "{task}"  # in a source's `card.configs`

SplitFiles = dict[str, list[str]]

_SHARD = re.compile(r"data/([^/]+)-\d{5}-of-\d{5}[^/]*\.[^/]*")
_EDGE = "[-._ 0-9]"
_IN_A_FOLDER = {word: re.compile(rf"(^|/|{_EDGE}){word}({_EDGE}[^/]*)?/") for word in SPLIT_KEYWORDS}
_IN_A_NAME = {word: re.compile(rf"(^|/|{_EDGE}){word}{_EDGE}[^/]*$") for word in SPLIT_KEYWORDS}
_ANY_KEYWORD = re.compile("|".join(SPLIT_KEYWORDS))
_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def guessed_splits(paths: Iterable[str]) -> SplitFiles:
    """Without `data_files`. Shards name their split, or else folders do, or else file names; or all is `train`."""
    known = [path for path in paths if builder_of(path) is not None]
    splits: SplitFiles = {}
    for path in known:
        if shard := _SHARD.fullmatch(path):
            splits.setdefault(shard[1], []).append(path)
    named = list(filter(_ANY_KEYWORD.search, known))
    splits = splits or _by_keyword(named, _IN_A_FOLDER) or _by_keyword(named, _IN_A_NAME) or {"train": known}
    return {split: files for split, own in splits.items() if (files := files_of_commonest_kind(own))}


def split_of_shard(path: str) -> str | None:
    """data/train_sft-00000-of-00002.parquet names its split outright."""
    shard = _SHARD.fullmatch(path)
    return shard[1] if shard else None


def _by_keyword(paths: Sequence[str], regexes: dict[str, re.Pattern[str]]) -> SplitFiles:
    splits: dict[str, dict[str, None]] = {}
    for word, regex in regexes.items():
        for path in filter(regex.search, paths):
            splits.setdefault(SPLIT_KEYWORDS[word], {})[path] = None
    return {split: list(files) for split, files in splits.items()}


def guessed_split(paths: Iterable[str]) -> str:
    """The one split that it would make of these files, such as `test` of test.jsonl; otherwise `train`."""
    paths = list(paths)
    taken = guessed_splits(paths)
    # A few names such as test_1.jpg among many do not make a test set of them all.
    splits = list(taken) if 2 * sum(map(len, taken.values())) >= len(files_of_commonest_kind(paths)) else []
    return splits[0] if len(splits) == 1 else "train"


def config_files(config: Json, paths: Sequence[str]) -> SplitFiles:
    """A split whose patterns match nothing has an empty list."""
    folder = f"{str(config['data_dir']).strip('/')}/".removeprefix("./") if config.get("data_dir") else ""
    inside = [path.removeprefix(folder) for path in paths if path.startswith(folder)]
    splits = {
        split: files_of_commonest_kind(matching(filter(is_safe, patterns), inside))
        for split, patterns in split_patterns(config).items()
    }
    return {split: [folder + path for path in own] for split, own in (splits or guessed_splits(inside)).items()}


def split_patterns(config: Json) -> SplitFiles:
    """`data_files` is a pattern, a list of patterns, or a list of splits with theirs."""
    splits: SplitFiles = {}
    for entry in as_list(config.get("data_files")):
        split, patterns = (entry.get("split"), entry.get("path")) if isinstance(entry, dict) else ("train", entry)
        splits.setdefault(str(split), []).extend(map(str, as_list(patterns)))
    return splits


def expanded_configs(configs: Sequence[Json], paths: Sequence[str]) -> list[Json]:
    """An entry with `{task}` in its name stands for a config for each text that fits there in its paths."""
    taken = {config.get("config_name") for config in configs}
    expanded = []
    for config in configs:
        if EACH_TASK not in str(config.get("config_name")):
            expanded.append(config)
            continue
        filled = (with_task(config, task) for task in _tasks_of(config, paths))
        expanded += [own for own in filled if own["config_name"] not in taken]
    return expanded


def _tasks_of(config: Json, paths: Sequence[str]) -> list[str]:
    """Those that have files for every split."""
    folder = f"{str(config['data_dir']).strip('/')}/" if config.get("data_dir") else ""
    data = [path for path in paths if builder_of(path) is not None]
    found = []
    for patterns in (split_patterns(config) or {"": ["**"]}).values():
        regexes = [_task_regex(folder + pattern) for pattern in patterns if EACH_TASK in folder + pattern]
        if regexes:
            found.append({match["task"] for regex in regexes for match in map(regex.fullmatch, data) if match})
    return sorted(set.intersection(*found)) if found else []


def _task_regex(pattern: str) -> re.Pattern[str]:
    pieces = re.split(r"(\{task\}|\*\*/|\*\*|\*|\?)", pattern.removeprefix("./"))
    text = "".join("(?P=task)" if piece == EACH_TASK else _WILDCARDS.get(piece, re.escape(piece)) for piece in pieces)
    return re.compile(text.replace("(?P=task)", "(?P<task>[^/]+)", 1))


def with_task(config: Json, task: str) -> Json:
    def filled(value: object) -> object:
        if isinstance(value, dict):
            return {key: filled(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(filled, value))
        return value.replace(EACH_TASK, task) if isinstance(value, str) else value

    return {key: filled(value) for key, value in config.items()}
