"""The codes of findings about the files that `build` writes."""

from forcebody_meta.core.codes import Code, declare

declare(
    "Outputs",
    Code("stale-output", "error", "An output is not what a build would write.", "Run `build`."),
    Code(
        "would-overwrite",
        "error",
        "A hand-made file is in the way.",
        "Keep its content with `import`, or pass --force.",
    ),
    Code(
        "config-lost",
        "error",
        "The new card lacks a config or a split that the hand-made one has.",
        "Copy its `configs` to `card.configs`, or pass --force.",
    ),
    Code("file-replaced", "warning", "An edited output was replaced.", "Make lasting changes in the source."),
)
