"""What the `meta` folder says of the episodes and tasks."""

import json
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from forcebody_meta.core.findings import Finding, Unreadable
from forcebody_meta.core.model import Json
from forcebody_meta.core.text import as_list, claim, identifier
from forcebody_meta.formats.recording import Damaged, NotSupported
from forcebody_meta.formats.robots.lerobot import EPISODE
from forcebody_meta.formats.robots.lerobot_info import INFO, Info, parse_info
from forcebody_meta.formats.tabular import parquet
from forcebody_meta.storage.base import Store
from forcebody_meta.storage.paths import matching

_BOOKKEEPING = re.compile(r"(stats|data|videos|meta)/.*|dataset_(from|to)_index|episode_index|tasks|length")
_CAMERA_PREFIX = re.compile(r"^observation\.images?\.")
_STATS = "stats/"


@dataclass(frozen=True, kw_only=True)
class Clip:
    path: str
    span: tuple[int, int] | None = None  # of frames, in a file that has several episodes


@dataclass(frozen=True, kw_only=True)
class Episode:
    """As it is stated. Its files need not exist."""

    index: int
    tasks: list[str]
    length: int
    path: str  # of its frames
    clips: dict[str, Clip]  # by camera
    indices: tuple[int, int] | None = None  # of its first frame and the one after its last, over the whole dataset
    extras: Json = field(default_factory=dict)


class Catalogue:
    """Its constructor and its properties raise Unreadable."""

    def __init__(self, store: Store, root: str, paths: Collection[str]) -> None:
        """`root` is the dataset's folder with its slash, and `paths` are the release's files."""
        self.store, self.root, self.info_path = store, root, root + INFO
        self.paths = dict.fromkeys(path for path in paths if path.startswith(root))
        try:
            self.info: Info = parse_info(store.read_metadata(self.info_path))
        except Damaged as error:
            code = NotSupported.code if isinstance(error, NotSupported) else "damaged-file"
            raise Unreadable(Finding(code, f"It cannot be read: {error}.", self.info_path, severity="error")) from None

    def _matching(self, pattern: str) -> list[str]:
        return [self.root + path for path in matching([pattern], [path[len(self.root) :] for path in self.paths])]

    @cached_property
    def frame_files(self) -> list[str]:
        return sorted(self._matching(self.info.pattern()))

    def video_files(self, camera: str) -> list[str]:
        return self._matching(self.info.pattern(camera))

    @cached_property
    def camera_names(self) -> dict[str, str]:
        """`top` for `observation.images.top`."""
        taken = {"signals"}
        return {key: claim(identifier(_CAMERA_PREFIX.sub("", key)), taken) for key in self.info.cameras}

    @cached_property
    def episode_files(self) -> list[str]:
        return self._required("meta/episodes/*/*.parquet" if self.info.shares_files else "meta/episodes.jsonl")

    @cached_property
    def task_file(self) -> str:
        return self._required("meta/tasks.parquet" if self.info.shares_files else "meta/tasks.jsonl")[0]

    @property
    def overall_stats_file(self) -> str | None:
        return next(iter(self._matching("meta/stats.json")), None)

    @property
    def episode_stats_files(self) -> list[str]:
        return self.episode_files if self.info.shares_files else self._matching("meta/episodes_stats.jsonl")

    def _required(self, pattern: str) -> list[str]:
        if paths := sorted(self._matching(pattern)):
            return paths
        message = f"LeRobot {self.info.codebase_version} needs {self.root}{pattern}, which is absent."
        raise Unreadable(Finding("missing-file", message, self.info_path, fix="Restore it."))

    @cached_property
    def episodes(self) -> list[Episode]:
        """In the order in which they are listed."""
        episodes = []
        for path in self.episode_files:
            for line, entry in self.entries(path, lambda name: not name.startswith(_STATS)):
                try:
                    episodes.append(self._episode(entry))
                except (KeyError, TypeError, ValueError, OverflowError) as error:
                    raise _malformed(path, line, error) from None
        return _with_last_frames(episodes)

    def _episode(self, entry: Json) -> Episode:
        index, info = int(entry[EPISODE]), self.info

        def path(camera: str | None, prefix: str) -> str:
            if not info.shares_files:
                return self.root + info.path(camera, episode_index=index, episode_chunk=index // info.chunks_size)
            numbers = {name: int(entry[f"{prefix}/{name}"]) for name in ("chunk_index", "file_index")}
            return self.root + info.path(camera, **numbers)

        def clip(camera: str) -> Clip:
            prefix, span = f"videos/{camera}", None
            if info.shares_files:
                start, stop = (round(entry[f"{prefix}/{end}_timestamp"] * info.fps) for end in ("from", "to"))
                span = start, stop
            return Clip(path=path(camera, prefix), span=span)

        return Episode(
            index=index,
            tasks=list(map(str, as_list(entry.get("tasks")))),
            length=int(entry["length"]),
            path=path(None, "data"),
            clips={camera: clip(camera) for camera in info.cameras},
            indices=(int(entry["dataset_from_index"]), int(entry["dataset_to_index"])) if info.shares_files else None,
            extras={name: value for name, value in entry.items() if not _BOOKKEEPING.fullmatch(name)},
        )

    @cached_property
    def tasks(self) -> list[Json]:
        """Each with `task_index` and `task`. Format 3.0 keeps the text in the index of a data frame."""
        tasks = []
        for line, entry in self.entries(self.task_file):
            try:
                text = entry.pop("__index_level_0__" if "task" not in entry and self.info.shares_files else "task")
                tasks.append({"task_index": int(entry.pop("task_index")), "task": str(text)} | entry)
            except (KeyError, TypeError, ValueError, OverflowError) as error:
                raise _malformed(self.task_file, line, error) from None
        return tasks

    def stated_stats(self) -> dict[int | None, Json]:
        """By episode, feature and statistic. Under None are those of the whole dataset."""
        stats: dict[int | None, Json] = {}
        for path in self.episode_stats_files:
            for _, entry in self.entries(path, lambda name: name == EPISODE or name.startswith(_STATS)):
                own = entry["stats"] if isinstance(entry.get("stats"), dict) else {}
                for name in (name for name in entry if name.startswith(_STATS)):
                    feature, _, statistic = name.removeprefix(_STATS).rpartition("/")
                    own.setdefault(feature, {})[statistic] = entry[name]
                if isinstance(entry.get(EPISODE), int):
                    stats[entry[EPISODE]] = own
        if overall := self.overall_stats_file:
            stats[None] = _object(self.store.read_metadata(overall), overall, None)
        return stats

    def entries(self, path: str, is_wanted: Callable[[str], bool] = bool) -> Iterator[tuple[int | None, Json]]:
        """The rows of a file under `meta`, each with its line. `is_wanted` chooses the columns of Parquet."""
        with self.store.open(path) as file:
            if path.endswith(".jsonl"):
                yield from ((line, _object(text, path, line)) for line, text in enumerate(file, 1) if text.strip())
                return
            footer = parquet.footer(path, file)
            names, groups = list(filter(is_wanted, footer.schema.names)), range(len(footer.group_rows))
            for _, _, batch in parquet.batches(path, file, names, groups):
                yield from ((None, entry) for entry in batch.to_pylist())


def _with_last_frames(episodes: list[Episode]) -> list[Episode]:
    """Some writers give the last frame's time as `to_timestamp`. LeRobot reads that frame all the same."""
    starts = {(clip.path, clip.span[0]) for episode in episodes for clip in episode.clips.values() if clip.span}

    def whole(clip: Clip, length: int) -> Clip:
        start, stop = clip.span or (0, length)
        lacks_last = stop == start + length - 1 and (clip.path, stop) not in starts
        return replace(clip, span=(start, stop + 1)) if lacks_last else clip

    return [replace(e, clips={camera: whole(clip, e.length) for camera, clip in e.clips.items()}) for e in episodes]


def _object(text: bytes, path: str, line: int | None) -> Json:
    try:
        value: Any = json.loads(text)
    except (ValueError, RecursionError):
        value = None
    if not isinstance(value, dict):
        raise Unreadable(Finding("damaged-file", "It cannot be read: a JSON object is needed here.", path, line))
    return value


def _malformed(path: str, line: int | None, error: Exception) -> Unreadable:
    why = f"lacks `{error.args[0]}`" if isinstance(error, KeyError) else "has something else where a number is needed"
    return Unreadable(Finding("damaged-file", f"It cannot be read: an entry {why}.", path, line))
