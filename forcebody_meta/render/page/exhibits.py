"""What the review page shows of recordings: a typical file, the spread over files, and a culprit beside the usual."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from forcebody_meta.core.findings import CannotRun, Finding, Outage
from forcebody_meta.core.model import Field, Link
from forcebody_meta.core.personal import redacted
from forcebody_meta.core.text import counted
from forcebody_meta.data.pictures import charts, sounds, thumbnails
from forcebody_meta.data.pictures.canvas import COLOURS, Panel
from forcebody_meta.data.profiles.cohort import Cohort, Labels
from forcebody_meta.data.profiles.files import Form
from forcebody_meta.data.profiles.measure import fitted_mask
from forcebody_meta.data.profiles.sets import Channels
from forcebody_meta.data.profiles.signals import FEWEST_FRAMES, Signal, middle, overall
from forcebody_meta.data.recordings.lazy import LazyArray
from forcebody_meta.formats.recording import SINGLE

from .cells import GOLDEN
from .previews import with_personal_pixels

Read = Callable[[str, Collection[str]], dict[str, Any]]  # some fields of the file at a path

_MOST_VALUES = 1 << 24  # of an array that is read to be drawn
_MOST_LINES = 4
_MOST_FIELDS = 10
_MOST_THUMBNAILS = 24
_MOST_SOUNDS = 6
_FRAMES_A_VIDEO = 3
_MOST_CLASSES = 1000


@dataclass
class Exhibit:
    """A chart or a picture, with its words."""

    title: str
    panel: Panel | None = None
    image: str | None = None
    sound: str | None = None
    note: str = ""
    legend: list[tuple[str, str]] = field(default_factory=list)  # a colour and a name


@dataclass
class Recordings:
    cohort: Cohort
    read: Read
    rates: Callable[[str, str], float | None]  # that the file at a path states for a field
    is_sound: Callable[[str], bool]
    findings: list[Finding]

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {path: number for number, path in enumerate(self.cohort.paths)}

    @cached_property
    def _culprits(self) -> dict[str | None, list[int]]:
        found: dict[str | None, list[int]] = {}
        for one in self.findings:
            paths = (path for path in (one.file, *one.also) if path in self._numbers and one.severity != "note")
            found.setdefault(one.field, []).extend(self._numbers[str(path)] for path in paths)
        return found

    @cached_property
    def _with_personal_pixels(self) -> set[str | None]:
        return with_personal_pixels(self.findings)

    @cached_property
    def _shown(self) -> list[Signal]:
        """The main form of each field that has something to draw. Those that the author says most of come first."""
        found: dict[str, Signal] = {}
        for name, own in self.cohort.usable():
            is_long = np.median(own.each.frames) >= FEWEST_FRAMES and own.each.valid.any()
            if (
                name not in found
                and is_long
                and not own.form.is_detail
                and (own.form.kind != "b" or own.form.is_picture)
            ):
                found[name] = Signal(self.cohort, self.cohort.field(name), own.at(own.each.valid > 0))

        def rank(signal: Signal) -> tuple[bool, ...]:
            is_static = np.ptp(signal.found.each.frames) == 0 and signal.found.form.axes == 1
            return not signal.field.representation, is_static, signal.is_clock, not signal.unit

        ranked = sorted(found.values(), key=rank)
        return [signal for signal in ranked if not signal.is_clock] or ranked

    def fields(self) -> Iterator[tuple[str, list[Exhibit]]]:
        for signal in islice((one for one in self._shown if not one.found.form.is_picture), _MOST_FIELDS):
            name, typical = signal.field.name, self._typical(signal)
            shown = [self._plot("A typical file", name, signal.files[typical], _liveliest(signal, typical))]
            if len(self.cohort.paths) > 1:
                shown.append(self._spread(signal))
            if self.is_sound(self.cohort.paths[signal.files[typical]]):
                examples = self._examples(signal.files, _MOST_SOUNDS)
                shown += [self._plot(label or "An example", name, file, [0]) for file, label in examples]
            yield name, [one for one in shown if one]

    @property
    def drawable(self) -> int:
        return sum(not signal.found.form.is_picture for signal in self._shown)

    def thumbnails(self) -> Iterator[Exhibit]:
        names = [signal.field.name for signal in self._shown if signal.found.form.is_picture][:2]
        for name in names:
            files = np.sort(np.concatenate([one.files for one in self.cohort.profile.arrays[name]]))
            examples = self._examples(files, _MOST_THUMBNAILS // len(names))
            yield from filter(None, (self._plot(label, name, file, []) for file, label in examples))

    def frames(self, name: str) -> Iterator[Exhibit]:
        """A few of each of some files, for a field that is a video."""
        for file, label in self._examples(np.arange(len(self.cohort.paths)), _MOST_THUMBNAILS // _FRAMES_A_VIDEO):
            path = self.cohort.paths[file]
            try:
                values = self.read(path, [name, "rotation", "is_mirrored"])
                video = values.pop(name, None)
                orientation = {key: value.item() for key, value in values.items()}
                images = {} if video is None else thumbnails.of_video(video, _FRAMES_A_VIDEO, **orientation)
            except Outage:
                raise
            except CannotRun:  # no picture is better than no page
                continue
            for number, image in images.items():
                yield Exhibit(redacted(label), image=image, note=f"{redacted(path)}, frame {number:,}")

    @cached_property
    def classes(self) -> Labels | None:
        """A column that is named for a class, or else the folders."""
        named = [n for n in self.cohort.columns if n.lower() in ("label", "class", "category", "digit", "target")]
        folders = [path.rpartition("/")[0].rpartition("/")[2] for path in self.cohort.paths]
        found = [*(Labels.of(name, self.cohort.columns[name]) for name in named), Labels.of("folder", folders)]
        most = min(len(self.cohort.paths) // 2, _MOST_CLASSES)
        return next((labels for labels in found if 1 < len(labels.values) <= most), None)

    @property
    def is_media(self) -> bool:
        """Other recordings have a table, whose composition is shown."""
        return any(one.found.form.is_picture or self.is_sound(self.cohort.paths[one.files[0]]) for one in self._shown)

    def balance(self) -> Iterator[Exhibit]:
        if self.is_media and (classes := self.classes):
            counts = Counter(redacted(str(classes.values[code])) for code in classes.codes)
            yield Exhibit(f"Files by {classes.name}", charts.bars(counts, 20))
        if self.is_media and len(splits := Counter(filter(None, self.cohort.splits or ()))) > 1:
            yield Exhibit("Files by split", charts.bars(splits))

    def _examples(self, files: np.ndarray, most: int) -> list[tuple[int, str]]:
        """One of each class in turn, each from the group, such as a speaker, that has had the fewest."""
        kinds = [labels for labels in (self.classes, self.cohort.subjects) if labels]
        alike = np.zeros(len(self.cohort.paths), int)
        classes, groups = (labels.codes if labels else alike for labels in (self.classes, self.cohort.subjects))
        codes = np.unique(classes[files])
        codes = codes[np.unique(np.linspace(0, len(codes) - 1, most).astype(int))]
        candidates = [files[classes[files] == code] for code in codes]
        turns = np.zeros(groups.max() + 1, int)
        chosen: list[int] = []
        while candidates and len(chosen) < most:
            own = candidates.pop(0)
            fitting = own[turns[groups[own]] == turns[groups[own]].min()]
            chosen.append(int(fitting[int(len(chosen) * GOLDEN % 1 * len(fitting))]))
            turns[groups[chosen[-1]]] += 1
            if len(own) > 1:
                candidates.append(own[own != chosen[-1]])
        chosen.sort(key=lambda file: (classes[file], file))
        return [(file, ", ".join(dict.fromkeys(_named(labels, file) for labels in kinds))) for file in chosen]

    def beside(self, finding: Finding) -> list[Exhibit]:
        """The culprit, and a file that is like it and has no finding."""
        file = self._numbers.get(finding.file or "")
        name = finding.field or ""
        if file is None or name not in self.cohort.profile.arrays:
            return []
        forms = self.cohort.profile.arrays[name]
        own = next((one for one in forms if file in one.files), forms[0])
        is_kept = (self.cohort.flagged_on(name)[own.files] & (own.each.valid > 0)) | (own.files == file)
        if not is_kept.any():
            return []
        signal = Signal(self.cohort, self.cohort.field(name), own.at(is_kept))
        row = int(np.argmax(signal.files == file)) if file in signal.files else None
        other, title = self._typical(signal, row), "A usual file"
        if finding.code in ("duplicate-content", "split-leak") and row is not None:
            twins = np.flatnonzero(
                (signal.found.digests == signal.found.digests[row]) & (signal.files != file)
            ).tolist()
            named = (at for at in twins if self.cohort.paths[signal.files[at]] in finding.message)
            other, title = next(named, other), "Its equal"
        elif signal.files[other] in self._culprits.get(name, ()):
            title = "Another, with the same finding"
        channels = _most_unlike(signal, other if row is None else row, other)
        shown = [self._plot("The culprit", name, file, channels) if row is not None else None]
        shown.append(self._plot(title, name, signal.files[other], channels) if other != row else None)
        return [one for one in shown if one]

    def _typical(self, signal: Signal, like: int | None = None) -> int:
        """The row of middling size and length, among the sound files of one condition: the commonest, or another's."""
        is_sound = ~np.isin(signal.files, self._culprits.get(signal.field.name, [])) & ~signal.is_dead
        candidates = [is_sound, np.arange(len(is_sound)) != like, np.ones(len(is_sound), bool)]
        if signal.condition:
            codes = signal.condition.codes[signal.files]
            candidates.insert(0, is_sound & (codes == (np.bincount(codes).argmax() if like is None else codes[like])))
        rows = np.flatnonzero(next(mask for mask in candidates if mask.any()))
        traits = np.log(np.nan_to_num([overall(signal.spread[rows]), signal.found.each.frames[rows]]) + 1e-30).T
        return int(rows[np.abs(traits - middle(traits)).sum(1).argmin()])

    def _spread(self, signal: Signal) -> Exhibit:
        name, is_on = signal.field.name, self.cohort.flagged_on(signal.field.name)
        least, mean, greatest = np.full((3, len(self.cohort.paths)), np.nan)
        for own in self.cohort.profile.arrays[name]:
            own = own.at((own.each.valid > 0) & is_on[own.files] & (own.form.unit == signal.found.form.unit))
            least[own.files], greatest[own.files] = own.each.least, own.each.greatest
            mean[own.files] = own.each.total / own.each.valid
        marked = self._culprits.get(name, [])
        note = "Least to greatest, and the mean."
        if marked:
            note += " Red marks a file with a finding, which may run off the scale."
        panel = charts.spread(least, mean, greatest, signal.unit or name, marked)
        return Exhibit(f"Over {counted(int(np.isfinite(mean).sum()), 'file')}", panel, note=note)

    def _rate(self, name: str, file: int) -> float | None:
        rate: Any = self.rates(self.cohort.paths[file], name) or self.cohort.field(name).rate
        if isinstance(rate, Link) and rate.column in self.cohort.profile.scalars:
            rate = self.cohort.profile.scalars[rate.column].by_file(len(self.cohort.paths))[file]
        elif isinstance(rate, Link):
            rate = self.cohort.columns[rate.column][file] if rate.column in self.cohort.columns else None
        return float(rate) if isinstance(rate, int | float) and 0 < rate < math.inf else None

    def _plot(self, title: str, name: str, file: int, channels: list[int]) -> Exhibit | None:
        path, declared = self.cohort.paths[file], self.cohort.field(name)
        own: Channels = next(one for one in self.cohort.profile.arrays[name] if file in one.files)
        if not 0 < own.each.size[own.files == file][0] <= _MOST_VALUES or path in self._with_personal_pixels:
            return None
        try:
            values = self.read(path, [name, SINGLE, "palette", *filter(None, [declared.mask])])
            array, shown_path = values.get(name, values.get(SINGLE)), redacted(path)
            if array is None or np.ndim(array) != own.form.axes:
                return None
            if isinstance(array, LazyArray):  # of a grid, the middle one of its maps
                array = array[tuple(size // 2 for size in array.shape[:-2])]
                title = f"{title}: {name}" if own.form.is_picture else title
        except Outage:
            raise
        except CannotRun:  # that has its own finding
            return None
        if own.form.is_picture:
            image = thumbnails.of_array(array, values.get("palette"), depth_last=name == "volume")
            return Exhibit(redacted(title), image=image, note=shown_path) if image else None
        mask = fitted_mask(np.asarray(values[declared.mask]), array.shape) if declared.mask in values else None
        is_valid = np.ones(array.shape, bool) if mask is None else np.broadcast_to(mask.T, array.T.shape).T
        width = max(math.prod(own.form.channel_shape), 1)  # where there are too many channels, of the first group
        numbers, is_valid = (a.reshape(len(array), -1)[:, :width][:, channels] for a in (array, is_valid))
        numbers = np.abs(numbers) if numbers.dtype.kind == "c" else numbers.astype(float)
        is_timed = mask is not None or not declared.shape or not declared.shape[0].isdigit() or self.rates(path, name)
        rate = self._rate(name, file) if is_timed else None
        unit = own.form.unit or declared.unit
        panel = charts.lines(numbers, is_valid, rate, unit or name)
        labels = [redacted(_channel_name(own.form, declared, at)) for at in channels] if own.form.channel_shape else []
        sound = sounds.of_samples(array, rate) if rate and self.is_sound(path) else None
        note = shown_path
        if len(channels) < width:
            note += f". {len(channels)} of {width} channels"
        if not is_valid.all():
            note += ". Grey frames are masked"
        if (is_valid & ~np.isfinite(numbers)).any():
            note += ". Red frames hold NaN or infinity"
        if sound and rate and len(array) > rate * sounds.LONGEST_SECONDS:
            note += f". The player has the first {sounds.LONGEST_SECONDS} s"
        return Exhibit(redacted(title), panel, sound=sound, note=note, legend=list(zip(COLOURS, labels, strict=False)))


def _named(labels: Labels, file: int) -> str:
    value = labels.values[labels.codes[file]]
    return str(value) if labels.name == "folder" else f"{labels.name.strip('`')} {value}"


def _channel_name(form: Form, declared: Field, channel: int) -> str:
    """Such as `LASI[2]`, or `grf[0, 2]` where neither the file nor the source names its channels."""
    first, *others = map(int, np.unravel_index(channel, form.channel_shape))
    names = form.channel_names or declared.channels
    if first < len(names) and names[first]:
        return names[first] + (str(others) if others else "")
    return f"{declared.name}{[first, *others]}"


def _liveliest(signal: Signal, row: int) -> list[int]:
    """The channels that move most. Of points in space, the coordinates of the one that does."""
    spreads, shape = np.nan_to_num(signal.spread[row]), signal.found.form.channel_shape
    if len(shape) > 1 and 0 < shape[-1] <= _MOST_LINES and len(spreads) > _MOST_LINES + 2:
        first = shape[-1] * int(spreads.reshape(-1, shape[-1]).sum(1).argmax())
        return list(range(first, first + shape[-1]))
    return sorted(np.argsort(-spreads, kind="stable")[:_MOST_LINES].tolist())


def _most_unlike(signal: Signal, row: int, other: int) -> list[int]:
    """The channels in which two files differ most. Where they are equal, those that move most."""
    with np.errstate(all="ignore"):
        scale = signal.size[other] + np.nanmax(signal.size[other], initial=0) / 100 + 1e-30
        unlike = sum(np.abs(trait[row] - trait[other]) for trait in (signal.mean, signal.spread, signal.reach)) / scale
        is_flat = signal.is_flat[row] & ~signal.is_flat[other] & ~signal.is_dead[row]
    valid = signal.found.channels[row, 0]
    has_gaps = (valid < valid.max()) & (signal.found.each.nan[row] + signal.found.each.infinite[row] > 0)
    is_odd = np.nan_to_num(unlike, nan=np.inf) > 3
    if not is_odd.any():
        is_odd = is_flat if is_flat.any() else has_gaps
    order = np.lexsort((-np.nan_to_num(np.fmax(signal.reach[row], signal.reach[other])), ~is_odd))
    return sorted(order[: min(int(is_odd.sum()) or _MOST_LINES, _MOST_LINES)].tolist())
