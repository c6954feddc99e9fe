"""Loads what other packages add, through their entry points."""

from collections.abc import Callable
from typing import TypeVar

from .findings import CannotRun

Kind = TypeVar("Kind")
Adopted = TypeVar("Adopted")

REMEDY = "Upgrade or uninstall that package."


def load_plugins(group: str, kind: type[Kind], adopt: Callable[[Kind, str], Adopted]) -> list[Adopted]:
    """What `adopt` makes of each object in the group `forcebody_meta.<group>`, in the order of their names.

    `adopt` is also given the plug-in's label for messages, and raises ValueError to refuse it. A broken plug-in stops
    the command, which would otherwise give another result than its user expects.
    """
    from importlib.metadata import entry_points  # late: it is slow to import

    adopted = []
    for entry in sorted(entry_points(group=f"forcebody_meta.{group}"), key=lambda entry: (entry.name, entry.value)):
        package = f"{entry.dist.name} {entry.dist.version}" if entry.dist else entry.module
        label = f"plug-in `{entry.name}` of {package}"
        try:
            plugin = entry.load()
            if not isinstance(plugin, kind):
                raise TypeError(f"{entry.value} is a {type(plugin).__name__}, not a {kind.__name__}")
            adopted.append(adopt(plugin, label))
        except Exception as error:  # an import can raise anything
            raise CannotRun(f"The {label} cannot be loaded ({describe_error(error)}). {REMEDY}") from error
    return adopted


def describe_error(error: Exception) -> str:
    return f"{type(error).__name__}: {error}".removesuffix(": ")
