"""The dataset's own properties as JSON-LD, and the URLs of its files."""

import re
from dataclasses import dataclass
from datetime import date
from typing import Any
from urllib.parse import quote

from ..model import Json
from ..source.loader import Source
from ..store.paths import is_safe
from ..text import as_list, nearest, without_empty
from ..vocabulary import ACTIVITY_TYPES, HUB, HUB_LICENCES, RAI, Licence, find_licence

DATES = {"published": "datePublished", "created": "dateCreated", "modified": "dateModified"}
_CONFORMS_TO = ["http://mlcommons.org/croissant/1.1", "http://mlcommons.org/croissant/RAI/1.0"]


@dataclass(frozen=True)
class Hosting:
    base: str = ""  # empty for relative paths
    hub: str | None = None
    revision: str | None = None
    home: str | None = None
    repository: str | None = None  # the URL that mlcroissant clones for file sets

    def url(self, path: str) -> str:
        return self.base + quote(path) if self.base else path


def hosting_of(document: Json) -> Hosting:
    dataset, hosting = document["dataset"], document.get("hosting", {})
    hub = dataset.get("hub")
    home = hub and f"{hosting.get('endpoint', HUB).rstrip('/')}/datasets/{hub}"
    revision = hosting.get("revision", f"v{dataset['version']}")
    if hosting.get("relative") or "base_url" in hosting or not hub:
        base = "" if hosting.get("relative") or "base_url" not in hosting else hosting["base_url"].rstrip("/") + "/"
        return Hosting(base, hub, revision, home)
    # mlcroissant can pin a clone only to a full ref, so not to a commit.
    is_ref = revision != "main" and not re.fullmatch("[0-9a-f]{40}", revision)
    ref = revision if revision.startswith("refs/") else f"refs/tags/{revision}"
    repository = f"{home}/tree/{quote(ref, safe='')}" if is_ref else home
    return Hosting(f"{home}/resolve/{quote(revision, safe='')}/", hub, revision, home, repository)


def licences_of(source: Source, dataset: Json, paths: list[str]) -> list[Licence]:
    licences = []
    for entry in as_list(dataset.get("license")):
        if isinstance(entry, dict):
            link = entry.get("url", "")
            if link and not link.startswith("http") and not (is_safe(link) and link in paths):
                source.report("missing-file", f"The licence file `{link}` is not in the data folder.", link)
            licences.append(Licence("other", entry.get("name", ""), link))
        elif known := find_licence(entry):
            licences.append(known)
        elif entry.startswith(("https://", "http://")):
            licences.append(Licence("other", "Custom licence", entry))
        elif entry.lower() in HUB_LICENCES and entry.lower() != "other":
            licences.append(Licence(entry.lower(), entry, ""))
        else:
            close = nearest(entry, HUB_LICENCES)
            fix = (f"Did you mean `{close}`? " if close else "") + "For a custom one, give `{name: ..., url: ...}`."
            source.report(
                "invalid-value", f"`{entry}` is no licence that the Hub knows.", entry, fix, "dataset.license"
            )
    if dataset.get("license") == []:
        source.report("missing-key", "`dataset.license` is empty.", None, "Name a licence.", "dataset.license")
    return licences


def describe_dataset(source: Source, document: Json, hosting: Hosting, licences: list[Licence]) -> Json:
    dataset, rai, provenance = document["dataset"], document.get("rai", {}), document.get("provenance", {})
    for text in (*(dataset[key] for key in DATES if key in dataset), *rai.get("dataCollectionTimeframe", ())):
        try:
            date.fromisoformat(text[:10])
        except ValueError:
            source.report("invalid-value", f"`{text}` is no date.", text)
    links = [x.url if x.url.startswith("http") else hosting.url(x.url) if x.url else x.hub_id for x in licences]
    about = {
        "name": dataset["name"],
        "description": dataset.get("description", "").strip(),
        "conformsTo": _CONFORMS_TO,
        "url": dataset.get("url", hosting.home),
        "sameAs": dataset.get("same_as"),
        "license": links[0] if len(links) == 1 else links,
        "version": dataset["version"],
        **{name: dataset.get(key) for key, name in DATES.items()},
        "keywords": as_list(dataset.get("keywords")),
        "inLanguage": dataset.get("languages"),
        "creator": [agent_node(agent, "person") for agent in dataset.get("creators", [])],
        "publisher": dataset.get("publisher") and agent_node(dataset["publisher"], "organization"),
        "citeAs": dataset.get("citation", "").strip(),
        **{f"rai:{key}": rai.get(key) for key in RAI},
        "prov:wasDerivedFrom": [_origin(entry) for entry in provenance.get("sources", [])],
        "prov:wasGeneratedBy": [_activity(entry) for entry in provenance.get("activities", [])],
    }
    return without_empty(about)


def agent_node(agent: Any, usual_type: str) -> Json:
    entry = {"name": agent} if isinstance(agent, str) else agent
    orcid = entry.get("orcid", "").rpartition("/")[2]
    return without_empty(
        {
            "@type": "sc:" + entry.get("type", usual_type).capitalize(),
            "name": entry.get("name"),
            "email": entry.get("email"),
            "url": entry.get("url"),
            "identifier": orcid and f"https://orcid.org/{orcid}",
            "affiliation": entry.get("affiliation") and {"@type": "sc:Organization", "name": entry["affiliation"]},
        }
    )


def _origin(entry: Json) -> Json:
    # Not sc:Dataset: mlcroissant may take a nested dataset that has an @id for the root.
    known = find_licence(entry.get("license", ""))
    return without_empty(
        {
            "@type": "prov:Entity",
            "@id": entry.get("url"),
            "prov:label": entry.get("name"),
            "description": entry.get("description"),
            "sc:license": known.url if known else entry.get("license"),
            "prov:wasAttributedTo": entry.get("creator") and {"@type": "prov:Agent", "prov:label": entry["creator"]},
        }
    )


def _activity(entry: Json) -> Json:
    return without_empty(
        {
            "@type": "prov:Activity",
            "prov:type": entry.get("type") and {"@id": ACTIVITY_TYPES[entry["type"]]},
            "prov:label": entry.get("name"),
            "sc:description": entry.get("description"),
            "prov:atTime": entry.get("date"),
        }
    )
