"""`meta/info.json` of a LeRobot dataset, in the formats 2.0, 2.1 and 3.0."""

import glob
import json
import re
from collections.abc import Iterable
from typing import Any

import msgspec

from forcebody_meta.formats.recording import Damaged, NotSupported

INFO = "meta/info.json"
VERSIONS = ("v2.0", "v2.1", "v3.0")

_PART = re.compile(r"\{(\w+)(?::(0?\d{0,2})d)?\}")  # `str.format` would also follow attributes
_PATHS_BY_EPISODE = (
    "data/chunk-{episode_chunk:03d}/episode_{episode_index:06d}.parquet",
    "videos/chunk-{episode_chunk:03d}/{video_key}/episode_{episode_index:06d}.mp4",
)
_PATHS_BY_SHARD = (
    "data/chunk-{chunk_index:03d}/file-{file_index:03d}.parquet",
    "videos/{video_key}/chunk-{chunk_index:03d}/file-{file_index:03d}.mp4",
)


class Feature(msgspec.Struct, frozen=True):
    dtype: str
    shape: tuple[int, ...] = ()
    names: Any = None

    @property
    def labels(self) -> tuple[str, ...]:
        """Its names as one list. Writers nest them, group them as in `{"motors": [...]}`, or map them to indices."""
        names = self.names
        if isinstance(names, dict):
            are_indices = all(isinstance(value, int) for value in names.values())
            names = sorted(names, key=names.__getitem__) if are_indices else list(names.values())
        groups = (own if isinstance(own, list) else [own] for own in (names if isinstance(names, list) else ()))
        return tuple(str(name) for group in groups for name in group)

    @property
    def frame_size(self) -> tuple[int, ...]:
        """The height and width of a picture, whose bands may come first or last."""
        has_bands_first = len(self.shape) == 3 and self.shape[0] <= 4 < self.shape[2]
        return self.shape[1:] if has_bands_first else self.shape[:2]


class Info(msgspec.Struct, frozen=True, kw_only=True):
    codebase_version: str
    fps: float
    features: dict[str, Feature] = {}
    robot_type: Any = None
    total_episodes: int | None = None
    total_frames: int | None = None
    total_tasks: int | None = None
    chunks_size: int = 1000
    splits: dict[str, Any] | None = None
    data_path: str | None = None
    video_path: str | None = None
    storage_format: str | None = None

    @property
    def shares_files(self) -> bool:
        """Whether a file has many episodes."""
        return self.codebase_version.startswith("v3")

    @property
    def cameras(self) -> list[str]:
        return [key for key, feature in self.features.items() if feature.dtype == "video"]

    @property
    def split_ranges(self) -> dict[str, range | None]:
        """None for one that is not of the form `0:100`."""
        ends = {name: re.fullmatch(r"(\d{1,12}):(\d{1,12})", str(text)) for name, text in (self.splits or {}).items()}
        return {name: range(int(match[1]), int(match[2])) if match else None for name, match in ends.items()}

    def path(self, camera: str | None = None, **numbers: int) -> str:
        """Of a video, or without a camera of a file of frames, from the dataset's own folder."""

        def value(part: re.Match[str]) -> str:
            if part[1] == "video_key":
                return camera or ""
            return format(numbers[part[1]], f"{part[2] or ''}d") if part[1] in numbers else part[0]

        return _PART.sub(value, self._template(camera))

    def pattern(self, camera: str | None = None) -> str:
        """A glob for all such paths."""
        pieces = _PART.split(self._template(camera).replace("{video_key}", camera or ""))
        return "*".join(map(glob.escape, pieces[::3]))

    def _template(self, camera: str | None) -> str:
        data, video = _PATHS_BY_SHARD if self.shares_files else _PATHS_BY_EPISODE
        return (self.video_path or video) if camera else (self.data_path or data)


def roots_among(paths: Iterable[str]) -> list[str]:
    """The folders that may be datasets, each with its slash. That of the release itself is empty."""
    return [path.removesuffix(INFO) for path in paths if path == INFO or path.endswith(f"/{INFO}")]


def is_info(content: bytes) -> bool:
    """Other programs write files of that name too."""
    return b'"codebase_version"' in content


def stated_version(content: bytes) -> str | None:
    """Of any format, supported or not."""
    match = re.search(rb'"codebase_version"\s*:\s*"(v\d+\.\d+)"', content)
    return match[1].decode() if match else None


def parse_info(content: bytes) -> Info:
    """Raises Damaged."""
    try:
        document = json.loads(content)
        version = document.get("codebase_version") if isinstance(document, dict) else None
        if version is not None and version not in VERSIONS:
            raise NotSupported(f"LeRobot's format {str(version)[:20]} is not supported, only {', '.join(VERSIONS)}")
        info = msgspec.convert(document, Info, strict=False)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise Damaged(f"{INFO} is not as LeRobot writes it: {error}") from None
    if info.storage_format not in (None, "parquet"):
        raise NotSupported(f"LeRobot's storage format `{info.storage_format}` is not supported")
    if not 0 < info.fps < float("inf") or info.chunks_size < 1:
        raise Damaged(f"`fps` and `chunks_size` in {INFO} must be positive")
    return info
