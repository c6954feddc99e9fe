"""The character encoding of tables, sources and checksum lists."""

import codecs
import json
import re
from itertools import islice

# What spreadsheets save in, around the world. More candidates would only blur the verdict on a few words.
_CODE_PAGES = "cp1252 cp1250 cp1251 cp1253 cp1254 cp1255 cp1256 cp874 cp932 cp949 gb18030 big5hkscs mac-roman"
_FOREIGN_WORD = re.compile(rb"[A-Za-z]{0,20}[\x80-\xff][A-Za-z\x80-\xff]{0,200}")
_HIGH_BYTE = re.compile(rb"[\x80-\xff]")
_PUNCTUATED = re.compile(rb"[A-Za-z]*[\x85\x91-\x94\x96\x97\xa0][A-Za-z]*")  # alike in all code pages of Windows
_MOST_WORDS = 2000
_NEARLY_AS_LIKELY = 0.7
_LEAST_CONFIDENCE = 0.0035  # below it, the bytes are symbols such as ³ and tell of no language


def encoding_of(start: bytes) -> str:
    """UTF-8, or the UTF-16 or UTF-32 that a byte-order mark or the first NULs show. Its codec drops the mark."""
    return json.detect_encoding(start)


def legacy_encoding_of(content: bytes) -> tuple[str, bytes]:
    """The code page of text that is not Unicode, and a word in which it differs from cp1252, which wins a near tie."""
    import chardet

    first = _HIGH_BYTE.search(content)
    foreign_words = _FOREIGN_WORD.finditer(content, max(first.start() - 20, 0)) if first else ()
    words = [word[0] for word in islice(foreign_words, _MOST_WORDS) if not _PUNCTUATED.fullmatch(word[0])]
    ranked = chardet.detect_all(b" ".join(words), ignore_threshold=True, include_encodings=_CODE_PAGES.split())
    best = ranked[0]
    western = max((r["confidence"] for r in ranked if r["encoding"] == "Windows-1252"), default=0)
    if best["encoding"] and best["confidence"] >= max(_LEAST_CONFIDENCE, western / _NEARLY_AS_LIKELY):
        encoding = codecs.lookup(best["encoding"]).name
        for word in words:
            if word.decode(encoding, "replace") != word.decode("cp1252", "replace"):
                return encoding, word
    return "cp1252", b""
