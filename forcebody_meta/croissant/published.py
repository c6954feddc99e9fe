"""A published release with its data, read as it is needed and kept once read."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

from forcebody_meta.core.build_info import BuildInfo
from forcebody_meta.core.findings import CannotRun, Finding, Unreadable
from forcebody_meta.core.model import CARD, MD5SUMS, Field, FileSet, Json, RecordSet, Release
from forcebody_meta.croissant.extraction.frames import Unsupported
from forcebody_meta.data.contents import Contents, OpenTables
from forcebody_meta.data.scan.visit import Facts
from forcebody_meta.data.tables.table import Table
from forcebody_meta.formats.registry import array_format, is_code
from forcebody_meta.storage.address import Address
from forcebody_meta.storage.base import Store
from forcebody_meta.storage.exclusions import excluded
from forcebody_meta.storage.leftovers import leftovers, may_be_leftover
from forcebody_meta.storage.members import members_in_archives
from forcebody_meta.storage.paths import is_safe

from .bounds import with_recorded_bounds
from .card import Card, parse_card
from .distribution import members_among
from .document import read_release
from .excerpt import Excerpts
from .jsonld import parse_document
from .locating import HUB_URL
from .opening import open_release
from .origins import Unavailable
from .schema import is_schema_name, read_schema
from .sums import ChecksumList, accented_paths, checksum_lists, hex_digest, hidden_paths, parse_sums
from .table_opener import TableOpener


class Published:
    def __init__(self, store: Store, croissant: str | None, document: Json | None = None) -> None:
        """A `document` stands in for the content of the Croissant file."""
        self.store, self.croissant = store, croissant
        self.problems: list[Finding] = []  # met while reading
        self.declared = Release({})
        store.reveal(hidden_paths(store))
        store.spell_as(accented_paths(store))
        if croissant:
            document = document or parse_document(store.read_metadata(croissant), croissant)
            self.declared = read_release(document, store, croissant)
        self.problems += self.declared.notes
        self.unread: dict[str, str] = {}  # why a record set has no table
        self._tables: dict[str, Table | None] = {}
        self.opened = OpenTables(store)
        self.local_paths: set[str] | None = None  # on the Hub, the archives that may be downloaded to list them
        self._members: dict[str, list[str]] = {}

    @classmethod
    def open(cls, release: Address, data: Address | None = None, follow_links: bool = False) -> "Published":
        store, croissant = open_release(release, data, follow_links)
        if croissant is None:
            raise CannotRun(f"{store.label} has no croissant.json. Make one with `forcebody-meta init` and `build`.")
        return cls(store, croissant)

    @property
    def build_info(self) -> BuildInfo | None:
        return self.declared.build_info

    @cached_property
    def all_paths(self) -> list[str]:
        """The files that are published, with any code that stands beside the dataset."""
        built, store = self.build_info, self.store
        if built is None:
            return list(store.files)
        no_data = {self.croissant, built.source, *built.outputs}
        others = [path for path in store.files if path not in no_data]
        left_out = excluded(built.exclude, others)
        if left_out or any(map(may_be_leftover, others)):
            # What the build listed is in the release, whatever rules it was built by.
            listed = parse_sums(MD5SUMS, store.read_metadata(MD5SUMS)).digests if store.has(MD5SUMS) else {}
            left_out.difference_update(listed)
            unlisted = [path for path in others if path not in listed and path not in left_out]
            left_out |= {str(note.file) for note in leftovers(store, unlisted, built.source)}
        return [path for path in store.files if path not in left_out and path != built.source]

    @cached_property
    def paths(self) -> list[str]:
        """The files that belong to the release. Among code, those are the named ones and the data beside them."""
        if not self.holds_code:
            return self.all_paths
        folders = {path.rpartition("/")[0] for path in self.named_paths} - {""}
        named = self.named_paths | self.metadata_paths
        return [p for p in self.all_paths if p in named or (p.rpartition("/")[0] in folders and not is_code(p))]

    @cached_property
    def named_paths(self) -> set[str]:
        """By the Croissant file or a checksum list, whether or not they are here."""
        members = (path for s in self.declared.file_sets if not s.archives for path in self.members(s))
        return {*self.digests, *(file.path for file in self.declared.files if file.path), *members}

    @cached_property
    def holds_code(self) -> bool:
        """Whether it is a project's repository, of which the dataset is only a part."""
        if self.build_info or not self.croissant or (self.readme and self.readme.has_front_matter):
            return False
        return any(is_code(path) and path not in self.named_paths for path in self.all_paths)

    @cached_property
    def is_for_hub(self) -> bool:
        """A hand-made one is, if it lies there, has a card's front matter, or is just what its URLs there name."""
        if self.store.label.startswith("hf://") or (self.readme and self.readme.has_front_matter):
            return True
        on_hub = [file for file in self.declared.files if file.path and HUB_URL.match(file.url)]
        return not self.holds_code and any(self.store.has(str(file.path)) for file in on_hub)

    def concerns(self, finding: Finding) -> bool:
        """Whether a fault of a file is one of the dataset. Beside a hand-made one, any other file may lie."""
        path = finding.file or ""
        if self.build_info or not self.croissant or path in self.named_paths or path in self.metadata_paths:
            return True
        is_member = any(members_among(file_set, [path]) for file_set in self.declared.file_sets)
        is_data = path not in self.store.files or array_format(path)  # the former were left out of the listing
        return is_member or (bool(is_data) and not self.holds_code)

    @cached_property
    def readme(self) -> Card | None:
        return parse_card(self.store.read_metadata(CARD)) if self.store.has(CARD) else None

    @cached_property
    def card(self) -> Card | None:
        """The README of a repository that is not meant for the Hub is no dataset card."""
        return self.readme if self.build_info or self.is_for_hub else None

    @cached_property
    def sums(self) -> list[ChecksumList]:
        return [sums for sums in checksum_lists(self.store) if sums.path in self.all_paths]

    @cached_property
    def digests(self) -> dict[str, list[tuple[str, str, str]]]:
        """For each path that has a digest: the algorithm, the digest and the file that gives it."""
        listed: dict[str, list[tuple[str, str, str]]] = {}
        for sums in self.sums:
            for path, (algorithm, digest) in sums.digests.items():
                listed.setdefault(path, []).append((algorithm, digest, sums.path))
        for file in self.declared.files:
            for algorithm, given in (("sha256", file.sha256), ("md5", file.md5)):
                if file.path and is_safe(file.path) and (plain := hex_digest(given, algorithm)):
                    listed.setdefault(file.path, []).append((algorithm, plain, str(self.croissant)))
        return listed

    @cached_property
    def metadata_paths(self) -> set[str]:
        outputs = self.build_info.outputs if self.build_info else ()
        return {CARD, self.croissant or "", self.schema_path or "", *outputs, *(sums.path for sums in self.sums)}

    @cached_property
    def schema_path(self) -> str | None:
        if self.build_info:
            table = self.declared.tables.get(self.build_info.schema or "")
            return table.paths[0] if table else None
        listed = [file.path for file in self.declared.files if file.path]
        return next((p for p in (*listed, *reversed(self.all_paths)) if is_schema_name(p) and self.store.has(p)), None)

    @cached_property
    def schema(self) -> dict[str, list[Field]]:
        path = self.schema_path
        if not path or not self.store.has(path):
            return {}
        sha256 = next((file.sha256 for file in self.declared.files if file.path == path), None)
        try:
            return read_schema(self.store, path, is_built=bool(self.build_info), sha256=sha256)
        except Unreadable as error:
            self.problems.append(error.finding)
            return {}

    @cached_property
    def release(self) -> Release:
        """What Croissant declares, with what SCHEMA adds. Nothing is inferred."""
        declared = self.declared
        if not self.build_info:
            return declared
        described = replace(
            declared,
            file_sets=tuple(replace(s, fields=tuple(self.schema.get(s.name, ()))) for s in declared.file_sets),
            record_sets=tuple(map(self._with_schema, declared.record_sets)),
        )
        return with_recorded_bounds(described)

    def _with_schema(self, record_set: RecordSet) -> RecordSet:
        rows = {field.name: field for field in self.schema.get(record_set.name, ())}

        def with_role(part: Field) -> Field:
            row = rows.get(part.name, part)
            parts = tuple(map(with_role, part.parts))
            return replace(part, role=row.role, is_role_inferred=row.is_role_inferred, parts=parts)

        fields = [
            replace(rows[f.header], name=f.name, id=f.id, header=f.header, references=f.references, parts=f.parts)
            if f.header in rows
            else f
            for f in map(with_role, record_set.fields)
        ]
        return replace(record_set, fields=tuple(fields))

    def members(self, file_set: FileSet) -> list[str]:
        if file_set.archives and file_set.id not in self._members:
            self._members[file_set.id] = members_in_archives(file_set, self.store, self.local_paths)
        elif file_set.id not in self._members:
            paths = [path for path in self.all_paths if path != self.croissant]
            self._members[file_set.id] = [] if file_set.in_archive else members_among(file_set, paths)
        return self._members[file_set.id]

    @cached_property
    def excerpts(self) -> Excerpts:
        return Excerpts(self.declared)

    @cached_property
    def opener(self) -> TableOpener:
        return TableOpener(self.declared, self.opened, self.members)

    def table(self, record_set: RecordSet) -> Table | None:
        """None if it is absent or unreadable. `unread` then says why, and `problems` has any fault."""
        if record_set.name not in self._tables:
            self._tables[record_set.name] = None
            try:
                self._tables[record_set.name] = self._read(record_set)
            except (Unavailable, Unsupported) as error:
                self.unread[record_set.name] = error.finding.message if isinstance(error, Unreadable) else str(error)
            except Unreadable as error:
                self.unread[record_set.name] = "it cannot be read"
                self.problems.append(replace(error.finding, file=error.finding.file or self.croissant))
        return self._tables[record_set.name]

    def _read(self, record_set: RecordSet) -> Table:
        if absent := [path for path in record_set.paths if not self.store.contains(path)]:
            raise Unavailable(f"{absent[0]} is not at hand")
        if not record_set.is_table:
            raise Unavailable("it is no table")
        return self.opener.open(record_set)

    def contents(self, release: Release, facts: Mapping[str, Facts]) -> Contents:
        """`release` is the declared one, or that with what was inferred."""
        members = {file_set.id: self.members(file_set) for file_set in release.file_sets}
        return Contents(
            release=release,
            opened=self.opened,
            paths=self.paths,
            tables=self.tables(release),
            members=members,
            facts=facts,
        )

    def tables(self, release: Release) -> dict[str, Table]:
        self.store.prefetch(path for record_set in release.record_sets for path in record_set.paths)
        return {name: table for name, r in release.tables.items() if (table := self.table(r))}
