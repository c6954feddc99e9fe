"""A folder that has a Hub card already. Its configs are kept as they are, and name the tables."""

import re
from collections.abc import Iterator, Sequence

from forcebody_meta.core.findings import Finding
from forcebody_meta.core.model import CARD, Json
from forcebody_meta.core.text import as_list, counted, listing, without_empty
from forcebody_meta.data.infer.patterns import globs_for
from forcebody_meta.drafting.grouping import grouped
from forcebody_meta.drafting.probes import Probe
from forcebody_meta.formats.datasets_configs import DEFAULT_CONFIG, EACH_TASK, config_files, expanded_configs
from forcebody_meta.source.writer import OneLine

from .base import Claim, Folder

_FEWEST_TO_FOLD = 3


def recognise(folder: Folder) -> Claim | None:
    configs, findings = [], []
    for config in _stated(folder.card):
        files = config_files(config, folder.all_paths)
        if files and all(files.values()):
            configs.append(config)
        else:
            message = f"The config `{config['config_name']}` names files that are absent, so the draft leaves it out."
            findings.append(Finding("card-config", message, CARD, fix="Add the files, and draft again."))
    if not configs and not findings:
        return None
    tables = dict(_tables(configs, folder))
    names = [f"`{config['config_name']}`" for config in configs]
    return Claim(
        evidence=f"{counted(len(configs), 'config')} in {CARD}" + (f" ({listing(names, 3)})" if names else ""),
        source={
            "tables": {name: entry for name, (entry, _) in tables.items()},
            "card": without_empty({"configs": _folded(configs, folder.all_paths)}),
        },
        paths=[path for _, paths in tables.values() for path in paths],
        findings=findings,
    )


def _stated(card: Json) -> list[Json]:
    """Each config with its features. Sizes and counts of rows are left out, as they would go stale."""
    infos = [info for info in as_list(card.get("dataset_info")) if isinstance(info, dict)]
    features = {str(info.get("config_name", DEFAULT_CONFIG)): info.get("features") for info in infos}
    configs = [c for c in as_list(card.get("configs")) if isinstance(c, dict) and c.get("config_name") is not None]
    if not configs and features.get(DEFAULT_CONFIG):
        configs = [{"config_name": DEFAULT_CONFIG}]
    named = [config | {"config_name": str(config["config_name"])} for config in configs]
    return [without_empty({"features": features.get(config["config_name"])}) | config for config in named]


def _tables(configs: Sequence[Json], folder: Folder) -> Iterator[tuple[str, tuple[Json, list[str]]]]:
    """The smaller configs come first, since a larger one may just pool them."""
    free = set(folder.paths)
    resolved = [(config, config_files(config, folder.all_paths)) for config in configs]
    for config, files in sorted(resolved, key=lambda pair: sum(map(len, pair[1].values()))):
        members = [path for paths in files.values() for path in paths]
        if not free.issuperset(members) or len(set(members)) < len(members):
            continue
        probes = [p for p in folder.probes(members) if config.get("field") in (None, p.records)]
        patterns = {split: globs_for(paths, folder.all_paths) for split, paths in files.items()}
        are_tables = sorted(probe.path for probe in probes) == sorted(members)
        if not are_tables or any(len(own) > 1 for own in patterns.values()) or not _share_a_column(probes):
            continue
        first = {split: own[0] if len(files[split]) > 1 else files[split][0] for split, own in patterns.items()}
        has_own_split = any("split" in probe.names for probe in probes)
        splits = {"files": first} | ({"by": "hub_split"} if has_own_split else {})
        entry = {"path": next(iter(first.values()))} if len(first) == 1 else {"splits": splits}
        name = folder.name if config["config_name"] == DEFAULT_CONFIG else config["config_name"]
        free -= set(members)
        yield folder.free_name(name), (entry | probes[0].keys, members)


def _share_a_column(probes: Sequence[Probe]) -> bool:
    return bool(frozenset.intersection(*(probe.names for probe in probes)))


def _folded(configs: Sequence[Json], paths: Sequence[str]) -> list[Json]:
    """Configs that differ just by their name, which stands in their paths too, share one entry."""
    entries = []
    for alike in grouped(configs, lambda config: repr(_as_template(config))):
        template = _as_template(alike[0])
        others = [config for config in configs if config not in alike]
        expanded = expanded_configs([*others, template], paths)[len(others) :]
        is_exact = sorted(map(repr, expanded)) == sorted(map(repr, alike))
        entries += [template] if len(alike) >= _FEWEST_TO_FOLD and is_exact else alike
    return [_compact(entry) for entry in entries]


def _as_template(config: Json) -> Json:
    name = re.compile(rf"(?<![^\W_]){re.escape(config['config_name'])}(?![^\W_])")

    def general(value: object, key: str) -> object:
        if isinstance(value, dict):
            return {own: general(item, own) for own, item in value.items()}
        if isinstance(value, list):
            return [general(item, key) for item in value]
        return name.sub(EACH_TASK, value) if isinstance(value, str) and key != "split" else value

    places = ("config_name", "data_files", "data_dir")
    return {key: general(value, key) if key in places else value for key, value in config.items()}


def _compact(config: Json) -> Json:
    """The name first, and each split and feature on a line."""
    lists = {
        key: [OneLine(item) if isinstance(item, dict) else item for item in value]
        for key, value in config.items()
        if isinstance(value, list)
    }
    ordered = sorted(config, key=lambda key: (key != "config_name", key == "features"))
    return {key: lists.get(key, config[key]) for key in ordered}
