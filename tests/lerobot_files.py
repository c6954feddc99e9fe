"""Synthetic LeRobot datasets, written from the format's description. A video's frame shows its `index`."""

import json
from functools import cache
from itertools import accumulate

import av
import numpy as np
import pandas as pd
import pyarrow as pa
from helpers import parquet
from video_files import HEIGHT, WIDTH, encoded, numbered

FPS, LENGTHS, JOINTS, TASKS = 30, (8, 16, 8, 5), ["hip", "knee", "ankle"], ["lift the cube", "open the drawer"]
STARTS = list(accumulate(LENGTHS, initial=0))
CAMERA = "observation.images.top"
SHARDS = ((0, 1, 2), (3,))  # the episodes of each file in format 3.0


def action(index):
    return np.sin(np.outer(index, [0.1, 0.2, 0.3]) + 1).astype(np.float32)


def frames(episode):
    index = np.arange(STARTS[episode], STARTS[episode + 1])
    steps = index - index[0]
    return pa.table(
        {
            "action": pa.array(list(action(index)), pa.list_(pa.float32(), 3)),
            "timestamp": (steps / FPS).astype(np.float32),
            "frame_index": steps,
            "episode_index": np.full(len(index), episode),
            "index": index,
            "task_index": np.full(len(index), episode % 2),
        }
    )


@cache
def video(start, stop, **options):
    """It has a keyframe at every eighth frame, so at the start of each episode."""
    pictures = [av.VideoFrame.from_ndarray(numbered(number)) for number in range(start, stop)]
    return encoded(frames=pictures, coding={"sc_threshold": "0"}, **options)


def stats(start, stop):
    values = action(np.arange(start, stop))
    return {name: getattr(values, name)(0).tolist() for name in ("min", "max", "mean")}


def json_lines(entries):
    return "".join(json.dumps(entry) + "\n" for entry in entries)


def dataset(version):
    """Files by path. Parquet is a Table and JSON a dict or a list, so that a test can change them before `saved`."""
    scalars = {"timestamp": "float32"} | dict.fromkeys(("frame_index", "episode_index", "index", "task_index"), "int64")
    info = {
        "codebase_version": version,
        "fps": FPS,
        "total_episodes": len(LENGTHS),
        "total_frames": sum(LENGTHS),
        "total_tasks": len(TASKS),
        "splits": {"train": "0:3", "test": "3:4"},
        "features": {
            "action": {"dtype": "float32", "shape": [3], "names": {"motors": JOINTS}},
            CAMERA: {"dtype": "video", "shape": [HEIGHT, WIDTH, 3], "names": ["height", "width", "channels"]},
            **{name: {"dtype": dtype, "shape": [1], "names": None} for name, dtype in scalars.items()},
        },
    }
    episodes = [{"episode_index": n, "tasks": [TASKS[n % 2]], "length": size} for n, size in enumerate(LENGTHS)]
    return {"meta/info.json": info} | (_by_shard if version == "v3.0" else _by_episode)(episodes)


def _by_episode(episodes):
    files = {
        "meta/episodes.jsonl": episodes,
        "meta/tasks.jsonl": [{"task_index": n, "task": task} for n, task in enumerate(TASKS)],
        "meta/episodes_stats.jsonl": [
            {"episode_index": n, "stats": {"action": stats(*STARTS[n : n + 2])}} for n in range(len(LENGTHS))
        ],
    }
    for n in range(len(LENGTHS)):
        files[f"data/chunk-000/episode_{n:06d}.parquet"] = frames(n)
        files[f"videos/chunk-000/{CAMERA}/episode_{n:06d}.mp4"] = video(*STARTS[n : n + 2])
    return files


def _by_shard(episodes):
    files = {
        "meta/episodes/chunk-000/file-000.parquet": episodes,
        "meta/tasks.parquet": pd.DataFrame({"task_index": [0, 1]}, index=TASKS).to_parquet(),
        "meta/stats.json": {"action": stats(0, STARTS[-1])},
    }
    for number, shard in enumerate(SHARDS):
        first = STARTS[shard[0]]
        files[f"data/chunk-000/file-{number:03d}.parquet"] = pa.concat_tables(map(frames, shard))
        files[f"videos/{CAMERA}/chunk-000/file-{number:03d}.mp4"] = video(first, STARTS[shard[-1] + 1])
        for n in shard:
            start, stop = STARTS[n : n + 2]
            for prefix in ("data", f"videos/{CAMERA}"):
                episodes[n] |= {f"{prefix}/chunk_index": 0, f"{prefix}/file_index": number}
            episodes[n] |= {
                "dataset_from_index": start,
                "dataset_to_index": stop,
                f"videos/{CAMERA}/from_timestamp": (start - first) / FPS,
                f"videos/{CAMERA}/to_timestamp": (stop - first) / FPS,
                **{f"stats/action/{name}": values for name, values in stats(start, stop).items()},
            }
    return files


def saved(files):
    def content(path, value):
        if isinstance(value, list):
            return json_lines(value) if path.endswith(".jsonl") else parquet(pa.Table.from_pylist(value))
        return (
            parquet(value) if isinstance(value, pa.Table) else json.dumps(value) if isinstance(value, dict) else value
        )

    return {path: content(path, value) for path, value in files.items()}
