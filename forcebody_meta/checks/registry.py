"""The `@rule` decorator. Every module under `checks/` is searched for rules, so a new one needs no list."""

import functools
import pkgutil
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib import import_module
from typing import Any, TypeVar

from forcebody_meta.core.codes import Code, Topic, declare, import_code_modules
from forcebody_meta.core.entry_points import load_plugins
from forcebody_meta.core.findings import SEVERITIES
from forcebody_meta.data.contents import Contents

from .evidence import Evidence
from .plugin_rules import PluginRule
from .results import Results

RuleFunction = TypeVar("RuleFunction", bound=Callable[[Any], Results])

# The folders of rules, in the order in which they run. mlcroissant's passes go on meanwhile, so it comes last.
_SUBJECTS: dict[str, Topic] = {
    "metadata": "Metadata",
    "tables": "Tables",
    "files": "Files",
    "values": "Values",
    "audit": "Benchmarks",
    "privacy": "Privacy",
    "mlcroissant": "mlcroissant",
}
_IN_BUILD = ("metadata", "tables", "files", "privacy")  # the others are slow to import


@dataclass(frozen=True, kw_only=True)
class Rule:
    run: Callable[[Any], Results]
    codes: tuple[str, ...]
    sees: type
    reads_tables: bool = False
    needs_hub: bool = False


_rules_by_module: dict[str, list[Rule]] = {}


def rule(
    *codes: Code | str, sees: type = Evidence, reads_tables: bool = False, needs_hub: bool = False
) -> Callable[[RuleFunction], RuleFunction]:
    """Registers a function that yields findings and says what it `Examined`. The function is left as it is.

    Args:
        codes: Those whose outcome it decides: a `Code` to declare one, or the name of one from a `codes.py`.
        sees: What it is called with. With `Contents` or `Metadata` it runs in `build` too, not only in `check`.
        reads_tables: A table that cannot be read is a gap in it.
        needs_hub: It is idle on a hand-made release that is not meant for the Hub.
    """

    def register(function: RuleFunction) -> RuleFunction:
        subject = function.__module__.removeprefix(f"{__package__}.").partition(".")[0]
        if sees is not Evidence and subject not in _IN_BUILD:
            raise ValueError(f"`build` runs no rule of checks/{subject}, so `{function.__name__}` must see Evidence")
        declare(_SUBJECTS[subject], *(code for code in codes if isinstance(code, Code)))
        names = tuple(code.name if isinstance(code, Code) else code for code in codes)
        entry = Rule(run=function, codes=names, sees=sees, reads_tables=reads_tables, needs_hub=needs_hub)
        _rules_by_module.setdefault(function.__module__, []).append(entry)
        return function

    return register


@functools.cache
def all_rules() -> tuple[Rule, ...]:
    """By subject, then module name, then place in the module, whatever was imported first. Plug-ins come last."""
    return (*_rules_of(_SUBJECTS), *_plugin_rules())


@functools.cache
def build_rules() -> tuple[Rule, ...]:
    """Those that `build` runs, in the same order."""
    return (*(entry for entry in _rules_of(_IN_BUILD) if entry.sees is not Evidence), *_plugin_rules())


def _rules_of(subjects: Iterable[str]) -> list[Rule]:
    import_code_modules()
    rules: list[Rule] = []
    for subject in subjects:
        package = import_module(f"{__package__}.{subject}")
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            import_module(module.name)
            rules += _rules_by_module.get(module.name, ())
    return rules


@functools.cache
def _plugin_rules() -> list[Rule]:
    return load_plugins("rules", PluginRule, _adopt)


def _adopt(plugin: PluginRule, label: str) -> Rule:
    _rules_of(_SUBJECTS)  # so that a plug-in cannot take one of our codes first
    for code in plugin.codes:
        if not re.fullmatch("[a-z0-9]+(-[a-z0-9]+)*", code.name) or code.severity not in SEVERITIES:
            raise ValueError(f"`{code.name}` needs a name in lower-case words with hyphens, and a known severity")
    declare("Plug-ins", *plugin.codes)
    names = tuple(code.name for code in plugin.codes)
    return Rule(run=functools.partial(plugin.results, label), codes=names, sees=Contents)


def codes_of(function: Callable[[Any], Results]) -> tuple[str, ...]:
    return next(entry.codes for entry in _rules_by_module[function.__module__] if entry.run is function)
