"""The configs of a card: what `datasets` loads under each name."""

from dataclasses import replace

from forcebody_meta.source.resolve.release import Resolved
from forcebody_meta.source.specs import SourceSpec

from .data_files import Config, configs_of
from .media import media_configs
from .task_configs import task_configs


def states_configs(spec: SourceSpec) -> bool:
    return bool(spec.card.configs) or "configs" in spec.card.front_matter


def generated_configs(resolved: Resolved) -> dict[str, Config]:
    """By name. Empty where the source states its own."""
    spec, contents = resolved.spec, resolved.contents
    if states_configs(spec):
        return {}
    of_media = media_configs(resolved)
    with_tasks = [name for name, table in spec.tables.items() if table.tasks] if spec.outputs.twins else []
    by_table = of_media or configs_of(contents, may_copy=spec.outputs.twins, needs_parquet=bool(with_tasks))
    names = {name: (name in spec.tables and spec.tables[name].config) or name for name in by_table}
    configs: dict[str, Config] = {}
    taken = set(names.values())
    for table, config in by_table.items():
        tasks: dict[str, Config] = {}
        if table in with_tasks and not of_media:
            record_set, columns = contents.release.tables[table], spec.tables[table].tasks
            config, tasks = task_configs(record_set, contents.tables[table], columns, config, taken)
        configs |= {names[table]: replace(config, table=table), **tasks}
    return configs
