"""The decorator for a rule that needs only the Croissant document."""

import functools
from collections.abc import Callable, Iterator
from typing import TypeVar

from forcebody_meta.checks.evidence import Evidence, Metadata
from forcebody_meta.checks.registry import rule
from forcebody_meta.checks.results import Examined, Idle, Results, Skipped
from forcebody_meta.core.codes import Code
from forcebody_meta.core.findings import Finding
from forcebody_meta.core.model import Json

Findings = Iterator[Finding]
DocumentFunction = TypeVar("DocumentFunction", bound=Callable[[Json, str], Results])


def document_rule(
    *codes: Code | str, at_build: bool = False, needs_context: bool = True
) -> Callable[[DocumentFunction], DocumentFunction]:
    """Like `rule`, for a function of the document and its file's name that yields only findings."""

    def register(function: DocumentFunction) -> DocumentFunction:
        @rule(*codes, sees=Metadata if at_build else Evidence)
        @functools.wraps(function)
        def run(seen: Metadata | Evidence) -> Results:
            metadata = seen.metadata if isinstance(seen, Evidence) else seen
            if metadata.file is None:
                raise Idle("there is no Croissant file")
            if needs_context and not isinstance(metadata.document.get("@context"), dict):
                raise Skipped("the context is at fault")
            yield from function(metadata.document, metadata.file)
            yield Examined(1, "Croissant file")

        return function

    return register
