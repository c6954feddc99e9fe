"""A Croissant file's own properties as the `dataset`, `rai` and `croissant` sections of a source."""

import re
from pathlib import Path
from typing import Any

from forcebody_meta.core.model import Json, plain_text
from forcebody_meta.core.text import as_list, without_empty
from forcebody_meta.core.vocabulary import HUB_LICENCES, RAI_MANY, RAI_ONE, find_licence
from forcebody_meta.source.loader import Source
from forcebody_meta.source.log import Log
from forcebody_meta.source.resolve.about import DATES, describe_dataset, hosting_of, licences_of
from forcebody_meta.source.upgrade import NEWEST_FORMAT


def dataset_sections(
    about: Json, hub: str | None = None, hosting: Json | None = None, card_licence: Any = None
) -> Json:
    """Whatever the keys of a source would not give back exactly goes under `croissant`."""
    version = plain_text(about.get("version"))
    dataset = {
        "name": plain_text(about.get("name")),
        "description": plain_text(about.get("description")),
        "version": version if re.fullmatch(r"\d+\.\d+\.\d+", version) else "1.0.0",
        **{key: about[name] for key, name in DATES.items() if re.fullmatch(r"\d{4}-\d\d-\d\d", str(about.get(name)))},
        "license": _licences(about.get("license")) or _licences(card_licence),
        "hub": hub,
        "url": _url(about.get("url")),
        **{
            key: _texts(about.get(name))
            for key, name in (("same_as", "sameAs"), ("keywords", "keywords"), ("languages", "inLanguage"))
        },
        "creators": [_agent(agent, "person") for agent in as_list(about.get("creator")) if plain_text(agent)],
        "publisher": plain_text(about.get("publisher")) and _agent(as_list(about["publisher"])[0], "organization"),
        "citation": plain_text(about.get("citeAs")),
    }
    rai = {key: about.get(f"rai:{key}") for key in RAI_ONE if isinstance(about.get(f"rai:{key}"), str)}
    rai |= {key: _texts(about.get(f"rai:{key}")) for key in RAI_MANY if key != "dataCollectionTimeframe"}
    if isinstance(about.get("rai:hasSyntheticData"), bool):
        rai["hasSyntheticData"] = about["rai:hasSyntheticData"]
    document = without_empty(
        {"format": NEWEST_FORMAT, "dataset": without_empty(dataset), "hosting": hosting, "rai": without_empty(rai)}
    )
    log = Log(Source(Path(), document))
    spec = log.source.spec
    rendered = describe_dataset(spec, hosting_of(spec), licences_of(spec.dataset, [], log), log)
    rest = {key: value for key, value in about.items() if key != "@type" and rendered.get(key) != value}
    if "croissant/1.1" not in str(rest.get("conformsTo", "croissant/1.1")):
        del rest["conformsTo"]  # what we write is Croissant 1.1
    document["dataset"].setdefault("license", None)
    return document | {"croissant": rest}


def _texts(value: Any) -> Any:
    return value if all(isinstance(item, str) for item in as_list(value)) else None


def _url(value: Any) -> str | None:
    return value if isinstance(value, str) and re.fullmatch(r"https?://\S+", value) else None


def _licences(value: Any) -> Any:
    found: list[Any] = []
    for item in as_list(value):
        text = plain_text(item.get("url", item) if isinstance(item, dict) else item)
        known = find_licence(text)
        if known or _url(text) or (text in HUB_LICENCES and text != "other"):
            found.append(known.hub_id if known else text)
    return found[0] if len(found) == 1 else found


def _agent(node: Any, usual_type: str) -> Json:
    node = node if isinstance(node, dict) else {"name": node}
    kind = "organization" if "Organization" in str(node.get("@type")) else "person" if "@type" in node else usual_type
    orcid = re.fullmatch(r"https://orcid\.org/(\d{4}-\d{4}-\d{4}-\d{3}[\dX])", str(node.get("identifier")))
    entry = {"name": plain_text(node), "type": None if kind == usual_type else kind, "orcid": orcid and orcid[1]}
    entry |= {key: plain_text(node.get(key)) for key in ("affiliation", "email")}
    return without_empty(entry | {"url": _url(node.get("url"))})
