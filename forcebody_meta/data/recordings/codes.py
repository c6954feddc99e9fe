"""The codes of findings across a set of recordings."""

from forcebody_meta.core.codes import Code, declare

declare(
    "Recordings",
    Code(
        "mixed-units", "warning", "A field's unit differs between files.", "Convert them, or make a set for each unit."
    ),
    Code(
        "mixed-channels",
        "warning",
        "Files of a set have their markers or channels in different orders.",
        "Export them in one order. Until then, pick channels by each record's own names, not by position.",
    ),
    Code(
        "missing-field",
        "error",
        "A file lacks a declared field.",
        "Write the file again, or mark the field `optional: true`.",
    ),
    Code(
        "wrong-shape",
        "error",
        "A shape contradicts what is declared.",
        "Correct the file, its row or the declared shape.",
    ),
    Code("wrong-dtype", "error", "A dtype contradicts what is declared.", "Correct the file or the declared dtype."),
    Code(
        "odd-file",
        "warning",
        "One file differs from the many.",
        "Write it again, or declare the field if that is meant.",
    ),
)
