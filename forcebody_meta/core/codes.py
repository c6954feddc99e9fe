"""The catalogue of finding codes. Codes are stable, and docs/findings.md is generated from them.

A code that a rule raises is declared in that rule's decorator. Any other is declared in a `codes.py` in the folder that
raises it, or in the lowest such folder. Both are found without a list, and imported when a code is first asked for.
"""

import functools
from importlib import import_module
from pathlib import Path
from typing import Literal, NamedTuple

Severity = Literal["error", "warning", "note"]
# The headings of docs/findings.md, in order.
Topic = Literal[
    "The source",
    "Outputs",
    "Metadata",
    "mlcroissant",
    "Files",
    "Tables",
    "Recordings",
    "Values",
    "Benchmarks",
    "Privacy",
    "Publishing and fetching",
    "Any command",
    "Plug-ins",
]


class Code(NamedTuple):
    """A kind of finding.

    Attributes:
        name: Lower-case words with hyphens, as `--ignore` and `accept` take it.
        severity: `error`, `warning` or `note`, unless a finding gives its own.
        meaning: What is wrong, in one sentence.
        fix: What to do about it, unless a finding gives its own advice.
    """

    name: str
    severity: Severity
    meaning: str
    fix: str


_codes: dict[str, Code] = {}
_topics: dict[str, Topic] = {}


def declare(topic: Topic, *codes: Code) -> None:
    for code in codes:
        if _codes.setdefault(code.name, code) != code:
            raise ValueError(f"the finding code `{code.name}` is taken")
        _topics[code.name] = topic


def lookup(name: str) -> Code:
    """Imports no more than it must, since the rules bring mlcroissant and Arrow with them."""
    if name not in _codes:
        import_code_modules()
    return _codes[name] if name in _codes else all_codes()[name]


def topic_of(name: str) -> Topic:
    return _topics[lookup(name).name]


def all_codes() -> dict[str, Code]:
    import_code_modules()
    import_module("forcebody_meta.checks.registry").all_rules()
    return dict(sorted(_codes.items()))


@functools.cache
def import_code_modules() -> None:
    package = Path(__file__).parents[1]
    for path in package.rglob("codes.py"):
        import_module(".".join(path.relative_to(package.parent).with_suffix("").parts))


declare(
    "The source",
    Code("source-syntax", "error", "The file is not YAML.", "Check the indentation and the quotes on that line."),
    Code("duplicate-source-key", "error", "A key is given twice.", "Merge the two, or remove one."),
)
declare(
    "Any command",
    Code("limit-exceeded", "error", "Input is past one of our limits.", "Split it; docs/limits.md lists the limits."),
    Code("cannot-run", "error", "The command could not run.", "Follow the message."),
)
