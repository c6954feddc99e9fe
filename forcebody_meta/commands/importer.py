"""`import`: a hand-made croissant.json and card become a source."""

import os
from pathlib import Path

from forcebody_meta.core.findings import CannotRun, Report
from forcebody_meta.croissant.jsonld import remote_contexts
from forcebody_meta.croissant.opening import open_release
from forcebody_meta.croissant.published import Published
from forcebody_meta.drafting.hand_made import draft_from_release
from forcebody_meta.drafting.repairs import repaired
from forcebody_meta.storage.address import Address, is_remote
from forcebody_meta.storage.destinations import write_source
from forcebody_meta.storage.local import LocalStore, folders_of


def folder_of(address: Address) -> Path:
    """The folder from which the release names its files, and in which its source belongs."""
    store = None if is_remote(address) else open_release(address)[0]
    if not isinstance(store, LocalStore):
        return Path()
    return Path(store.roots[0] if os.path.isabs(address) else os.path.relpath(store.roots[0]))


def import_release(
    release: Address,
    output: Address | None = None,
    *,
    data: Address | None = None,
    link_figures: bool = False,
    force: bool = False,
) -> Report:
    """Turns a hand-made Croissant file and card into a source.

    Args:
        release: A folder, a Croissant file or its URL, a dataset's page on the Hub, or an `hf://` address.
        output: The source to write. By default, `dataset.yaml` beside the data, or here for a remote release.
        data: The folder that contains the data, if it lies elsewhere.
        link_figures: Replace the numbers in its prose with expressions, where they are unmistakable.
        force: Replace a source that is in the way.
    """
    output = folder_of(release) / "dataset.yaml" if output is None else Path(output)
    published = Published.open(release, data)
    if published.build_info:
        raise CannotRun(f"{release} was built by forcebody-meta. Edit its source instead of importing it.")
    document, repairs = repaired(published)
    if remote := remote_contexts(document):
        raise CannotRun(f"Its context lies at {remote[0]}, and is never fetched. Write it into the file first.")
    mended = Published(published.store, published.croissant, document)
    text, findings, summary = draft_from_release(mended, output, link_figures)
    findings = list(dict.fromkeys([*published.problems, *repairs, *findings]))
    write_source(output, text, force, folders_of(published.store))
    return Report(findings, written=[str(output)], summary=summary)
