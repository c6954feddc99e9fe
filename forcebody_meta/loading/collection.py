"""Several releases as one stream of records, under the shared names of what their fields represent."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from forcebody_meta.core.findings import CannotRun, has_errors
from forcebody_meta.core.model import Json, shape_text
from forcebody_meta.core.text import as_list, markdown_table, suggest
from forcebody_meta.core.vocabulary import representations
from forcebody_meta.data.recordings.stated import MIXED
from forcebody_meta.source.loader import read_yaml, spell_out
from forcebody_meta.storage.address import Address, is_object_address, is_remote

from .adapters import Record
from .dataset import Dataset, load
from .indexing import Indexed
from .records import Records

_RESERVED = ("present", "provenance")


@dataclass(frozen=True)
class Offer:
    """One representation, as one release has it."""

    source: str
    representation: str
    field: str
    shape: tuple[str, ...] | None
    unit: str
    frame: str
    skeleton: str
    rates: tuple[float, ...]  # the least and the greatest, or nothing if unknown


def load_collection(file: Address, *, allow_pickle: bool = False, verify: bool | None = None) -> "Collection":
    """Opens the releases that a collection file names.

    Args:
        file: The collection file.
        allow_pickle: Unpickle what needs it, which runs code from the files. The file itself cannot allow that.
        verify: As for `load`.
    """
    source = read_yaml(Path(file), "collection")
    if has_errors(source.findings):
        raise CannotRun("\n".join(map(str, source.findings)))
    releases = source.document.get("releases", {})
    spell_out(releases, "release")
    datasets = {}
    for name, entry in releases.items():
        if is_object_address(entry["release"]):
            raise CannotRun(f"`{name}` in {file} lies in an object store. Only an address that you type opens one.")
        address = entry["release"] if is_remote(entry["release"]) else Path(file).parent / entry["release"]
        datasets[str(name)] = load(address, allow_pickle=allow_pickle, verify=verify)
    return Collection(source.document, datasets)


class Collection:
    """Several releases, pooled by the representations that they offer."""

    def __init__(self, document: Json, datasets: dict[str, Dataset]) -> None:
        self._document, self._datasets = document, datasets
        self._known = [*representations(), *map(str, document.get("representations", {}))]
        chosen = [name for entry in document["releases"].values() for name in entry.get("fields", {})]
        self._require_known([*document.get("units", {}), *chosen])
        if reserved := set(self._known) & set(_RESERVED):
            raise CannotRun(f"`{reserved.pop()}` cannot name a representation: records use that key.")
        self._record_sets = {name: self._record_set(name) for name in datasets}
        self.offers = [offer for name in datasets for offer in self._offers(name)]

    def _require_known(self, names: Iterable[str]) -> None:
        for name in names:
            if name not in self._known:
                advice = "A new one goes under `representations` in the collection file."
                raise CannotRun(f"`{name}` is no known representation. {suggest(name, self._known)} {advice}")

    def _record_set(self, name: str) -> str:
        entry, dataset = self._document["releases"][name], self._datasets[name]
        chosen = set(entry.get("fields", {}).values())
        tagged = (
            r for r in dataset.record_sets if any(f.representation or k in chosen for k, f in dataset.fields(r).items())
        )
        record_set = entry.get("record_set") or next(tagged, None)
        if record_set is None:
            raise CannotRun(
                f"No field of `{name}` has a representation. Name some under `fields` in the collection file."
            )
        return str(record_set)

    def _offers(self, name: str) -> Iterator[Offer]:
        dataset, record_set = self._datasets[name], self._record_sets[name]
        fields = dataset.fields(record_set)
        chosen: dict[str, str] = {}
        for key, info in fields.items():
            if info.representation:
                chosen.setdefault(info.representation, key)
        self._require_known(chosen)
        for representation, key in (chosen | self._document["releases"][name].get("fields", {})).items():
            if key not in fields:
                raise CannotRun(f"`{name}` has no field `{key}`. {suggest(key, fields)}")
            info = fields[key]
            rates = (
                [r[info.rate] for r in dataset.records(record_set, fields=[info.rate])]
                if isinstance(info.rate, str)
                else [info.rate]
            )
            known = [float(rate) for rate in rates if rate is not None]
            span = (min(known), max(known)) if known else ()
            yield Offer(
                source=name,
                representation=str(representation),
                field=str(key),
                shape=info.shape,
                unit=info.unit,
                frame=info.frame,
                skeleton=info.skeleton,
                rates=span,
            )

    @cached_property
    def units(self) -> dict[str, str]:
        """The unit in which each representation is streamed."""
        first = {offer.representation: offer.unit for offer in reversed(self.offers) if offer.unit not in ("", MIXED)}
        return first | {str(name): str(unit) for name, unit in self._document.get("units", {}).items()}

    def differences(self, representations: Iterable[str] | None = None) -> dict[str, list[str]]:
        """By kind, what keeps the releases' values from being pooled as they are. What is unstated differs."""
        names = list(
            dict.fromkeys(o.representation for o in self.offers) if representations is None else representations
        )
        offers = [offer for offer in self.offers if offer.representation in names]
        by_kind: dict[str, list[str]] = {}
        for name in names:
            group = [offer for offer in offers if offer.representation == name]
            traits = {
                "frame": {o.source: o.frame for o in group},
                "skeleton": {o.source: o.skeleton for o in group},
                "shape": {o.source: shape_text(o.shape and ("T", *o.shape[1:])) for o in group},
            }
            for kind, values in traits.items():
                if len(set(values.values())) > 1:
                    by_kind.setdefault(kind, []).append(f"{name}: {_each_source(values)}")
            if stuck := {o.source: o.unit for o in group if self._factor(o) is None}:
                by_kind.setdefault("unit", []).append(
                    f"{name}: {_each_source(stuck)}, with no conversion to {self.units.get(name, 'one unit')}"
                )
        if len({rate for offer in offers for rate in offer.rates or [None]}) > 1:
            by_kind["rate"] = [_each_source({offer.source: _rate_text(offer) for offer in offers})]
        return by_kind

    def _factor(self, offer: Offer) -> tuple[float, float] | None:
        """The scale and offset that give the collection's unit, or None if there are none."""
        target = self.units.get(offer.representation, "")
        if offer.unit == MIXED:
            return None
        if offer.unit == target:
            return 1, 0
        # pint reads "rad, m" as a product, and evaluates powers of any size.
        if not all(
            re.fullmatch(r"([A-Za-zµ°%_ ./·]|\*(?!\*)|(\^|\*\*)-?\d(?![\d^*])){1,60}", u) for u in (offer.unit, target)
        ):
            return None
        import pint

        registry = pint.get_application_registry()
        try:
            zero, one = (registry.Quantity(value, offer.unit).to(target).magnitude for value in (0.0, 1.0))
        except Exception:  # its parser raises more than its own errors
            return None
        return one - zero, zero

    def describe(self) -> str:
        """Which release offers what, as Markdown."""
        header = ["Representation", "Release", "Field", "Shape", "Unit", "Rate", "Frame", "Skeleton"]
        rows = [
            [o.representation, o.source, o.field, shape_text(o.shape), o.unit, _rate_text(o), o.frame, o.skeleton]
            for o in sorted(self.offers, key=lambda offer: self._known.index(offer.representation))
        ]
        accepted = as_list(self._document.get("accept"))
        lines = [
            f"- {kind}{' (accepted)' if kind in accepted else ''}: {text}"
            for kind, texts in self.differences().items()
            for text in texts
        ]
        return "\n".join([markdown_table(header, rows), *(["", "Differences:", *lines] if lines else [])])

    def records(
        self,
        split: str | None = None,
        representations: Iterable[str] | None = None,
        *,
        masked: bool = False,
        trim: bool = False,
    ) -> "PooledRecords":
        """Each record has every representation, None where its source lacks it, and `present` and `provenance`."""
        names = list(
            dict.fromkeys(o.representation for o in self.offers) if representations is None else representations
        )
        self._require_known(names)
        accepted = as_list(self._document.get("accept"))
        if refused := {kind: texts for kind, texts in self.differences(names).items() if kind not in accepted}:
            lines = "\n".join(f"- {kind}: {text}" for kind, texts in refused.items() for text in texts)
            advice = f"If your code deals with that, add `accept: [{', '.join(refused)}]` to the collection file."
            raise CannotRun(f"The releases differ, and nothing is resampled or retargeted:\n{lines}\n{advice}")
        parts = []
        for source, dataset in self._datasets.items():
            offers = [o for o in self.offers if o.source == source and o.representation in names]
            record_set = self._record_sets[source]
            if not offers:
                continue
            fields = dataset.fields(record_set)
            key = list(dataset._find(dataset._release, record_set)[1].key)
            rates = {o.representation: fields[o.field].rate for o in offers}
            wanted = [*(o.field for o in offers), *key, *(rate for rate in rates.values() if isinstance(rate, str))]
            has_masks = any(fields[o.field].mask or fields[o.field].flag for o in offers)
            records = dataset.records(record_set, split, wanted, masked=masked and has_masks, trim=trim)
            origin = {"source": source, "release": dataset.name, "version": dataset.version}
            conversions = [(o, self._factor(o), self.units.get(o.representation, "")) for o in offers]
            parts.append(_Part(records, origin, key, rates, conversions))
        return PooledRecords(names, parts)


@dataclass(frozen=True)
class _Part:
    records: Records
    origin: Json
    key: list[str]
    rates: dict[str, Any]
    conversions: list[tuple[Offer, tuple[float, float] | None, str]]

    def pooled(self, record: Record, names: list[str]) -> Record:
        values: Record = dict.fromkeys(names)
        fields = {}
        for offer, factor, unit in self.conversions:
            value, rate = record[offer.field], self.rates[offer.representation]
            if value is not None and factor not in (None, (1, 0)) and factor:
                value = np.asarray(value) * factor[0] + factor[1]
            values[offer.representation] = value
            fields[offer.representation] = {
                "field": offer.field,
                "unit": unit if factor else offer.unit,
                "frame": offer.frame,
                "skeleton": offer.skeleton,
                "rate": record[rate] if isinstance(rate, str) else rate,
            }
        provenance = self.origin | {"key": {name: record[name] for name in self.key}, "fields": fields}
        return values | {"present": {name: values[name] is not None for name in names}, "provenance": provenance}


class PooledRecords(Indexed):
    """One release after another. It can be indexed, so a DataLoader can shuffle it."""

    def __init__(self, names: list[str], parts: list[_Part]) -> None:
        self._names, self._parts = names, parts

    def __len__(self) -> int:
        return sum(len(part.records) for part in self._parts)

    def __iter__(self) -> Iterator[Record]:
        return (part.pooled(record, self._names) for part in self._parts for record in part.records)

    def _record(self, index: int) -> Record:
        for part in self._parts:
            if index < len(part.records):
                break
            index -= len(part.records)
        return part.pooled(part.records[index], self._names)


def _rate_text(offer: Offer) -> str:
    return " to ".join(dict.fromkeys(f"{rate:.4g}" for rate in offer.rates)) + " Hz" if offer.rates else ""


def _each_source(values: dict[str, str]) -> str:
    return "; ".join(f"{value or 'unstated'} in {source}" for source, value in values.items())
