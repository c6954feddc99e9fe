"""What a draft takes over from the folder's hand-made card and checksums, so that `build` can replace them."""

import hashlib

from forcebody_meta.core.findings import Finding
from forcebody_meta.core.model import CARD, CROISSANT, MD5SUMS, Json
from forcebody_meta.core.text import as_list, without_empty
from forcebody_meta.core.vocabulary import HUB_LICENCES
from forcebody_meta.croissant.card import Card, parse_card
from forcebody_meta.data.figures.prose import escape
from forcebody_meta.storage.base import Store

_LICENCE_KEYS = ("license", "license_name", "license_link")
_CARD_KEYS = ("tags", "task_categories")
# These have keys of their own in a source, or follow from the data.
_NOT_PASSED_THROUGH = {*_LICENCE_KEYS, *_CARD_KEYS, "pretty_name", "configs", "dataset_info"}


def hand_made_card(store: Store, built: set[str]) -> Card:
    """An empty one where the folder has none, or has one that a build wrote."""
    return parse_card(store.read_metadata(CARD)) if CARD in store.files and CARD not in built else Card({}, "")


def card_facts(card: Card) -> Json:
    """Keys of `dataset`."""
    licences = [licence for given in as_list(card.front.get("license")) if (licence := _licence(str(given), card))]
    title = card.front.get("pretty_name")
    return without_empty({"title": title and str(title), "license": licences[0] if len(licences) == 1 else licences})


def _licence(given: str, card: Card) -> str | Json | None:
    if given.lower() != "other":
        return given.lower() if given.lower() in HUB_LICENCES else None
    name, link = card.front.get("license_name"), card.front.get("license_link")
    return {"name": str(name), "url": str(link)} if name and link else None


def replaced_files(store: Store, card: Card, built: set[str], findings: list[Finding]) -> Json:
    """The `imported` and `card` sections. The README's prose becomes a section of the new card."""
    present = [path for path in (CARD, MD5SUMS, CROISSANT) if path in store.files and path not in built]
    if CROISSANT in present:
        findings.append(
            Finding("would-overwrite", "It is hand-made, and a draft does not keep what it says.", CROISSANT)
        )
        return {}
    if MD5SUMS in present:
        fix = "Run `forcebody-meta check` on the folder first, to verify the data by it."
        findings.append(Finding("file-replaced", "`build` will replace it.", MD5SUMS, fix=fix))
    prose = escape(card.body.replace("\r\n", "\n"))
    section = {key: list(map(str, as_list(card.front.get(key)))) for key in _CARD_KEYS} | {
        "sections": [{"title": "About", "after": "Quick start", "body": prose}] if prose.strip() else [],
        "front_matter": {key: value for key, value in card.front.items() if key not in _NOT_PASSED_THROUGH},
    }
    return {
        "imported": {path: hashlib.sha256(store.read_metadata(path)).hexdigest() for path in present},
        "card": without_empty(section),
    }
