"""The dataset's own properties as JSON-LD, and the URLs of its files."""

import re
from dataclasses import dataclass
from datetime import date
from urllib.parse import quote

from forcebody_meta.core.model import Json
from forcebody_meta.core.text import listing, nearest, suggest, without_empty
from forcebody_meta.core.vocabulary import (
    ACTIVITY_TYPES,
    HUB,
    HUB_LICENCES,
    RAI,
    USAGE_TERMS,
    Licence,
    find_licence,
    version_branch,
)
from forcebody_meta.source.log import Log
from forcebody_meta.source.specs import ActivitySpec, AgentSpec, DatasetSpec, LicenceSpec, OriginSpec, SourceSpec
from forcebody_meta.storage.paths import is_safe

from .citation import bare_doi, derived_citation

DATES = {"published": "datePublished", "created": "dateCreated", "modified": "dateModified"}
_COMMIT = re.compile("[0-9a-f]{40}")
_OBO = "http://purl.obolibrary.org/obo/"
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


def hosting_of(spec: SourceSpec) -> Hosting:
    hosting, hub = spec.hosting, spec.dataset.hub
    home = hub and f"{(hosting.endpoint or HUB).rstrip('/')}/datasets/{hub}"
    revision = hosting.revision or f"v{spec.dataset.version}"
    if hosting.relative or hosting.base_url or not hub:
        base = "" if hosting.relative or not hosting.base_url else hosting.base_url.rstrip("/") + "/"
        return Hosting(base, hub, revision, home)
    ref = _cloned_ref(revision)
    repository = f"{home}/tree/{quote(ref, safe='')}" if ref else home
    return Hosting(f"{home}/resolve/{quote(revision, safe='')}/", hub, revision, home, repository)


def _cloned_ref(revision: str) -> str | None:
    """mlcroissant can pin a clone only to a full ref, so not to a commit. It crashes on an annotated tag."""
    if revision == "main" or _COMMIT.fullmatch(revision):
        return None
    ref = revision if revision.startswith("refs/") else f"refs/tags/{revision}"
    is_tag = ref.startswith("refs/tags/")
    return f"refs/heads/{version_branch(ref.removeprefix('refs/tags/'))}" if is_tag else ref


def report_unpinned_sets(spec: SourceSpec, hosting: Hosting, sets: list[str], log: Log) -> None:
    if not sets or not hosting.base:
        return
    names = listing(f"`{name}`" for name in sets)
    if spec.hosting.base_url:
        message = f"A web server lists no files, so mlcroissant loads {names} only from a downloaded copy."
        fix = "Publish on the Hub, or ship the files in one archive as well. `load(..., download=True)` needs neither."
        log.report("file-set-hosting", message, spec.hosting.base_url, fix, "hosting.base_url")
    elif _COMMIT.fullmatch(hosting.revision or ""):
        message = f"mlcroissant cannot clone a commit, so it loads {names} from main, whatever is there by then."
        fix = "Remove `hosting.revision`, so that the version's tag and branch are used."
        log.report("file-set-hosting", message, spec.hosting.revision, fix, "hosting.revision")


def licences_of(dataset: DatasetSpec, paths: list[str], log: Log) -> list[Licence]:
    licences = []
    for entry in dataset.license or ():
        if isinstance(entry, LicenceSpec):
            link = entry.url
            if link and not link.startswith("http") and not (is_safe(link) and link in paths):
                log.report("missing-file", f"The licence file `{link}` is not in the data folder.", link)
            licences.append(Licence("other", entry.name, link))
        elif known := find_licence(entry):
            licences.append(known)
        elif entry.startswith(("https://", "http://")):
            licences.append(Licence("other", "Custom licence", entry))
        elif entry.lower() in HUB_LICENCES and entry.lower() != "other":
            licences.append(Licence(entry.lower(), entry, ""))
        else:
            close = nearest(entry, HUB_LICENCES)
            fix = (f"Did you mean `{close}`? " if close else "") + "For a custom one, give `{name: ..., url: ...}`."
            log.report("invalid-value", f"`{entry}` is no licence that the Hub knows.", entry, fix, "dataset.license")
    if dataset.license == ():
        log.report("missing-key", "`dataset.license` is empty.", None, "Name a licence.", "dataset.license")
    return licences


def describe_dataset(spec: SourceSpec, hosting: Hosting, licences: list[Licence], log: Log) -> Json:
    dataset = spec.dataset
    dates = {name: getattr(dataset, key) for key, name in DATES.items()}
    for text in (*filter(None, dates.values()), *spec.rai.get("dataCollectionTimeframe", ())):
        try:
            date.fromisoformat(text[:10])
        except ValueError:
            log.report("invalid-value", f"`{text}` is no date.", text)
    links = [x.url if x.url.startswith("http") else hosting.url(x.url) if x.url else x.hub_id for x in licences]
    url = dataset.url or hosting.home
    about = {
        "name": dataset.name,
        "description": dataset.description.strip(),
        "conformsTo": _CONFORMS_TO,
        "url": url,
        "sameAs": dataset.same_as,
        "license": links[0] if len(links) == 1 else links,
        "version": dataset.version,
        **dates,
        "keywords": list(dataset.keywords),
        "inLanguage": dataset.languages,
        "creator": [agent_node(agent, "person") for agent in dataset.creators],
        "publisher": dataset.publisher and agent_node(dataset.publisher, "organization"),
        "identifier": dataset.doi and f"https://doi.org/{bare_doi(dataset.doi)}",
        "usageInfo": [_condition(text, log) for text in dataset.usage],
        "citeAs": derived_citation(dataset, url) if dataset.citation is None else dataset.citation.strip(),
        **{f"rai:{key}": spec.rai.get(key) for key in RAI},
        "prov:wasDerivedFrom": list(map(_origin, spec.provenance.sources)),
        "prov:wasGeneratedBy": list(map(_activity, spec.provenance.activities)),
    }
    return without_empty(about)


def _condition(text: str, log: Log) -> Json:
    code = re.fullmatch(r"DUO[_:](\d{7})", text)
    term = {"termCode": f"DUO_{code[1]}"} if code else USAGE_TERMS.get(text)
    if term:
        known = next((known for known in USAGE_TERMS.values() if known["termCode"] == term["termCode"]), term)
        return {"@type": "sc:DefinedTerm", **known, "url": _OBO + term["termCode"]}
    if re.fullmatch(r"https?://\S+", text):
        return {"@type": "sc:CreativeWork", "url": text}
    if len(text.split()) < 2:
        fix = f"{suggest(text, USAGE_TERMS)} A condition in your own words is a sentence."
        log.report("invalid-value", f"`{text}` is no condition of use that we know.", text, fix, "dataset.usage")
    return {"@type": "sc:CreativeWork", "description": text.strip()}


def agent_node(agent: AgentSpec, usual_type: str) -> Json:
    orcid = agent.orcid.rpartition("/")[2]
    return without_empty(
        {
            "@type": "sc:" + (agent.type or usual_type).capitalize(),
            "name": agent.name,
            "email": agent.email,
            "url": agent.url,
            "identifier": orcid and f"https://orcid.org/{orcid}",
            "affiliation": agent.affiliation and {"@type": "sc:Organization", "name": agent.affiliation},
        }
    )


def _origin(origin: OriginSpec) -> Json:
    # Not sc:Dataset: mlcroissant may take a nested dataset that has an @id for the root.
    known = find_licence(origin.license)
    return without_empty(
        {
            "@type": "prov:Entity",
            "@id": origin.url,
            "prov:label": origin.name,
            "description": origin.description,
            "sc:license": known.url if known else origin.license,
            "prov:wasAttributedTo": origin.creator and {"@type": "prov:Agent", "prov:label": origin.creator},
        }
    )


def _activity(activity: ActivitySpec) -> Json:
    return without_empty(
        {
            "@type": "prov:Activity",
            "prov:type": activity.type and {"@id": ACTIVITY_TYPES[activity.type]},
            "prov:label": activity.name,
            "sc:description": activity.description,
            "prov:atTime": activity.date,
        }
    )
