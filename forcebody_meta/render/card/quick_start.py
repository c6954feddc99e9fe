"""What the quick start needs: the shortest call that loads the release, and then the other ways."""

from collections.abc import Mapping
from operator import itemgetter
from urllib.parse import unquote

from forcebody_meta.core.model import Json
from forcebody_meta.core.text import as_list, code_span, listing, slug
from forcebody_meta.core.vocabulary import version_branch
from forcebody_meta.data.contents import Contents
from forcebody_meta.data.recordings.access import format_for
from forcebody_meta.formats.datasets_configs import DEFAULT_CONFIG, config_files, split_patterns
from forcebody_meta.formats.datasets_view import builder_of, gives_records, install_hint
from forcebody_meta.formats.registry import array_format, as_table, format_named
from forcebody_meta.source.resolve.release import Resolved, read_from_sets

from .data_files import Config
from .files_config import FILES_CONFIG
from .front_matter import main_table

_MOST_NAMED_CONFIGS = 300


def quick_start(resolved: Resolved, configs: Mapping[str, Config], front: Json) -> Json:
    release, main = resolved.release, main_table(resolved)
    lists_files = FILES_CONFIG in configs and configs[FILES_CONFIG].settings == {}
    start = main and (main.twin or main.paths[0])
    start = None if start and resolved.contents.store.archive_of(start) else start
    joined = _joined_paths(resolved)
    return {
        "call": None if lists_files else _call(resolved, front),
        "lists_files": lists_files,
        "recording": _recording(resolved),
        "array": _array(resolved.contents),
        "folder": slug(release.name, "-") or "dataset",
        "main": main,
        "start": start,
        "start_format": as_table(start or ""),
        "mapping": {file.id: file.path for file in release.files if file.path in joined},
        "cloned_branch": _cloned_branch(resolved),
    }


def _call(resolved: Resolved, front: Json) -> Json | None:
    """The arguments for `load_dataset`, from the front matter, whoever wrote its configs."""
    configs = [config for config in as_list(front.get("configs")) if isinstance(config, dict)] or [{}]
    defaults = [c for c in configs if c.get("default") is True or c.get("config_name") == DEFAULT_CONFIG]
    chosen = (defaults or configs)[0]
    splits = split_patterns(chosen) or config_files(chosen, resolved.contents.paths)
    if not splits or not all(splits.values()):
        return None
    split = "train" if "train" in splits else next(iter(splits))
    builder = builder_of(splits[split][0]) or builder_of(next(iter(_files(chosen, split, resolved)), ""))
    if not gives_records(builder):
        return None
    others = [code_span(config.get("config_name")) for config in configs if config is not chosen]
    return {
        "config": None if defaults or len(configs) == 1 else chosen.get("config_name"),
        "split": split,
        "builder": builder,
        "install": install_hint(builder),
        "others": len(others),
        "other_names": listing(others, _MOST_NAMED_CONFIGS),
    }


def _files(config: Json, split: str, resolved: Resolved) -> list[str]:
    return config_files(config, resolved.contents.paths).get(split, [])


def _recording(resolved: Resolved) -> Json | None:
    """A record set and an array that its first record has, for a quick start that needs no format's library."""
    contents, main = resolved.contents, main_table(resolved)
    sets = sorted(resolved.release.array_sets, key=lambda s: not (main and s.row and s.row.table == main.name))
    for file_set in sets:
        first = contents.members[file_set.id][0]
        layout, format = contents.facts[first].layout, format_for(first, file_set.format)
        arrays = [(len(shape), name) for name, _, shape in layout.fields() if shape] if layout else []
        is_tied = file_set.row and file_set.count == contents.tables[file_set.row.table].rows
        if format and arrays and not format.numpy:
            name = format.main if format.main in (own for _, own in arrays) else max(arrays, key=itemgetter(0))[1]
            is_everywhere = any(f.name == name and not f.optional for f in file_set.fields)
            return {
                "set": file_set.name,
                "owner": file_set.row.table if file_set.row and is_tied and is_everywhere else file_set.name,
                "field": f"{file_set.name}.{name}",
                "extra": format.extra,
                "builder": builder_of(first),
            }
    return None


def _array(contents: Contents) -> Json | None:
    """A file and a field for NumPy to open."""
    for file_set in contents.release.file_sets:
        path = contents.members[file_set.id][0]
        field = next((f for f in file_set.fields if f.verified and f.shape and not f.optional), None)
        format = format_named(array_format(path))
        if field and not file_set.archives and not file_set.format and format.numpy:
            return {"set": file_set.name, "path": path, "field": None if format.single else field.name}
    return None


def _cloned_branch(resolved: Resolved) -> str | None:
    """The version's branch, if mlcroissant clones it for a file set."""
    release, branch = resolved.release, (resolved.hosting.repository or "").partition("/refs%2Fheads%2F")[2]
    is_own = unquote(branch) == version_branch(str(resolved.hosting.revision).removeprefix("refs/tags/"))
    return unquote(branch) if is_own and read_from_sets(release.record_sets, release.file_sets) else None


def _joined_paths(resolved: Resolved) -> set[str]:
    """The files that mlcroissant opens for the main table; none if it would have to clone a repository."""
    main, tables = main_table(resolved), resolved.release.tables
    reached = set()
    pending = [main.name] if main else []
    while pending:
        reached.add(name := pending.pop())
        pending += {link.table for link in tables[name].references.values()} - reached
    if any(len(tables[name].paths) > 1 and not tables[name].twin for name in reached):
        return set()
    return {tables[name].twin or tables[name].paths[0] for name in reached}
