"""The codes of findings about files and addresses."""

from forcebody_meta.core.codes import Code, declare

declare(
    "Files",
    Code("missing-file", "error", "A listed file is absent.", "Restore it, or build again without it."),
    Code(
        "digest-mismatch",
        "error",
        "A file differs from its digest.",
        "Restore the file; if the change is meant, build again.",
    ),
    Code("unsafe-path", "error", "A path is absolute or climbs with `..`.", "Give a path inside the release."),
    Code(
        "outside-link",
        "warning",
        "A link leaves the release, and is left out.",
        "If you trust it, pass --follow-links.",
    ),
    Code(
        "hidden-file",
        "note",
        "A hidden file is left out.",
        "If it belongs to the release, name it under `files`, dot included.",
    ),
    Code(
        "leftover-file",
        "note",
        "A backup, or a file that another command wrote, is left out.",
        "Move it out of the data folder. A backup that is data needs another name.",
    ),
    Code("unreadable-file", "error", "A file cannot be read.", "Mend its permissions or its link, or remove it."),
)
declare(
    "Publishing and fetching",
    Code(
        "dead-link",
        "error",
        "A file cannot be fetched from its address.",
        "Correct its contentUrl, or restore it there.",
    ),
    Code(
        "login-page",
        "error",
        "An address gives a login or another web page.",
        "Give an address that serves the file itself to anyone.",
    ),
    Code(
        "private-address",
        "error",
        "An address is not on the public internet, and was not fetched.",
        "If you trust the release, pass --allow-private.",
    ),
    Code(
        "cached-copy",
        "note",
        "The Hub was out of reach, and the cache was used.",
        "Run it online to see later commits.",
    ),
)
