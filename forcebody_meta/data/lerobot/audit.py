"""Where `meta`, the frames and the videos disagree. A fault is not counted again in what follows from it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from enum import Enum, auto
from typing import Any, NamedTuple

import numpy as np

from forcebody_meta.core.model import Json
from forcebody_meta.data.scan.visit import Facts
from forcebody_meta.formats.robots.lerobot import COUNTERS, EPISODE
from forcebody_meta.formats.robots.lerobot_info import Feature

from .catalogue import Catalogue, Episode
from .frames import Run, read_columns, run_of, runs_by_episode

_TOLERANCE_SECONDS = 1e-4  # that of LeRobot's loader
_RATE_TOLERANCE = 1e-3
_STATISTICS_TOLERANCE = 1e-3  # of a signal's greatest magnitude; LeRobot sums in 32 bits

Columns = Mapping[str, np.ndarray | None]


class Fault(Enum):
    NO_FRAMES = auto()
    NO_VIDEO = auto()
    OTHER_FILE = auto()
    SCATTERED = auto()
    UNLISTED = auto()
    OUT_OF_PLACE = auto()
    LENGTH = auto()
    RANGE = auto()
    EPISODE_INDEX = auto()
    FRAME_INDEX = auto()
    INDEX = auto()
    TASK = auto()
    TIMESTAMP = auto()
    FEATURE = auto()
    FEW_PICTURES = auto()
    MANY_PICTURES = auto()
    VIDEO_FORM = auto()
    NOT_FINITE = auto()
    STATISTICS = auto()


class Case(NamedTuple):
    episode: int
    path: str
    detail: str


class _Summary(NamedTuple):
    """Of one signal over some frames."""

    frames: int
    min: np.ndarray
    max: np.ndarray
    mean: np.ndarray


class Audit:
    """Reads one file of frames at a time. Raises Unreadable."""

    def __init__(self, catalogue: Catalogue, facts: Mapping[str, Facts]) -> None:
        self.catalogue, self.info, self._facts = catalogue, catalogue.info, facts
        self.cases: dict[Fault, list[Case]] = defaultdict(list)
        self.unread_videos = 0
        self._stats, self._tasks = catalogue.stated_stats(), [task["task_index"] for task in catalogue.tasks]
        self._summaries: dict[str, list[_Summary]] = defaultdict(list)
        self._ends: dict[int, tuple[int, int]] = {}  # by episode: its first `index`, and the one after its last
        self._runs = runs_by_episode(catalogue)
        self.episodes = len({*self._runs, *(episode.index for episode in catalogue.episodes)})
        for path, episodes in self._placed().items():
            columns = read_columns(catalogue.store, path)
            mismatches = list(_feature_mismatches(self.info.features, columns))
            for episode, run in episodes:
                self.cases[Fault.FEATURE] += [Case(episode.index, path, text) for text in mismatches]
                own = {name: values[run.start : run.stop] for name, values in columns.items() if values is not None}
                self._frames(episode, run, own)
                self._videos(episode, run.stop - run.start)
        self._continuity()
        self.wrong_totals = list(self._totals())
        self.wrong_overall_stats = self._overall_stats()

    def _add(self, fault: Fault, episode: int, path: str, detail: str) -> None:
        self.cases[fault].append(Case(episode, path, detail))

    def _placed(self) -> dict[str, list[tuple[Episode, Run]]]:
        """By file, the episodes whose frames can be told."""
        placed, before, listing = defaultdict(list), -1, self.catalogue.episode_files[0]
        unlisted = sorted(self._runs.keys() - {episode.index for episode in self.catalogue.episodes})
        for number in unlisted:
            self._add(Fault.UNLISTED, number, self._runs[number][0].path, self._runs[number][0].path)
        for episode in self.catalogue.episodes:
            number, runs = episode.index, self._runs.get(episode.index, [])
            if number != before + 1 and before + 1 not in unlisted:
                self._add(Fault.OUT_OF_PLACE, number, listing, f"after {before}" if before >= 0 else "the first")
            before = number
            if not runs:
                self._add(Fault.NO_FRAMES, number, episode.path, episode.path)
            elif len(runs) > 1:
                self._add(Fault.SCATTERED, number, runs[0].path, f"{len(runs):,} runs of rows, from {runs[0].path}")
            elif runs[0].path != episode.path:
                self._add(Fault.OTHER_FILE, number, runs[0].path, f"in {runs[0].path}, not {episode.path}")
            if run := run_of(runs, episode.path):
                placed[run.path].append((episode, run))
        return placed

    def _frames(self, episode: Episode, run: Run, columns: dict[str, np.ndarray]) -> None:
        rows = run.stop - run.start
        numeric = {name: values for name, values in columns.items() if values.dtype.kind in "iuf"}
        counters = {n: v.ravel() for n, v in numeric.items() if n in (*COUNTERS, EPISODE) and v.size == rows}
        if rows != episode.length:
            self._add(Fault.LENGTH, episode.index, run.path, f"{rows:,} frames, not {episode.length:,}")
        else:  # lost or added rows would explain all of these
            for fault, detail in self._counter_faults(episode, counters, rows):
                self._add(fault, episode.index, run.path, detail)
        for name, values in numeric.items():
            if not (is_finite := np.isfinite(values)).all():
                frame = np.argwhere(~is_finite)[0, 0]
                self._add(Fault.NOT_FINITE, episode.index, run.path, f"`{name}`, first in frame {frame}")
            elif name not in counters:
                summary = _Summary(rows, values.min(0), values.max(0), values.mean(0, np.float64))
                self._summaries[name].append(summary)
                if rows == episode.length and (wrong := _misfit(self._stats.get(episode.index, {}), name, summary)):
                    self._add(Fault.STATISTICS, episode.index, run.path, wrong)

    def _counter_faults(
        self, episode: Episode, counters: dict[str, np.ndarray], rows: int
    ) -> Iterator[tuple[Fault, str]]:
        steps = np.arange(rows)
        expected = {EPISODE: (Fault.EPISODE_INDEX, episode.index), "frame_index": (Fault.FRAME_INDEX, steps)}
        if "index" in counters and np.isfinite(counters["index"][0]):
            first = int(counters["index"][0])
            expected["index"], self._ends[episode.index] = (Fault.INDEX, first + steps), (first, first + rows)
            if episode.indices not in (None, (first, first + rows)):
                yield Fault.RANGE, f"{episode.indices} for an `index` from {first} up to {first + rows}"
        for name, (fault, values) in expected.items():
            if name in counters and len(wrong := np.flatnonzero(counters[name] != values)):
                yield fault, f"frame {wrong[0]} has {counters[name][wrong[0]]}"
        if len(unknown := np.setdiff1d(counters.get("task_index", []), self._tasks)):
            yield Fault.TASK, f"{unknown[0]}"
        if (times := counters.get("timestamp")) is not None:
            due = steps / self.info.fps
            # After 2,048 s, rounding to 32 bits alone exceeds the tolerance.
            strays = np.flatnonzero(np.abs(times - due) > _TOLERANCE_SECONDS + np.spacing(due.astype(np.float32)))
            if len(strays):
                yield Fault.TIMESTAMP, f"frame {strays[0]} is at {times[strays[0]]:.4f} s, not {due[strays[0]]:.4f}"

    def _continuity(self) -> None:
        """An `index` that starts elsewhere is one fault, though the stated range then misses it too."""
        jumps = set()
        for number, (first, _) in sorted(self._ends.items()):
            due = 0 if number == 0 else self._ends.get(number - 1, (0, first))[1]
            if first != due:
                self._add(Fault.INDEX, number, self._runs[number][0].path, f"it starts at {first}, not {due}")
                jumps.add(number)
        self.cases[Fault.RANGE] = [case for case in self.cases[Fault.RANGE] if case.episode not in jumps]

    def _videos(self, episode: Episode, rows: int) -> None:
        for camera, clip in episode.clips.items():
            if clip.path not in self._facts:
                self._add(Fault.NO_VIDEO, episode.index, clip.path, clip.path)
                continue
            layout = self._facts[clip.path].layout
            shape = next((shape for name, _, shape in layout.fields() if name == "video"), None) if layout else None
            if layout is None or shape is None:
                self.unread_videos += 1
                continue
            start, stop = clip.span or (0, shape[0])
            frames = max(min(stop, shape[0]) - max(start, 0), 0)
            if frames not in (rows, episode.length):
                fault = Fault.FEW_PICTURES if frames < rows else Fault.MANY_PICTURES
                self._add(fault, episode.index, clip.path, f"`{camera}` has {frames:,} for {rows:,} rows")
            size, rate = self.info.features[camera].frame_size, layout.said()["video"].rate
            if size and shape[1:3] != size:
                self._add(Fault.VIDEO_FORM, episode.index, clip.path, f"`{camera}` is {shape[1:3]}, not {size}")
            elif rate and abs(rate / self.info.fps - 1) > _RATE_TOLERANCE:
                detail = f"`{camera}` has {rate:g} frames a second, not {self.info.fps:g}"
                self._add(Fault.VIDEO_FORM, episode.index, clip.path, detail)

    def _totals(self) -> Iterator[str]:
        """A total that fits either the entries or the frames is not at fault where those two disagree."""
        listed, info = self.catalogue.episodes, self.info
        rows = sum(run.stop - run.start for runs in self._runs.values() for run in runs)
        totals = {
            "total_episodes": (info.total_episodes, [len(listed), len(self._runs)]),
            "total_frames": (info.total_frames, [sum(episode.length for episode in listed), rows]),
            "total_tasks": (info.total_tasks, [len(self._tasks)]),
        }
        for key, (stated, counted) in totals.items():
            if stated is not None and stated not in counted:
                yield f"`{key}` is {stated:,}, and there are {counted[0]:,}."
        numbers, splits = {*self._runs, *(episode.index for episode in listed)}, info.split_ranges
        for name, span in splits.items():
            if span is None or span.stop > max(numbers, default=-1) + 1:
                yield f"The split `{name}` is no range of the episodes."
        memberships = [sum(number in (span or ()) for span in splits.values()) for number in numbers]
        if splits and None not in splits.values() and (odd := len(memberships) - memberships.count(1)):
            yield f"`splits` puts {odd:,} of the episodes in no split, or in several."

    def _overall_stats(self) -> str:
        """Only a dataset with all its frames can be compared."""
        for name, parts in self._summaries.items():
            is_whole = len(parts) == self.episodes and not self.cases[Fault.LENGTH]
            if is_whole and len({part.mean.shape for part in parts}) == 1:
                frames, least, greatest, means = zip(*parts, strict=True)
                whole = _Summary(sum(frames), np.min(least, 0), np.max(greatest, 0), np.average(means, 0, frames))
                if wrong := _misfit(self._stats.get(None, {}), name, whole):
                    return f"Over all frames, {wrong}."
        return ""


def _feature_mismatches(features: Mapping[str, Feature], columns: Columns) -> Iterator[str]:
    for name, feature in features.items():
        values = columns.get(name)
        if feature.dtype == "video":
            if name in columns:
                yield f"the video `{name}` has a column"
        elif name not in columns:
            yield f"`{name}` is absent"
        elif not feature.dtype.startswith(("float", "int", "uint", "bool")):
            continue
        elif values is None:
            yield f"`{name}` has gaps, or differs in length from frame to frame"
        elif values.dtype.name != feature.dtype or (values.shape[1:] or (1,)) != (feature.shape or (1,)):
            yield f"`{name}` is {values.dtype.name} {list(values.shape[1:])}, not {feature.dtype} {list(feature.shape)}"
    undeclared = (name for name in columns if features and name not in features and not name.startswith("__index_"))
    yield from (f"`{name}` is not declared" for name in undeclared)


def _misfit(stats: Json, name: str, summary: _Summary) -> str:
    """Which stored statistic is off, if any."""
    stated: Any = stats.get(name)
    tolerance = _STATISTICS_TOLERANCE * np.maximum(np.abs(summary.min), np.abs(summary.max)) + 1e-6
    for statistic in ("min", "max", "mean"):
        if isinstance(stated, dict) and stated.get(statistic) is not None:
            actual = getattr(summary, statistic)
            try:
                stored = np.array(stated[statistic], float).reshape(np.shape(actual))
            except (TypeError, ValueError):
                if np.ndim(actual) > 1:  # LeRobot's versions reduce a matrix over different axes
                    return ""
                return f"the {statistic} of `{name}` has the wrong form"
            if not (np.abs(stored - actual) <= tolerance).all():
                return f"the {statistic} of `{name}` is not the one that is stored"
    return ""
