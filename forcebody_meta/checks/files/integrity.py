"""Rules on the files: missing, extra and changed are kept apart."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from forcebody_meta.checks.evidence import Evidence
from forcebody_meta.checks.registry import rule
from forcebody_meta.checks.results import Examined, Idle, Results, Unverified
from forcebody_meta.core.codes import Code, declare
from forcebody_meta.core.findings import Finding
from forcebody_meta.core.limits import MIB
from forcebody_meta.core.model import CARD
from forcebody_meta.core.text import counted, shown
from forcebody_meta.data.contents import Contents
from forcebody_meta.data.scan.scanner import is_examined, problems
from forcebody_meta.formats.registry import array_format, is_archive, recording_format
from forcebody_meta.storage.base import Store
from forcebody_meta.storage.local import folders_of
from forcebody_meta.storage.paths import composed, is_safe
from forcebody_meta.storage.writing import unfinished

_PARTIAL = re.compile(r"\.(part|partial|crdownload|download|incomplete)$", re.I)
_WINDOWS_REFUSES = re.compile(r'[<>:"|?*\\\x00-\x1f]|[. ]$|^(con|prn|aux|nul|com[1-9]|lpt[1-9])(?=\.|$)', re.I)
_PLAINLY_PORTABLE = re.compile(r"[\w-]{5,}+(?:\.\w++)*+", re.A)  # most names are, and this is far quicker


def half_downloaded(paths: list[str]) -> list[Finding]:
    return [
        Finding("partial-download", "It looks like an unfinished download.", p) for p in paths if _PARTIAL.search(p)
    ]


@rule(
    Code("unportable-name", "warning", "A name will not survive a copy to Windows or macOS.", "Rename the file."),
    sees=Contents,
)
def names(contents: Contents) -> Results:
    yield from unportable(contents.paths)
    yield Examined(len(contents.paths), "name")


def unportable(paths: Iterable[str]) -> Iterator[Finding]:
    """Names that Windows refuses, and those that it and macOS take for one."""
    seen: dict[str, str] = {}
    for path in paths:
        while path:  # the file, and then each folder that is new
            folded = composed(path).lower()
            if seen.get(folded) == path:
                break
            folder, _, name = path.rpartition("/")
            twin = seen.setdefault(folded, path)
            if twin != path and twin.rpartition("/")[0] == folder:
                yield Finding("unportable-name", f"Windows and macOS take it and {shown(twin)} for one name.", path)
            elif not _PLAINLY_PORTABLE.fullmatch(name) and (flaw := _WINDOWS_REFUSES.search(name)):
                yield Finding("unportable-name", f"Windows refuses the name, for its {shown(flaw[0])}.", path)
            seen[folded] = path
            path = folder


@rule("damaged-file", "empty-file", "doubtful-file", "not-supported", "odd-member")
def unopened(evidence: Evidence) -> Results:
    """`listing_faults` gives the findings of the scan. This says which files it could not look into."""
    evidence.need_data()
    known = [p for p in evidence.published.paths if recording_format(p) or is_archive(p)]
    unread = [p for p in known if not array_format(p) and not is_examined(evidence.facts.get(p))]
    yield Examined(len(known) - len(unread), "file")
    if evidence.options.quick and not all(map(array_format, known)):
        yield Unverified("damaged-file", "--quick reads no values")
    if unread:
        why = "not downloaded" if unread[0] not in evidence.facts else "only listed, for want of an extra"
        for code in ("damaged-file", "empty-file", "doubtful-file", "not-supported", "odd-member"):
            yield Unverified(code, f"{counted(len(unread), 'file')} {why}")


declare(
    "Files",
    Code(
        "no-data",
        "warning",
        "Only the metadata could be checked.",
        "Name the data folder with --data, or pass --fetch.",
    ),
)


@rule(
    "unreadable-file",
    "outside-link",
    "lfs-pointer",
    Code("partial-download", "warning", "A file looks half downloaded.", "Finish the download, or remove it."),
    "damaged-array",
)
def listing_faults(evidence: Evidence) -> Results:
    if not evidence.has_data:
        yield Finding("no-data", "None of the data files is here, so the metadata is checked alone.")
    evidence.need_data()
    yield from half_downloaded(evidence.published.paths)
    yield from (f for f in [*evidence.store.findings, *problems(evidence.facts)] if evidence.published.concerns(f))
    yield Examined(len(evidence.published.paths), "file")
    if evidence.options.quick and any(facts.layout for facts in evidence.facts.values()):
        yield Unverified("damaged-array", "--quick reads no values")


@rule("checksum-list")
def checksum_lists(evidence: Evidence) -> Results:
    if not evidence.published.sums:
        raise Idle("there is no checksum list")
    for sums in evidence.published.sums:
        yield from sums.findings
        yield Examined(1, "checksum list")


@rule("missing-file", "empty-pattern")
def missing(evidence: Evidence) -> Results:
    evidence.need_data()
    published = evidence.published
    named = {path: givers[0][2] for path, givers in evidence.published.digests.items()}
    declared = published.declared.files if published.croissant else ()
    named |= {f.path: evidence.file for f in declared if f.path and is_safe(f.path) and f.path not in named}
    yield Examined(len(named), "file")
    yield Examined(sum(not s.in_archive for s in published.declared.file_sets), "file set")
    for path, giver in named.items():
        if path not in evidence.store.files and not evidence.store.has(path):
            yield Finding(
                "missing-file", f"{giver} lists it, but it is not there.", path, fix=_if_stale(evidence, giver)
            )
    for file_set in (s for s in published.declared.file_sets if not s.in_archive):
        if not published.members(file_set):
            message = f"`{', '.join(file_set.includes[:3])}` of `{file_set.id}` matches no file."
            yield Finding("empty-pattern", message, evidence.file, field=file_set.id)
    if elsewhere := [
        f for f in published.declared.files if f.path is None and not f.is_repository and not f.containers
    ]:
        for code in ("missing-file", "digest-mismatch"):
            yield Unverified(code, f"{counted(len(elsewhere), 'file')} at other addresses, such as {elsewhere[0].url}")


@rule(
    Code("extra-file", "error", "A file was added after the build.", "Remove it, or build again."),
    Code(
        "no-checksum",
        "warning",
        "Nothing gives a file's digest.",
        "Give it a line in a checksum list, such as MD5SUMS.txt.",
    ),
)
def extra(evidence: Evidence) -> Results:
    evidence.need_data()
    published = evidence.published
    if not published.sums:
        for file_set in published.declared.file_sets:
            if published.members(file_set):
                message = f"The files of `{file_set.id}` have no digests, as there is no checksum list."
                yield Finding("no-checksum", message, evidence.file, field=file_set.id)
        if published.build_info:
            yield Unverified("extra-file", "there is no checksum list")
        return
    yield Examined(len(published.paths), "file")
    exempt = {published.croissant, *(sums.path for sums in published.sums)}
    for path in published.paths:
        if path not in evidence.published.digests and path not in exempt:
            if published.build_info:
                yield Finding("extra-file", "It was not there when the release was built.", path)
            elif path in published.named_paths or published.is_for_hub or not published.croissant:
                yield Finding("no-checksum", "Neither the Croissant file nor a checksum list has its digest.", path)


@rule(
    "digest-mismatch",
    Code("size-mismatch", "error", "A file differs from its contentSize.", "Restore the file, or correct the size."),
    Code(
        "card-edited", "error", "The card changed after it was hashed.", "Put the edit in the source, and build again."
    ),
    Code("output-mismatch", "error", "The outputs are not of one build.", "Run `build`."),
)
def changed(evidence: Evidence) -> Results:
    evidence.need_data()
    if not evidence.published.croissant and not evidence.published.digests:
        raise Idle("there is no checksum list")
    store, unseen = evidence.store, 0
    sizes = {f.path: f.size for f in evidence.published.declared.files if f.size is not None}
    for path in (
        p for p in dict.fromkeys([*evidence.published.digests, *sizes]) if p in evidence.facts or p in store.files
    ):
        facts, entry = evidence.facts.get(path), store.files.get(path)
        if facts and facts.problem and not facts.digests and not evidence.options.quick:
            continue
        found = {**({"sha256": entry.sha256} if entry and entry.sha256 else {}), **(facts.digests if facts else {})}
        compared = [given for given in evidence.published.digests.get(path, ()) if given[0] in found]
        unseen += not compared
        yield Examined(int(bool(compared) or (path in sizes and store.knows_size(path))), "file")
        if wrong := next((given for given in compared if found[given[0]] != given[1]), None):
            algorithm, digest, giver = wrong
            message = f"Its {algorithm} is {found[algorithm]}, and {giver} says {digest}."
            if facts and _only_line_ends_differ(store, path, algorithm, digest):
                fix = (
                    "Only the line ends differ, as git's autocrlf makes them. Mark the file `-text` in .gitattributes."
                )
                yield Finding(_change_code(evidence, path), message, path, fix=fix)
            else:
                yield Finding(_change_code(evidence, path), message, path, fix=_if_stale(evidence, giver))
        elif entry and sizes.get(path, entry.size) != entry.size:
            message = f"It has {entry.size:,} bytes, and its contentSize says {sizes[path]:,}."
            # Where the digest holds, the data is sound and only the stated size is wrong.
            yield Finding("size-mismatch", message, path, severity="warning" if compared else "")
    for file_set in (s for s in evidence.published.declared.file_sets if s.count is not None and s.size is not None):
        members = evidence.published.members(file_set)
        total = sum(map(store.size_of, members))
        is_hashed = all(path in evidence.facts and evidence.facts[path].digests for path in members)
        is_whole = len(members) == file_set.count and all(map(store.knows_size, members))
        if is_whole and total != file_set.size and not is_hashed:
            message = (
                f"The files of `{file_set.name}` have {total:,} bytes, and its contentSize says {file_set.size:,}."
            )
            yield Finding("size-mismatch", message, evidence.file, field=file_set.id)
    if unseen or not evidence.published.digests:
        why = (
            "--quick"
            if evidence.options.quick
            else "not downloaded; see --fetch"
            if store.is_remote
            else "no digest given"
        )
        yield Unverified("digest-mismatch", f"{counted(unseen, 'file') if unseen else 'files'} not hashed ({why})")
        if evidence.options.quick:
            yield from (Unverified(code, "--quick") for code in ("card-edited", "output-mismatch"))
    if any(unfinished(Path(folder)) for folder in folders_of(store)[:1]):
        yield Finding(
            "output-mismatch", "A build was cut off, so the outputs may be a mix of old and new.", evidence.file
        )


def _if_stale(evidence: Evidence, giver: str) -> str:
    """A build does not renew a checksum list that came with the data."""
    built = evidence.published.build_info
    if giver == evidence.published.croissant or (built and giver in built.outputs):
        return ""
    way_out = f"add {giver} to `exclude` and build again" if built else f"correct its line in {giver}"
    return f"Restore the file. If it is right as it is, the list is stale: {way_out}."


def _change_code(evidence: Evidence, path: str) -> str:
    if path == CARD:
        return "card-edited"
    return (
        "output-mismatch"
        if evidence.published.build_info and path in evidence.published.metadata_paths
        else "digest-mismatch"
    )


def _only_line_ends_differ(store: Store, path: str, algorithm: str, digest: str) -> bool:
    if store.size_of(path) > 64 * MIB:
        return False
    with store.open(path) as file:
        plain = file.read().replace(b"\r\n", b"\n")
    return any(hashlib.new(algorithm, form).hexdigest() == digest for form in (plain, plain.replace(b"\n", b"\r\n")))
