"""Holds a new card to the configs and splits of the hand-made one that it replaces."""

from collections.abc import Iterator

from forcebody_meta.core.findings import Finding
from forcebody_meta.core.model import CARD
from forcebody_meta.core.text import as_list, listing
from forcebody_meta.croissant.card import parse_card
from forcebody_meta.formats.datasets_configs import config_files, split_patterns
from forcebody_meta.formats.datasets_view import builder_of


def lost_configs(old: bytes, new: bytes, paths: list[str], *, force: bool) -> Iterator[Finding]:
    """Only what `datasets` could load counts as lost."""
    paths = [path for path in paths if builder_of(path) is not None]
    after = {name: split_patterns(config) or config_files(config, paths) for name, config in _configs(new).items()}
    lost = []
    for name, config in _configs(old).items():
        splits = config_files(config, paths)
        if splits and all(splits.values()):
            gone = [
                f"the split `{split}` of the config `{name}`" for split in splits if split not in after.get(name, ())
            ]
            lost += gone if name in after else [f"the config `{name}`"]
    if lost:
        message = f"`datasets` could no longer load {listing(lost)}."
        yield Finding("config-lost", message, CARD, severity="warning" if force else "error")


def _configs(card: bytes) -> dict[str, dict]:
    configs = as_list(parse_card(card).front.get("configs"))
    return {str(config.get("config_name")): config for config in configs if isinstance(config, dict)}
