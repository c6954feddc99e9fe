"""Groups a folder's files into sets of one kind."""

from collections import defaultdict
from collections.abc import Sequence

from forcebody_meta.core.text import claim, identifier
from forcebody_meta.formats.registry import array_format
from forcebody_meta.storage.paths import stem, suffix

from .patterns import globs_for

_FEWEST_IN_A_FOLDER = 3
_FEWEST_AT_THE_TOP = 20


def file_groups(paths: Sequence[str], taken: set[str]) -> dict[str, tuple[list[str], list[str]]]:
    """Patterns and members by name. Array files always form sets; a few other files stay on their own."""
    kinds, same_kind = defaultdict(list), defaultdict(list)
    for path in paths:
        folder = path.partition("/")[0] if "/" in path else ""
        extension = suffix(path).lower()
        kinds[folder, extension].append(path)
        same_kind[extension].append(path)
    groups: dict[str, tuple[list[str], list[str]]] = {}
    for (folder, extension), members in kinds.items():
        fewest = _FEWEST_IN_A_FOLDER if folder else _FEWEST_AT_THE_TOP
        if array_format(members[0]) and len(members) < _FEWEST_IN_A_FOLDER and not folder:
            # Such as X.npy and y.npy, which have nothing in common.
            groups |= {claim(identifier(stem(path)), taken): (globs_for([path], ()), [path]) for path in members}
        elif array_format(members[0]) or (extension and len(members) >= fewest):
            name = identifier(folder or extension)
            name = next((n for n in (name, f"{name}_files") if n not in taken), f"{name}_{identifier(extension)}")
            groups[claim(name, taken)] = globs_for(members, same_kind[extension]), members
    return groups
