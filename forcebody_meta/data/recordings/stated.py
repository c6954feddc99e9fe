"""What the files of a set say of their own fields: units, rates, channel names and descriptions."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TypeVar

from forcebody_meta.core.findings import Finding
from forcebody_meta.core.model import Field, Link
from forcebody_meta.core.text import counted, listing

from .survey import Survey

Said = TypeVar("Said")

MIXED = "mixed"  # as the unit of a field whose files state several
_MOST_ENUMS = 3  # that one description spells out


def with_what_files_state(set_name: str, field: Field, found: Survey) -> Field:
    """Only what all files agree on. The source's own words win."""
    said = [stated for stated, _ in found.stated.get(field.name, ())]
    if not said:
        return field
    unit = MIXED if len(files_by_unit(field.name, found)) > 1 else _one_line(_agreed([s.unit for s in said], ""))
    rates = {stated.rate for stated in said}
    rate = rates.pop() if len(rates) == 1 else Link(set_name, said[0].rate_field) if said[0].rate_field else None
    return replace(
        field,
        unit=field.unit or unit,
        description=field.description or _one_line(_description(field.name, found)),
        channels=_agreed([stated.channels for stated in said], ()),
        rate=field.rate or rate,
    )


def _description(name: str, found: Survey) -> str:
    """Where files differ in it, an enum's names are still given, since its codes mean nothing without them."""
    if agreed := _agreed([stated.description for stated, _ in found.stated[name]], ""):
        return agreed
    files: dict[str, list[int]] = {}
    for stated, holders in found.stated[name]:
        if stated.meanings:
            files.setdefault(stated.meanings, []).extend(holders.tolist())
    enums = sorted(files, key=lambda meanings: (-len(files[meanings]), meanings))
    total = int(found.holders(name).sum())
    sentences = [
        f"In {len(files[meanings]):,} of {total:,} files, such as `{found.paths[min(files[meanings])]}`: {meanings}"
        for meanings in enums[:_MOST_ENUMS]
    ]
    if rest := sum(len(files[meanings]) for meanings in enums[_MOST_ENUMS:]):
        sentences.append(f"The codes have yet other names in {counted(rest, 'file')}.")
    return " ".join(sentences)


def _one_line(text: str) -> str:
    """A file's own words go into the card, where they must not start a section or a tag."""
    return " ".join(
        "".join(c if c.isprintable() else " " for c in text).replace("<", "< ").replace("](", "] (").split()
    )


def _agreed(values: list[Said], otherwise: Said) -> Said:
    return values[0] if len(set(values)) == 1 else otherwise


def once_a_file(findings: Iterable[Finding]) -> Iterator[Finding]:
    """A format's fields go together: a file without markers also lacks their names, unit and rate."""
    by_file: dict[str | None, list[Finding]] = {}
    for finding in findings:
        by_file.setdefault(finding.file, []).append(finding)
    for first, *rest in by_file.values():
        also = f" Also odd: {listing(dict.fromkeys(f'`{finding.field}`' for finding in rest))}." if rest else ""
        yield replace(first, message=first.message + also)


def mixed_units(fields: Iterable[Field], found: Survey) -> Iterator[Finding]:
    """Files that state another unit than the declared one, or than most files do."""
    return once_a_file(_mixed_units(fields, found))


def files_by_unit(name: str, found: Survey) -> dict[str, list[int]]:
    """The files that state a unit for this field, by their place in the survey."""
    files: dict[str, list[int]] = {}
    for stated, holders in found.stated.get(name, ()):
        if stated.unit:
            files.setdefault(stated.unit, []).extend(holders.tolist())
    return files


def _mixed_units(fields: Iterable[Field], found: Survey) -> Iterator[Finding]:
    for field in fields:
        files = files_by_unit(field.name, found)
        if len(files) > 1:
            usual = field.unit if field.unit in files else max(files, key=lambda unit: len(files[unit]))
            others = sorted(index for unit in files if unit != usual for index in files[unit])
            here = next(unit for unit in files if others[0] in files[unit])
            message = f"`{field.name}` is in `{here}` here, and in `{usual}` in {counted(len(files[usual]), 'file')}."
            message += f" In all, {len(others):,} differ." if len(others) > 1 else ""
            is_mislabelled = field.unit not in ("", MIXED)
            severity = "error" if is_mislabelled else "warning"
            message += f" The declared `{field.unit}` cannot hold for all." if is_mislabelled else ""
            yield Finding("mixed-units", message, found.paths[others[0]], field=field.name, severity=severity)
        elif files and field.unit not in ("", MIXED) and not _is_one_unit(field.unit, stated_unit := next(iter(files))):
            message = f"`{field.name}` is declared in `{field.unit}`, and the files say `{stated_unit}`."
            fix = "Correct the declared unit: values are never converted."
            yield Finding("mixed-units", message, found.paths[files[stated_unit][0]], field=field.name, fix=fix)
        elif files and not field.unit and (silent := _files_without_unit(field.name, found)):
            ((unit, stating),) = files.items()
            message = f"`{field.name}` states no unit here, and is in `{unit}` in {counted(len(stating), 'file')}."
            message += f" In all, {len(silent):,} state none." if len(silent) > 1 else ""
            fix = "Declare the unit if it holds for all files, or make a set of those that state it."
            yield Finding("mixed-units", message, found.paths[silent[0]], field=field.name, fix=fix)


def _files_without_unit(name: str, found: Survey) -> list[int]:
    """An empty array needs none."""
    filled = {index for form in found.forms[name] for index in form.files[form.sizes.all(axis=1)].tolist()}
    return sorted(filled.difference(*files_by_unit(name, found).values()))


def mixed_channels(survey: Survey) -> Iterator[Finding]:
    """Files whose arrays stack with those of the rest, though a name stands at another index."""
    return once_a_file(finding for name in survey.stated for finding in _mixed_channels(name, survey))


def _mixed_channels(field: str, survey: Survey) -> Iterator[Finding]:
    files: dict[tuple[str, ...], list[int]] = {}
    for stated, holders in survey.stated[field]:
        if stated.channels:
            files.setdefault(stated.channels, []).extend(holders.tolist())
    usual: dict[int, tuple[str, ...]] = {}  # the commonest order for each number of channels
    moved: dict[int, tuple[str, ...]] = {}
    for names in sorted(files, key=lambda names: (-len(files[names]), min(files[names]))):
        if _first_moved(names, usual.setdefault(len(names), names)):
            moved |= dict.fromkeys(files[names], names)
    if moved:
        first, *others = sorted(moved)
        names, expected = moved[first], usual[len(moved[first])]
        name = _first_moved(names, expected)
        message = (
            f"In `{field}`, `{name}` is at index {names.index(name)} here, and at {expected.index(name)} in "
            f"{counted(len(files[expected]), 'file')}."
        )
        if others:
            message += f" The order also differs in {listing([survey.paths[index] for index in others])}."
        yield Finding("mixed-channels", message, survey.paths[first], field=field)


def _first_moved(names: tuple[str, ...], usual: tuple[str, ...]) -> str:
    """Blank if each name that both have is in its usual place."""
    known = set(usual)
    pairs = zip(names, usual, strict=True)
    return next((n for n, there in pairs if n and n != there and n in known and names.index(n) != usual.index(n)), "")


def _is_one_unit(declared: str, stated: str) -> bool:
    """However it is spelt: `N*m` and `Nm`, or `millimetre` and `mm`."""
    if "".join(filter(str.isalnum, declared)) == "".join(filter(str.isalnum, stated)):
        return True
    import pint

    units = pint.get_application_registry()
    try:
        return bool(units.Unit(declared) == units.Unit(stated))
    except Exception:  # pint raises many kinds. What it cannot parse cannot be shown to differ
        return True
