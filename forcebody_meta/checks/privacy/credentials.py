"""Tokens and passwords in the addresses of a Croissant file. No report repeats one."""

import re
from collections.abc import Iterator

from forcebody_meta.checks.metadata.document_rule import document_rule
from forcebody_meta.core.codes import Code
from forcebody_meta.core.findings import Finding
from forcebody_meta.core.model import CROISSANT, Json
from forcebody_meta.croissant.jsonld import walk

_PARAMETER = (
    r"(?:[\w-]*(?:token|secret|password|signature|credential)|(?:api|access)[_-]?key|key|sig|auth|private_link)"
)
_SECRET = re.compile(
    rf"(?<=://)[^/?#\s@:]*:[^/?#\s@]+(?=@)|(?<=://)[\w-]{{20,}}(?=@)|([?&;]{_PARAMETER}=)[^&#\s\"'`<>]{{8,}}", re.I
)


def without_credentials(text: str) -> str:
    return _SECRET.sub(lambda found: f"{found[1] or ''}(hidden)", text) if "://" in text else text


@document_rule(
    Code(
        "credential-in-url",
        "warning",
        "An address has a token or a password in it.",
        "Revoke it, and publish an address that needs none.",
    ),
    at_build=True,
)
def credentials(document: Json, file: str = CROISSANT) -> Iterator[Finding]:
    for path, value in walk(document):
        if isinstance(value, str) and "://" in value and (found := _SECRET.search(value)):
            what = f"the parameter `{found[1][1:-1]}`" if found[1] else "a user's password or token"
            place = ".".join(map(str, path))
            yield Finding("credential-in-url", f"The address in `{place}` has {what}.", file, field=place)
