"""What a library's refusal of a file means. Libraries also refuse sound files, so it has to name the damage."""

import gzip
import re
import zipfile
import zlib

from .other_formats import is_a_failed_download
from .recording import Damaged, File, NotSupported

_FAILED_UNPACKING = (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile)
_DAMAGE = re.compile(
    r"truncat|cut short|premature|(unexpected|past the) end|end of (file|stream)|\beof\b|could not read bytes"
    r"|not enough (image )?data|checksum|\bcrc|corrupt|broken|damaged|lost sync|bad.data|failure during read",
    re.IGNORECASE,
)
_LONGEST_MESSAGE = 300


def shows_damage(error: Exception) -> bool:
    return isinstance(error, _FAILED_UNPACKING) or bool(_DAMAGE.search(str(error)))


def refusal(file: File, error: Exception, message: str | None = None) -> Damaged:
    """`message` stands in for the error's own."""
    said = " ".join((message or str(error)).split()).rstrip(".")[:_LONGEST_MESSAGE] or type(error).__name__
    if shows_damage(error) or is_a_failed_download(file):
        return Damaged(said)
    return NotSupported(f"its reader refuses it ({said}), so it is a variant that is not supported, or has a fault")
