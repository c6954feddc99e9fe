"""The layouts, in the order in which they are tried: those of plug-ins, then ours, the more particular first."""

from functools import partial

from forcebody_meta.core.entry_points import REMEDY, describe_error, load_plugins
from forcebody_meta.core.findings import CannotRun, Unreadable
from forcebody_meta.core.text import suggest

from . import aligned, bids, hub_card, items, json_files, lerobot, parallel, saved_dataset, tasks, texts
from .annotated import recognition as annotated
from .base import Claim, Folder, Layout

NO_LAYOUT = "none"

_BUILT_IN = (
    Layout("lerobot", lerobot.recognise),
    Layout("bids", bids.recognise),
    *(Layout(name, partial(annotated.recognise, name)) for name in annotated.FINDERS),
    Layout("saved-dataset", saved_dataset.recognise),
    Layout("aligned", aligned.recognise),
    Layout("items", items.recognise),
    Layout("parallel", parallel.recognise),
    Layout("texts", texts.recognise),  # before `tasks`, which would look for a table in each document
    Layout("json-files", json_files.recognise),
    Layout("tasks", tasks.recognise),
    Layout("hub-card", hub_card.recognise),
)
# What a card gave `datasets` must survive a build, whichever layout the data has.
_ALWAYS = "hub-card"


def layouts_to_try(name: str | None) -> list[Layout]:
    layouts = [*load_plugins("layouts", Layout, _guarded), *_BUILT_IN]
    names = [*(layout.name for layout in layouts), NO_LAYOUT]
    if name is not None and name not in names:
        raise CannotRun(f"There is no layout `{name}`. {suggest(name, names)}")
    return [layout for layout in layouts if name is None or layout.name in (name, _ALWAYS)]


def _guarded(layout: Layout, label: str) -> Layout:
    def recognise(folder: Folder) -> Claim | None:
        try:
            return layout.recognise(folder)
        except (CannotRun, Unreadable):
            raise
        except Exception as error:
            raise CannotRun(f"The {label} failed ({describe_error(error)}). {REMEDY}") from error

    return layout._replace(recognise=recognise)
