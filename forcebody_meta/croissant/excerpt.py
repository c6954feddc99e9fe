"""The part of a Croissant file that bears on one record set, since mlcroissant parses all of it for each pass."""

from collections import defaultdict

from forcebody_meta.core.model import EXTENSION, Json, RecordSet, Release
from forcebody_meta.core.text import as_list

from .jsonld import all_fields, get, key_of, node_id, nodes, target

_LISTS = ("distribution", "recordSet")


class Excerpts:
    def __init__(self, release: Release) -> None:
        self._release = release
        self._repositories = {file.id for file in release.files if file.is_repository}
        self._containers = {resource.id: resource.containers for resource in release.distribution}
        self._links: dict[str, set[str]] = {id: set() for id in self._containers}  # what must stay beside each id
        for id, containers in self._containers.items():
            for container in containers:
                self._link(id, container, is_mutual=container not in self._repositories)
        self._places: dict[str, list[tuple[str, int]]] = defaultdict(list)  # of the nodes, by id
        self._nodes = {key: nodes(release.document, term) for term in _LISTS if (key := key_of(release.document, term))}
        for key, listed in self._nodes.items():
            for number, node in enumerate(listed):
                self._places[node_id(node)].append((key, number))
        for node in nodes(release.document, "recordSet"):
            self._link_fields(node)

    def _link(self, id: str, other: str, is_mutual: bool) -> None:
        self._links.setdefault(id, set()).add(other)
        if is_mutual:
            self._links.setdefault(other, set()).add(id)

    def _link_fields(self, node: Json) -> None:
        """How mlcroissant reads a file depends on every field that is taken from it, in any record set."""
        name = node_id(node)
        self._links.setdefault(name, set())
        for field in all_fields(node):
            self._link(node_id(field), name, is_mutual=False)
            for source in (item for term in ("source", "references") for item in as_list(get(field, term))):
                self._link(name, target(source), is_mutual=target(source) in self._containers)

    def of(self, record_set: RecordSet) -> Json:
        """All of the file, if the record set points at something that is not found in it."""
        document, kept, pending = self._release.document, set(), [record_set.name]
        while pending:
            if (id := pending.pop()) not in self._links:
                return document
            if id not in kept:
                kept.add(id)
                pending += self._links[id]
        unused = (EXTENSION, "variableMeasured") if self._release.build_info else ()
        excerpt = {key: value for key, value in document.items() if key not in unused}
        places = sorted(place for id in kept for place in self._places[id])
        return excerpt | {
            key: [listed[at] for term, at in places if term == key] for key, listed in self._nodes.items()
        }
