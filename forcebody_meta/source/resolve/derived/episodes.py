"""`derive.episodes` and `derive.tasks`: the rows of a LeRobot dataset's `meta` folder, tied to their files."""

import json
from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from forcebody_meta.core.model import Json
from forcebody_meta.core.text import claim
from forcebody_meta.data.lerobot.catalogue import Catalogue, Clip, Episode
from forcebody_meta.data.lerobot.frames import Run, run_of, runs_by_episode
from forcebody_meta.formats.robots.lerobot import EPISODE
from forcebody_meta.formats.robots.lerobot_info import roots_among
from forcebody_meta.source.resolve.inventory import report_missing
from forcebody_meta.source.specs import DeriveSpec
from forcebody_meta.storage.paths import tidy

from .rows import Files, Rows

SIGNALS = "signals"  # starts the names of the columns on the file of frames


def rows_of_episodes(recipe: DeriveSpec, files: Files) -> Rows | None:
    """Raises Unreadable."""
    info = recipe.episodes or recipe.tasks or ""
    if tidy(info) not in files.facts:
        report_missing(info, files.facts, files.log)
        return None
    if not (roots := roots_among([tidy(info)])):
        files.log.report("invalid-value", f"`{info}` is not a LeRobot dataset's meta/info.json.", info)
        return None
    catalogue = Catalogue(files.store, roots[0], files.facts)
    return _episodes(catalogue) if recipe.episodes else _tasks(catalogue)


def _tasks(catalogue: Catalogue) -> Rows:
    rows = Rows([{} for _ in catalogue.tasks], [], [], {"task_index": pa.int64(), "task": pa.string()})
    _add_extras(rows, catalogue.tasks, list(rows.types))
    return rows


def _episodes(catalogue: Catalogue) -> Rows:
    """An episode that only the frames have gets a row too. A file that is absent leaves its cells blank."""
    info, runs = catalogue.info, runs_by_episode(catalogue)
    listed = {episode.index: episode for episode in catalogue.episodes}
    numbers = sorted({*listed, *runs})
    episodes = [listed.get(number) for number in numbers]
    own_runs = [run_of(runs.get(n, []), listed[n].path if n in listed else None) for n in numbers]
    rows = Rows([{} for _ in numbers], [], [])
    rows.add(EPISODE, numbers, pa.int64())
    rows.add("task", ["\n".join(episode.tasks) if episode else None for episode in episodes], pa.string())
    rows.add("length", [_length(*pair) for pair in zip(episodes, own_runs, strict=True)], pa.int64())
    if splits := info.split_ranges:
        in_splits = [next((name for name, own in splits.items() if number in (own or ())), None) for number in numbers]
        rows.add("split", in_splits, pa.string())
    clips = [run and Clip(path=run.path, span=(run.start, run.stop)) for run in own_runs]
    _add_files(rows, SIGNALS, clips, catalogue)
    for camera, name in catalogue.camera_names.items():
        _add_files(rows, name, [episode.clips[camera] if episode else None for episode in episodes], catalogue)
    _add_extras(rows, [episode.extras if episode else {} for episode in episodes])
    return rows


def _length(episode: Episode | None, run: Run | None) -> int | None:
    return run.stop - run.start if run else episode.length if episode else None


def _add_files(rows: Rows, name: str, clips: Sequence[Clip | None], catalogue: Catalogue) -> None:
    present = [clip if clip and clip.path in catalogue.paths else None for clip in clips]
    rows.add(f"{name}_path", [clip and clip.path for clip in present], pa.string())
    rows.path_columns.append(f"{name}_path")
    for at, end in enumerate(("start", "stop") if catalogue.info.shares_files else ()):
        rows.add(f"{name}_{end}", [clip.span[at] if clip and clip.span else None for clip in present], pa.int64())


def _add_extras(rows: Rows, entries: Sequence[Json], first: Sequence[str] = ()) -> None:
    taken = set(rows.names)
    for name in dict.fromkeys([*first, *(name for entry in entries for name in entry)]):
        rows.add(claim(name, taken), [_plain(entry.get(name)) for entry in entries])


def _plain(value: Any) -> Any:
    return json.dumps(value, ensure_ascii=False, default=str) if isinstance(value, list | dict) else value
