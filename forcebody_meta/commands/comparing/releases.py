"""Compares two releases: their tables, fields, files, figures and prose."""

import re
from collections.abc import Iterator
from functools import cached_property

from forcebody_meta.core.findings import CannotRun
from forcebody_meta.core.model import Field, RecordSet, plain_text
from forcebody_meta.core.text import counted, listing
from forcebody_meta.core.workers import Progress, job_count, silent
from forcebody_meta.croissant.handmade import with_relations
from forcebody_meta.croissant.jsonld import prose
from forcebody_meta.croissant.published import Published
from forcebody_meta.data.scan.scanner import request, scan
from forcebody_meta.formats.arrays import zip_directory
from forcebody_meta.formats.recording import Damaged, FileView
from forcebody_meta.formats.registry import array_format, format_named

from .changes import Changes
from .fields import FieldChanges, compare_fields
from .rows import RowSplits, compare_rows, split_of_rows

_DOCUMENTATION = re.compile(
    r"[^/]*\.(md|rst|pdf|bib|cff)|(licen[cs]e|readme|changelog|notice)[^/]*|(assets|docs)/.*", re.I
)


class _Side:
    def __init__(self, published: Published, progress: Progress) -> None:
        self.published, self.progress = published, progress
        self.release = with_relations(published)
        generated = self.release.build_info and self.release.build_info.schema
        self.record_sets = {name: r for name, r in self.release.tables.items() if r.paths and name != generated}

    @cached_property
    def digests(self) -> dict[str, set[tuple[str, str]]]:
        """From the files that are here, and from the checksum lists for those that are not."""
        published, store = self.published, self.published.store
        known = {
            path: {(algorithm, digest) for algorithm, digest, _ in given} for path, given in published.digests.items()
        }
        paths = [path for path in published.paths if path not in published.metadata_paths]
        if store.is_remote:
            listed = {path: {("blob", e.blob), ("sha256", e.sha256)} for path in paths for e in [store.files[path]]}
            return {p: known.get(p, set()) | {(kind, one) for kind, one in own if one} for p, own in listed.items()}
        if not any(path in known for path in paths):
            return {path: digests for path, digests in known.items() if path not in published.metadata_paths}
        facts = scan([request(store, path, ["md5"], False) for path in paths], job_count(None), progress=self.progress)
        return {
            path: {d for d in known.get(path, ()) if d[0] != "md5"} | set(facts[path].digests.items()) for path in paths
        }

    def array_fields(self) -> dict[str, tuple[Field, ...]]:
        listed = tuple(self.published.schema.get("", ()))
        return {"/".join(s.includes): s.fields or listed for s in self.release.array_sets}

    def splits(self, record_set: RecordSet, key: list[str]) -> RowSplits:
        table = self.published.table(record_set)
        files = {} if record_set.splits.by else record_set.splits.files
        assert table
        return split_of_rows(
            record_set, table, {n: self.published.opened.split_file(record_set, p) for n, p in files.items()}, key
        )

    def texts(self) -> dict[str, str]:
        document = self.release.document
        texts: dict[str, str] = {}
        for label, _, text in prose(document):
            texts[label] = f"{texts[label]}\n\n{text}" if label in texts else text
        texts |= {key: plain_text(document.get(key)) for key in ("license", "creator", "keywords") if key in document}
        return texts | ({"card": self.published.card.body} if self.published.card else {})

    def members(self, path: str) -> dict[bytes, tuple[int, int]] | None:
        """An npz file's arrays by CRC, which tells new packing from new values."""
        store = self.published.store
        format = format_named(array_format(path))
        if not format.numpy or format.single or store.is_remote or not store.has(path):
            return None
        with store.open(path) as file:
            try:
                return {
                    member.name: (member.crc, member.size) for member in zip_directory.members(FileView(file)).rows()
                }
            except Damaged:
                return None


def compare_releases(old: Published, new: Published, progress: Progress = silent) -> Changes:
    before, after = _Side(old, progress), _Side(new, progress)
    if after.published.croissant is None:
        raise CannotRun("Both releases need a croissant.json to be compared.")
    changes = Changes(before.release.version, after.release.version)
    compared = _compare_tables(before, after, changes)
    old_fields, new_fields = before.array_fields(), after.array_fields()
    names = {"/".join(s.includes): s.name for s in after.release.array_sets}
    for includes in (key for key in new_fields if old_fields.get(key) and new_fields[key]):
        changes.fields[names[includes]] = compare_fields(old_fields[includes], new_fields[includes])
    changes.fields = {name: found for name, found in changes.fields.items() if found != FieldChanges()}
    changes.entries += _row_and_field_entries(changes)
    _compare_files(before, after, compared, changes)
    was, now = ({entry["expression"]: entry["value"] for entry in side.release.ledger} for side in (before, after))
    changes.figures = {key: [was[key], now[key]] for key in now if was.get(key, now[key]) != now[key]}
    if changes.figures:
        words = (
            f"`{key}`" + (f" from {a} to {b}" if len(a + b) < 40 else "") for key, (a, b) in changes.figures.items()
        )
        changes.entries.append(("patch", f"{counted(len(changes.figures), 'figure')} changed: {listing(words, 4)}."))
    was, now = before.texts(), after.texts()
    changes.prose = {
        key: [was.get(key, ""), now.get(key, "")]
        for key in was | now
        if was.get(key, "").replace(changes.old_version, changes.new_version) != now.get(key) != was.get(key)
        and (key in was and key in now or " " not in key)
    }
    if changes.prose:
        changes.entries.append(("patch", f"Text changed in {listing(f'`{key}`' for key in changes.prose)}."))
    return changes


def _compare_tables(before: _Side, after: _Side, changes: Changes) -> set[str]:
    """Returns the paths of the files whose rows were compared."""
    compared: set[str] = set()
    unmatched = dict(before.record_sets)
    for name, new in after.record_sets.items():
        old = unmatched.pop(next((n for n, r in unmatched.items() if r.paths == new.paths), name), None)
        if old is None:
            changes.entries.append(("minor", f"Added the table `{name}`."))
            continue
        changes.fields[name] = compare_fields(old.fields, new.fields)
        was, now = before.published.table(old), after.published.table(new)
        if was is None or now is None:
            changes.unread.append(name)
            continue
        key = [column for column in new.key or old.key if column in was.flat and column in now.flat]
        identity = key or [column for column in now.flat if column in was.flat]
        splits = before.splits(old, identity), after.splits(new, identity)
        rows = compare_rows(was, now, key, splits, (changes.old_version, changes.new_version))
        if rows.added or rows.removed or rows.edited or rows.moved:
            changes.rows[name] = rows
        compared |= {path for r in (old, new) for path in (*r.paths, *r.splits.files.values())}
    # A new split may bring rows of its own to the tables that are tied to it, such as its subjects.
    grown = {name for name, rows in changes.rows.items() if rows.added and rows.only_new_splits_grew}
    ties = {(r.name, link.table) for r in after.record_sets.values() for link in r.references.values()}
    for name, rows in changes.rows.items():
        if not after.record_sets[name].splits.by and any({(name, other), (other, name)} & ties for other in grown):
            rows.only_new_splits_grew = True
    changes.entries += (("major", f"Removed the table `{name}`.") for name in unmatched)
    return compared


def _row_and_field_entries(changes: Changes) -> Iterator[tuple[str, str]]:
    for name, rows in changes.rows.items():
        number = {kind: counted(count, "row") for kind, count in rows.counts.items()}
        moves = [f"{key} ({a} to {b})" for key, (a, b) in rows.moved.items()]
        labels = {"removed": rows.removed, "edited": list(rows.edited), "moved": moves, "added": rows.added}
        first = {kind: listing(own, 3, rows.counts[kind]) for kind, own in labels.items()}
        if rows.removed:
            yield "major", f"Removed {number['removed']} from `{name}`: {first['removed']}."
        if rows.edited:
            columns = listing(dict.fromkeys(f"`{c}`" for columns in rows.edited.values() for c in columns))
            yield "major", f"Edited {columns} in {number['edited']} of `{name}`: {first['edited']}."
        if rows.moved:
            yield "major", f"Moved {number['moved']} of `{name}` between splits: {first['moved']}."
        if rows.added:  # rows that join an old split hide what that split was
            bump = "minor" if rows.only_new_splits_grew else "major"
            yield bump, f"Added {number['added']} to `{name}`: {first['added']}."
    for name, fields in changes.fields.items():
        if fields.removed:
            yield "major", f"Removed {counted(len(fields.removed), 'field')} from `{name}`: {listing(fields.removed)}."
        if fields.added:
            yield "minor", f"Added {counted(len(fields.added), 'field')} to `{name}`: {listing(fields.added)}."
        # If the values changed too, their rows or files say so.
        yield from (("patch", f"Changed `{name}.{key}`: {words}.") for key, words in fields.changed.items())


def _compare_files(before: _Side, after: _Side, compared: set[str], changes: Changes) -> None:
    old, new = before.digests, after.digests
    changed = []
    for path in (path for path in new if path in old):
        shared = [
            algorithm
            for algorithm in ("md5", "sha256", "blob")
            if algorithm in dict(old[path]) and algorithm in dict(new[path])
        ]
        if not shared:
            changes.unread.append(path)
        elif any(dict(old[path])[algorithm] != dict(new[path])[algorithm] for algorithm in shared):
            changed.append(path)
    changes.files = {
        "added": [p for p in new if p not in old],
        "removed": [p for p in old if p not in new],
        "changed": changed,
    }
    for kind, paths in changes.files.items():
        by_bump: dict[str, list[str]] = {}
        for path in paths:
            bump = (
                "patch"
                if path in compared or _DOCUMENTATION.fullmatch(path)
                else "minor"
                if kind == "added"
                else "major"
            )
            if kind == "changed" and (was := before.members(path)) and (now := after.members(path)):
                bump = "patch" if was == now else "minor" if was.items() <= now.items() else "major"
            by_bump.setdefault(bump, []).append(path)
        for bump, group in by_bump.items():
            changes.entries.append((bump, f"{kind.capitalize()} {counted(len(group), 'file')}: {listing(group, 3)}."))
