"""LeRobot's episodes: meta/info.json, with frames in Parquet files and a video for each camera."""

import glob
from collections.abc import Iterator

from forcebody_meta.core.findings import Finding, Unreadable
from forcebody_meta.core.model import Json
from forcebody_meta.core.text import counted, in_words, listing, without_empty
from forcebody_meta.data.lerobot.catalogue import Catalogue
from forcebody_meta.formats.datasets_configs import DEFAULT_CONFIG
from forcebody_meta.formats.registry import LEROBOT
from forcebody_meta.formats.robots.lerobot import EPISODE, MEANINGS
from forcebody_meta.formats.robots.lerobot_info import INFO, is_info, roots_among
from forcebody_meta.source.resolve.derived.episodes import SIGNALS
from forcebody_meta.source.writer import OneLine

from .base import Claim, Folder

_MOST_DATASETS = 20


def recognise(folder: Folder) -> Claim | None:
    store = folder.store
    roots = [r for r in roots_among(folder.paths) if not store.archive_of(r + INFO)]
    roots = [root for root in roots if is_info(store.read_metadata(root + INFO))]
    source: Json = {"tables": {}, "arrays": {}, "files": {}}
    catalogues: list[Catalogue] = []
    paths: list[str] = []
    findings: list[Finding] = []
    for root in roots[:_MOST_DATASETS]:
        try:
            catalogue = Catalogue(store, root, folder.paths)
            paths += _describe(catalogue, source, folder, prefix=root.replace("/", "_") if len(roots) > 1 else "")
            findings += _absent_cameras(catalogue)
            catalogues.append(catalogue)
        except Unreadable as error:
            message = f"The folder looks like the layout `lerobot`, but cannot be read so: {error.finding.message}"
            findings.append(Finding("layout-not-used", message, error.finding.file, error.finding.line))
    if others := roots[_MOST_DATASETS:]:
        message = f"Only {_MOST_DATASETS} LeRobot datasets are drafted as such, and not {listing(others, 3)}."
        findings.append(Finding("layout-not-used", message, others[0] + INFO))
    if not catalogues:
        return Claim(evidence="not used", source={}, findings=findings) if findings else None
    # `datasets` gave the frames, and would read nothing but videos once the episodes' were its own.
    source["card"] = {"default_config": next(iter(source["tables"])), "media": False}
    if "tags" not in folder.card:
        source["card"] |= {"tags": ["LeRobot"], "task_categories": ["robotics"]}
    versions = in_words(dict.fromkeys(catalogue.info.codebase_version for catalogue in catalogues))
    episodes = counted(sum(len(catalogue.episodes) for catalogue in catalogues), "episode")
    videos = [path for own in catalogues for camera in own.info.cameras for path in own.video_files(camera)]
    evidence = f"{episodes} in the format {versions}"
    return Claim(evidence=evidence, source=source, paths=paths, findings=findings, to_be_read=videos)


def _describe(catalogue: Catalogue, source: Json, folder: Folder, prefix: str) -> list[str]:
    """Adds its entries to the source, and returns their files. Raises Unreadable, before it adds any."""
    info, root = catalogue.info, glob.escape(catalogue.root)
    if not (catalogue.episodes and catalogue.tasks and catalogue.frame_files):
        message = f"It needs episodes, tasks, and frames in {catalogue.root}{info.pattern()}."
        raise Unreadable(Finding("missing-file", message, catalogue.info_path))
    episodes, frames, tasks, signals, meta = (
        folder.free_name(prefix + name) for name in ("episodes", "frames", "tasks", SIGNALS, "meta")
    )
    is_split = all(any(e.index in (own or ()) for own in info.split_ranges.values()) for e in catalogue.episodes)
    source["tables"][episodes] = without_empty(
        {
            "config": episodes,
            "derive": OneLine({"episodes": catalogue.info_path}),
            "description": "One row for each episode.",
            "key": EPISODE,
            "splits": {"by": "split"} if is_split else None,
            "columns": _described(_episode_columns(catalogue)),
        }
    )
    source["tables"][frames] = without_empty(
        {
            "config": None if prefix else DEFAULT_CONFIG,
            "path": root + info.pattern(),
            "description": f"One row for each frame, {info.fps:g} a second.",
            "columns": _described(MEANINGS),
        }
    )
    source["tables"][tasks] = {
        "derive": OneLine({"tasks": catalogue.info_path}),
        "description": "One row for each task.",
        "key": "task_index",
        "columns": _described({"task_index": "The task's number.", "task": "What the robot is to do."}),
    }

    def tied(name: str) -> Json:
        span = {"span": [f"{episodes}.{name}_start", f"{episodes}.{name}_stop"]} if info.shares_files else {}
        return {"row": f"{episodes}.{name}_path", **span}

    source["arrays"][signals] = {
        "glob": root + info.pattern(),
        "format": LEROBOT.name,
        "description": "The frames of each episode, as arrays.",
        "records": False,  # mlcroissant has them as a table
        **tied(SIGNALS),
    }
    videos = {camera: catalogue.video_files(camera) for camera in info.cameras}
    for camera, name in ((camera, name) for camera, name in catalogue.camera_names.items() if videos[camera]):
        entry = {"glob": root + info.pattern(camera), "description": f"The camera `{camera}`.", **tied(name)}
        source["arrays"][folder.free_name(prefix + name)] = entry
    own = [catalogue.info_path, catalogue.task_file, *catalogue.episode_files, *catalogue.episode_stats_files]
    own += filter(None, [catalogue.overall_stats_file])
    patterns = (f"{root}meta/episodes/*/*.parquet" if "meta/episodes/" in path else glob.escape(path) for path in own)
    source["files"][meta] = {"glob": list(dict.fromkeys(patterns)), "description": "LeRobot's own metadata."}
    return [*dict.fromkeys(own), *catalogue.frame_files, *(path for paths in videos.values() for path in paths)]


def _described(columns: dict[str, str]) -> Json:
    return {name: OneLine({"description": text}) for name, text in columns.items()}


def _episode_columns(catalogue: Catalogue) -> dict[str, str]:
    columns = {
        EPISODE: "The episode's number.",
        "task": "What the robot is to do. Several tasks stand on a line each.",
        "length": "The number of frames.",
    }
    if catalogue.info.split_ranges:
        columns["split"] = "The split that meta/info.json gives it."
    for name in (SIGNALS, *catalogue.camera_names.values()):
        columns[f"{name}_path"] = "The file with its frames." if name == SIGNALS else f"Its video from `{name}`."
        if catalogue.info.shares_files:
            columns[f"{name}_start"] = "Its first frame in that file, counted from 0."
            columns[f"{name}_stop"] = "The frame after its last."
    return columns


def _absent_cameras(catalogue: Catalogue) -> Iterator[Finding]:
    for camera in (camera for camera in catalogue.info.cameras if not catalogue.video_files(camera)):
        message = f"No video of `{camera}` is here, so the draft has no set for it."
        yield Finding("missing-partner", message, catalogue.info_path, fix="Add the videos, and draft again.")
