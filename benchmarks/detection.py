"""A synthetic detection set in YOLO's layout, with or without its label files."""

from pathlib import Path

import numpy as np
from PIL import Image

CLASSES = 10


def write_images(folder: Path, count: int, with_labels: bool) -> None:
    """Noise of 32 by 32 pixels, so that the images cost as little as they can. Each has one to seven boxes."""
    pixels, boxes = np.random.default_rng(0), np.random.default_rng(1)
    for n in range(count):
        split = "val" if n % 5 == 0 else "train"
        image, label = folder / f"images/{split}/{n:06d}.jpg", folder / f"labels/{split}/{n:06d}.txt"
        image.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels.integers(0, 256, (32, 32, 3), np.uint8)).save(image)
        if with_labels:
            label.parent.mkdir(parents=True, exist_ok=True)
            shares = boxes.uniform(0.25, 0.5, (1 + n % 7, 4)).round(6)
            label.write_text("".join(f"{boxes.integers(CLASSES)} {' '.join(map(str, row))}\n" for row in shares))
    if with_labels:
        (folder / "data.yaml").write_text(f"names: {[f'class{n}' for n in range(CLASSES)]}\n")
