"""The codes of findings in published metadata."""

from forcebody_meta.core.codes import Code, declare

declare(
    "Metadata",
    Code("invalid-croissant", "error", "The file cannot be parsed.", "Mend the JSON at that place."),
    Code(
        "card-front-matter",
        "error",
        "The front matter is absent or no YAML.",
        "Start the card with YAML between `---` lines.",
    ),
    Code("bad-source", "error", "A field's source cannot be followed.", "Correct its `extract` or `transform`."),
    Code(
        "unclear-source",
        "warning",
        "Nothing says where records come from.",
        "Give each field a `source`, with a file and an `extract`.",
    ),
    Code("transform-failed", "warning", "A regular expression does not match a value.", "Correct the expression."),
)
declare(
    "Files",
    Code("data-found", "note", "Files are not just where they are named.", "They were used as they were found."),
    Code(
        "checksum-list",
        "error",
        "A line of a checksum list is malformed.",
        "Write the digest, two spaces and the path.",
    ),
)
