"""Names fixed by Croissant, RAI and the Hub. The lists themselves are data, in `metadata/`."""

import re
from dataclasses import dataclass
from typing import Any

from .resources import bundled_json

_KNOWN = bundled_json("metadata/vocabulary.json")

RAI_ONE: list[str] = _KNOWN["rai_one"]
RAI_MANY: list[str] = _KNOWN["rai_many"]
RAI = [*RAI_ONE, *RAI_MANY, "hasSyntheticData"]
RAI_RENAMED: dict[str, str] = _KNOWN["rai_renamed"]  # names in older or official texts, with the current ones
NEURIPS_FIELDS: list[str] = list(bundled_json("metadata/profiles/neurips.json")["fields"])
ACTIVITY_TYPES: dict[str, str] = _KNOWN["activity_types"]
TASK_CATEGORIES: list[str] = _KNOWN["task_categories"]
SIZE_CATEGORIES: list[str] = _KNOWN["size_categories"]
ANNOTATION_CREATORS: list[str] = _KNOWN["annotations_creators"]
HUB_LICENCES: list[str] = [*_KNOWN["licences"], *_KNOWN["other_hub_licences"]]
STATISTICS: dict[str, dict[str, str]] = _KNOWN["statistics"]
USAGE_TERMS: dict[str, dict[str, str]] = _KNOWN["usage_terms"]
CROISSANT_TYPES: dict[str, str] = _KNOWN["croissant_types"]

_CR_TERMS = """
    annotation arrayShape citeAs column containedIn equivalentProperty excludes extract field fileObject
    fileProperty fileSet format includes isArray isLiveDataset jsonPath key md5 parentField path readLines recordSet
    references regex repeated replace samplingRate sdVersion separator source subField transform unArchive value
""".split()  # noqa: SIM905
STANDARD_CONTEXT: dict[str, Any] = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "dct": "http://purl.org/dc/terms/",
    "prov": "http://www.w3.org/ns/prov#",
    "conformsTo": "dct:conformsTo",
    "data": {"@id": "cr:data", "@type": "@json"},
    "examples": {"@id": "cr:examples", "@type": "@json"},
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    **{term: f"cr:{term}" for term in _CR_TERMS},
}

# A repository has no digest, yet mlcroissant demands one. Croissant's examples give this link in its place.
NO_DIGEST = "https://github.com/mlcommons/croissant/issues/80"
HUB = "https://huggingface.co"
LICENCE_LINK = re.compile(r"LICENSE(\.md)?|https?://\S+")  # what the Hub takes as a card's `license_link`
SPLIT_NAME = re.compile(r"\w+(\.\w+)*")
PLACEHOLDER = re.compile(r"\b(?:TODO|FIXME|TBD)\b|(?i:\[More Information Needed\]|\blorem ipsum\b)")

_SPLIT_ROLES = {word: role for role, words in _KNOWN["split_words"].items() for word in words}
SPLIT_WORDS = list(_SPLIT_ROLES)


def representations() -> dict[str, Any]:
    return bundled_json("metadata/representations.json")


def split_role(name: str) -> str | None:
    """`train`, `validation` or `test`, if the name says so."""
    return next((_SPLIT_ROLES[word] for word in re.split(r"[\W_]", name.lower()) if word in _SPLIT_ROLES), None)


def hub_split_name(name: str) -> str:
    """The name itself if the Hub takes it, or else one like it that it does."""
    if name == "all":
        return "all_rows"
    return name if SPLIT_NAME.fullmatch(name) else re.sub(r"\W+", "_", name).strip("_") or "unnamed"


def version_branch(tag: str) -> str:
    """The branch that stands beside a version's tag. With the tag's own name it would be ambiguous."""
    return f"release-{tag}"


def size_category(rows: int) -> str:
    return SIZE_CATEGORIES[min(max(len(str(rows)) - 3, 0), len(SIZE_CATEGORIES) - 1)]


def rai_title(key: str) -> str:
    return re.sub(r"(?=[A-Z])", " ", key.rpartition(":")[2].removeprefix("data")).strip().capitalize()


@dataclass(frozen=True)
class Licence:
    hub_id: str
    name: str
    url: str

    @property
    def allows_commerce(self) -> bool:
        """Of the well-known licences, only Creative Commons' NC family forbids it."""
        return "-nc-" not in self.hub_id


def find_licence(text: str) -> Licence | None:
    """A well-known licence, from its Hub id, its SPDX id, its name or one of its usual URLs."""
    wanted = _licence_key(text)
    for hub_id, (name, url) in _KNOWN["licences"].items():
        if wanted in map(_licence_key, (hub_id, name, url, *_KNOWN["licence_pages"].get(hub_id, ()))):
            return Licence(hub_id, name, url)
    return None


def _licence_key(text: str) -> str:
    text = re.sub(r"^https?://(www\.)?", "", text.strip().lower())
    text = re.sub(r"^(spdx\.org|choosealicense\.com|opensource\.org)/licenses?/", "", text)
    return re.sub(r"/legalcode.*|/deed.*|\.(html|txt|php)$|\.en(?=\.html$)|-only$|[\s/-]", "", text)
