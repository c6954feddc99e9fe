"""Which files in the output folder `build` may replace, and which it must first copy aside."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from ..findings import Finding, Unreadable
from ..model import CROISSANT, EXTENSION
from ..read.jsonld import nodes, parse_document, text
from ..store.local import LocalStore
from ..store.paths import is_hidden, is_safe
from ..store.writing import KEPT, replace_outputs, unfinished

# Stands in croissant.json where the digest of that file itself will, so that a hand edit of it shows.
UNSEALED = "-" * 64
_NAMES_OF_OUTPUTS = re.compile(r"parquet/[^/]+\.parquet|SCHEMA_v\d+\.\d+\.csv|SHA256SUMS\.txt|[^\n]+\.csv")


def sealed(croissant: bytes) -> bytes:
    before, _, after = croissant.rpartition(_seal_entry(UNSEALED))
    return before + _seal_entry(hashlib.sha256(croissant).hexdigest()) + after if before else croissant


def _seal_entry(digest: str) -> bytes:
    return json.dumps({"seal": digest})[1:-1].encode()


@dataclass
class Previous:
    """The outputs of the last build in a folder."""

    digests: dict[str, str] = field(default_factory=dict)  # the SHA-256 that each had then
    unfinished: list[str] = field(default_factory=list)

    @property
    def paths(self) -> set[str]:
        return {*self.digests, *self.unfinished}

    def is_untouched(self, path: str, content: bytes) -> bool:
        return self.digests.get(path) == hashlib.sha256(content).hexdigest()


def previous_outputs(folder: Path) -> Previous:
    if not folder.is_dir():
        return Previous()
    previous = Previous(unfinished=unfinished(folder))
    try:
        content = LocalStore(folder).read_metadata(CROISSANT)
        document = parse_document(content, CROISSANT)
    except Unreadable:
        return previous
    extension = document.get(EXTENSION)
    if isinstance(extension, dict) and isinstance(extension.get("outputs"), list):
        recorded = {text(node, "name"): text(node, "sha256") for node in nodes(document, "distribution")}
        for path in extension["outputs"]:
            if isinstance(path, str) and is_safe(path) and not is_hidden(path):
                previous.digests[path] = recorded.get(path, "")
        unsealed = content.replace(_seal_entry(str(extension.get("seal"))), _seal_entry(UNSEALED))
        previous.digests[CROISSANT] = hashlib.sha256(content).hexdigest() if sealed(unsealed) == content else ""
    return previous


class OutputFolder:
    def __init__(self, path: Path) -> None:
        self.path, self.previous = path, previous_outputs(path)
        self._store = LocalStore(path) if path.is_dir() else None

    def existing(self, path: str) -> bytes | None:
        return self._store.local(path).read_bytes() if self._store and self._store.has(path) else None

    def plan(self, outputs: Mapping[str, bytes], data_paths: Iterable[str]) -> "Update":
        # The list of old outputs comes from a file, so only names that we give are ever removed on its word.
        dropped = sorted(filter(_NAMES_OF_OUTPUTS.fullmatch, self.previous.paths - {*outputs, *data_paths}))
        present = {path: old for path in (*outputs, *dropped) if (old := self.existing(path)) is not None}
        stale = {path: content for path, content in outputs.items() if present.get(path) != content}
        replaced = {path: old for path, old in present.items() if old != outputs.get(path)}
        return Update(self, stale, [path for path in dropped if path in replaced], replaced)


@dataclass(frozen=True)
class Update:
    """What a build would do to its folder."""

    folder: OutputFolder
    stale: dict[str, bytes]
    obsolete: list[str]
    replaced: dict[str, bytes]  # what the stale and obsolete files hold now

    @cached_property
    def edited(self) -> list[str]:
        return [path for path, old in self.replaced.items() if not self.folder.previous.is_untouched(path, old)]

    def staleness(self) -> Iterator[Finding]:
        for path in self.stale:
            yield Finding(
                "stale-output", "A build would change it." if path in self.replaced else "It is missing.", path
            )
        for path in self.obsolete:
            yield Finding("stale-output", "A build would remove it.", path)

    def losses(self, imported: Mapping[str, str], force: bool) -> Iterator[Finding]:
        previous = self.folder.previous
        for path in self.edited:
            if force or path in previous.paths or imported.get(path) == hashlib.sha256(self.replaced[path]).hexdigest():
                severity = "warning" if path in previous.digests and not previous.unfinished else "note"
                message = f"It is not as the last build left it. A copy is in {KEPT}/."
                yield Finding("file-replaced", message, path, severity=severity)
            else:
                yield Finding("would-overwrite", "It exists, and was neither built nor imported here.", path)

    def apply(self) -> None:
        if self.stale or self.obsolete or self.folder.previous.unfinished:
            replace_outputs(self.folder.path, self.stale, self.obsolete, self.edited)
