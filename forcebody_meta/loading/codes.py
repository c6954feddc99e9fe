"""The codes of findings that arise as records are loaded."""

from forcebody_meta.core.codes import Code, declare

declare(
    "Recordings",
    Code("unequal-length", "warning", "Paired files differ in length.", "--trim cuts them to the shorter."),
)
