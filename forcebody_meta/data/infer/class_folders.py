"""Which level of folders names the class, where several could."""

import re
from collections.abc import Sequence

# Words for the form of files, or for the place that they are kept in. They say nothing of what the files show.
_HOUSEKEEPING = re.compile(
    r"orig(inals?)?|raw|aug(mented|mentations?)?|rotated|flipped|mirrored|resized|cropped|(pre|un)?processed|segmented"
    r"|colou?r|gr[ae]y(scale)?|rgb|thumbnails?|data(set)?|examples?|samples?|extra|images?|imgs?|pics|photos|files",
    re.I,
)


def class_level(levels: Sequence[Sequence[str]]) -> int | None:
    """Each level has the name of its folder for each path, the outermost first. None if nothing settles it."""
    candidates = [at for at, names in enumerate(levels) if len(set(names)) > 1]
    if len(candidates) > 1:
        candidates = [at for at in candidates if not _is_housekeeping(levels[at])]
    if candidates and all(_are_items(levels[at], levels[candidates[0]]) for at in candidates[1:]):
        return candidates[0]
    return None


def level_names(levels: Sequence[Sequence[str]]) -> list[str]:
    """`label` for the class, and `folder` for each other level."""
    chosen = class_level(levels)
    return ["label" if at == chosen else "folder" for at in range(len(levels))]


def _is_housekeeping(names: Sequence[str]) -> bool:
    words = [set(re.split(r"[\W\d_]+", name.lower())) for name in set(names)]
    shared = set.intersection(*words)
    return 2 * sum(any(map(_HOUSEKEEPING.fullmatch, own - shared)) for own in words) > len(words)


def _are_items(inner: Sequence[str], outer: Sequence[str]) -> bool:
    """Numbered folders that each lie in one named class, as those of a video's frames or a patient's slides do."""
    is_nested = len(set(zip(inner, outer, strict=True))) == len(set(inner)) > len(set(outer))
    return is_nested and _are_numbered(inner) and not _are_numbered(outer)


def _are_numbered(names: Sequence[str]) -> bool:
    return all(re.search(r"\d", name) for name in set(names))
