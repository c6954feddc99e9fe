"""The codes of findings of `diff`."""

from forcebody_meta.core.codes import Code, declare

declare(
    "Publishing and fetching",
    Code("version-bump", "error", "The version rose less than the changes demand.", "Raise `dataset.version`."),
)
