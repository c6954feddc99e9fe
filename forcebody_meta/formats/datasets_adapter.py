"""Runs `datasets` itself on some files, with no trace outside a scratch folder."""

import shutil
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

_BATCH_ROWS = 1000


class LoadFailed(Exception):
    """With what `datasets` said."""


class LacksPackage(Exception):
    """It needs another package for these files, such as torchcodec for sounds."""


def is_installed() -> bool:
    return find_spec("datasets") is not None


class Download:
    """A folder that has just the given files, as a download would."""

    def __init__(self, scratch: Path, locations: Mapping[str, str]) -> None:
        self.folder, self.cache = scratch / "release", scratch / "cache"
        for path, location in locations.items():
            (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
            try:
                (self.folder / path).symlink_to(location)
            except OSError:
                shutil.copyfile(location, self.folder / path)

    def rows_by_split(self, config: str | None, *, streaming: bool) -> dict[str, int]:
        """Streaming needs no room on the disk, but checks less of the card. No image or sound is decoded."""
        import datasets

        try:
            loaded = datasets.load_dataset(str(self.folder), config, cache_dir=str(self.cache), streaming=streaming)
            if not streaming:
                return {str(split): rows.num_rows for split, rows in loaded.items()}
            return {
                str(split): sum(map(len, rows.with_format("arrow").iter(_BATCH_ROWS))) for split, rows in loaded.items()
            }
        except Exception as error:  # each builder's library has its own
            cause: BaseException = error
            while cause.__cause__:
                cause = cause.__cause__
            said = " ".join(str(cause).replace(f"{self.folder}/", "").replace(str(self.folder), ".").split())
            if isinstance(cause, ImportError):
                raise LacksPackage(said) from None
            raise LoadFailed(f"{type(cause).__name__}: {said}") from None


@contextmanager
def download_of(locations: Mapping[str, str]) -> Iterator[Download]:
    """Meanwhile it is silent and offline. The caller's own settings come back afterwards."""
    import datasets

    level, had_bars = datasets.logging.get_verbosity(), datasets.is_progress_bar_enabled()
    was_offline = datasets.config.HF_HUB_OFFLINE
    datasets.logging.set_verbosity(datasets.logging.CRITICAL)
    datasets.config.HF_HUB_OFFLINE = True
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        datasets.disable_progress_bars()
        try:
            with TemporaryDirectory(prefix="forcebody-meta-", ignore_cleanup_errors=True) as scratch:
                yield Download(Path(scratch).resolve(), locations)
        finally:
            datasets.logging.set_verbosity(level)
            datasets.config.HF_HUB_OFFLINE = was_offline
            if had_bars:
                datasets.enable_progress_bars()
