"""The layouts, in the order in which they are tried: the more particular first."""

from forcebody_meta.core.findings import CannotRun
from forcebody_meta.core.text import suggest

from . import hub_card, tasks
from .base import Layout

NO_LAYOUT = "none"

_BUILT_IN = (
    Layout("tasks", tasks.recognise),
    Layout("hub-card", hub_card.recognise),
)
# What a card gave `datasets` must survive a build, whichever layout the data has.
_ALWAYS = "hub-card"


def layouts_to_try(name: str | None) -> list[Layout]:
    layouts = list(_BUILT_IN)
    names = [*(layout.name for layout in layouts), NO_LAYOUT]
    if name is not None and name not in names:
        raise CannotRun(f"There is no layout `{name}`. {suggest(name, names)}")
    return [layout for layout in layouts if name is None or layout.name in (name, _ALWAYS)]
