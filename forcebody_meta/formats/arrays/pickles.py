"""Pickles, torch's among them. They are opaque, and nothing is unpickled unless the caller allows it."""

import pickle
from collections.abc import Collection
from typing import Any

from forcebody_meta.formats.recording import PICKLED, SINGLE, Damaged, Description, File
from forcebody_meta.formats.registry import array_format

from .npy import as_fields


def describe(file: File) -> Description:
    if not len(file.content):
        raise Damaged("it is empty")
    return Description((SINGLE,), [(PICKLED, ())])


def read(file: File, names: Collection[str]) -> dict[str, Any]:
    file.require_consent_to_unpickle(file.path)
    if array_format(file.path) == "torch":
        import torch

        return as_fields(torch.load(file.stream(), "cpu", weights_only=False), names)
    return as_fields(pickle.load(file.stream()), names)
