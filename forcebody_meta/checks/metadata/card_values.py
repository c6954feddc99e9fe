"""The card's languages and licence link. The Hub refuses a commit in which either is malformed."""

import re
from collections.abc import Iterator

from forcebody_meta.core.findings import Finding
from forcebody_meta.core.model import CARD
from forcebody_meta.core.text import as_list, shown
from forcebody_meta.core.vocabulary import LICENCE_LINK
from forcebody_meta.croissant.card import Card

_SPECIAL_LANGUAGES = ("code", "multilingual")
_ISO_639_PARTS = ("pt1", "pt2b", "pt2t", "pt3", "pt5")


def refused_values(card: Card, severity: str) -> Iterator[Finding]:
    def fault(key: str, value: object, message: str, fix: str, severity: str = severity) -> Finding:
        return Finding(
            "card-vocabulary", message, CARD, line=getattr(value, "line", None), field=key, fix=fix, severity=severity
        )

    for language in as_list(card.front.get("language")):
        if language in _SPECIAL_LANGUAGES:
            continue
        if not re.fullmatch("[a-z]{2,3}", str(language)):
            fix = "Give an ISO 639 code, such as `en`. A tag such as `en-US` goes under `language_details`."
            yield fault("language", language, f"The Hub refuses {shown(language)} as a language.", fix)
        elif not _is_language(str(language)):
            fix = "Check it: a country's code, such as `jp`, is not that of its language, `ja`."
            yield fault("language", language, f"{shown(language)} is no ISO 639 language code.", fix, "warning")
    link = card.front.get("license_link")
    if link is not None and not LICENCE_LINK.fullmatch(str(link)):
        fix = "Give a URL, or name the file LICENSE or LICENSE.md."
        yield fault("license_link", link, f"The Hub does not take {shown(link)} as a `license_link`.", fix)


def _is_language(code: str) -> bool:
    if code == "en":  # spares most builds the tenth of a second that loading the list takes
        return True
    from iso639 import is_language

    return is_language(code, _ISO_639_PARTS)
