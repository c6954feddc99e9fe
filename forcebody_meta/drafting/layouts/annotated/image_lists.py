"""The text files that list the images of each split, as VOC's ImageSets and Darknet's train.txt do."""

import re
from collections.abc import Sequence

from forcebody_meta.core.encoding import encoding_of
from forcebody_meta.core.findings import Finding
from forcebody_meta.core.model import Json
from forcebody_meta.data.infer.partners import folder_of, split_of_folder
from forcebody_meta.data.objects import UNLISTED
from forcebody_meta.data.splitting import OTHERWISE, row_of_line
from forcebody_meta.data.tables.file_names import FileNames
from forcebody_meta.drafting.grouping import grouped
from forcebody_meta.drafting.layouts.base import Folder

_LIST = re.compile(r"(?:^|/)(train_?val|train|training|val|valid|validation|test|testing)(?:\d{4}|_list)?\.txt$", re.I)
_BOTH = "trainval"


def image_lists(
    folder: Folder, images: Sequence[str], stated: dict[str, str], findings: list[Finding]
) -> tuple[Json, list[str]]:
    """The keys for `splits`, and the lists that these account for. `stated` are those that a data.yaml names."""
    choices = [stated] if stated else []
    for paths in grouped(filter(_LIST.search, folder.paths), folder_of):
        choices.append({_split(path): path for path in paths})
    if not choices:
        return {}, []
    names = FileNames(images)
    listed = {path: _listed(folder, path, names) for lists in choices for path in lists.values()}
    choices = [{split: path for split, path in lists.items() if listed[path]} for lists in choices]
    lists = max(choices, key=lambda c: len(set().union(*(listed[path] for path in c.values()))), default={})
    accounted, both = list(lists.values()), lists.pop(_BOTH, None)
    if both and "train" not in lists and "validation" not in lists:
        lists["train"] = both
    taken: dict[int, str] = {}
    for split, path in sorted(lists.items(), key=lambda pair: pair[0] != "train"):
        if listed[path] <= taken.keys():
            message = f"All its images are in {taken[min(listed[path])]} too, so the draft makes no split of it."
            findings.append(Finding("split-leak", message, path, severity="warning"))
            del lists[split]
        taken = dict.fromkeys(listed[path], path) | taken
    if not lists:
        return {}, []
    rest = {"where": {UNLISTED if "train" in lists else "train": OTHERWISE}} if len(taken) < len(images) else {}
    return {"lists": lists} | rest, accounted


def _split(path: str) -> str:
    name = path.rpartition("/")[2].lower()
    return _BOTH if name.replace("_", "").startswith(_BOTH) else str(split_of_folder(name))


def _listed(folder: Folder, path: str, names: FileNames) -> set[int]:
    """Empty unless most of its lines name an image."""
    content = folder.store.read_metadata(path)
    lines = filter(None, map(str.strip, content.decode(encoding_of(content), "replace").splitlines()))
    rows = [row_of_line(line, names) for line in lines]
    return set(rows) - {-1} if 2 * rows.count(-1) < len(rows) else set()
