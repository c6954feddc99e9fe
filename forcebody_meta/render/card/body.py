"""The dataset card. Jinja lays out our own template; prose reaches it as finished text."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import jinja2

from forcebody_meta.core.findings import CannotRun
from forcebody_meta.core.model import (
    CROISSANT,
    Field,
    Json,
    Link,
    RecordSet,
    picture_path,
    plain_text,
    schema_name,
    shape_text,
)
from forcebody_meta.core.resources import bundled
from forcebody_meta.core.text import (
    as_list,
    code_span,
    counted,
    human_size,
    in_words,
    inert,
    listing,
    markdown_table,
    slug,
    suggest,
)
from forcebody_meta.core.vocabulary import RAI, rai_title, version_branch
from forcebody_meta.data.tables import queries
from forcebody_meta.data.tables.table import Table
from forcebody_meta.formats.registry import as_table
from forcebody_meta.render.schema import extremes_of
from forcebody_meta.source.log import Log
from forcebody_meta.source.resolve.record_sets import TWINS
from forcebody_meta.source.resolve.release import Resolved, read_from_sets
from forcebody_meta.source.specs import SectionSpec
from forcebody_meta.source.writer import to_yaml

from .data_files import Config
from .front_matter import front_matter, main_table, title_of
from .known_issues import known_issues
from .media_card import media_values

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
_MOST_FILES = 60
_MOST_BARE_FIELDS = 40


def render_card(resolved: Resolved, configs: Mapping[str, Config], example: Json | None, log: Log) -> bytes:
    """`example` is a file and a field for the quick start to open."""
    card = resolved.spec.card
    header = "---\n" + to_yaml(front_matter(resolved, configs), width=10**6) + "---\n"
    if card.body is not None:
        return (header + card.body).encode()
    values = _values(resolved, example) | media_values(resolved, configs)
    environment = jinja2.Environment(
        trim_blocks=True, lstrip_blocks=True, keep_trailing_newline=True, undefined=jinja2.StrictUndefined
    )
    environment.filters |= {
        "literal": lambda text: _python_literal(str(text)),
        "paragraphs": _paragraphs,
        "code": code_span,
    }
    template = environment.from_string(bundled("templates/card.md.j2").read_text(encoding="utf-8"))

    def block(name: str) -> str:
        return "".join(template.blocks[name](template.new_context(values))).strip()

    sections = {title: block(name) for title, name in _BLOCKS.items()}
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


def _python_literal(text: str) -> str:
    """In double quotes, with whatever cannot be printed as an escape."""
    escaped = ("\\" + c if c in '"\\' else c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)
    return '"' + "".join(escaped) + '"'


def _values(resolved: Resolved, example: Json | None) -> Json:
    release, contents, tables = resolved.release, resolved.contents, resolved.contents.tables
    main = main_table(resolved)
    figures = resolved.spec.card.key_figures or {
        **{t.name.replace("_", " ").capitalize(): counted(t.rows or 0, "row") for t in release.record_sets[:3]},
        "Data files": f"{len(contents.paths):,}",
        "Size": human_size(sum(contents.store.files[path].size for path in contents.paths)),
        "Version": release.version,
    }
    shown_above = {*_RAI_SECTIONS.values(), "hasSyntheticData"}
    joined = _joined_paths(resolved)
    start = main and (main.twin or main.paths[0])
    start = None if start and contents.store.archive_of(start) else start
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
        "folder": slug(release.name, "-") or "dataset",
        "main": main,
        "start": start,
        "start_format": as_table(start or ""),
        "mapping": {file.id: file.path for file in release.files if file.path in joined},
        "example": example,
        "cloned_branch": _cloned_branch(resolved),
        "containers": _containers(resolved),
        "split_tables": [_split_summary(t, tables[t.name]) for t in release.record_sets if t.splits.names],
        "files": _files_table(resolved),
        "has_twins": any(f.size is None and str(f.path).startswith(f"{TWINS}/") for f in release.files),
        "schema": schema_name(release.version),
        "creation": {
            rai_title(k): release.about[f"rai:{k}"]
            for k in _CREATION
            if f"rai:{k}" in release.about and k not in shown_above
        },
        "provenance": resolved.source.document.get("provenance", {}),
        "licences": resolved.licences,
    }


def _cloned_branch(resolved: Resolved) -> str | None:
    """The version's branch, if mlcroissant clones it for a file set."""
    release, branch = resolved.release, (resolved.hosting.repository or "").partition("/refs%2Fheads%2F")[2]
    is_own = unquote(branch) == version_branch(str(resolved.hosting.revision).removeprefix("refs/tags/"))
    return unquote(branch) if is_own and read_from_sets(release.record_sets, release.file_sets) else None


def _author(node: Json) -> str:
    link = node.get("identifier") or node.get("url")
    name = f"[{node['name']}]({link})" if link else node["name"]
    return name + (f" ({node['affiliation']['name']})" if "affiliation" in node else "")


def _joined_paths(resolved: Resolved) -> set[str]:
    """The files that mlcroissant opens for the main table; none if it would have to clone a repository."""
    main, tables = main_table(resolved), resolved.release.tables
    reached, pending = set(), [main.name] if main else []
    while pending:
        reached.add(name := pending.pop())
        pending += {link.table for link in tables[name].references.values()} - reached
    if any(len(tables[name].paths) > 1 and not tables[name].twin for name in reached):
        return set()
    return {tables[name].twin or tables[name].paths[0] for name in reached}


def _containers(resolved: Resolved) -> list[Json]:
    release, main = resolved.release, main_table(resolved)
    containers = []
    for s in release.array_sets:
        dims = [
            f"{symbol} is {code_span(size)}" if isinstance(size, Link) else f"{symbol} is {' or '.join(map(str, size))}"
            for symbol, size in s.dims.items()
        ]
        facts = f"{counted(s.count or 0, 'file')} under {code_span(listing(s.includes, 2))}."
        facts += f" {code_span(s.row)} names each." if s.row else ""
        facts += f" {in_words(dims)}." if dims else ""
        containers.append(_container(s.name, s.description, facts, s.fields, True))
    for t in release.record_sets:
        facts = f"{counted(t.rows or 0, 'row')} in {code_span(listing(t.paths, 2))}."
        facts += f" Key: {in_words(map(code_span, t.key))}." if t.key else ""
        fields = tuple(own for field in t.fields for own in field.with_descendants())
        containers.append(_container(t.name, t.description, facts, fields, t is main or len(release.record_sets) < 3))
    return containers


def _container(name: str, description: str, facts: str, fields: tuple[Field, ...], is_open: bool) -> Json:
    """Fields that are described alike share a row, and a long tail of undescribed ones is left to SCHEMA."""
    bare = [field for field in fields if not field.description]
    hidden = bare if len(bare) > _MOST_BARE_FIELDS and len(bare) < len(fields) else bare[_MOST_BARE_FIELDS:]
    hidden_names = {field.name for field in hidden}
    groups: dict[tuple[str, ...], list[str]] = {}
    for field in (field for field in fields if field.name not in hidden_names):
        text = field.description + (f" Refers to {code_span(field.references, True)}." if field.references else "")
        text += "" if field.verified else " Pickled, so not verified."
        valid = " and ".join(f"`{part}`" for part in (field.mask, field.flag) if part)
        shape = f"`{shape_text(field.shape)}`" if field.shape else ""
        ends = " to ".join(dict.fromkeys(extremes_of(field, 4)))
        groups.setdefault(
            (
                field.dtype,
                shape,
                ends,
                inert(field.unit),
                field.frame,
                valid,
                text.strip(),
                field.description or field.name,
            ),
            [],
        ).append(code_span(field.name, True))
    rows = [[listing(names, 4), *cells[:-1]] for cells, names in groups.items()]
    headings = ["Field", "Type", "Shape", "Range", "Unit", "Frame", "Valid where", "Description"]
    used = [i for i in range(len(headings)) if any(row[i] for row in rows)]
    table = markdown_table([headings[i] for i in used], ([row[i] for i in used] for row in rows)) if rows else ""
    return {
        "name": name,
        "text": f"{description} {facts}".strip(),
        "table": table,
        "hidden": len(hidden),
        "open": is_open,
    }


def _split_summary(record_set: RecordSet, table: Table) -> Json:
    splits = record_set.splits
    rows = []
    for name in splits.names:
        row = [f"`{name}`"]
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
        "table": markdown_table(headings + ["File"] * bool(splits.files), rows),
    }


def _files_table(resolved: Resolved) -> str:
    release = resolved.release
    rows = [
        [
            code_span(listing(s.includes, 2), True),
            f"{counted(s.count or 0, 'file')}, {human_size(s.size or 0)}",
            s.description,
        ]
        for s in release.file_sets
    ]
    data = [file for file in release.files if file.size is not None]
    rows += [[code_span(f.path, True), human_size(f.size or 0), f.description] for f in data[:_MOST_FILES]]
    if len(data) > _MOST_FILES:
        rows.append([f"{len(data) - _MOST_FILES:,} more", "", f"See `{CROISSANT}`."])
    rows += [
        [code_span(f.path, True), "", f.description] for f in release.files if f.size is None and f.path != "README.md"
    ][:_MOST_FILES]
    rows.append([f"`{CROISSANT}`", "", "This metadata for machines: Croissant 1.1, with Responsible AI fields."])
    return markdown_table(["Path", "Size", "Content"], rows)
