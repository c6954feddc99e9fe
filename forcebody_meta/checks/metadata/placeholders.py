"""Text that was left to be written, in the Croissant file or the card."""

from forcebody_meta.checks.evidence import Evidence
from forcebody_meta.checks.registry import rule
from forcebody_meta.checks.results import Examined, Results

from . import card, document


@rule("placeholder")
def placeholders(evidence: Evidence) -> Results:
    yield from document.placeholders(evidence.document, evidence.file)
    yield from card.placeholders(evidence.published.card) if evidence.published.card else ()
    yield Examined(2 if evidence.published.card else 1, "file")
