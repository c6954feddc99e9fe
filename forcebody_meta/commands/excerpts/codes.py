"""The codes of findings of `sample` and `export`."""

from forcebody_meta.core.codes import Code, declare

declare(
    "Outputs",
    Code(
        "left-out", "warning", "A sample or an export lacks some of the release.", "Export the rest with --record-set."
    ),
)
