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
    Code(
        "bad-box",
        "warning",
        "A box has no area, lies outside its image or has an unknown class, or labels lack their image.",
        "Correct the annotations.",
    ),
    Code("split-leak", "error", "The same input, subject or group is in two splits.", "Move all of its rows into one."),
)
