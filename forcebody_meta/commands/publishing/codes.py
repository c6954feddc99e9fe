"""The codes of findings of `publish`."""

from forcebody_meta.core.codes import Code, declare

declare(
    "Publishing and fetching",
    Code(
        "remote-mismatch",
        "error",
        "After the upload, the Hub differs from the release.",
        "Publish again; see whether a .gitignore there drops it.",
    ),
    Code(
        "remote-only",
        "error",
        "The Hub has files that the release lacks, and the version would include them.",
        "Pass --delete to remove them, or add them to the release and build again.",
    ),
    Code("card-refused", "error", "The Hub objects to the card.", "Correct the value in the source, and build again."),
)
