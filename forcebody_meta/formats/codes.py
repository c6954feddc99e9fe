"""The codes of findings of the readers of recordings."""

from forcebody_meta.core.codes import Code, declare

declare(
    "Recordings",
    Code("damaged-array", "error", "An array file is empty, cut short or corrupt.", "Restore the file."),
)
