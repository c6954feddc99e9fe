"""The codes of findings in splits and figures."""

from forcebody_meta.core.codes import Code, declare

declare(
    "The source",
    Code("figure-error", "error", "An expression cannot be computed.", "Correct it; see docs/figures.md."),
)
declare(
    "Tables",
    Code(
        "split-mismatch",
        "error",
        "A split file disagrees with its table.",
        "Write the split files again from the table.",
    ),
    Code("split-leak", "error", "One subject or group is in two splits.", "Move all of its rows into one."),
)
