"""Groups a folder's files into tables and sets: by their kind, their columns or fields, and the form of their paths."""

import re
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import TypeVar

from forcebody_meta.core.reading import WHOLE_FILE
from forcebody_meta.data.infer.patterns import is_split_name, outline, split_in, stretched
from forcebody_meta.data.recordings.access import format_for
from forcebody_meta.data.scan.visit import Facts
from forcebody_meta.formats.datasets_configs import split_of_shard
from forcebody_meta.formats.recording import SINGLE, Stated
from forcebody_meta.formats.registry import array_format, format_of, media_type
from forcebody_meta.storage.base import Store
from forcebody_meta.storage.paths import stem, suffix

from .probes import Probe

Item = TypeVar("Item")

# Folders and name endings that say what a file is, and not what it is of.
_KINDS = re.compile(
    r"images?|imgs?|masks?|labels?|annotations?|depth|rgb|gt|seg|segmentations?|inputs?|targets?|clean|noisy"
    r"|raw|processed|derivatives|thumbnails|assets|docs?|figures?",
    re.I,
)
_ILLUSTRATIONS = re.compile(r"(examples?|screenshots?|previews?)/[^/]+", re.I)  # as a README shows them
_JUST_AN_IMAGE = re.compile(r"images?|imgs?", re.I)
# Words that say what was measured. Such files may have equal columns, as OpenSim's results do.
_QUANTITIES = re.compile(
    r"forces?|powers?|speeds?|controls|states|activations?|moments?|torques?|lengths?|velocit(y|ies)|pos|vel|acc|dudt"
)
_ENTITY = re.compile(r"[a-z]+-[A-Za-z0-9]+_")  # as in BIDS, where the last word of a name is its kind
_MEDIA = ("image", "audio")
FEWEST = 3  # files that make a set, where nothing else says that they belong together


def grouped(items: Iterable[Item], key: Callable[[Item], Hashable]) -> list[list[Item]]:
    groups: dict[Hashable, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return list(groups.values())


def clusters(
    items: Iterable[Item], names_of: Callable[[Item], frozenset[str]], share: float, *, takes_subsets: bool = True
) -> list[list[Item]]:
    """Those that have that share of their names in common, or whose names are among each other's."""

    def are_alike(first: frozenset[str], second: frozenset[str]) -> bool:
        is_subset = first <= second or second <= first
        return len(first & second) >= share * len(first | second) or (takes_subsets and is_subset)

    found: list[tuple[frozenset[str], list[Item]]] = []
    for alike in sorted(grouped(items, names_of), key=len, reverse=True):
        own = names_of(alike[0])
        fits = (c for c in found if are_alike(own, c[0]))
        if cluster := next(fits, None):
            cluster[1].extend(alike)
        else:
            found.append((own, alike))
    return [members for _, members in found]


def table_groups(probes: Sequence[Probe]) -> list[list[Probe]]:
    """Files with like paths and like columns, and then those with unlike paths and just the same columns."""
    alike = grouped(probes, lambda probe: (outline(probe.path), *probe.keys.items()))
    families = [cluster for group in alike for cluster in clusters(group, lambda probe: probe.names, 0.8)]

    def form(family: list[Probe]) -> Hashable:
        first = family[0]
        return first.names, *first.keys.items(), suffix(first.path), first.path.count("/"), split_in(first.path) is None

    groups = []
    for same in grouped(families, form):
        probes = [probe for family in same for probe in family]
        # Two tables can have the same columns by chance, as two lists of codes do.
        are_one = len(same) >= FEWEST or len({stem(p.path) for p in probes}) == 1 or all(p.is_signal for p in probes)
        are_one |= all(split_of_shard(probe.path) for probe in probes)
        are_one |= are_named_for_splits([probe.path for probe in probes])
        groups += [probes] if are_one or _one_pattern_fits(same) else same
    groups = [variant for group in groups for variant in _variants(group)]
    groups = [group for group in groups if group[0].records != WHOLE_FILE or len(group) >= FEWEST]
    return sorted((sorted(group, key=lambda probe: probe.path) for group in groups), key=lambda group: group[0].path)


def _variants(group: list[Probe]) -> list[list[Probe]]:
    """dev.tok.json and test.tok.json are a table of their own, beside dev.json and test.json."""
    if not all(split_in(stem(probe.path)) for probe in group) or len({p.path.rpartition("/")[0] for p in group}) > 1:
        return [group]
    if all(split_of_shard(probe.path) for probe in group):
        return [group]
    variants = grouped(group, lambda probe: outline(probe.path))
    splits = [{split_in(probe.path) for probe in own} for own in variants]
    return variants if len(splits[0]) > 1 and all(own == splits[0] for own in splits) else [group]


def are_named_for_splits(paths: Sequence[str]) -> bool:
    """Such as wnut17train.conll and emerging.dev.conll, in one folder. Whatever else differs in them says nothing."""
    splits = {split_in(path.rpartition("/")[2]) for path in paths}
    return len(splits - {None}) == len(paths) and len({path.rpartition("/")[0] for path in paths}) == 1


def _one_pattern_fits(families: list[list[Probe]]) -> bool:
    """Then they cannot be told apart in a source."""
    paths = [probe.path for family in families for probe in family]
    return len(families) > 1 and min(map(len, families)) > 1 and stretched(paths, {}) is not None


def set_groups(paths: Sequence[str], facts: Mapping[str, Facts], store: Store) -> list[list[str]]:
    def fields(path: str) -> frozenset[str]:
        layout = facts[path].layout if path in facts else None
        said = layout.said() if layout else {}
        names = (name for name, _, _ in layout.fields()) if layout else ()
        own = ((name, said.get(name, Stated())) for name in names)
        # A column in degrees and one in radians are not the same field. Numbers in a name may be those of the file.
        return frozenset(
            re.sub(r"\d+", "0", name) + stated.unit if said else name for name, stated in own if not stated.incidental
        )

    def kind(path: str) -> Hashable:
        words = [*path.split("/")[:-1], _last_word(path)]
        last = stem(path).rpartition("_")[2]
        entity = last if _ENTITY.match(stem(path)) and not last.isdecimal() else None
        kinds = tuple(word.lower() for word in words if _KINDS.fullmatch(word))
        kinds += ("illustrations",) if is_illustration(path) else ()
        if (by_extension := format_of(path)) and by_extension.names_quantity:
            kinds += tuple(filter(_QUANTITIES.fullmatch, stem(path).lower().split("_")))
        named_format = facts[path].kind.format if path in facts else ""
        return named_format or suffix(path).lower(), kinds, entity, store.archive_of(path) is None

    groups = []
    for group in grouped(paths, kind):
        if not array_format(group[0]):
            groups += clusters(group, fields, 0.5)
            continue
        folders = grouped(group, lambda path: outline(path.partition("/")[0]) if "/" in path else "")
        outlines = {fields(own[0]) for own in folders}
        is_one_kind = len(folders) >= FEWEST and len(outlines) == 1 and outlines != {frozenset([SINGLE])}
        for own in [group] if is_one_kind else folders:
            # Such as X.npy and y.npy, which have nothing in common.
            groups += [[path] for path in own] if "/" not in own[0] and len(own) < FEWEST else [own]
    return sorted(sorted(group) for group in _with_strays(groups) if _is_data(group, facts))


def is_illustration(path: str) -> bool:
    return bool(_ILLUSTRATIONS.fullmatch(path)) and _medium([path]) == "image"


def _with_strays(groups: list[list[str]]) -> list[list[str]]:
    """Folders come before names: images in the same folders are one set, whatever they are called."""
    kept: list[list[str]] = []
    for group in sorted(groups, key=len, reverse=True):
        homes = (own for own in kept if _medium(own) == _medium(group) and _belongs_with(group, own))
        if _medium(group) in _MEDIA and (home := next(homes, None)):
            home += group
        else:
            kept.append(group)
    return kept


def _medium(group: list[str]) -> str:
    return media_type(group[0]).partition("/")[0]


def _belongs_with(group: list[str], home: list[str]) -> bool:
    """Not if they are its masks or other partners, which their names or numbers show."""
    own, theirs = ({path.rpartition("/")[0] for path in paths} - {""} for paths in (group, home))
    are_few = 4 * len(group) <= len(home)
    if are_few and own and own <= theirs and suffix(home[0]).lower() != suffix(group[0]).lower():
        return True
    words = {_last_word(paths[0]) for paths in (group, home)}
    if not are_few and any(_KINDS.fullmatch(word) and not _JUST_AN_IMAGE.fullmatch(word) for word in words):
        return False
    is_mingled = not own.isdisjoint(theirs)
    if not is_mingled and not _are_classes_of_splits(own | theirs if own and theirs else set()):
        return False

    def subject(path: str) -> Hashable:
        name = stem(path).removesuffix(_last_word(path)) if _KINDS.fullmatch(_last_word(path)) else stem(path)
        return path.rsplit("/", 1 if is_mingled else 2)[0], *(re.findall(r"\d+", name) or [name.rstrip("-_.")])

    subjects = set(map(subject, home))
    return 2 * sum(subject(path) in subjects for path in group) <= len(group)


def _are_classes_of_splits(folders: set[str]) -> bool:
    """Such as train/cat and test/dog."""
    steps = [folder.split("/") for folder in folders]
    are_classes = all(len(own) > 1 and is_split_name(own[-2]) and not _KINDS.fullmatch(own[-1]) for own in steps)
    return are_classes and len({tuple(own[:-2]) for own in steps}) == 1


def _last_word(path: str) -> str:
    """Empty where it only repeats the name of a class, as in with_mask/1-with-mask.jpg."""
    word, of_folder = re.split(r"[-_.]", stem(path))[-1], re.split(r"[-_. ]", ["", *path.split("/")][-2])
    return "" if len(of_folder) > 1 and word in of_folder else word


def _is_data(group: list[str], facts: Mapping[str, Facts]) -> bool:
    """A picture or two illustrate the README, and a file or two of an unknown kind are no set."""
    format = format_for(group[0], facts[group[0]].kind.format if group[0] in facts else "")
    return len(group) >= FEWEST and bool(suffix(group[0])) or (format is not None and not format.illustrates)
