"""What mlcroissant says, with its cause and its fix."""

import re

from forcebody_meta.checks.metadata.context import context
from forcebody_meta.core.findings import Finding
from forcebody_meta.core.model import Json
from forcebody_meta.croissant.jsonld import get
from forcebody_meta.croissant.mlcroissant_adapter import validate

_NO_VERSION = (
    "Without `conformsTo`, it takes the file for Croissant 0.8.",
    'Add "conformsTo": "http://mlcommons.org/croissant/1.1".',
)
_MEDIA_TYPES = "text/csv, text/tab-separated-values, application/x-parquet, application/json or application/jsonlines"

# By a pattern in its message: the cause, unless the message says it, and the fix.
_KNOWN = {
    r"At least one of these properties should be defined: \['md5'": (
        "It demands a digest of each file that is in no container.",
        "Give the file its `sha256`. `import` computes it.",
    ),
    r"does not define `source` or `value`": ("", "Give the field a `source`, with a file and an `extract`."),
    r"defines both `source` and `value`": ("", "Remove one of the two."),
    r'should have an attribute "@type".*FileObject': (
        "It knows no other kind of distribution.",
        "Set its `@type` to cr:FileObject or cr:FileSet.",
    ),
    r'should have an attribute "@type"': ("", "Give it the `@type` that the message names."),
    r"contains forbidden characters": (
        "In Croissant 1.0 it allows only letters, digits, `-`, `_` and `.` in a name.",
        "Rename it, and put the full title in `alternateName`.",
    ),
    r"does not specify a valid|omits .*dataType|No special case for type": (
        "It knows only some data types, and not sc:Number or sc:String.",
        "Give the field a `dataType` such as sc:Text, sc:Integer, sc:Float, sc:Boolean or sc:Date.",
    ),
    r"didn't declare a join": ("", "Give the key field `references`, which points at the other side's key."),
    r"node doesn't exist|does not refer to any existing node|Node with uuid=.* does not exist": (
        "",
        'Point at an @id that the file defines, as {"fileObject": {"@id": ...}} or {"field": {"@id": ...}}.',
    ),
    r"is mandatory, but does not exist": ("", "Add that property."),
    r"doesn't have the expected columns": ("", "In `data`, key each record by the full @id of every field."),
    r"Wrong JSONPath": ("It knows no filters, and no key with spaces or accents.", "Write such a key as ['the key']."),
    r"should have type|should be a (string|dict|list)": ("", "Write the value in the form that the message names."),
    r"ISO 8601": ("", "Write the date as YYYY-MM-DD."),
    r"array_shape": ("", 'Write `isArray: true` and `arrayShape` as text, such as "-1,3".'),
    r"Duplicate nodes|wrong `@id`": ("", "Give each node an @id of its own, without whitespace."),
    r"conformsTo": ("", "Set `conformsTo` to http://mlcommons.org/croissant/1.1."),
    r"KeyError: 'https?://[^']*/(?P<name>\w+)'": (
        "A node that it meets twice, or one of another type, stands where it expects `{name}`.",
        "Give each nested node an @id of its own, and `{name}` a plain value.",
    ),
    r"None of the provided encoding formats|Encoding format is not specified": (
        "It chooses its reader by the exact media type.",
        f"Set `encodingFormat` to {_MEDIA_TYPES}. Convert a file that is none of these.",
    ),
    r"All arrays must be of the same length": (
        "It evaluates all the JSON paths into one file together, so each must select equally many values.",
        "Give each list a FileObject of its own, and every record every key.",
    ),
    r"object cannot be interpreted as an integer|string argument without an encoding": (
        "A field that is declared text has objects as values.",
        "Describe their keys with `subField`.",
    ),
    r'Column "(?P<name>[^"]*)" does not exist.*(FileProperty\.content|Index\(\[\d)': (
        "It takes no `column` from a JSON file.",
        "Extract the field with `jsonPath`, as in $[*].{name}.",
    ),
    r"Column .* does not exist": ("The file has no such column, as pandas reads it.", "Correct the field's `column`."),
    r"JSONDecodeError: Extra data": (
        "The file has one record a line.",
        "Set `encodingFormat` to application/jsonlines.",
    ),
    r"several reading methods": ("", "Give the file a second FileObject, so that each is read in one way."),
    r"did not find any record set": (
        "It does not recognise the record set.",
        "Give it an @id and the type cr:RecordSet.",
    ),
    r"Error tokenizing data|UnicodeDecodeError|No columns to parse": (
        "It reads a table as plain UTF-8 CSV with a header.",
        "Save the table so, or serve a Parquet copy, as `build` does.",
    ),
    r"invalid literal for int|could not convert string to float|DateParseError": (
        "A value does not fit its field's `dataType`.",
        "Correct the value or the type.",
    ),
    r"FileNotFoundError|IsADirectoryError|invalid URL or an invalid path": (
        "It takes `contentUrl` for one file and, under `containedIn`, for a path in the container.",
        "Correct `contentUrl`, or describe several files as a FileSet.",
    ),
    r"yields no record": (
        "",
        "Check the file set's `includes`, in which it knows only `*`, `?` and `[...]`, and each `jsonPath`.",
    ),
    r"trying to merge on": ("The two sides of a join have different types.", "Declare both keys sc:Integer."),
}


def refusals(document: Json, file: str) -> list[Finding]:
    """The errors of mlcroissant's validation. A fault of the context has a finding of its own."""
    errors = [] if any(context(document)) else validate(document)[0]
    return [as_finding(error, document, file) for error in errors]


def as_finding(said: str, document: Json, file: str, severity: str = "") -> Finding:
    message, fix = explained(said, document)
    return Finding("mlcroissant-invalid", f"mlcroissant: {message}", file, fix=fix, severity=severity)


def explained(message: str, document: Json) -> tuple[str, str]:
    """The message with its cause, and the fix. That is empty where we know of none."""
    said = _tidy(message)
    is_unversioned = not (get(document, "conformsTo") or document.get("dct:conformsTo"))
    if is_unversioned and re.search(r'KeyError|"@type"|did not find any record set', said):
        cause, fix = _NO_VERSION
    else:
        known = ((found, advice) for pattern, advice in _KNOWN.items() if (found := re.search(pattern, said)))
        found, advice = next(known, (None, ("", "")))
        cause, fix = (text.replace("{name}", found.groupdict().get("name", "") if found else "") for text in advice)
    return f"{said.removesuffix('.')}. {cause}".strip(), fix


def _tidy(message: str) -> str:
    """Without the dataset's name before it, and without the scratch folder in which it was shown the files."""
    message = re.sub(r"[^\s']*forcebody-meta-\w+[/\\]", "", " ".join(message.split()))
    return re.sub(r"^\[Metadata\(.*?\)(?: > ([^\]]*))?\] ", lambda m: f"{m[1]}: " if m[1] else "", message)
