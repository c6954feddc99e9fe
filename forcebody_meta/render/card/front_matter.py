"""The card's front matter: what the Hub and `datasets` read."""

import glob
import re
from collections.abc import Mapping
from urllib.parse import quote

from forcebody_meta.core.model import CROISSANT, Json, RecordSet
from forcebody_meta.core.text import as_list, slug, without_empty
from forcebody_meta.core.vocabulary import LICENCE_LINK, size_category
from forcebody_meta.formats.datasets_configs import DEFAULT_CONFIG
from forcebody_meta.formats.registry import format_named
from forcebody_meta.source.resolve.release import Resolved
from forcebody_meta.source.writer import OneLine

from .data_files import Config
from .features import parquet_features, text_features
from .kept_configs import kept_configs

_MOST_SPELT_OUT = 4  # configs of tables; more have a line each
_MOST_FEATURE_LINES = 30


def main_table(resolved: Resolved) -> RecordSet | None:
    tables = resolved.release.tables
    return tables.get(resolved.spec.card.default_config or "") or next(iter(tables.values()), None)


def title_of(resolved: Resolved) -> str:
    title = resolved.spec.dataset.title
    return resolved.release.name if title is None else title


def front_matter(resolved: Resolved, configs: Mapping[str, Config]) -> Json:
    release, card = resolved.release, resolved.spec.card
    ids = list(dict.fromkeys(licence.hub_id for licence in resolved.licences))
    custom = next((licence for licence in resolved.licences if licence.hub_id == "other"), None)
    main = main_table(resolved)
    rows = main.rows if main else sum(file_set.count or 0 for file_set in release.file_sets)
    generated = {
        "pretty_name": title_of(resolved),
        "license": ids[0] if len(ids) == 1 else ids,
        "license_name": custom and (slug(custom.name.lower(), ".").replace("_", "-") or "custom"),
        "license_link": custom and _licence_link(resolved, custom.url),
        **_languages(resolved),
        "size_categories": [size_category(rows or 0)],
        "task_categories": list(card.task_categories),
        "tags": list(dict.fromkeys([*card.tags, "mlcroissant"])),
    }
    if card.configs:
        outputs = [file.path for file in release.files if file.path and file.size is None]
        generated |= kept_configs(card.configs, resolved.contents.paths, [*outputs, CROISSANT])
    elif configs:
        generated |= _configs(resolved, configs)
    return without_empty(generated | card.front_matter)


def _licence_link(resolved: Resolved, link: str) -> str:
    """The Hub takes a file of any other name only by its URL."""
    hosting = resolved.hosting
    if not link or not hosting.home or LICENCE_LINK.fullmatch(link):
        return link
    return f"{hosting.home}/blob/{quote(str(hosting.revision), safe='')}/{quote(link)}"


def _languages(resolved: Resolved) -> Json:
    """The Hub refuses `en-US` as a language, and has another key for such tags."""
    tags = as_list(resolved.spec.dataset.languages)
    if not resolved.hosting.hub:
        return {"language": tags}
    codes = {tag: code[1].lower() for tag in tags if (code := re.fullmatch(r"([A-Za-z]{2,3})([-_][\w-]+)?", tag))}
    details = [tag.replace("_", "-") for tag, code in codes.items() if tag.lower() != code]
    return {"language": list(dict.fromkeys(codes.get(tag, tag) for tag in tags)), "language_details": details}


def _configs(resolved: Resolved, configs: Mapping[str, Config]) -> Json:
    # `datasets` would give every config the separator of the first.
    has_tsv = any(format_named(config.format).delimiter == "\t" for config in configs.values())
    entries = [_config(name, config, resolved, DEFAULT_CONFIG in configs) for name, config in configs.items()]
    for entry, config in zip(entries, configs.values(), strict=True) if has_tsv else ():
        entry["sep"] = "\t" if format_named(config.format).delimiter == "\t" else ","
    features = {name: _features(resolved, config) for name, config in configs.items()}
    infos = [{"config_name": name, "features": list(map(OneLine, own))} for name, own in features.items() if own]
    if sum(config.table is not None for config in configs.values()) > _MOST_SPELT_OUT:
        return {"configs": list(map(OneLine, entries)), "dataset_info": list(map(OneLine, infos))}
    is_wide = any(len(own) > _MOST_FEATURE_LINES for own in features.values())
    return {"configs": entries, "dataset_info": list(map(OneLine, infos)) if is_wide else infos}


def _config(name: str, config: Config, resolved: Resolved, has_named_default: bool) -> Json:
    table, main = resolved.release.tables.get(config.table or ""), main_table(resolved)
    data_files = []
    for split, paths in config.files.items():
        patterns = list(map(glob.escape, paths)) if config.settings is None else paths
        path = config.patterns.get(split, patterns[0] if len(patterns) == 1 else patterns)
        data_files.append({"split": table.splits.renamed.get(split, split) if table else split, "path": path})
    if config.table is None and config.settings is None:  # a task, of which there may be hundreds
        return OneLine({"config_name": name, "data_files": data_files})
    is_default = table is not None and table is main and not has_named_default
    default = {"default": True} if is_default else {}
    return {"config_name": name, **default, "data_files": data_files, **(config.settings or {})}


def _features(resolved: Resolved, config: Config) -> list[Json]:
    if config.settings is not None or config.table is None:
        return []
    if not format_named(config.format).columnar:
        return text_features(resolved.contents.tables[config.table])
    return parquet_features(config.schema) if config.schema is not None else []
