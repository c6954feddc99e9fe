"""Text without its case, spacing and punctuation. Brackets, signs and decimal points stay: they have a meaning."""

import re
import unicodedata

_PUNCTUATION = re.compile(
    r"""[.,:;?!'"`“”‘’«»„¿¡…、。—–_-](?:
        (?<=[;?"`“”«»„¿¡…、。—])
      | (?<=[.,:–])(?!\d)
      | (?<=[^\d)]!)
      | (?<=['‘’])(?!\()
      | (?<=[^\W\d][_-])(?=[^\W\d])
      | (?<=[^\W\d][.,:])
      | (?<=\ !)
    )""",
    re.X,
)
# What means nothing wherever it stands: what a decoder lost, invisible characters, blanks to fill in, bullets, and the
# punctuation of Greek, Armenian, Arabic, Indic, Ethiopic and East Asian scripts.
_STRAY = re.compile(
    r"[\ufffd\ufeff\ufe0f\x7f-\x9f\xad\u200b-\u200f\u202a-\u202e\u2060-\u2069•‣▪●‹›‚\u0589،؛؟۔।॥።፣〈-】]"
    r"|_(?:_+|(?<!\w_)|(?!\w))|[#@](?=[^\W\d]{2})"
)
_GAP_IN_DIGITS = re.compile(r" (?<=\d )(?=\d)")
# Scripts that put no spaces between words: Thai, Lao, kana and Chinese characters.
_UNSPACED = re.compile(r"([\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff])")
_SYMBOL = re.compile(r"([()\[\]{}<>=+*/^$\\|&%#@])")


def _spaced(text: str) -> str:
    return _PUNCTUATION.sub(" ", _STRAY.sub(" ", unicodedata.normalize("NFKC", text).casefold()))


def folded(text: str) -> str:
    return _GAP_IN_DIGITS.sub("\0", " ".join(_spaced(text).split())).replace(" ", "")


def words_of(text: str) -> list[str]:
    spaced = _SYMBOL.sub(r" \1 ", _spaced(text))
    return (spaced if spaced.isascii() else " ".join(_UNSPACED.split(spaced))).split()
