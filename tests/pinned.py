"""What a release of forcebody-meta gives its users, as JSON. It uses the public API only, so any release can run it."""

import hashlib
import inspect
import warnings

import numpy as np
from PIL import Image

import forcebody_meta
from forcebody_meta.cli.commands import app
from forcebody_meta.core.codes import all_codes


def plain(value):
    if isinstance(value, np.ndarray):
        return {"dtype": str(value.dtype), "shape": list(value.shape), "md5": hashlib.md5(value.tobytes()).hexdigest()}
    if isinstance(value, Image.Image):
        return plain(np.asarray(value))
    return value if isinstance(value, str | None) else repr(value)


def records_of(folder, fields=None):
    """`fields` names, by record set, those to load in place of all."""
    dataset, found = forcebody_meta.load(folder), {}
    for name in dataset.record_sets:
        for split in [None, *dataset.splits(name)]:
            with warnings.catch_warnings(action="ignore"):
                records = list(dataset.records(name, split, fields=(fields or {}).get(name, ["*"])))
            found[f"{name} {split or ''}".strip()] = [{k: plain(v) for k, v in record.items()} for record in records]
    return found


def parameters(function):
    return [[p.name, p.kind.name, p.default is p.empty] for p in inspect.signature(function).parameters.values()]


def interface(folder):
    """`folder` is any release with a table."""
    dataset = forcebody_meta.load(folder)
    things = {name: getattr(forcebody_meta, name) for name in forcebody_meta.__all__}
    for owner in (dataset, dataset.records(dataset.record_sets[0]), forcebody_meta.Report()):
        names = [name for name in dir(owner) if not name.startswith("_")]
        things |= {f"{type(owner).__name__}.{name}": getattr(owner, name) for name in names}
    commands = app.commands
    return {
        "flags": {name: sorted(flag for p in c.params for flag in p.opts) for name, c in commands.items()},
        "names": {
            name: parameters(thing) if inspect.isfunction(thing) or inspect.ismethod(thing) else []
            for name, thing in things.items()
        },
        "codes": sorted(all_codes()),
    }
