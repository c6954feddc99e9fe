"""Which files in the output folder `build` may replace, and which it must first copy aside."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from forcebody_meta.core.findings import Finding, Unreadable
from forcebody_meta.core.model import CARD, CROISSANT, EXTENSION
from forcebody_meta.croissant.jsonld import nodes, parse_document, text
from forcebody_meta.render.stage import Output, Stage
from forcebody_meta.storage.base import Store
from forcebody_meta.storage.local import LocalStore
from forcebody_meta.storage.paths import is_hidden, is_safe
from forcebody_meta.storage.writing import KEPT, Staging, unfinished

from .lost_configs import lost_configs

# Stands in croissant.json where the digest of that file itself will, so that a hand edit of it shows.
UNSEALED = "-" * 64
_NAMES_OF_OUTPUTS = re.compile(
    r"parquet/([^/]+/[^/]+/)?[^/]+\.parquet|pictures/\w+\.svg|SCHEMA_v\d+\.\d+\.csv|SHA256SUMS\.txt|[^\n]+\.csv|\w+\.parquet"
)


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


def previous_outputs(folder: Path) -> Previous:
    return outputs_in(LocalStore(folder)) if folder.is_dir() else Previous()


def outputs_in(store: Store) -> Previous:
    previous = Previous(unfinished=unfinished(Path(store.roots[0])) if store.roots else [])
    try:
        content = store.read_metadata(CROISSANT)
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


@dataclass(frozen=True)
class Update:
    """What a build would do to its folder."""

    previous: Previous
    stale: dict[str, Output]
    obsolete: list[str]
    replaced: dict[str, str]  # the SHA-256 that the stale and obsolete files have now
    folder: Path
    data_paths: list[str]

    @classmethod
    def plan(cls, stage: Stage, outputs: Mapping[str, Output], data_paths: Iterable[str]) -> "Update":
        previous = previous_outputs(stage.staging.folder)
        # The list of old outputs comes from a file, so only names that we give are ever removed on its word.
        dropped = sorted(filter(_NAMES_OF_OUTPUTS.fullmatch, previous.paths - {*outputs, *data_paths}))
        stale = {path: output for path, output in outputs.items() if output.is_staged}
        replaced = {path: old.sha256 for path in (*stale, *dropped) if (old := stage.present(path))}
        obsolete = [path for path in dropped if path in replaced]
        return cls(previous, stale, obsolete, replaced, stage.staging.folder, list(data_paths))

    @cached_property
    def edited(self) -> list[str]:
        return [path for path, digest in self.replaced.items() if self.previous.digests.get(path) != digest]

    def staleness(self) -> Iterator[Finding]:
        for path in self.stale:
            yield Finding(
                "stale-output", "A build would change it." if path in self.replaced else "It is missing.", path
            )
        for path in self.obsolete:
            yield Finding("stale-output", "A build would remove it.", path)

    def losses(self, imported: Mapping[str, str], force: bool) -> Iterator[Finding]:
        previous = self.previous
        if CARD in self.edited and CARD not in previous.paths:
            old, new = LocalStore(self.folder).read_metadata(CARD), self.stale[CARD].location.read_bytes()
            yield from lost_configs(old, new, self.data_paths, force=force)
        for path in self.edited:
            if force or path in previous.paths or imported.get(path) == self.replaced[path]:
                severity = "warning" if path in previous.digests and not previous.unfinished else "note"
                why = "It is not as the last build left it" if path in previous.paths else "No build wrote it"
                message = f"{why}. A copy is in {KEPT}/."
                yield Finding("file-replaced", message, path, severity=severity)
            else:
                yield Finding("would-overwrite", "It exists, and was neither built nor imported here.", path)

    def apply(self, staging: Staging) -> None:
        if self.stale or self.obsolete or self.previous.unfinished:
            staging.commit({path: output.location for path, output in self.stale.items()}, self.obsolete, self.edited)
