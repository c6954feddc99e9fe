"""The card's front matter: what the Hub and `datasets` read."""

import glob
from collections.abc import Mapping

from ..formats.registry import table_format
from ..model import Json, RecordSet, Release
from ..resolve.release import Resolved
from ..tables.table import Table
from ..text import as_list, slug, without_empty
from ..vocabulary import size_category

_FEATURE_TYPES = {"integer": "int64", "float": "float64", "boolean": "bool"}

SplitFiles = dict[str, list[str]]


def main_table(resolved: Resolved) -> RecordSet | None:
    tables = resolved.release.tables
    return tables.get(resolved.document.get("card", {}).get("default_config")) or next(iter(tables.values()), None)


def front_matter(resolved: Resolved, tables: Mapping[str, Table], data_files: Mapping[str, SplitFiles]) -> Json:
    release, card, dataset = resolved.release, resolved.document.get("card", {}), resolved.document["dataset"]
    ids = list(dict.fromkeys(licence.hub_id for licence in resolved.licences))
    custom = next((licence for licence in resolved.licences if licence.hub_id == "other"), None)
    main = main_table(resolved)
    rows = main.rows if main else sum(file_set.count or 0 for file_set in release.file_sets)
    generated = {
        "pretty_name": dataset.get("title", release.name),
        "license": ids[0] if len(ids) == 1 else ids,
        "license_name": custom and (slug(custom.name.lower(), ".").replace("_", "-") or "custom"),
        "license_link": custom and custom.url,
        "language": as_list(dataset.get("languages")),
        "size_categories": [size_category(rows or 0)],
        "task_categories": as_list(card.get("task_categories")),
        "tags": list(dict.fromkeys([*as_list(card.get("tags")), "mlcroissant"])),
    }
    if "configs" not in card.get("front_matter", {}):
        formats = {name: table_format(next(iter(files.values()))[0]) for name, files in data_files.items()}
        # `datasets` would give every config the separator of the first.
        separators = {n: {"sep": "\t" if f == "tsv" else ","} for n, f in formats.items() if "tsv" in formats.values()}
        generated["configs"] = [
            _config(name, files, main) | separators.get(name, {}) for name, files in data_files.items()
        ]
        generated["dataset_info"] = [_features(release, n, tables[n]) for n, f in formats.items() if f != "parquet"]
    return without_empty(generated | card.get("front_matter", {}))


def _config(name: str, files: SplitFiles, main: RecordSet | None) -> Json:
    data_files = [
        {"split": split, "path": glob.escape(paths[0]) if len(paths) == 1 else list(map(glob.escape, paths))}
        for split, paths in files.items()
    ]
    is_default = main is not None and main.name == name
    return {"config_name": name, **({"default": True} if is_default else {}), "data_files": data_files}


def _features(release: Release, name: str, table: Table) -> Json:
    """Without these, `datasets` types a CSV by its first rows, and fails where later ones differ."""
    features = []
    for field in release.tables[name].fields:
        dtype = _FEATURE_TYPES.get(field.dtype, "string")
        if None in table.cells[field.name].values:  # pandas, which it uses, has no blank in these two
            dtype = {"int64": "float64", "bool": "string"}.get(dtype, dtype)
        features.append({"name": field.name, "dtype": dtype})
    return {"config_name": name, "features": features}
