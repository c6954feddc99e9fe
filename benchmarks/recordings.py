"""Synthetic folders of many small recordings, each with a source that ties the files to a table."""

import io
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
from PIL import Image

HEAD = """\
format: 2
dataset:
  name: Benchmark
  version: 1.0.0
  published: 2026-01-01
  license: cc0-1.0
  hub: example/benchmark
  creators: [The forcebody-meta project]
  description: Synthetic data.
"""
TRIALS = """\
tables:
  trials: {derive: {files: {file: "trials/{subject}_trial{trial:d}.csv"}}}
arrays:
  signals: {glob: trials/*.csv, row: trials.file}
"""
IMAGES = """\
tables:
  images: {derive: {files: {file: "{split}/{label}/{number:d}.png"}}, splits: {by: split}}
arrays:
  pictures: {glob: "*/*/*.png", row: images.file}
"""
VIDEOS = """\
tables:
  clips: {derive: {files: {file: "{label}/{number:d}.mp4"}}}
arrays:
  videos: {glob: "*/*.mp4", row: clips.file}
"""


def write_trials(folder: Path, count: int) -> None:
    """Each has 500 rows of a time and eight signals."""
    random = np.random.default_rng(0)
    (folder / "trials").mkdir(parents=True)
    for n in range(count):
        columns = {"time": np.arange(500) / 100} | {f"x{i}": random.normal(size=500).round(6) for i in range(8)}
        pyarrow.csv.write_csv(pa.table(columns), folder / f"trials/S{n // 30:03d}_trial{n % 30:02d}.csv")
    (folder / "dataset.yaml").write_text(HEAD + TRIALS)


def write_images(folder: Path, count: int) -> None:
    """Noise of 32 by 32 pixels, in ten classes and two splits."""
    random = np.random.default_rng(0)
    for n in range(count):
        path = folder / ("test" if n % 50 < 10 else "train") / f"class{n % 10}" / f"{n}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(random.integers(0, 256, (32, 32, 3), np.uint8)).save(path)
    (folder / "dataset.yaml").write_text(HEAD + IMAGES)


def write_videos(folder: Path, count: int) -> None:
    """Ten seconds of H.264 at 30 frames and 2.5 Mbit a second, as is usual for 720p. They differ only in a tag."""
    import av

    random, buffer = np.random.default_rng(0), io.BytesIO()
    with av.open(buffer, "w", "mp4") as output:
        output.metadata["title"] = "clip ######"
        stream = output.add_stream("libx264", 30, {"preset": "veryfast"}, width=320, height=180, bit_rate=2_500_000)
        for _ in range(300):
            output.mux(stream.encode(av.VideoFrame.from_ndarray(random.integers(0, 256, (180, 320, 3), np.uint8))))
        output.mux(stream.encode())
    for n in range(count):
        path = folder / f"class{n % 10}" / f"{n}.mp4"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(buffer.getvalue().replace(b"clip ######", b"clip %06d" % n))
    (folder / "dataset.yaml").write_text(HEAD + VIDEOS)
