"""The codes of findings of `init` and `import`."""

from forcebody_meta.core.codes import Code, declare

declare(
    "The source",
    Code("repaired", "note", "`import` mended a fault that has one right answer.", "The next `build` writes it so."),
    Code(
        "passed-through",
        "note",
        "`import` kept a record set as it is, so it gets no SCHEMA rows, figures or twin.",
        "To get them, move it from `croissant.recordSet` to `tables`.",
    ),
    Code("doubtful-figure", "note", "A number may be a statistic.", "If it is, put the expression in its place."),
    Code(
        "layout-not-used",
        "warning",
        "The folder seems to follow a convention, but its files cannot be read by it.",
        "Mend the file and draft again, or insist with `--layout`.",
    ),
    Code(
        "not-understood",
        "note",
        "A part of a folder without a Croissant file could not be described, and so was not checked.",
        "To have it checked, run `init`, correct the draft, and build.",
    ),
    Code("taken-over", "note", "`init` took text from a file beside the data.", "See that it is still right."),
)
