"""Which files in the output folder `build` may replace, and which it must first copy aside."""

import hashlib
import json
from dataclasses import dataclass, field
from pathlib import Path

from ..findings import Unreadable
from ..model import CROISSANT, EXTENSION
from ..read.jsonld import nodes, parse_document, text
from ..store.local import LocalStore
from ..store.paths import is_hidden, is_safe
from ..store.writing import unfinished

# Stands in croissant.json where the digest of that file itself will, so that a hand edit of it shows.
UNSEALED = "-" * 64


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
