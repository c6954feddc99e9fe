"""What files beside the data say of it: of the dataset, and of a table's columns."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import yaml

from forcebody_meta.core.findings import Unreadable
from forcebody_meta.core.model import Json, plain_text
from forcebody_meta.core.personal import redacted
from forcebody_meta.core.text import as_list, without_empty
from forcebody_meta.core.vocabulary import HUB_LICENCES, find_licence
from forcebody_meta.storage.base import Store
from forcebody_meta.storage.paths import stem, suffix

_PACKAGE = "datapackage.json"


def _document(store: Store, path: str) -> Json:
    """Empty if it is absent or has another form: a draft can do without it."""
    try:
        content = store.read_metadata(path)
        found = json.loads(content) if path.endswith(".json") else yaml.load(content, yaml.BaseLoader)
    except (Unreadable, ValueError, RecursionError, yaml.YAMLError):
        return {}
    return found if isinstance(found, dict) else {}


def dataset_facts(store: Store, paths: Sequence[str]) -> dict[str, tuple[Any, str]]:
    """By key of `dataset`: its value, and the file that gives it."""
    readers = {"CITATION.cff": _from_citation, "dataset_description.json": _from_bids, _PACKAGE: _from_package}
    facts: dict[str, tuple[Any, str]] = {}
    for path in filter(paths.__contains__, readers):
        found = without_empty(readers[path](_document(store, path)))
        facts = {key: (value, path) for key, value in found.items()} | facts
    return facts


def _from_citation(cff: Json) -> Json:
    cited = cff.get("preferred-citation")
    cited = cited if isinstance(cited, dict) else cff
    authors = [agent["name"] for agent in _authors(cited)]
    year = plain_text(cited.get("year")) or plain_text(cited.get("date-released"))[:4]
    doi = plain_text(cited.get("doi"))
    parts = [", ".join(authors) + (f" ({year})" if year else ""), plain_text(cited.get("title"))]
    parts += [plain_text(cited.get("journal")), f"https://doi.org/{doi}" if doi else plain_text(cited.get("url"))]
    return {
        "title": plain_text(cff.get("title")),
        "description": plain_text(cff.get("abstract")),
        "license": _licence(cff.get("license")),
        "creators": _authors(cff),
        "keywords": list(map(plain_text, as_list(cff.get("keywords")))),
        "citation": ". ".join(filter(None, parts)) if authors else "",
    }


def _authors(cff: Json) -> list[Json]:
    found = []
    for author in (author for author in as_list(cff.get("authors")) if isinstance(author, dict)):
        words = (plain_text(author.get(key)) for key in ("given-names", "name-particle", "family-names"))
        person = " ".join(filter(None, words))
        orcid = plain_text(author.get("orcid"))
        entry = {
            "name": person or plain_text(author.get("name") or author.get("alias")),
            "type": None if person else "organization",
            "affiliation": plain_text(author.get("affiliation")),
            "orcid": orcid if orcid.startswith("https://orcid.org/") and len(orcid) == 37 else None,
        }
        found += [without_empty(entry)] if entry["name"] else []
    return found


def _from_bids(description: Json) -> Json:
    return {
        "title": plain_text(description.get("Name")),
        "license": _licence(description.get("License")),
        "creators": list(filter(None, map(plain_text, as_list(description.get("Authors"))))),
        "citation": plain_text(description.get("HowToAcknowledge")),
    }


def _from_package(package: Json) -> Json:
    people = [person.get("title") for person in as_list(package.get("contributors")) if isinstance(person, dict)]
    return {
        "title": plain_text(package.get("title")),
        "description": plain_text(package.get("description")),
        "license": _licence(package.get("licenses")),
        "creators": list(filter(None, map(plain_text, people))),
    }


def _licence(given: Any) -> Any:
    """Only what is a licence beyond doubt."""
    ids = []
    for text in map(plain_text, as_list(given)):
        spellings = (text, f"{text}-1.0", text.removesuffix("-1.0").removeprefix("ODC-"))  # CC0, ODC-PDDL-1.0
        known = (own.hub_id if (own := find_licence(s)) else s.lower() for s in spellings)
        ids += [id for id in known if id in HUB_LICENCES and id != "other"][:1]
    return ids[0] if len(ids) == 1 else ids


def column_facts(store: Store, paths: Sequence[str], members: Sequence[str]) -> dict[str, tuple[Json, str]]:
    """By column: its description and unit, and the file that gives them."""
    facts = {}
    for path, entries in _column_entries(store, paths, members[0]):
        for column, entry in entries.items():
            said = {key.lower(): value for key, value in entry.items()} if isinstance(entry, dict) else {}
            levels = said.get("levels") if isinstance(said.get("levels"), dict) else {}
            meanings = "; ".join(f"{level}: {plain_text(text)}" for level, text in (levels or {}).items())
            words = plain_text(said.get("description") or said.get("longname") or said.get("title")).strip()
            description = f"{words.rstrip('.')}. {meanings}.".lstrip(". ") if meanings else words
            if own := without_empty(
                {
                    "description": redacted(description),
                    "unit": redacted(plain_text(said.get("units", said.get("unit")))),
                }
            ):
                facts[column] = own, path
    return facts


def _column_entries(store: Store, paths: Sequence[str], table: str) -> Iterator[tuple[str, Json]]:
    """The more particular file comes later. As in BIDS, `events.json` also serves `sub-01_events.tsv` below it."""
    for resource in as_list(_document(store, _PACKAGE).get("resources")) if _PACKAGE in paths else ():
        if isinstance(resource, dict) and resource.get("path") == table and isinstance(resource.get("schema"), dict):
            fields = [field for field in as_list(resource["schema"].get("fields")) if isinstance(field, dict)]
            yield _PACKAGE, {plain_text(field.get("name")): field for field in fields}
    words = stem(table).split("_")
    for path in sorted((p for p in paths if suffix(p) == ".json" and p != table), key=len):
        own = stem(path).split("_")
        if own[-1] == words[-1] and set(own) <= set(words) and table.startswith(path.rpartition("/")[0]):
            yield path, _document(store, path)
