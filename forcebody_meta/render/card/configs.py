"""The configs of a card: what `datasets` loads under each name."""

from dataclasses import replace

from forcebody_meta.source.resolve.release import Resolved
from forcebody_meta.source.specs import SourceSpec
from forcebody_meta.storage.paths import stem

from .data_files import Config, configs_of
from .media import media_configs
from .task_configs import task_configs, task_names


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
    unclear = _with_unclear_tasks(resolved, [name for name in with_tasks if name in by_table and not of_media], taken)
    for table, config in by_table.items():
        tasks: dict[str, Config] = {}
        if table in with_tasks and not of_media:
            record_set, columns = contents.release.tables[table], spec.tables[table].tasks
            prefix = f"{table}_" if table in unclear else ""
            config, tasks = task_configs(record_set, contents.tables[table], columns, config, taken, prefix)
        configs |= {names[table]: replace(config, table=table), **tasks}
    return configs


def _with_unclear_tasks(resolved: Resolved, with_tasks: list[str], taken: set[str]) -> set[str]:
    """The tables whose tasks' names could also mean another table's rows."""
    contents = resolved.contents
    tasks = {name: task_names(contents.tables[name], resolved.spec.tables[name].tasks) for name in with_tasks}
    lone_files = {stem(table.paths[0]) for table in contents.release.record_sets if len(table.paths) == 1}
    return {
        name
        for name, own in tasks.items()
        if own & taken.union(*(tasks[other] for other in tasks if other != name))
        or 2 * len(own & lone_files) > len(own)
    }
