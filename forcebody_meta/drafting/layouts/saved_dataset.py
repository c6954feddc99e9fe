"""A folder that `save_to_disk` of `datasets` wrote: Arrow shards that state.json lists, in a folder for each split."""

import json
import posixpath

from forcebody_meta.core.findings import Finding, Unreadable
from forcebody_meta.core.model import Json
from forcebody_meta.core.text import counted, without_empty
from forcebody_meta.data.infer.patterns import globs_for
from forcebody_meta.drafting.exclusions import exclusions_for
from forcebody_meta.drafting.grouping import grouped
from forcebody_meta.storage.paths import matching

from .base import Claim, Folder

_STATE, _INFO, _DICT = "state.json", "dataset_info.json", "dataset_dict.json"


def recognise(folder: Folder) -> Claim | None:
    free = set(folder.paths)
    states = {posixpath.dirname(p): _state(folder, p) for p in folder.paths if posixpath.basename(p) == _STATE}
    shards = {place: _shards(place, state) for place, state in states.items()}
    places = [place for place, own in shards.items() if own and free.issuperset(own)]

    def root(place: str) -> str:
        parent = posixpath.dirname(place)
        return parent if place and posixpath.join(parent, _DICT) in free else place

    tables, claimed = {}, list[str]()
    for saved in grouped(places, root):
        top, members = root(saved[0]), [path for place in saved for path in shards[place]]
        patterns = {place: globs_for(shards[place], folder.all_paths) for place in saved}
        if any(len(own) > 1 for own in patterns.values()):
            continue
        names = {p: posixpath.basename(p) if p != top else states[p].get("_split") for p in saved}
        if all(isinstance(name, str) and name.isidentifier() or p != top for p, name in names.items()):
            has_own_split = any("split" in probe.names for probe in folder.probes(members[:1]))
            files = {names[place]: patterns[place][0] for place in saved}
            entry: Json = {"splits": without_empty({"by": "hub_split" if has_own_split else None, "files": files})}
        else:
            entry = {"path": patterns[top][0]}
        tables[folder.free_name(posixpath.basename(top) or folder.name)] = entry
        beside = [posixpath.join(place, name) for place in (top, *saved) for name in (_STATE, _INFO, _DICT)]
        claimed += [*members, *free.intersection(beside)]
    if not tables:
        return None
    # `map` and `filter` leave their results beside the shards.
    caches = [path for path in matching(["**/cache-*.arrow"], folder.paths) if posixpath.dirname(path) in places]
    return Claim(
        evidence=f"{counted(len(places), 'folder')} from `save_to_disk`",
        source=without_empty({"tables": tables, "exclude": exclusions_for(caches, free.difference(caches))}),
        paths=[*claimed, *caches],
        findings=[_refused_at_the_top()] if "" in places else [],
    )


def _refused_at_the_top() -> Finding:
    message = "`load_dataset` refuses a folder on disk that has this file at its top, so `check` will fail."
    return Finding(
        "card-misleads-datasets", message, _STATE, fix="Move the saved files into `train/`, and draft again."
    )


def _state(folder: Folder, path: str) -> Json:
    try:
        state = json.loads(folder.store.read_metadata(path))
    except (Unreadable, ValueError, RecursionError):
        return {}
    return state if isinstance(state, dict) else {}


def _shards(place: str, state: Json) -> list[str]:
    listed = state.get("_data_files")
    entries = listed if isinstance(listed, list) else []
    return [posixpath.join(place, str(entry.get("filename"))) for entry in entries if isinstance(entry, dict)]
