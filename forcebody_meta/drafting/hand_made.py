"""A hand-made croissant.json and card become a source. What has no key of ours is passed through."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote, unquote

from forcebody_meta.core.findings import Finding
from forcebody_meta.core.model import (
    CARD,
    CROISSANT,
    MD5SUMS,
    SHA256SUMS,
    FileObject,
    FileSet,
    Json,
    RecordSet,
    Release,
    schema_name,
)
from forcebody_meta.core.text import claim, counted, identifier, slug, without_empty
from forcebody_meta.core.vocabulary import CROISSANT_TYPES, HUB, size_category
from forcebody_meta.core.workers import job_count
from forcebody_meta.croissant.extraction.declared_types import fields_to_cast
from forcebody_meta.croissant.handmade import with_array_fields, with_relations
from forcebody_meta.croissant.jsonld import all_fields, get, node_id, nodes
from forcebody_meta.croissant.locating import HUB_URL, is_url
from forcebody_meta.croissant.published import Published
from forcebody_meta.data.figures.prose import escape
from forcebody_meta.data.infer.statistics import statistics
from forcebody_meta.data.scan.scanner import request, scan
from forcebody_meta.formats.registry import array_format, is_code, media_type
from forcebody_meta.render.croissant.document import CONTEXT
from forcebody_meta.source.loader import Source, map_prose
from forcebody_meta.source.resolve.about import hosting_of
from forcebody_meta.source.writer import commented
from forcebody_meta.storage.paths import matching, patterns_of_includes

from .dataset import dataset_sections
from .entries import set_entry, table_entry
from .exclusions import exclusions_for
from .figure_links import FigureLinker

_HEADING = "Imported from a hand-made release. `forcebody-meta build` writes it again from this file."
_COMMENTS = {
    **dict.fromkeys(["format", "dataset"], ""),
    "hosting": "As it was published. Remove `revision` to pin every URL to the version's tag.",
    "tables": "Keys, references and splits that nobody had declared were added where every row bore them out.",
    "arrays": "Remove `records: false` to let stock mlcroissant load these files.",
    **dict.fromkeys(["files", "outputs", "rai"], ""),
    "exclude": "What lies here but is no part of the dataset, as the Croissant file does not name it.",
    "card": "The card as it was. Remove `body` to have one generated.",
    "croissant": "What has no key of ours, passed through.",
    "imported": "The hand-made files that `build` may replace.",
}
_RECOMPUTED = {"@type", "@id", "sha256", "md5", "contentSize"}


def draft_from_release(published: Published, output: Path, link_figures: bool) -> tuple[str, list[Finding], str]:
    """The source's text, the findings and a summary."""
    store = published.store
    arrays = [] if store.is_remote else [path for path in published.paths if array_format(path)]
    facts = scan([request(store, path, ()) for path in arrays], job_count(None))
    importer = _Importer(published, with_array_fields(published, with_relations(published, 1), facts, 1))
    document = map_prose(importer.source(), lambda text, _: escape(text))
    findings = [*published.problems, *importer.passed_through()]
    summary = f"{output}: {counted(len(importer.tables), 'table')}, {counted(len(importer.sets), 'file set')}"
    if link_figures:
        linker = importer.linker()
        document = map_prose(document, linker.link)
        findings += linker.doubts(str(output))
        summary += f", {counted(linker.linked, 'number')} linked to the data"
    if not document["dataset"]["license"]:
        findings.append(Finding("missing-key", "Fill in `dataset.license`.", str(output), severity="warning"))
    return commented(document, _HEADING, {k: v for k, v in _COMMENTS.items() if k in document}), findings, summary + "."


class _Importer:
    def __init__(self, published: Published, release: Release) -> None:
        self.published, self.release = published, release
        self.nodes = {node_id(n): n for term in ("distribution", "recordSet") for n in nodes(release.document, term)}
        read = published.tables(release)
        modelled = [r for r in release.record_sets if r.name in read and self._fits_a_source(r)]
        names = {record_set.name for record_set in modelled}
        self.tables = {
            r.name: replace(
                r,
                fields=tuple(
                    f if f.references and f.references.table in names else replace(f, references=None) for f in r.fields
                ),
            )
            for r in modelled
        }
        taken = {"dataset", *names}
        self.sets = {
            s.id: replace(s, name=claim(identifier(s.id), taken), row=s.row if s.row and s.row.table in names else None)
            for s in release.file_sets
            if published.members(s) and not s.root and self._is_in_the_folder(s)
        }
        claimed: set[str] = set()
        for file_set in list(self.sets.values()):  # in a source, a file belongs to one set
            if not claimed.isdisjoint(published.members(file_set)):
                del self.sets[file_set.id]
            claimed.update(published.members(file_set))

    def _is_in_the_folder(self, holder: FileObject | FileSet) -> bool:
        return set(holder.containers) <= {file.id for file in self.release.files if file.is_repository}

    def _exclusions(self) -> list[Json]:
        """On the Hub the repository is the dataset, but for its code. Elsewhere only what is named belongs to it."""
        published = self.published
        kept = {*published.named_paths, *self.outputs, *published.metadata_paths} - (
            {published.croissant} - {CROISSANT}
        )
        kept |= {path for file_set in self.sets.values() for path in published.members(file_set)}
        if published.is_for_hub:
            kept |= {path for path in published.all_paths if not is_code(path) and path != published.croissant}
        unlisted = [finding.file or "" for finding in published.store.findings if not published.concerns(finding)]
        return exclusions_for([path for path in (*published.all_paths, *unlisted) if path and path not in kept], kept)

    def _fits_a_source(self, record_set: RecordSet) -> bool:
        headers = [field.header for field in record_set.fields]
        origins = [file for file in self.release.files if (file.path,) == record_set.paths]
        is_simple = record_set.is_plain and len(set(headers)) == len(headers) and bool(origins)
        if is_simple and not record_set.is_extracted:
            is_simple = not fields_to_cast(record_set, self.published.opener.as_stored(record_set))
        elif is_simple and (table := self.published.table(record_set)):
            is_simple = len(table.flat) == len(headers) and not table.findings  # else a source reads it otherwise
        return is_simple and identifier(record_set.name) == record_set.name and record_set.name != "dataset"

    def passed_through(self) -> Iterator[Finding]:
        for name in (r.name for r in self.release.record_sets if r.name in self.nodes and r.name not in self.tables):
            node, file = self.nodes[name], self.published.croissant
            bare = [
                f for f in all_fields(node) if not any(get(f, t) is not None for t in ("source", "value", "subField"))
            ]
            if bare and get(node, "data") is None:
                message = (
                    f"`{name}` has {counted(len(bare), 'field')} without a `source`, for which `build` may refuse it."
                )
                fix = "Under `croissant.recordSet`, give each a `source`. Or remove it, and name its file in `tables`."
                yield Finding("passed-through", message, file, field=name, fix=fix, severity="warning")
            else:
                why = "it is not just the columns of one file that is at hand"
                why = why if identifier(name) == name else f"a table of a source would be called `{identifier(name)}`"
                yield Finding("passed-through", f"`{name}` is kept as it is: {why}.", file, field=name)

    def source(self) -> Json:
        published, card = self.published, self.published.readme
        hub, hosting = self._hosting()
        document = dataset_sections(self.release.about, hub, hosting, card and card.front.get("license"))
        self.hosting = hosting_of(Source(Path(), document).spec)
        sums = [MD5SUMS, *([SHA256SUMS] if published.store.has(SHA256SUMS) else [])]
        self.outputs = [CARD, schema_name(document["dataset"]["version"]), *sums, CROISSANT]
        document |= {"tables": {}, "arrays": {}, "files": {}, "outputs": {"sha256sums": True} if len(sums) > 1 else {}}
        distribution = [self._file(file, document["files"]) for file in self.release.files]
        for file_set in self.release.file_sets:
            section = document["arrays" if file_set.holds_arrays else "files"]
            own = self.sets.get(file_set.id)
            distribution.append(self._file_set(own, section) if own else self.nodes[file_set.id])
        document["exclude"] = self._exclusions()
        record_sets = [
            self._table(self.tables[r.name], document["tables"])
            if r.name in self.tables
            else self.nodes.get(r.name, {})
            for r in self.release.record_sets
        ]
        context = self.release.document.get("@context", {})
        document["croissant"] |= without_empty(
            {
                "@context": {
                    term: meaning
                    for term, meaning in context.items()
                    if CONTEXT.get(term) != meaning and term != "containedIn"
                },
                "distribution": _worth_keeping(distribution),
                "recordSet": _worth_keeping(record_sets),
            }
        )
        if card:
            document["card"] = without_empty({"front_matter": self._front_matter(card.front, document)}) | {
                "body": card.body
            }
        document["imported"] = {
            path: hashlib.sha256(published.store.read_metadata(path)).hexdigest()
            for path in self.outputs
            if published.store.has(path)
        }
        return without_empty(document)

    def _hosting(self) -> tuple[str | None, Json]:
        local = [file for file in self.release.files if file.path and is_url(file.url)]
        on_hub = Counter(
            (m["endpoint"], m["repo"], unquote(m["revision"])) for f in local if (m := HUB_URL.match(f.url))
        )
        if on_hub:
            endpoint, repo, revision = on_hub.most_common(1)[0][0]
            pinned = revision == f"v{self.release.version}"
            return repo, without_empty(
                {"revision": None if pinned else revision, "endpoint": None if endpoint == HUB else endpoint}
            )
        bases = Counter(
            f.url.removesuffix(quote(str(f.path))) for f in local if f.url.endswith("/" + quote(str(f.path)))
        )
        return None, {"base_url": bases.most_common(1)[0][0]} if bases else {}

    def _front_matter(self, front: Json, document: Json) -> Json:
        rows = next((table.rows for r in self.tables.values() if (table := self.published.table(r))), 0)
        computed = {"license": document["dataset"]["license"], "size_categories": [size_category(rows)]}
        if not self.tables and (passed_through := self.published.tables(self.release)):
            front = {"size_categories": [size_category(max(table.rows for table in passed_through.values()))], **front}
        return {key: value for key, value in front.items() if computed.get(key, object()) != value}

    def _file(self, file: FileObject, entries: Json) -> Json:
        node, path = self.nodes[file.id], file.path
        if (
            path is None
            or path == CROISSANT
            or path in entries
            or not (self.published.store.has(path) or path in self.outputs)
        ):
            return node
        if not array_format(path) and any(path in self.published.members(s) for s in self.sets.values()):
            return node
        kind = file.formats[0] if file.formats else media_type(path)
        entry = {
            "id": None if file.id == slug(path, "./-") else file.id,
            "media_type": None if kind == media_type(path) else kind,
        }
        entries[path] = without_empty({"description": file.description, **entry})
        if list(entries[path]) == ["description"]:
            entries[path] = file.description
        rendered = {
            "name": path,
            "description": file.description.strip(),
            "contentUrl": self.hosting.url(path),
            "encodingFormat": kind,
        }
        return _unrendered(node, rendered)

    def _file_set(self, file_set: FileSet, entries: Json) -> Json:
        members, patterns = self.published.members(file_set), file_set.includes
        if not set(matching(patterns, self.published.all_paths)).issuperset(members):
            patterns = patterns_of_includes(patterns)
        entry = set_entry(replace(file_set, includes=patterns, dims=file_set.dims if file_set.row else {}))
        entries[file_set.name] = {"id": file_set.id, **entry, "records": False}
        rendered = {"name": file_set.id, "description": file_set.description.strip(), "includes": entry["glob"]}
        rendered |= {"encodingFormat": kinds.pop()} if len(kinds := set(map(media_type, members))) == 1 else {}
        if self.hosting.repository and len(file_set.containers) == 1:
            rendered["containedIn"] = {"@id": file_set.containers[0]}
        return _unrendered(self.nodes.get(file_set.id, {}), rendered)

    def _table(self, table: RecordSet, entries: Json) -> Json:
        node = self.nodes.get(table.name, {})
        declared = {node_id(field): field for field in nodes(node, "field")}
        entry = table_entry(table, table.paths[0])
        origin = {"fileObject": {"@id": next(file.id for file in self.release.files if file.path == table.paths[0])}}
        columns: Json = {}
        rest = []
        for field in table.fields:
            column = without_empty(entry["columns"][field.header])
            if field.id in declared:
                column |= {} if field.id == f"{table.name}/{slug(str(field.header))}" else {"id": field.id}
                rendered: Json = {
                    "name": field.header,
                    "description": field.description.strip(),
                    "dataType": CROISSANT_TYPES[field.dtype],
                    "unitText": field.unit,
                    "source": origin | {"extract": {"column": field.header}},
                }
                rest.append(_unrendered(declared[field.id], rendered))
            else:
                column.pop("type", None)
            columns |= {str(field.header): column} if column else {}
        entries[table.name] = without_empty(entry | {"columns": columns})
        key = [{"@id": field.id} for field in table.fields if field.header in table.key]
        rendered = {
            "name": table.name,
            "description": table.description.strip(),
            "key": key[0] if len(key) == 1 else key,
        }
        return _unrendered(node, rendered | {"field": node.get("field")}) | without_empty(
            {"field": _worth_keeping(rest)}
        )

    def linker(self) -> FigureLinker:
        release = replace(self.release, record_sets=tuple(self.tables.values()), file_sets=tuple(self.sets.values()))
        sizes = {s.name: len(self.published.members(s)) for s in self.sets.values()}
        owners = {("files", t.paths[0]): name for name, t in self.tables.items()}
        owners |= {
            (section, name): name for section in ("tables", "arrays", "files") for name in (*self.tables, *sizes)
        }
        return FigureLinker(release, statistics(release, self.published.tables(release), sizes), owners)


def _unrendered(node: Json, rendered: Json) -> Json:
    """The node's @id, with those of its properties that a build would not write as they are."""
    rest = {key: value for key, value in node.items() if key not in _RECOMPUTED and rendered.get(key) != value}
    return {"@id": node_id(node), **rest}


def _worth_keeping(overlays: list[Json]) -> list[Json]:
    return [{"@id": node_id(node), **node} for node in overlays if set(node) - {"@id"}]
