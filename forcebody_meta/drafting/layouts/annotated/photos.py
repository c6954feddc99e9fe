"""The folder's images, told from their masks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

from forcebody_meta.core.findings import Unreadable
from forcebody_meta.data.infer.partners import Images
from forcebody_meta.drafting.layouts.base import Folder
from forcebody_meta.formats.datasets_view import IMAGES
from forcebody_meta.formats.recording import Damaged
from forcebody_meta.formats.registry import recording_format

from .labels import Labels, evenly
from .masks import masks_among


@dataclass
class Photos:
    folder: Folder
    trusts_names: bool = False  # then what is named like a mask is one, whatever it looks like

    @cached_property
    def every_image(self) -> list[str]:
        @cache
        def is_image(extension: str) -> bool:
            format = recording_format(f"a.{extension}")
            return format is not None and format.datasets == IMAGES

        return [path for path in self.folder.paths if is_image(path.rpartition(".")[2])]

    @cached_property
    def masks(self) -> list[Labels]:
        return masks_among(self.every_image, self.folder.store, trusts_names=self.trusts_names)

    @cached_property
    def images(self) -> Images:
        masks = {path for labels in self.masks for path in labels.paths}
        return Images([path for path in self.every_image if path not in masks])

    def ending_in(self, *extensions: str) -> list[str]:
        return [path for path in self.folder.paths if path.lower().endswith(extensions)]

    def mostly(self, paths: Sequence[str], test: Callable[[bytes], bool]) -> bool:
        """Whether most of a few files pass. Empty ones show nothing."""
        store = self.folder.store
        filled = [path for path in paths if store.size_of(path) > len("\r\n")]
        sample, passed = evenly(filled), 0
        for path in sample:
            try:
                passed += test(store.read_metadata(path))
            except (Damaged, Unreadable):
                continue
        return 2 * passed > len(sample)
