"""Rules on the dataset card, and on the limits of the Hub."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from typing import Any

from forcebody_meta.checks.evidence import Evidence, Metadata
from forcebody_meta.checks.registry import rule
from forcebody_meta.checks.results import Examined, Idle, Results, Unverified
from forcebody_meta.core.codes import Code
from forcebody_meta.core.findings import Finding
from forcebody_meta.core.model import CARD, EXTENSION, Json, plain_text
from forcebody_meta.core.text import as_list, listing, shown, slug, suggest
from forcebody_meta.core.vocabulary import (
    ANNOTATION_CREATORS,
    HUB_LICENCES,
    PLACEHOLDER,
    SIZE_CATEGORIES,
    SPLIT_NAME,
    TASK_CATEGORIES,
    find_licence,
    size_category,
)
from forcebody_meta.croissant.card import Card
from forcebody_meta.data.contents import Contents
from forcebody_meta.data.figures.prose import segments
from forcebody_meta.formats.registry import table_format
from forcebody_meta.storage.paths import SortedPaths, is_safe

from .card_values import refused_values

_VOCABULARIES = {
    "license": HUB_LICENCES,
    "task_categories": TASK_CATEGORIES,
    "size_categories": [*SIZE_CATEGORIES, "other", "unknown"],
    "annotations_creators": ANNOTATION_CREATORS,
}
_FOLDER_ENTRIES = 10_000
_FILE_BYTES = 500 * 10**9
_ADVISED_FILES = 100_000

Findings = Iterator[Finding]


def front_matter(card: Card) -> Findings:
    if card.problem:
        yield card.problem
    for key, known in _VOCABULARIES.items():
        for value in as_list(card.front.get(key)):
            if value not in known:
                # Only a licence outside the list is known to block an upload.
                severity = "error" if key == "license" else "warning"
                message = f"The Hub does not know {shown(value)} as a value of `{key}`."
                yield Finding(
                    "card-vocabulary",
                    message,
                    CARD,
                    line=getattr(value, "line", None),
                    field=key,
                    fix=suggest(str(value), known),
                    severity=severity,
                )
    if "other" in as_list(card.front.get("license")):
        if (
            not re.fullmatch(r"[a-z0-9.-]+", str(card.front.get("license_name", "")))
            or "license_link" not in card.front
        ):
            fix = "Add `license_name`, in lower-case letters, digits, dots and hyphens, and `license_link`."
            yield Finding("card-vocabulary", "`license: other` names no licence.", CARD, fix=fix, severity="warning")


def placeholders(card: Card) -> Findings:
    line = card.body_line
    for piece, verbatim in segments(card.body):
        for found in PLACEHOLDER.finditer("" if verbatim else piece):
            yield Finding(
                "placeholder", f"The card still says {found[0]}.", CARD, line + piece.count("\n", 0, found.start())
            )
        line += piece.count("\n")


def configs(card: Card, paths: Collection[str] | None) -> Findings:
    """`paths` is None where the data is not local."""

    def fault(message: str, at: Any, fix: str = "") -> Finding:
        return Finding("card-config", message, CARD, line=getattr(at, "line", None), field="configs", fix=fix)

    entries = as_list(card.front.get("configs"))
    names = [entry.get("config_name") if isinstance(entry, dict) else None for entry in entries]
    if (
        sum(isinstance(e, dict) and (e.get("default") is True or e.get("config_name") == "default") for e in entries)
        > 1
    ):
        yield fault("More than one config is the default.", names[0])
    repeats, known = Counter(map(str, names)), SortedPaths(paths or ())
    for entry, name in zip(entries, names, strict=True):
        if name is None or re.search(r"[<>:/\\|?*]", str(name)) or repeats[str(name)] > 1:
            yield fault(f"A `config_name` is missing, repeated or holds one of <>:/\\|?* ({shown(name)}).", name)
            continue
        for files in as_list(entry.get("data_files")):
            split = files.get("split") if isinstance(files, dict) else "train"
            if not SPLIT_NAME.fullmatch(str(split or "")) or split == "all":
                message = f"{shown(split)} in the config `{name}` cannot name a split."
                yield Finding(
                    "split-name", message, CARD, getattr(split, "line", None), fix=f"Rename it to `{slug(str(split))}`."
                )
            for pattern in as_list(files.get("path") if isinstance(files, dict) else files):
                full = f"{entry['data_dir']}/{pattern}" if entry.get("data_dir") else str(pattern)
                if not is_safe(full):
                    yield Finding(
                        "unsafe-path", f"`{full}` leads out of the release.", CARD, getattr(pattern, "line", None)
                    )
                elif paths is not None and "://" not in full and not known.matching(full):
                    fix = suggest(full, [path for path in paths if path.count("/") == full.count("/")][:2000])
                    yield fault(f"`{full}` in the config `{name}` matches no file.", pattern, fix)


def agreement(card: Card, about: Json, row_counts: Collection[int]) -> Findings:
    on_card = {str(value).lower() for value in as_list(card.front.get("license"))}
    given = [
        plain_text(value.get("url", value) if isinstance(value, dict) else value)
        for value in as_list(about.get("license"))
    ]
    ids = {known.hub_id if (known := find_licence(text)) else text.lower() for text in given}
    is_custom = not ids <= set(HUB_LICENCES)
    if on_card and ids and on_card != {id if id in HUB_LICENCES else "other" for id in ids}:
        message = f"The card's licence is {listing(sorted(on_card))}, and the Croissant file's is {listing(given)}."
        line = getattr(as_list(card.front["license"])[0], "line", None)
        yield Finding("licence-mismatch", message, CARD, line, "license", severity="warning" if is_custom else "")
    elif ids and not on_card and not card.problem:
        yield Finding("licence-mismatch", "The card names no licence.", CARD, field="license", severity="warning")
    stated = [value for value in as_list(card.front.get("size_categories")) if value in SIZE_CATEGORIES]
    if stated and row_counts and not set(stated) & {size_category(n) for n in (*row_counts, sum(row_counts))}:
        sizes = listing(f"{n:,}" for n in row_counts)
        message = f"`size_categories` says {listing(stated)}, and the tables have {sizes} rows."
        yield Finding("size-category", message, CARD, getattr(stated[0], "line", None), "size_categories")


def hub_limits(sizes: dict[str, int], severity: str = "") -> Findings:
    entries: Counter[str] = Counter()
    folders = {""}
    for path, size in sizes.items():
        if size > _FILE_BYTES:
            yield Finding("hub-limit", "The Hub takes no file above 500 GB.", path, fix="Split it.", severity=severity)
        while True:
            path = path.rpartition("/")[0]
            entries[path] += 1
            if path in folders:
                break
            folders.add(path)
    for folder, count in entries.items():
        if count > _FOLDER_ENTRIES:
            message = f"The folder has {count:,} entries, and the Hub takes {_FOLDER_ENTRIES:,}."
            yield Finding("hub-limit", message, f"{folder or '.'}/", severity=severity)
    if len(sizes) > _ADVISED_FILES:
        message = f"The release has {len(sizes):,} files, and the Hub advises at most {_ADVISED_FILES:,}."
        yield Finding("hub-limit", message, fix="Pack them into shards with `export`.", severity="warning")


def card_of(seen: Metadata) -> Card:
    if seen.card is None:
        raise Idle("there is no dataset card")
    return seen.card


@rule(
    "card-front-matter",
    Code("card-vocabulary", "error", "The Hub does not know a value.", "Use one from the Hub's list."),
    sees=Metadata,
)
def front_matter_is_valid(seen: Metadata) -> Results:
    yield from front_matter(card_of(seen))
    own = seen.document.get(EXTENSION)
    if not own or own.get("hub"):  # a hand-made card may have gone up before the Hub grew strict
        yield from refused_values(card_of(seen), "error" if own else "warning")
    yield Examined(1, "card")


@rule(
    Code("card-config", "error", "A config cannot be loaded.", "Correct the entry under `configs`."),
    "split-name",
    sees=Metadata,
)
def configs_can_load(seen: Metadata) -> Results:
    yield from configs(card_of(seen), seen.paths)
    yield Examined(1, "card")
    if seen.paths is None:
        yield Unverified("card-config", "the data is not at hand")


@rule(
    Code("licence-mismatch", "error", "The card and the Croissant file differ in licence.", "Give both the same one."),
    Code("size-category", "warning", "`size_categories` fits no table.", "Correct it: it counts rows."),
)
def agrees_with_croissant(evidence: Evidence) -> Results:
    absent = [f.path or f.url for f in evidence.published.declared.files if not evidence.store.has(f.path or "")]
    has_tables = evidence.has_data and not any(map(table_format, absent))
    rows = [table.rows for table in evidence.tables.values()] if has_tables else []
    sets = [len(evidence.published.members(s)) for s in evidence.published.declared.file_sets] if rows else []
    yield from agreement(card_of(evidence.metadata), evidence.document, [*rows, *sets])
    yield Examined(1, "card")
    if not rows:
        yield Unverified("size-category", "not every table is at hand" if evidence.tables else "no table is at hand")


@rule(
    Code("hub-limit", "error", "The Hub would refuse the layout.", "Spread the files over subfolders."),
    sees=Contents,
    needs_hub=True,
)
def fits_the_hub(contents: Contents) -> Results:
    if contents.release.build_info and not contents.release.build_info.hub:
        raise Idle("only for a release on the Hub")
    yield from hub_limits({path: contents.store.files[path].size for path in contents.paths}, "warning")
    yield Examined(len(contents.paths), "file")
