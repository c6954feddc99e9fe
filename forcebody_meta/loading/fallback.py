"""Records of other people's Croissant files that only mlcroissant can read."""

from collections.abc import Callable, Iterator
from datetime import date, time
from typing import Any

import numpy as np

from forcebody_meta.core.findings import CannotRun
from forcebody_meta.core.model import RecordSet
from forcebody_meta.croissant.mlcroissant_adapter import MlcroissantInput, cause_of, mlcroissant_records

from .adapters import Adapters, FieldInfo, Record


class MlcroissantRecords(Adapters):
    """They can be iterated again, but have no length and no index."""

    def __init__(
        self,
        given: MlcroissantInput,
        record_set: RecordSet,
        info: dict[str, FieldInfo],
        tests: dict[str, Callable[[Any], bool]],
    ) -> None:
        self._given, self._info, self._tests = given, info, tests
        self._names = {field.id: field.name for field in record_set.fields}

    @property
    def fields(self) -> dict[str, FieldInfo]:
        return self._info

    def __iter__(self) -> Iterator[Record]:
        try:
            for raw in mlcroissant_records(self._given):
                record = {self._names.get(id, id): self._plain(value) for id, value in raw.items()}
                if all(test(record[name]) for name, test in self._tests.items()):
                    yield {name: record[name] for name in self._info}
        except CannotRun:
            raise
        except Exception as error:  # it raises anything from AssertionError up
            raise CannotRun(f"mlcroissant cannot load `{self._given.record_set}`: {cause_of(error)}") from error

    def _plain(self, value: Any) -> Any:
        if isinstance(value, bytes):
            try:
                return value.decode()
            except UnicodeDecodeError:
                return value
        if isinstance(value, dict):
            return {key.removeprefix(f"{self._given.record_set}/"): self._plain(item) for key, item in value.items()}
        if isinstance(value, list):
            items = [self._plain(item) for item in value]
            is_regular = (
                all(isinstance(i, int | float | np.ndarray) for i in items) and len(set(map(np.shape, items))) == 1
            )
            return np.array(items) if is_regular else items
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, date | time):
            return str(value)
        return np.array(value) if hasattr(value, "getbands") else value  # an image
