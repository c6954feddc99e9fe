"""The codes of findings of the scan."""

from forcebody_meta.core.codes import Code, declare

declare(
    "Files",
    Code("lfs-pointer", "error", "A Git LFS pointer stands for the data.", "Run `git lfs pull`."),
    Code("file-changed", "error", "A file changed while it was read.", "Wait for whatever writes it, and run again."),
)
declare(
    "Recordings",
    Code("damaged-file", "error", "A recording, image or archive cannot be read.", "Restore the file, or remove it."),
    Code(
        "empty-file",
        "warning",
        "A recording, image or archive has no bytes.",
        "Until it is restored, it loads as None.",
    ),
    Code(
        "doubtful-file", "warning", "A file can be read, but not as it promises.", "See that it is whole and as meant."
    ),
    Code(
        "not-supported",
        "warning",
        "A file, or a part of one, is in a variant that cannot be read exactly.",
        "It is released as it is. For its values to load, save it in a variant that docs/data-formats.md lists.",
    ),
    Code("odd-member", "warning", "A member of an archive is left out.", "Pack the archive again without it."),
    Code("missing-extra", "warning", "Files are only listed, for want of a package.", "Install the `formats` extra."),
)
