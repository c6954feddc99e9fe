"""The dataset card. Jinja lays out our own template; prose reaches it as finished text."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2

from forcebody_meta.core.findings import CannotRun
from forcebody_meta.core.model import (
    Json,
    RecordSet,
    picture_path,
    plain_text,
    schema_name,
)
from forcebody_meta.core.resources import bundled
from forcebody_meta.core.text import (
    as_list,
    code_span,
    counted,
    human_size,
    in_words,
    markdown_table,
    suggest,
)
from forcebody_meta.core.vocabulary import RAI, rai_title
from forcebody_meta.data.tables import queries
from forcebody_meta.data.tables.table import Table
from forcebody_meta.source.log import Log
from forcebody_meta.source.resolve.release import Resolved
from forcebody_meta.source.specs import SectionSpec
from forcebody_meta.source.writer import to_yaml

from .classes import class_lists
from .data_files import Config
from .example import example_record
from .fields import field_lists
from .file_list import file_list
from .front_matter import front_matter, title_of
from .known_issues import known_issues
from .quick_start import quick_start

_RAI_SECTIONS = {
    "Uses": "dataUseCases",
    "Limitations": "dataLimitations",
    "Biases": "dataBiases",
    "Personal and sensitive information": "personalSensitiveInformation",
    "Social impact": "dataSocialImpact",
    "Maintenance": "dataReleaseMaintenancePlan",
}
_BLOCKS = {"Quick start": "quick_start", "Fields": "fields", "Splits": "splits", "Classes": "classes", "Files": "files"}
_LAST_BLOCKS = {
    "How the data was made": "creation",
    "Licence": "licence",
    "Conditions of use": "conditions",
    "Citation": "citation",
}
# Collection first, then preprocessing; annotation last.
_CREATION = sorted(RAI, key=lambda key: ("annotat" in key.lower(), "Collection" not in key, "Preprocessing" not in key))


def render_card(resolved: Resolved, configs: Mapping[str, Config], log: Log) -> bytes:
    card, front = resolved.spec.card, front_matter(resolved, configs)
    header = "---\n" + to_yaml(front, width=10**6) + "---\n"
    if card.body is not None:
        return (header + card.body).encode()
    values = (
        _values(resolved) | quick_start(resolved, configs, front) | field_lists(resolved) | file_list(resolved, configs)
    )
    environment = jinja2.Environment(
        trim_blocks=True, lstrip_blocks=True, keep_trailing_newline=True, undefined=jinja2.StrictUndefined
    )
    environment.filters |= {
        "literal": lambda text: _python_literal(str(text)),
        "paragraphs": _paragraphs,
        "code": code_span,
        "folded": _folded,
        "bullets": lambda lines: "\n".join(f"- {line}" for line in lines),
    }
    template = environment.from_string(bundled("templates/card.md.j2").read_text(encoding="utf-8"))

    def block(name: str) -> str:
        return "".join(template.blocks[name](template.new_context(values))).strip()

    sections = {"Example": example_record(resolved)}
    sections |= {title: block(name) for title, name in _BLOCKS.items()}
    sections["Known issues"] = known_issues(resolved.spec)
    sections |= {title: _paragraphs(resolved.release.about.get(f"rai:{key}")) for title, key in _RAI_SECTIONS.items()}
    sections |= {title: block(name) for title, name in _LAST_BLOCKS.items()}
    sections = _with_own_sections(sections, card.sections, log)
    if card.template is not None:
        path = resolved.source.path.parent / card.template
        return (header + _from_own_template(path, environment, values | {"sections": sections})).encode()
    parts = [block("head"), *(f"## {title}\n\n{body}" for title, body in sections.items() if body)]
    return (header + "\n" + "\n\n".join(parts) + "\n").encode()


def _from_own_template(path: Path, environment: jinja2.Environment, values: Json) -> str:
    try:
        return environment.from_string(path.read_text(encoding="utf-8")).render(values)
    except (OSError, UnicodeDecodeError, jinja2.TemplateError) as error:
        raise CannotRun(f"The template {path} cannot be rendered: {error}") from None


def _with_own_sections(sections: dict[str, str], own: Sequence[SectionSpec], log: Log) -> dict[str, str]:
    order = list(sections)
    for section in own:
        title, after = section.title, section.after
        if after is not None and after not in order:
            log.report("invalid-value", f"The card has no section `{after}`.", after, suggest(after, order))
        elif title not in order:
            order.insert(order.index(after) + 1 if after else order.index("Licence"), title)
        sections[title] = section.body.strip()
    return {title: sections[title] for title in order}


def _paragraphs(value: Any) -> str:
    items = [plain_text(item).strip() for item in as_list(value)]
    return items[0] if len(items) == 1 else "\n".join("- " + item.replace("\n", "\n  ") for item in items)


def _folded(markdown: str, summary: str | None) -> str:
    """Without a summary it stays open."""
    return f"<details><summary>{summary}</summary>\n\n{markdown}\n\n</details>" if summary else markdown


def _python_literal(text: str) -> str:
    """In double quotes, with whatever cannot be printed as an escape."""
    escaped = ("\\" + c if c in '"\\' else c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)
    return '"' + "".join(escaped) + '"'


def _values(resolved: Resolved) -> Json:
    release, contents = resolved.release, resolved.contents
    figures = resolved.spec.card.key_figures or {
        **{t.name.replace("_", " ").capitalize(): counted(t.rows or 0, "row") for t in release.record_sets[:3]},
        "Data files": f"{len(contents.paths):,}",
        "Size": human_size(sum(contents.store.files[path].size for path in contents.paths)),
        "Version": release.version,
    }
    shown_above = {*_RAI_SECTIONS.values(), "hasSyntheticData"}
    return {
        "title": title_of(resolved),
        "about": release.about,
        "authors": in_words(map(_author, release.about.get("creator", []))),
        "key_figures": markdown_table(figures, [figures.values()]),
        "pictures": {
            picture_path(name): re.sub(r"[^\w ,.%()/-]", " ", in_words(charts))
            for name, charts in resolved.spec.card.pictures.items()
            if picture_path(name) in resolved.pictures
        },
        "hosting": resolved.hosting,
        "split_tables": [_split_summary(t, contents.tables[t.name]) for t in release.record_sets if t.splits.names],
        "classes": class_lists(resolved),
        "schema": schema_name(release.version),
        "creation": {
            rai_title(k): release.about[f"rai:{k}"]
            for k in _CREATION
            if f"rai:{k}" in release.about and k not in shown_above
        },
        "provenance": resolved.source.document.get("provenance", {}),
        "licences": resolved.licences,
    }


def _author(node: Json) -> str:
    link = node.get("identifier") or node.get("url")
    name = f"[{node['name']}]({link})" if link else node["name"]
    return name + (f" ({node['affiliation']['name']})" if "affiliation" in node else "")


def _split_summary(record_set: RecordSet, table: Table) -> Json:
    splits = record_set.splits
    rows = []
    for name in splits.names:
        row = [f"`{name}`" + (f" (`{splits.renamed[name]}` in `datasets`)" if name in splits.renamed else "")]
        if splits.by:
            members = queries.rows_with(table, splits.by, name)
            row.append(f"{members.rows:,}")
            if splits.group:
                row.append(f"{queries.distinct(members, splits.group):,}")
        rows.append(
            row + ([code_span(splits.files[name], True) if name in splits.files else ""] if splits.files else [])
        )
    headings = [
        "Split",
        *(["Rows"] if splits.by else []),
        *([f"{code_span(splits.group, True)} values"] if splits.by and splits.group else []),
    ]
    return {
        "name": record_set.name,
        "splits": splits,
        "table": markdown_table([*headings, "File"] if splits.files else headings, rows),
    }
