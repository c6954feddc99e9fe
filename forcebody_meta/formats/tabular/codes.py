"""The codes of findings of the readers of tables."""

from forcebody_meta.core.codes import Code, declare

declare(
    "Tables",
    Code("unreadable-table", "error", "A file cannot be read as a table.", "Restore the file, or export it again."),
    Code(
        "duplicate-header",
        "error",
        "Two columns have one name. Both are read, so it is a warning unless a release declares just one of them.",
        "Rename one, or set `header_row` if that is no header.",
    ),
    Code(
        "ragged-row",
        "error",
        "A row has too few or too many cells.",
        "Mend the row, or set `delimiter`, `header_row` or `skip_footer`.",
    ),
    Code(
        "table-question",
        "error",
        "A table can be read in two ways, and a wrong choice would change its records.",
        "Add one of the lines that the message gives to the source.",
    ),
    Code(
        "table-guess",
        "warning",
        "A column is read in the way that loses nothing, which may not be the one that was meant.",
        "Settle it with the key that the message names.",
    ),
    Code(
        "part-left-out",
        "note",
        "Some rows, a sheet or a JSON key are in no record.",
        "Give it a table, with `sheet` or `records`.",
    ),
    Code("table-tidied", "note", "Something evident about a table's layout was settled.", "The file is left as it is."),
)
