"""Whether media with the same names are versions of one item, or classes and speakers that are numbered alike."""

import re
from collections.abc import Collection, Mapping

from forcebody_meta.data.infer.patterns import is_split_name

_VERSIONS = re.compile(
    r"[lh][rq]|low|high|clean|noisy|blur(ry|red)?|sharp|hazy|clear|(no)?rainy?|inputs?|outputs?|targets?|sources?|gt"
    r"|truth|groundtruth|rgb|depths?|normals|disparity|thermal|infrared|ir|visible|before|after|originals?|edited"
    r"|degraded|restored|enhanced|sketch(es)?|photos?|images?|conditioning|edges?|mix(ture)?|vocals|accompaniment"
    r"|reverb|dry|wet",
    re.I,
)
_MOST_UNNAMED = 3
_SPARSE = 10  # times as many numbers as there are files


def are_versions(ids_by_word: Mapping[str, Collection[tuple[str, ...]]], medium: str) -> bool:
    """The keys are the folders, or the ends of the names, that tell the kinds apart. An id ends with the stem."""
    last_steps = [word.rpartition("/")[2] for word in ids_by_word]
    if all(map(is_split_name, last_steps)) and len({re.split("[-_]", step)[0] for step in last_steps}) > 1:
        return False
    if are_named_as_versions(last_steps):
        return True
    first, *others = map(set, ids_by_word.values())
    are_equal = medium == "image" and len(last_steps) <= _MOST_UNNAMED and all(own == first for own in others)
    return are_equal and not _could_be_counted([id[-1] for id in first])


def are_named_as_versions(names: Collection[str]) -> bool:
    words = [set(re.split(r"[\W\d_]+", name)) for name in names]
    shared = set.intersection(*words) if words else set()
    return sum(any(map(_VERSIONS.fullmatch, own - shared)) for own in words) >= max(2, len(words) - 1)


def _could_be_counted(stems: list[str]) -> bool:
    """Each class may have its 1.jpg or its front.jpg, but hardly its 0016E5_07959.png."""
    numbers = [int(digits[-1]) for stem in stems if (digits := re.findall(r"[0-9]{1,18}", stem))]
    return len(numbers) < len(stems) or max(numbers) - min(numbers) < _SPARSE * len(stems)
