"""A guess is never published. Where a file can be read in two ways, a reader says so through one of these.

A reading that loses nothing is simply taken. One that is evident is settled, with a note. Any other is a question,
which stops `build` until the source has one of its answers.
"""

import json
import re
from collections.abc import Mapping

from forcebody_meta.core.findings import Finding
from forcebody_meta.core.reading import Reading

QUESTION = "table-question"
LEFT_OUT = "part-left-out"
_PLAIN_YAML = re.compile(r"(?!(?:y|n|yes|no|on|off|true|false|null)$)[A-Za-z][\w.-]*", re.I)


def evident(what: str, path: str, line: int | None, otherwise: str, column: str | None = None) -> Finding:
    """`otherwise` is the YAML that overrules it."""
    return Finding("table-tidied", what, path, line=line, field=column, fix=f"If that is wrong, set `{otherwise}`.")


def question(
    doubt: str, path: str, line: int | None, answers: Mapping[str, str], reading: Reading, column: str | None = None
) -> Finding:
    """`answers` says when each line of YAML is right. A published release cannot answer, and gets a warning."""
    choices = "; or ".join(f"`{yaml}` {when}" for yaml, when in answers.items())
    where = f"the column `{column}`" if column else "the table"
    return Finding(
        QUESTION if reading.guesses else "table-guess",
        doubt,
        path,
        line=line,
        field=column,
        fix=f"Give {where} {choices}.",
    )


def yaml_text(text: str) -> str:
    return text if _PLAIN_YAML.fullmatch(text) else json.dumps(text, ensure_ascii=False)
