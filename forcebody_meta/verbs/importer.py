"""`import`: a hand-made croissant.json and card become a source."""

from pathlib import Path

from ..drafting.hand_made import draft_from_release
from ..findings import CannotRun, Report
from ..read.jsonld import remote_contexts
from ..read.published import Published
from ..store.address import Address, is_remote
from ..store.writing import write_new


def folder_of(address: Address) -> Path:
    return Path() if is_remote(address) else Path(address) if Path(address).is_dir() else Path(address).parent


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
    if published.is_ours:
        raise CannotRun(f"{release} was built by forcebody-meta. Edit its source instead of importing it.")
    if remote := remote_contexts(published.declared.document):
        raise CannotRun(f"Its context lies at {remote[0]}, and is never fetched. Write it into the file first.")
    text, findings, summary = draft_from_release(published, output, link_figures)
    write_new(output, text, force)
    return Report(findings, written=[str(output)], summary=summary)
