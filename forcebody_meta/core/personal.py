"""Personal data and secrets in a text: how they are told, and how they are hidden."""

import re
from typing import NamedTuple


class Telltale(NamedTuple):
    code: str
    what: str
    pattern: re.Pattern[str]
    hint: str  # an expression for RE2 that matches wherever the pattern does, to pass over most text quickly


_NO_DOMAINS = (  # as in icon@2x.png
    "png|jpe?g|gif|svg|webp|bmp|tiff?|wav|flac|ogg|mp[34]|csv|tsv|txt|json|np[yz]|mat|trc|mot|sto|bvh|nii|dcm|hea|dat"
    "|js|css|service"
)
EMAIL = Telltale(
    "personal-data",
    "an e-mail address",
    re.compile(
        r"(?<![\w.+-])(?!git@|no-?reply@)[\w.+-]{1,64}@"
        rf"(?!\dx\.)[^\W_][\w-]{{0,62}}(?:\.[\w-]{{1,63}}){{0,5}}?\.(?!(?:{_NO_DOMAINS})\b)[A-Za-z]{{2,24}}\b"
    ),
    r"\S@\S+\.[A-Za-z]{2}",
)
HOME = Telltale(
    "personal-data",
    "the path of someone's home folder",
    re.compile(
        r"(?:(?<![\w.])/(?:home|Users)/|\b(?i:[a-z]:[\\/]+(?:Users|Documents and Settings))[\\/]+)"
        r"(?!(?i:shared|public|default|all users|user|username|me|you|runner|ubuntu|jovyan)\b(?![.-]\w))\w[\w.-]*"
    ),
    r"/home/|(?i:[\\/](?:Users|Documents and Settings)[\\/])",
)
_TOKENS = (
    r"\bhf_[A-Za-z0-9]{30,}",
    r"\bgh[pousr]_[A-Za-z0-9]{30,}",
    r"\bgithub_pat_\w{30,}",
    r"\bglpat-[\w-]{20,}",
    r"\bAKIA[A-Z0-9]{16}\b",
    r"\bAIza[\w-]{35}",
    r"\bxox[abprs]-\d[\w-]{20,}",
    r"\bsk[-_](?:(?:proj|ant|live)[-_][\w-]{24,}|[A-Za-z0-9]{32,})",
    r"\beyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{10,}",
    r"\b(?:access_token|api_key|apikey|token)=[A-Za-z_-]{0,30}\d[\w-]{19,}",
    r"://[\w.-]{1,64}:[^\s/@:${<]{6,64}@",
)
TOKEN = Telltale("secret", "an access token or a password", re.compile("|".join(_TOKENS)), "|".join(_TOKENS))
_KEY = r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----"
PRIVATE_KEY = Telltale("secret", "a private key", re.compile(_KEY + r"[\s\w+/=\\]*"), _KEY)
TELLTALES = (TOKEN, PRIVATE_KEY, EMAIL, HOME)
HIDDEN = "[hidden]"

_NAME_FIELD = re.compile(
    r"(^|[\W_])((patient|participant|subject|physician|operator)s?[\W_]?names?|event_subjects)$", re.I
)
_OTHER_FIELDS = {
    "a place, by GPS": re.compile(r"^gps_(latitude|longitude)$"),
    "a date of birth": re.compile(r"patient[\W_]?birth[\W_]?date$", re.I),
    "a patient's address or telephone number": re.compile(r"patient[\W_]?(address|telephone)", re.I),
}
_NO_NAME = re.compile(
    r"anon|subj|patient|participant|volunt|unknown|remov|redact|de-?id|phantom|pseudo|blind"
    r"|\b(test|none|null|name|no|na|n/a|sub|model|skeleton|actor|default|demo|sample|dummy|static|patient|x+)\b",
    re.I,
)


def redacted(text: str) -> str:
    for telltale in TELLTALES:
        text = telltale.pattern.sub(HIDDEN, text)
    return text


def personal_field(name: str, value: object) -> str | None:
    """What a header's field gives away, unless it is blank or holds a code in place of a name."""
    text = "" if value is None or value != value or value == 0 else str(value).strip(" ^")
    if text and _NAME_FIELD.search(name):
        return "a person's name" if _is_a_name(text) else None
    is_blank = not text or _NO_NAME.search(text) or re.fullmatch(r"\d{4}0101|0+", text)  # as anonymisers leave a date
    return None if is_blank else next((what for what, field in _OTHER_FIELDS.items() if field.search(name)), None)


def _is_a_name(text: str) -> bool:
    words = re.findall(r"[^\W_]+", text)
    if _NO_NAME.search(" ".join(words)) or not all(map(str.isalpha, words)) or not words:
        return False
    return len(words) > 1 and max(map(len, words)) > 2 or len(words[0]) > 2 and not words[0].isupper()
