"""Personal data and secrets that a text's form gives away. `personal_fields` has those that need a header."""

import os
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
_NOBODY = (  # the mailbox of a role, or of an example
    r"git|no-?reply|info|support|contact|help|sales|admin|root|ubuntu|ec2-user|webmaster|postmaster|hello|office|team"
    r"|(?:user|test|example|e-?mail|recipient|sender)\d?|user_?name|name|me|you|your[\w.-]{0,20}|someone|foo|abc|xyz|x+"
    r"|first(?:name)?[._]last(?:name)?"
)
_NOWHERE = (
    r"(?:your|my)[_-]?(?:server|domain|host|company|site|org|e-?mail)\w{0,9}\.|(?:domain|host|hostname|server)\.com\b"
)
EMAIL = Telltale(
    "personal-data",
    "an e-mail address",
    re.compile(
        rf"(?<![\w.+-])(?!(?i:{_NOBODY})@)[\w.+-]{{1,64}}@(?!(?i:{_NOWHERE}))"
        r"(?!(?i:(?<=doe@)email\.))"  # John Doe at no provider
        rf"(?!\dx\.)[^\W_][\w-]{{0,62}}(?:\.[\w-]{{1,63}}){{0,5}}?\.(?!(?:{_NO_DOMAINS})\b)[A-Za-z]{{2,24}}\b"
    ),
    r"\S@\S+\.[A-Za-z]{2}",
)
HOME = Telltale(
    "personal-data",
    "the path of someone's home folder",
    re.compile(
        r"(?:(?<![\w.])/(?:home|Users)/|\b(?i:[a-z]:[\\/]+(?:Users|Documents and Settings))[\\/]+)"
        r"(?!(?i:shared|public|default|all users|user\d?|user_?name|name|me|you|your[\w-]{0,9}|x+|admin|administrator"
        r"|runner|ubuntu|ec2-user|jovyan|pi|vagrant|docker|app|guest)\b(?![.-]\w))\w[\w.-]*(?: \w[\w.-]{0,40}(?=\\))?"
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
    r"\bnpm_[A-Za-z0-9]{36}",
    r"\bpypi-AgE[\w-]{50,}",
    r"\bSG\.[\w-]{22}\.[\w-]{43}",
    r"hooks\.slack\.com/services/T\w{8,}/B\w{8,}/\w{20,}",
    r"(?i:aws_?secret_?access_?key)\W{1,5}[A-Za-z0-9/+]{40}",
    r"\bAccountKey=[A-Za-z0-9/+]{80,}",
    r"://[\w.-]{1,64}:[^\s/@:${<\"]{6,64}@",
)
_STAND_IN = (
    r"[\w-]{0,40}?(?i:x{8}|example|your[_-])|(?i:aws)\w{0,20}\W{1,5}[\w/+]{0,40}EXAMPLE"
    r"|://[\w.-]{1,64}:(?i:(?:my|your)?[_-]?(?:password|passwd|secret|token)|x+|\*+)@"
)
_ANY_TOKEN = "|".join(_TOKENS)
TOKEN = Telltale(
    "secret",
    "an access token or a password",
    re.compile(f"(?={_ANY_TOKEN})(?!{_STAND_IN})(?:{_ANY_TOKEN})", re.ASCII),
    _ANY_TOKEN,
)
_KEY = r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----|PuTTY-User-Key-File-\d: [\w-]+"
# Code that only names the key's first line has a quote after it.
PRIVATE_KEY = Telltale("secret", "a private key", re.compile(rf"(?:{_KEY})(?![\"'`])[\s\w+/=\\]*"), _KEY)
SECRETS = (TOKEN, PRIVATE_KEY)
TELLTALES = (*SECRETS, EMAIL, HOME)
HIDDEN = "[hidden]"
# In every match of a telltale. Most text has none of it, and this is many times faster than the patterns.
_WORTH_A_LOOK = re.compile(r"@|/home/|(?i:users|documents and)|PRIVATE KEY|[\w/+-]{19}")


def redacted(text: str) -> str:
    """The text with `[hidden]` for each secret, e-mail address and home folder. Call it before shortening a text."""
    if _WORTH_A_LOOK.search(text):
        for telltale in TELLTALES:
            text = telltale.pattern.sub(HIDDEN, text)
    return text


def redacted_message(text: str) -> str:
    """As `redacted`, but a path in the reader's own home folder stays usable."""
    home = os.path.expanduser("~") + os.sep
    return home.join(map(redacted, text.split(home))) if HOME.pattern.match(home) else redacted(text)
