"""Rules on where a release lies: the addresses of its files, and the branch that stands beside its tag.

The stores for the network are imported late, as a local release never needs them.
"""

from urllib.parse import quote

from forcebody_meta.checks.evidence import Evidence
from forcebody_meta.checks.registry import rule
from forcebody_meta.checks.results import Examined, Idle, Results, Skipped, Unverified
from forcebody_meta.core.build_info import BuildInfo
from forcebody_meta.core.codes import Code
from forcebody_meta.core.findings import Finding
from forcebody_meta.core.vocabulary import version_branch

LINK_CODES = ("dead-link", "login-page", "private-address")


@rule(*LINK_CODES)
def links(evidence: Evidence) -> Results:
    store = evidence.store
    if evidence.options.fetch == 0:
        files = [file for file in evidence.published.declared.files if not file.is_repository and not file.containers]
        absent = [file for file in files if not (file.path and store.has(file.path))]
        if any(store.url or file.url.startswith(("https://", "http://")) for file in absent):
            raise Skipped("files at web addresses are fetched only with --fetch")
        raise Idle("no file has to be fetched by its address")
    from forcebody_meta.storage.web_store import WebStore

    if not isinstance(store, WebStore) or not store.offered:
        raise Idle("no file has to be fetched by its address")
    tried = (store.offered.keys() & (evidence.local_paths or ())) | store.failures.keys()
    yield from (store.failures[path] for path in sorted(store.failures))
    yield Examined(len(tried), "link")
    if untried := len(store.offered) - len(tried):
        yield from (Unverified(code, f"{untried:,} not tried; see --fetch") for code in LINK_CODES)


@rule(
    Code(
        "branch-mismatch",
        "error",
        "A version's branch is absent, or not at its tag.",
        "Delete the branch on the Hub, and publish again.",
    )
)
def branch_beside_tag(evidence: Evidence) -> Results:
    """mlcroissant takes tables from the tag and file sets from the branch, so the two must be one commit."""
    declared = evidence.published.declared
    built = declared.build_info or BuildInfo()
    repo, tag = built.hub, (built.revision or "main").removeprefix("refs/tags/")
    if not evidence.store.is_remote or not repo:
        raise Idle("only for a release of ours on the Hub")
    from forcebody_meta.storage.hub import HubStore, commit_if_any

    store = getattr(evidence.store, "base", evidence.store)
    if not isinstance(store, HubStore) or store.repo != repo:
        raise Idle("only for a release of ours on the Hub")
    branch = version_branch(tag)
    is_named = any(f.is_repository and f.url.endswith(quote(f"/{branch}", safe="")) for f in declared.files)
    if not is_named:
        raise Idle("the Croissant file names no branch")
    if store.outage:
        raise Skipped("the Hub cannot be reached")
    tagged = store.commit if store.revision == tag else commit_if_any(repo, tag)
    branched = commit_if_any(repo, branch)
    yield Examined(1, "branch")
    if tagged is None or branched is None:
        absent = f"branch {branch}" if branched is None else f"tag {tag}"
        message = f"Its URLs name the {absent}, which {repo} lacks."
        yield Finding("branch-mismatch", message, evidence.file, fix="Run `publish`, which makes it.")
    elif tagged != branched:
        message = f"The tag {tag} is at {tagged[:8]}, and the branch {branch} has moved to {branched[:8]}."
        yield Finding("branch-mismatch", message, evidence.file)
