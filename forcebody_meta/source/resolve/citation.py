"""A BibTeX entry for a dataset whose source gives no citation."""

import re

from forcebody_meta.core.text import slug, without_empty
from forcebody_meta.source.specs import AgentSpec, DatasetSpec

_SPELT_OUT = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    # BibTeX counts braces even after a backslash.
    "{": r"\textbraceleft{}",
    "}": r"\textbraceright{}",
}


def bare_doi(doi: str) -> str:
    return doi[doi.index("10.") :]


def derived_citation(dataset: DatasetSpec, url: str | None) -> str:
    year = (dataset.published or dataset.created or "")[:4]
    entries = {
        "title": "{" + _escaped(dataset.title or dataset.name) + "}",  # the inner braces keep its capitals
        "author": " and ".join(map(_author, dataset.creators)),
        "year": year,
        "version": dataset.version,
        "publisher": dataset.publisher and _escaped(dataset.publisher.name),
        "doi": dataset.doi and bare_doi(dataset.doi),
        "url": url,
    }
    lines = [f"  {name} = {{{value}}}" for name, value in without_empty(entries).items()]
    return ",\n".join([f"@misc{{{slug(dataset.name).lower() or 'dataset'}{year}", *lines]) + "\n}"


def _author(agent: AgentSpec) -> str:
    """In braces, a name is not taken apart into first and last names."""
    name = _escaped(agent.name)
    is_whole = agent.type == "organization" or " and " in name or name.count(",") > 1
    return "{" + name + "}" if is_whole else name


def _escaped(text: str) -> str:
    return re.sub(r"[\\~^{}&%$#_]", lambda match: _SPELT_OUT.get(match[0], "\\" + match[0]), " ".join(text.split()))
