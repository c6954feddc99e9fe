"""The codes of findings in a source."""

from forcebody_meta.core.codes import Code, declare

declare(
    "The source",
    Code("unknown-key", "error", "A key is misspelt or misplaced.", "Correct it."),
    Code("missing-key", "error", "A required key is absent.", "Add it."),
    Code("invalid-value", "error", "A value has the wrong form.", "Correct it; docs/source.md lists the keys."),
    Code("unknown-category", "warning", "An expression tests for a value that never occurs.", "Check its spelling."),
    Code("expectation-failed", "error", "An `expect:` line is false.", "Reword what it guards, or mend the data."),
    Code("unknown-representation", "warning", "A field's tag is not built in.", "Declare it in the collection file."),
    Code("undescribed-fields", "warning", "Fields have no description.", "Describe them under `columns` or `fields`."),
    Code("retired-key", "note", "A key of an earlier release has no effect.", "Remove it."),
    Code("undeclared-table", "note", "A table file has no record set.", "Add it under `tables` to make it loadable."),
)
declare(
    "Metadata",
    Code("placeholder", "warning", "Prose holds a placeholder.", "Write the text."),
    Code(
        "file-set-hosting",
        "warning",
        "mlcroissant cannot fetch a file set as it was released.",
        "Use the Hub, and leave `hosting.revision` out.",
    ),
    Code("split-name", "error", "The Hub refuses a split's name.", "Use letters, digits and underscores."),
)
declare(
    "Outputs",
    Code(
        "formula-cell",
        "error",
        "A spreadsheet would run a cell of a derived table.",
        "Rename the file, or change the value in it.",
    ),
    Code("parquet-twin", "note", "A Parquet copy serves mlcroissant.", "The original is left as it is."),
    Code("twin-needed", "warning", "mlcroissant will misread a table.", "Remove `outputs.twins: false`."),
)
declare(
    "Files",
    Code("empty-pattern", "error", "A pattern matches no file.", "Correct it, or name the data folder with --data."),
)
declare(
    "Tables",
    Code("duplicate-key", "error", "Two rows have one key.", "Remove a row, or correct its key."),
)
declare(
    "Recordings",
    Code(
        "pickled-content",
        "warning",
        "Content is pickled, and was not opened.",
        "`export --allow-pickle` makes Parquet of it.",
    ),
)
