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
    Code("card-refused", "error", "The Hub objects to the card.", "Correct the value in the source, and build again."),
)
