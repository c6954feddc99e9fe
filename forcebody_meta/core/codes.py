"""The catalogue of findings. Codes are stable; docs/findings.md is generated from this table."""

from typing import NamedTuple


class Code(NamedTuple):
    severity: str
    meaning: str
    fix: str


def _error(meaning: str, fix: str) -> Code:
    return Code("error", meaning, fix)


def _warning(meaning: str, fix: str) -> Code:
    return Code("warning", meaning, fix)


def _note(meaning: str, fix: str) -> Code:
    return Code("note", meaning, fix)


GROUPS: dict[str, dict[str, Code]] = {
    "The source": {
        "source-syntax": _error("The file is not YAML.", "Check the indentation and the quotes on that line."),
        "duplicate-source-key": _error("A key is given twice.", "Merge the two, or remove one."),
        "unknown-key": _error("A key is misspelt or misplaced.", "Correct it."),
        "missing-key": _error("A required key is absent.", "Add it."),
        "invalid-value": _error("A value has the wrong form.", "Correct it; docs/source.md lists the keys."),
        "figure-error": _error("An expression cannot be computed.", "Correct it; see docs/figures.md."),
        "unknown-category": _warning("An expression tests for a value that never occurs.", "Check its spelling."),
        "expectation-failed": _error("An `expect:` line is false.", "Reword what it guards, or mend the data."),
        "unknown-representation": _warning("A field's tag is not built in.", "Declare it in the collection file."),
        "undescribed-fields": _warning("Fields have no description.", "Describe them under `columns` or `fields`."),
        "undeclared-table": _note("A table file has no record set.", "Add it under `tables` to make it loadable."),
        "repaired": _note("`import` mended a fault that has one right answer.", "The next `build` writes it so."),
        "passed-through": _note(
            "`import` kept a record set as it is, so it gets no SCHEMA rows, figures or twin.",
            "To get them, move it from `croissant.recordSet` to `tables`.",
        ),
        "doubtful-figure": _note("A number may be a statistic.", "If it is, put the expression in its place."),
    },
    "Outputs": {
        "stale-output": _error("An output is not what a build would write.", "Run `build`."),
        "would-overwrite": _error(
            "A hand-made file is in the way.", "Keep its content with `import`, or pass --force."
        ),
        "file-replaced": _warning("An edited output was replaced.", "Make lasting changes in the source."),
        "parquet-twin": _note("A Parquet copy serves mlcroissant.", "The original is left as it is."),
        "twin-needed": _warning("mlcroissant will misread a table.", "Remove `outputs.twins: false`."),
        "card-edited": _error("The card changed after it was hashed.", "Put the edit in the source, and build again."),
        "output-mismatch": _error("The outputs are not of one build.", "Run `build`."),
    },
    "The Croissant file": {
        "invalid-croissant": _error("The file cannot be parsed.", "Mend the JSON at that place."),
        "bad-context": _error("The context or type hides the whole file.", "Use the standard Croissant context."),
        "missing-property": _warning("A required property is absent.", "Add it; in a source, under `dataset`."),
        "invalid-property": _warning("A version or date has the wrong form.", "Correct it."),
        "unknown-rai-key": _error("An RAI key is misspelt, so tools ignore it.", "Correct it."),
        "rai-value": _error("An RAI value has the wrong form.", "Join the texts: mlcroissant keeps only one."),
        "placeholder": _warning("Prose holds a placeholder.", "Write the text."),
        "bad-id": _error("An @id is repeated or holds whitespace.", "Rename it, and what points at it."),
        "dangling-id": _error("Something points at an @id that is not there.", "Point it at one that is."),
        "bad-digest": _error("A sha256 or md5 is no digest.", "Give the file's digest in lower-case hex."),
        "repository-not-hashed": _note("A git repository has no digest.", "A checksum list can cover its files."),
        "credential-in-url": _warning(
            "An address has a token or a password in it.", "Revoke it, and publish an address that needs none."
        ),
        "unpinned-url": _warning("A URL follows a branch.", "Point it at the version's tag."),
        "wrong-statistic": _error("The data contradicts a count or a statistic.", "Correct it, or build again."),
        "enumeration-mismatch": _error("A column has a value that its enumeration lacks.", "Correct either."),
        "variable-mismatch": _error("`variableMeasured` and SCHEMA disagree.", "Build again."),
        "bad-doi": _warning("An identifier is no DOI.", "Write it as https://doi.org/10.1234/name."),
        "usage-conflict": _warning("The licence allows what `usageInfo` forbids.", "Choose a licence that agrees."),
        "file-set-hosting": _warning(
            "mlcroissant cannot fetch a file set as it was released.", "Use the Hub, and leave `hosting.revision` out."
        ),
        "tag-clone": _note("File sets are cloned at a tag.", "Set `hosting.clone: branch` with the next version."),
        "no-record-set": _warning("Nothing loads through the file.", "Describe a table or a set of array files."),
        "unloadable-file-set": _warning("No record set reads a file set.", "In a source, `records: true` adds one."),
        "bad-source": _error("A field's source cannot be followed.", "Correct its `extract` or `transform`."),
        "unclear-source": _warning(
            "Nothing says where records come from.", "Give each field a `source`, with a file and an `extract`."
        ),
        "repeated-source": _warning("Two fields read one column.", "Correct the `column` of the one that is named."),
        "transform-failed": _warning("A regular expression does not match a value.", "Correct the expression."),
        "mlcroissant-trap": _warning("Stock mlcroissant mishandles a construct.", "Use the form that it loads."),
        "mlcroissant-invalid": _error("`mlcroissant validate` objects.", "Mend what its message names."),
        "load-failed": _error("mlcroissant cannot load a record set.", "Mend the field or the file that it names."),
        "value-mismatch": _error(
            "mlcroissant alters values.", "Serve the table as Parquet, as `build` does by default."
        ),
        "inexact-floats": _note("This pandas rounds some floats.", "pandas 3 reads them exactly."),
    },
    "The card and prose": {
        "card-front-matter": _error(
            "The front matter is absent or no YAML.", "Start the card with YAML between `---` lines."
        ),
        "card-vocabulary": _error("The Hub does not know a value.", "Use one from the Hub's list."),
        "card-config": _error("A config cannot be loaded.", "Correct the entry under `configs`."),
        "card-misleads-datasets": _warning(
            "`datasets` would fail, or load something else than the data.", "Name the data's files under `configs`."
        ),
        "split-name": _error("The Hub refuses a split's name.", "Use letters, digits and underscores."),
        "licence-mismatch": _error("The card and the Croissant file differ in licence.", "Give both the same one."),
        "size-category": _warning("`size_categories` fits no table.", "Correct it: it counts rows."),
        "stale-count": _warning(
            "The data contradicts a count in prose.", "Correct it, or let `import --link-figures` compute it."
        ),
    },
    "Files": {
        "no-data": _warning(
            "Only the metadata could be checked.", "Name the data folder with --data, or pass --fetch."
        ),
        "data-found": _note("Files are not just where they are named.", "They were used as they were found."),
        "missing-file": _error("A listed file is absent.", "Restore it, or build again without it."),
        "extra-file": _error("A file was added after the build.", "Remove it, or build again."),
        "digest-mismatch": _error(
            "A file differs from its digest.", "Restore the file; if the change is meant, build again."
        ),
        "size-mismatch": _error("A file differs from its contentSize.", "Restore the file, or correct the size."),
        "wrong-size": _warning("A rounded contentSize is far off.", "Give the size in bytes, as in `1024 B`."),
        "no-checksum": _warning(
            "Nothing gives a file's digest.", "Give it a line in a checksum list, such as MD5SUMS.txt."
        ),
        "checksum-list": _error(
            "A line of a checksum list is malformed.", "Write the digest, two spaces and the path."
        ),
        "empty-pattern": _error("A pattern matches no file.", "Correct it, or name the data folder with --data."),
        "unsafe-path": _error("A path is absolute or climbs with `..`.", "Give a path inside the release."),
        "outside-link": _warning(
            "A link leaves the release, and is left out.", "If you trust it, pass --follow-links."
        ),
        "unportable-name": _warning("A name will not survive a copy to Windows or macOS.", "Rename the file."),
        "hidden-file": _note("A hidden file is left out.", "Rename it if it belongs to the release."),
        "partial-download": _warning("A file looks half downloaded.", "Finish the download, or remove it."),
        "lfs-pointer": _error("A Git LFS pointer stands for the data.", "Run `git lfs pull`."),
        "unreadable-file": _error("A file cannot be read.", "Mend its permissions or its link, or remove it."),
        "file-changed": _error("A file changed while it was read.", "Wait for whatever writes it, and run again."),
        "hub-limit": _error("The Hub would refuse the layout.", "Spread the files over subfolders."),
        "limit-exceeded": _error("Input is past one of our limits.", "Split it; docs/limits.md lists the limits."),
    },
    "Tables": {
        "unreadable-table": _error("A file cannot be read as a table.", "Restore the file, or export it again."),
        "duplicate-header": _error(
            "Two columns have one name.", "Rename one, or set `header_row` if that is no header."
        ),
        "ragged-row": _error(
            "A row has too few or too many cells.", "Mend the row, or set `delimiter`, `header_row` or `skip_footer`."
        ),
        "wrong-type": _error("A cell does not fit its column's type.", "Correct the cell or the type."),
        "table-guess": _warning("A file can be read in two ways.", "Settle it with the key that the message names."),
        "table-tidied": _note("Blank rows or odd headers were dealt with.", "The file is left as it is."),
        "taken-over": _note("`init` took text from a file beside the data.", "See that it is still right."),
        "padded-text": _note("Text has spaces around it.", "Set `trim: true` on the table to strip them."),
        "missing-column": _error("A declared column is absent.", "Correct the name, or add the column."),
        "row-count": _error("A table's length changed since the build.", "Restore the table, or build again."),
        "duplicate-key": _error("Two rows have one key.", "Remove a row, or correct its key."),
        "missing-key-value": _error("A row has no key.", "Fill it in."),
        "broken-reference": _error(
            "A value is not in the table that it refers to.", "Add the row there, or remove this one."
        ),
        "split-mismatch": _error(
            "A split file disagrees with its table.", "Write the split files again from the table."
        ),
        "split-leak": _error("One subject or group is in two splits.", "Move all of its rows into one."),
        "row-without-file": _error("A row names a file that is absent.", "Restore the file, or remove the row."),
        "file-without-row": _error("No row names a file.", "Add its row, or remove the file."),
        "missing-partner": _warning("A row has no file in a set.", "Add the file; until then its fields load as None."),
    },
    "Arrays": {
        "damaged-array": _error("An array file is empty, cut short or corrupt.", "Restore the file."),
        "damaged-file": _warning("A recording, image or archive cannot be read.", "Restore the file, or remove it."),
        "empty-file": _warning(
            "A recording, image or archive has no bytes.", "Until it is restored, it loads as None."
        ),
        "doubtful-file": _warning("A file can be read, but not as it promises.", "See that it is whole and as meant."),
        "not-supported": _warning(
            "A file, or a part of one, is in a variant that cannot be read exactly.",
            "It is released as it is. For its values to load, save it in a variant that docs/data-formats.md lists.",
        ),
        "odd-member": _warning("A member of an archive is left out.", "Pack the archive again without it."),
        "missing-extra": _warning("Files are only listed, for want of a package.", "Install the `formats` extra."),
        "mixed-units": _warning("A field's unit differs between files.", "Convert them, or make a set for each unit."),
        "mixed-channels": _warning(
            "Files of a set have their markers or channels in different orders.",
            "Export them in one order. Until then, pick channels by each record's own names, not by position.",
        ),
        "missing-field": _error(
            "A file lacks a declared field.", "Write the file again, or mark the field `optional: true`."
        ),
        "wrong-shape": _error(
            "A shape contradicts what is declared.", "Correct the file, its row or the declared shape."
        ),
        "wrong-dtype": _error("A dtype contradicts what is declared.", "Correct the file or the declared dtype."),
        "odd-file": _warning(
            "One file differs from the many.", "Write it again, or declare the field if that is meant."
        ),
        "pickled-content": _warning(
            "Content is pickled, and was not opened.", "`export --allow-pickle` makes Parquet of it."
        ),
        "unequal-length": _warning("Paired files differ in length.", "--trim cuts them to the shorter."),
    },
    "Values": {
        "out-of-range": _error("A value lies outside the declared `range`.", "Correct the value or the range."),
        "value-not-allowed": _error("A value is not among the declared `values`.", "Correct it, or add it to them."),
        "nan-not-allowed": _error("A value is NaN or blank despite `nan: false`.", "Fill it in, or mask it."),
        "not-a-number": _warning(
            "NaN or infinity stands where the data claims to be valid.",
            "Mend it or mask it. If NaN is meant, declare `nan: true`.",
        ),
        "missing-code": _warning(
            "A number such as -999 stands for a missing value.",
            "Write NaN or a blank in its place, or list it under the column's `missing`.",
        ),
        "dead-signal": _warning(
            "A signal never changes, or freezes.", "Restore it, or rule it out with a `mask` or a `flag`."
        ),
        "empty-values": _warning("An array or a column has no value.", "Fill it in, or leave it out."),
        "mask-contradicts-flag": _warning("A usable field has no valid frame.", "Correct the mask or the flag."),
        "odd-scale": _warning(
            "A level, scale or axis is unlike the rest.", "Convert it. If it is right, say why under `accept`."
        ),
        "absurd-value": _warning("A value cannot be in its unit.", "Convert the value, or correct the `unit`."),
        "duplicate-content": _warning(
            "A recording, image or row is there twice.", "Remove the copy, or say why it stays under `accept`."
        ),
        "contradicts-row": _warning("A file or a row contradicts the row that it refers to.", "Correct one of them."),
        "label-near-miss": _warning("A label is nearly a common one.", "Respell it, or declare the column's `values`."),
        "personal-data": _warning(
            "Data, a name or a header holds personal data.", "Remove it, or say why it may stay under `accept`."
        ),
        "secret": _warning("Something looks like an access token or a private key.", "Revoke it, and then remove it."),
    },
    "On request": {
        "neurips-field": _error("A minimal RAI or provenance field is absent.", "Add it, under `rai` or `provenance`."),
        "neurips-url": _warning("The venue's checker cannot follow a relative URL.", "Set `dataset.hub`."),
        "neurips-sample": _warning(
            "A release above 4 GB links to no sample.", "Make one with `sample`, and link it in the card."
        ),
        "identity-trace": _error(
            "Something names an author.", "Remove it, or replace it under `anonymous` in the source."
        ),
        "left-out": _warning("An export lacks some of the release.", "Export the rest with --record-set."),
        "trace-found": _error("A value that should be absent is there.", "Remove it, and build again."),
        "version-bump": _error("The version rose less than the changes demand.", "Raise `dataset.version`."),
        "remote-mismatch": _error(
            "After the upload, the Hub differs from the release.",
            "Publish again; see whether a .gitignore there drops it.",
        ),
        "dead-link": _error(
            "A file cannot be fetched from its address.", "Correct its contentUrl, or restore it there."
        ),
        "login-page": _error(
            "An address gives a login or another web page.", "Give an address that serves the file itself to anyone."
        ),
        "private-address": _error(
            "An address is not on the public internet, and was not fetched.",
            "If you trust the release, pass --allow-private.",
        ),
        "branch-mismatch": _error(
            "A version's branch is absent, or not at its tag.", "Delete the branch on the Hub, and publish again."
        ),
        "card-refused": _error("The Hub objects to the card.", "Correct the value in the source, and build again."),
        "cached-copy": _note(
            "The Hub was out of reach, and the cache was used.", "Run it online to see later commits."
        ),
        "cannot-run": _error("The command could not run.", "Follow the message."),
    },
}
CODES = {code: entry for group in GROUPS.values() for code, entry in group.items()}
