"""A sample of a LeRobot dataset: the drawn episodes under their own numbers, in the same layout."""

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from forcebody_meta.core.model import Json
from forcebody_meta.data.contents import Contents
from forcebody_meta.data.lerobot.catalogue import Catalogue
from forcebody_meta.data.recordings.opening import locate
from forcebody_meta.data.recordings.values import cut_out
from forcebody_meta.formats.robots.lerobot import EPISODE
from forcebody_meta.formats.robots.lerobot_info import roots_among
from forcebody_meta.source.specs import SourceSpec
from forcebody_meta.storage.paths import tidy

from .drawing import Drawn
from .repacking import copy_files

KEPT_NUMBERS = {"episode-numbering": "A sample keeps the numbers that its episodes have in the whole dataset."}


def write_episodes(spec: SourceSpec, contents: Contents, drawn: Drawn, out: Path) -> set[str]:
    """Returns the files of the whole that it has dealt with, by writing their part or by leaving them out."""
    done: set[str] = set()
    for name, table in spec.tables.items():
        if table.derive and table.derive.episodes:
            catalogue = Catalogue(contents.store, roots_among([tidy(table.derive.episodes)])[0], contents.facts)
            numbers = {number for (number,) in contents.tables[name].where(drawn.rows[name]).tuples([EPISODE])}
            done.update(_Sampler(catalogue, numbers, out).write())
    return done


class _Sampler:
    def __init__(self, catalogue: Catalogue, numbers: set[int], out: Path) -> None:
        self.catalogue, self.store, self.numbers, self.out = catalogue, catalogue.store, numbers, out
        self.episodes = [episode for episode in catalogue.episodes if episode.index in numbers]

    def write(self) -> Iterator[str]:
        catalogue = self.catalogue
        if catalogue.info.shares_files:
            self._write_shared_files()
        else:
            self._write_own_files()
        self._target(catalogue.info_path).write_text(json.dumps(self._info(), indent=4, ensure_ascii=False), "utf-8")
        yield from (catalogue.info_path, *catalogue.episode_files, *catalogue.episode_stats_files)
        yield from catalogue.frame_files
        yield from filter(None, [catalogue.overall_stats_file])  # it is of the whole
        if catalogue.info.shares_files:
            yield from (path for camera in catalogue.info.cameras for path in catalogue.video_files(camera))

    def _target(self, path: str) -> Path:
        (self.out / path).parent.mkdir(parents=True, exist_ok=True)
        return self.out / path

    def _info(self) -> Json:
        info, numbers = json.loads(self.store.read_metadata(self.catalogue.info_path)), self.numbers
        totals = {
            "total_episodes": len(self.episodes),
            "total_frames": sum(episode.length for episode in self.episodes),
            "total_videos": sum(len(episode.clips) for episode in self.episodes),
        }
        ranges = self.catalogue.info.split_ranges.items()
        members = {name: [number for number in numbers if number in (span or ())] for name, span in ranges}
        totals_and_splits = totals | {"splits": {name: f"{min(m)}:{max(m) + 1}" for name, m in members.items() if m}}
        return info | {key: value for key, value in totals_and_splits.items() if key in info}

    def _write_own_files(self) -> None:
        catalogue = self.catalogue
        copy_files(self.store, [e.path for e in self.episodes if e.path in catalogue.paths], self.out)
        for path in (*catalogue.episode_files, *catalogue.episode_stats_files):
            entries = (entry for _, entry in catalogue.entries(path) if entry.get(EPISODE) in self.numbers)
            self._target(path).write_text("".join(json.dumps(entry) + "\n" for entry in entries), "utf-8")

    def _write_shared_files(self) -> None:
        for path in self.catalogue.frame_files:
            if rows := self._drawn_rows(path):
                pq.write_table(rows, self._target(path))
        spans = {camera: self._write_videos(camera) for camera in self.catalogue.info.cameras}
        for path in self.catalogue.episode_files:
            if not (rows := self._drawn_rows(path)):
                continue
            for camera, moved in spans.items():
                for at, end in enumerate(("from", "to")):
                    name = f"videos/{camera}/{end}_timestamp"
                    pairs = zip(rows[EPISODE].to_pylist(), rows[name].to_pylist(), strict=True)
                    times = [moved[n][at] / self.catalogue.info.fps if n in moved else old for n, old in pairs]
                    rows = rows.set_column(rows.schema.get_field_index(name), name, pa.array(times, pa.float64()))
            pq.write_table(rows, self._target(path))

    def _drawn_rows(self, path: str) -> pa.Table:
        with self.store.open(path) as file:
            shard, wanted = pq.ParquetFile(file), pa.array(self.numbers, pa.int64())
            parts = [batch.filter(pc.is_in(batch[EPISODE].cast(pa.int64()), wanted)) for batch in shard.iter_batches()]
            return pa.Table.from_batches(parts, shard.schema_arrow)

    def _write_videos(self, camera: str) -> dict[int, tuple[int, int]]:
        """Returns the frames that each episode now has in its file."""
        by_file: dict[str, list[tuple[tuple[int, int], int]]] = defaultdict(list)
        for episode in self.episodes:
            if (clip := episode.clips[camera]).span and clip.path in self.catalogue.paths:
                by_file[clip.path].append((clip.span, episode.index))
        moved = {}
        for path, clips in by_file.items():
            end = 0
            for (start, stop), number in sorted(clips):
                moved[number], end = (end, end + stop - start), end + stop - start
            self._target(path).write_bytes(cut_out(locate(self.store, path), sorted(span for span, _ in clips)))
        return moved
