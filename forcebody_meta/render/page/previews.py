"""A file that a finding is about, to be seen or heard."""

from collections.abc import Iterable
from dataclasses import dataclass

from forcebody_meta.core.findings import CannotRun, Finding, Outage
from forcebody_meta.core.personal_fields import PIXEL_ADMISSIONS
from forcebody_meta.data.inspection import Inspection
from forcebody_meta.data.pictures import sounds, thumbnails
from forcebody_meta.data.recordings.access import format_for
from forcebody_meta.data.recordings.values import read_fields
from forcebody_meta.formats.datasets_view import AUDIO, IMAGES

_SIDE = 240
_MOST_BYTES = 1 << 25  # of a file that is read for this


@dataclass(frozen=True)
class Preview:
    image: str | None = None
    sound: str | None = None
    svg: str | None = None
    caption: str = ""

    @property
    def size(self) -> int:
        return len(self.image or self.sound or self.svg or "")


def with_personal_pixels(findings: Iterable[Finding]) -> set[str | None]:
    """The files whose headers say that they show text or a face."""
    admitted = (finding for finding in findings if finding.field in PIXEL_ADMISSIONS and not finding.ignored)
    return {path for finding in admitted for path in (finding.file, *finding.also)}


def is_sound(inspection: Inspection, path: str) -> bool:
    format = format_for(path, inspection.contents.facts[path].kind.format)
    return bool(format and format.datasets == AUDIO)


def preview_of(inspection: Inspection, path: str) -> Preview | None:
    """None for a file that is no image or sound, or cannot be read."""
    facts = inspection.contents.facts.get(path)
    format = facts and format_for(path, facts.kind.format)
    if not facts or not facts.layout or not format or format.datasets not in (IMAGES, AUDIO):
        return None
    if inspection.contents.store.size_of(path) > _MOST_BYTES:
        return None
    names = {name for name, _, _ in facts.layout.fields()}.intersection([format.main, "palette"])
    try:
        values = read_fields(inspection.recording(path), names)
    except Outage:
        raise
    except CannotRun:  # that has its own finding
        return None
    array, stated = values.get(format.main), facts.layout.said().get(format.main)
    if array is None or not array.size:
        return None
    if format.datasets == AUDIO:
        return Preview(sound=sounds.of_samples(array, stated.rate)) if stated and stated.rate else None
    image = thumbnails.of_array(array, values.get("palette"), side=_SIDE)
    return Preview(image=image) if image else None
