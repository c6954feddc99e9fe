"""The files and file sets of a Croissant document, each with its place among the local files."""

import re
from dataclasses import replace

from forcebody_meta.core.build_info import BuildInfo, FileSetInfo
from forcebody_meta.core.findings import Finding
from forcebody_meta.core.model import FileObject, FileSet, Json, Link, plain_text
from forcebody_meta.core.text import as_list
from forcebody_meta.formats.registry import array_format
from forcebody_meta.storage.base import Store
from forcebody_meta.storage.paths import included, is_glob, is_safe, tidy

from .jsonld import get, has_type, node_id, nodes, target, text, texts
from .locating import HUB_URL, Locator, expanded, is_url

_ARRAY_FORMATS = {"application/x-npz", "application/x-npy", "application/x-hdf5"}


class Distribution:
    def __init__(
        self, document: Json, build_info: BuildInfo | None, store: Store, croissant: str, searches: bool = True
    ) -> None:
        self._nodes = {node_id(node): node for node in nodes(document, "distribution")}
        self._recorded_sets = build_info.file_sets if build_info else {}
        self._store = store
        self.files = {id: _file_object(node) for id, node in self._nodes.items() if not _is_set(node)}
        hub = (build_info and build_info.hub) or _home_repository(list(self.files.values()))
        self._locator = Locator(store, croissant, hub, build_info is not None, searches)
        self._locator.expect(file.url for file in self.files.values() if not file.containers)
        patterns = {id: globs for id, file in self.files.items() if (globs := self._several(file))}
        self.files = {id: file for id, file in self.files.items() if id not in patterns}
        for file in list(self.files.values()):
            # A container whose `contentUrl` is a folder is that folder.
            folder = next((patterns[id][:-1] for id in file.containers if patterns.get(id, "").endswith("/*")), None)
            if folder and not is_glob(folder) and not is_url(file.url):
                self.files[file.id] = replace(file, url=folder + tidy(file.url), containers=())
        for file in sorted(self.files.values(), key=lambda file: not self._in_folder(file.containers)):
            self.files[file.id] = replace(file, path=self._path(file))
        self.sets = {
            id: self._file_set(node, patterns.get(id)) for id, node in self._nodes.items() if id not in self.files
        }

    @property
    def notes(self) -> list[Finding]:
        return self._locator.notes()

    @property
    def ids(self) -> dict[str, str]:
        """Each id, also under the node's name."""
        return {text(node, "name"): id for id, node in self._nodes.items()} | {id: id for id in self._nodes}

    def _in_folder(self, containers: tuple[str, ...]) -> bool:
        return all(id in self.files and self.files[id].is_repository for id in containers)

    def _absent_archives(self, containers: tuple[str, ...]) -> list[FileObject]:
        """Empty if any container is local."""
        archives = [self.files[id] for id in containers if id in self.files]
        is_here = any(archive.path and self._store.has(archive.path) for archive in archives)
        return [] if is_here or len(archives) < len(containers) else archives

    def _several(self, file: FileObject) -> str | None:
        return self._locator.several(file.url) if not file.is_repository and self._in_folder(file.containers) else None

    def _path(self, file: FileObject) -> str | None:
        name = text(self._nodes[file.id], "name")
        if file.is_repository:
            return None
        if self._in_folder(file.containers):
            return self._locator.file(file, name)
        archives = self._absent_archives(file.containers)
        return self._locator.file(file, name, archives[0]) if archives else None

    def _file_set(self, node: Json, pattern: str | None) -> FileSet:
        is_built = node_id(node) in self._recorded_sets
        recorded = self._recorded_sets.get(node_id(node), FileSetInfo())
        containers, formats = _containers(node), texts(node, "encodingFormat")
        includes = texts(node, "includes") or texts(node, "include")
        if not includes:
            url = text(node, "contentUrl")
            includes = tuple(filter(None, [pattern or self._locator.several(url) or ("" if is_url(url) else url)]))
        size = re.fullmatch(r"(\d{1,20}) B", text(node, "contentSize"))
        in_archive = not self._in_folder(containers)
        archives = self._absent_archives(containers) if in_archive else []
        root = None if in_archive else ""
        if not is_built and (archives or not in_archive):
            root = self._locator.root(includes, archives)
        in_archive = in_archive and root is None
        looks_like_arrays = bool(_ARRAY_FORMATS & set(formats)) or any(map(array_format, includes))
        return FileSet(
            id=node_id(node),
            name=recorded.name or node_id(node),
            includes=includes,
            formats=formats,
            description=plain_text(get(node, "description")),
            containers=containers,
            in_archive=in_archive,
            count=recorded.count,
            size=int(size[1]) if size else None,
            labels=recorded.labels,
            row=Link.parse(recorded.row) if recorded.row else None,
            span=recorded.span,
            optional=recorded.optional,
            holds_arrays=looks_like_arrays and not in_archive if recorded.arrays is None else recorded.arrays,
            dims={k: Link.parse(v) if isinstance(v, str) else v for k, v in recorded.dims.items()},
            archives=tuple(filter(None, (self.files[id].path for id in containers if is_built and id in self.files))),
            format=recorded.format,
            options=recorded.options,
            excludes=texts(node, "excludes"),
            root=root or "",
        )


def members_among(file_set: FileSet, paths: list[str], root: str | None = None) -> list[str]:
    """Those that it includes and does not exclude, with its patterns read from `root` or from its own."""
    root = file_set.root if root is None else root
    inside = [path[len(root) :] for path in paths if path.startswith(root)] if root else paths
    includes = file_set.includes if file_set.count is not None else expanded(file_set.includes)
    members = included(filter(is_safe, includes), inside)
    left_out = set(included(expanded(file_set.excludes), members))
    return [root + path for path in members if path not in left_out]


def _is_set(node: Json) -> bool:
    return has_type(node, "FileSet") or bool(texts(node, "includes") and not get(node, "contentUrl"))


def _containers(node: Json) -> tuple[str, ...]:
    return tuple(map(target, as_list(get(node, "containedIn"))))


def _file_object(node: Json) -> FileObject:
    size = re.fullmatch(r"(\d{1,20})\s*(?:B|bytes)?", plain_text(get(node, "contentSize")))
    return FileObject(
        id=node_id(node),
        path=None,
        url=text(node, "contentUrl"),
        formats=texts(node, "encodingFormat"),
        description=plain_text(get(node, "description")),
        sha256=text(node, "sha256") or None,
        md5=text(node, "md5") or None,
        size=int(size[1]) if size else None,
        containers=_containers(node),
    )


def _home_repository(files: list[FileObject]) -> str | None:
    """The Hub repository that most URLs point into. A file in any other is no part of this folder."""
    repos = [match["repo"] for file in files if (match := HUB_URL.match(file.url))]
    return max(repos, key=repos.count, default=None)
