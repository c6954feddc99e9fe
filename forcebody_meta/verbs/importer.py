"""`import`: a hand-made croissant.json and card become a source."""

from pathlib import Path

from ..drafting.hand_made import draft_from_release
from ..findings import CannotRun, Report
from ..read.jsonld import remote_contexts
from ..read.published import Published
from ..store.address import Address
from ..store.writing import write_new


def import_release(address: Address, data: Address | None, output: Path, link_figures: bool, force: bool) -> Report:
    published = Published.open(address, data)
    if published.is_ours:
        raise CannotRun(f"{address} was built by forcebody-meta. Edit its source instead of importing it.")
    if remote := remote_contexts(published.declared.document):
        raise CannotRun(f"Its context lies at {remote[0]}, and is never fetched. Write it into the file first.")
    text, findings, summary = draft_from_release(published, output, link_figures)
    write_new(output, text, force)
    return Report(findings, written=[str(output)], summary=summary)
