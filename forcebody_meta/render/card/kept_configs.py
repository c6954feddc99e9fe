"""The configs that a source states under `card.configs`, which take the place of the generated ones."""

from collections.abc import Sequence

from forcebody_meta.core.model import Json
from forcebody_meta.data.infer.patterns import globs_for
from forcebody_meta.formats.datasets_configs import config_files, expanded_configs
from forcebody_meta.source.writer import OneLine


def kept_configs(stated: Sequence[Json], data: Sequence[str], outputs: Sequence[str]) -> Json:
    """The `configs` and `dataset_info` of the front matter."""
    configs = [_without_outputs(config, data, outputs) for config in expanded_configs(stated, data)]
    return {
        "configs": [_on_few_lines(config) for config in configs],
        "dataset_info": [
            {"config_name": config.get("config_name"), "features": config["features"]}
            for config in configs
            if "features" in config
        ],
    }


def _without_outputs(config: Json, data: Sequence[str], outputs: Sequence[str]) -> Json:
    """Left to guess, or given a pattern such as `*.csv`, `datasets` would take our outputs for data too."""
    if not any(config_files(config, outputs).values()):
        return config
    every = [*data, *outputs]
    files = [{"split": split, "path": globs_for(own, every)} for split, own in config_files(config, data).items()]
    return {key: value for key, value in config.items() if key != "data_dir"} | {"data_files": files}


def _on_few_lines(config: Json) -> Json:
    entry = {key: value for key, value in config.items() if key != "features"}
    if isinstance(entry.get("data_files"), list):
        entry["data_files"] = [OneLine(own) if isinstance(own, dict) else own for own in entry["data_files"]]
    return entry
