"""The codes of findings of the readers of tables."""

from forcebody_meta.core.codes import Code, declare

declare(
    "Tables",
    Code("unreadable-table", "error", "A file cannot be read as a table.", "Restore the file, or export it again."),
    Code(
        "duplicate-header",
        "error",
        "Two columns have one name.",
        "Rename one, or set `header_row` if that is no header.",
    ),
    Code(
        "ragged-row",
        "error",
        "A row has too few or too many cells.",
        "Mend the row, or set `delimiter`, `header_row` or `skip_footer`.",
    ),
    Code("table-guess", "warning", "A file can be read in two ways.", "Settle it with the key that the message names."),
    Code("table-tidied", "note", "Blank rows or odd headers were dealt with.", "The file is left as it is."),
)
