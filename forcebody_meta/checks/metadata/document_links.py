"""Rules on the URLs, paths and digests that a Croissant document gives for its files."""

import re

from forcebody_meta.checks.evidence import Evidence
from forcebody_meta.checks.registry import rule
from forcebody_meta.checks.results import Examined, Results
from forcebody_meta.core.codes import Code
from forcebody_meta.core.findings import Finding
from forcebody_meta.core.model import CROISSANT, Json
from forcebody_meta.core.text import counted, listing, shown
from forcebody_meta.croissant.jsonld import get, has_type, node_id, nodes, text, texts
from forcebody_meta.croissant.locating import HUB_URL, is_url, joined
from forcebody_meta.croissant.sums import hex_digest
from forcebody_meta.storage.paths import is_safe

from .document_rule import Findings, document_rule

_PINNED_BY_NAME = ("main", "master")


@rule(Code("repository-not-hashed", "note", "A git repository has no digest.", "A checksum list can cover its files."))
def repositories(evidence: Evidence) -> Results:
    document = evidence.document
    has_list = evidence.published.sums or evidence.published.build_info
    for node in (node for node in nodes(document, "distribution") if "git+https" in texts(node, "encodingFormat")):
        yield Examined(1, "repository")
        if not has_list:
            message = f"`{node_id(node)}` is a git repository, which has no digest."
            yield Finding("repository-not-hashed", message, evidence.file, field=node_id(node))


@rule("unsafe-path")
def paths_stay_inside(evidence: Evidence) -> Results:
    """On the web, `../data/a.csv` is an address like any other. It is never looked for on this machine."""
    file = evidence.file
    for node in nodes(evidence.document, "distribution"):
        url = text(node, "contentUrl")
        if not url or has_type(node, "FileSet") or "git+https" in texts(node, "encodingFormat"):
            continue
        is_path = not is_url(url) and evidence.store.url is None
        if url.startswith("file:") or (is_path and not is_safe(joined(file[: file.rfind("/") + 1], url))):
            yield Finding("unsafe-path", f"`{url}` leads out of the release.", file, field=node_id(node))
    yield Examined(1, "Croissant file")


@document_rule(
    Code("bad-digest", "error", "A sha256 or md5 is no digest.", "Give the file's digest in lower-case hex."),
)
def digests(document: Json, file: str = CROISSANT) -> Findings:
    for node in (n for n in nodes(document, "distribution") if not has_type(n, "FileSet")):
        id = node_id(node)
        if "git+https" in texts(node, "encodingFormat"):
            continue
        for algorithm in ("sha256", "md5"):
            given = get(node, algorithm)
            if given is not None and not hex_digest(str(given), algorithm):
                yield Finding(
                    "bad-digest",
                    f"The {algorithm} of `{id}` is {shown(given)}, which is no digest.",
                    file,
                    field=id,
                    common="files have a sha256 or md5 that is no digest.",
                )
            elif given is not None and re.fullmatch("[0-9A-F]*[A-F][0-9A-F]*", str(given)):
                fix = "Write it in lower case."
                yield Finding(
                    "bad-digest", f"mlcroissant refuses the upper-case {algorithm} of `{id}`.", file, field=id, fix=fix
                )


@document_rule(Code("unpinned-url", "warning", "A URL follows a branch.", "Point it at the version's tag."))
def pinned_urls(document: Json, file: str = CROISSANT) -> Findings:
    moving = []
    for node in nodes(document, "distribution"):
        url = text(node, "contentUrl")
        hub = HUB_URL.match(url)
        on_a_branch = hub["revision"] in _PINNED_BY_NAME if hub else re.search(r"github.*/(main|master)/", url)
        if on_a_branch and (get(node, "sha256") or get(node, "md5")):
            moving.append(node_id(node))
    if moving:
        message = (
            f"A branch, which moves, is in {counted(len(moving), 'URL')} with a fixed digest: {listing(moving, 3)}."
        )
        yield Finding("unpinned-url", message, file)
