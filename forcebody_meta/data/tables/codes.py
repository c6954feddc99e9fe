"""The codes of findings in the columns of a table."""

from forcebody_meta.core.codes import Code, declare

declare(
    "Tables",
    Code("wrong-type", "error", "A cell does not fit its column's type.", "Correct the cell or the type."),
    Code("padded-text", "note", "Text has spaces around it.", "Set `trim: true` on the table to strip them."),
    Code("missing-column", "error", "A declared column is absent.", "Correct the name, or add the column."),
)
