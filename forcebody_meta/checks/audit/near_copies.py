"""The rule on near copies, of texts and of images."""

from forcebody_meta.checks.evidence import Evidence
from forcebody_meta.checks.registry import rule
from forcebody_meta.checks.results import Results
from forcebody_meta.core.codes import Code

from .near_images import near_images
from .near_texts import near_texts


@rule(Code("near-copy", "warning", "A text or an image is nearly the same as another.", "Keep one of each pair."))
def near_copies(evidence: Evidence) -> Results:
    yield from near_texts(evidence.inspection)
    yield from near_images(evidence.inspection)
