"""The review page: one HTML file, with no script and no request. All text from the release is escaped."""

import difflib
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import jinja2
from markupsafe import Markup

from forcebody_meta.core.codes import topic_of
from forcebody_meta.core.findings import Finding, Report
from forcebody_meta.core.limits import MIB
from forcebody_meta.core.model import Field, FileSet, Json, RecordSet, Release, plain_text, shape_text
from forcebody_meta.core.resources import bundled
from forcebody_meta.core.text import as_list, counted, human_size
from forcebody_meta.core.vocabulary import NEURIPS_FIELDS, RAI, rai_title
from forcebody_meta.data.inspection import Inspection
from forcebody_meta.data.pictures.canvas import STYLE
from forcebody_meta.data.privacy import PrivacyFilter
from forcebody_meta.data.profiles.cohort import Labels
from forcebody_meta.data.recordings.values import read_fields
from forcebody_meta.data.tables.table import Table

from . import prose_html
from . import sets as page_sets
from . import splits as page_splits
from . import tables as page_tables
from .anchors import Anchors
from .boxes import boxed_images
from .cells import share
from .exhibits import Exhibit, Recordings
from .findings import groups_of
from .offending import Offences
from .previews import is_sound, with_personal_pixels
from .verdict import rule_lists, verdict_of

_PROV_TITLES = {"prov:wasDerivedFrom": "Sources", "prov:wasGeneratedBy": "Activities"}
_FACTS = {"creator": "By", "license": "Licence", "datePublished": "Published", "url": "Home"}
_EMBEDDED = re.compile(r"(data:\w+/[\w.+-]+;base64,[A-Za-z0-9+/=]+)")
_PICTURE_BYTES = 2 * MIB  # for all sets together. Findings have as much for images, and half of it for plots


def render_page(report: Report, release: Release, inspection: Inspection | None, extras: Json) -> str:
    """`extras` has the `sizes` of files by path, the `members` and `set_sizes` by id, any `changes`, the `shortcuts`
    that flags took, the `account` of a folder without a Croissant file, and the count of `metadata_files`."""
    privacy = PrivacyFilter.of(inspection.contents) if inspection else PrivacyFilter()
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(bundled("templates/review")),
        finalize=partial(_filtered, privacy),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    anchor = Anchors(privacy)
    environment.filters |= {"size": human_size, "shape": shape_text, "number": "{:,}".format, "counted": counted}
    environment.filters |= {"markdown": prose_html.block, "inline_markdown": prose_html.inline, "share": share}
    environment.globals |= {"word_diff": _word_diff, "chart_style": STYLE, "anchor": anchor}
    about, data = release.about, _Data(report, inspection, privacy, _PICTURE_BYTES // 2, _PICTURE_BYTES)
    withheld = with_personal_pixels(report.findings)
    offences = Offences(inspection, privacy, withheld, _PICTURE_BYTES) if inspection else None
    makeups = page_splits.makeups(inspection, privacy) if inspection else []
    unsplit = [entry for entry in data.tables if all(entry[0].name != makeup.name for makeup in makeups)]
    keys = dict.fromkeys([*NEURIPS_FIELDS, *(f"rai:{key}" for key in RAI)])
    return environment.get_template("page.html.j2").render(
        report=report,
        release=release,
        verdict=verdict_of(report, extras["shortcuts"]),
        groups=groups_of(report, anchor, offences, data.beside),
        rule_lists=rule_lists(report),
        facts={label: ", ".join(map(plain_text, as_list(about[key]))) for key, label in _FACTS.items() if key in about},
        description=plain_text(about.get("description")),
        rai=[
            {
                "title": _PROV_TITLES.get(key) or rai_title(key),
                "minimal": key in NEURIPS_FIELDS,
                "texts": _texts(about.get(key)),
            }
            for key in keys
        ],
        unlisted=_unlisted(release, extras),
        makeups=makeups,
        charts=page_tables.composition(unsplit, privacy),
        tables=[page_tables.summary(record_set, table, privacy) for record_set, table in data.tables],
        boxed=list(boxed_images(inspection.contents, privacy)) if inspection else [],
        sets=[data.of_set(own) for own in release.file_sets if own.holds_arrays or own.id in data.recordings],
        **extras,
    )


def _unlisted(release: Release, extras: Json) -> list[str]:
    """The files here that the release does not name, such as its Croissant file."""
    named = {file.path for file in release.files}.union(*extras["members"].values())
    return [path for path in extras["sizes"] if path not in named]


def _filtered(privacy: PrivacyFilter, value: object) -> object:
    """Everything that the template prints passes here. Text that is shortened first must be filtered before that."""
    if isinstance(value, Markup):
        return Markup(_around_pictures(privacy, str(value)))
    return _around_pictures(privacy, value) if isinstance(value, str) else value


def _around_pictures(privacy: PrivacyFilter, text: str) -> str:
    """Base64 is long, and would match by chance."""
    pieces = _EMBEDDED.split(text)
    pieces[::2] = map(privacy.text, pieces[::2])
    return "".join(pieces)


@dataclass
class _Data:
    """The parts of the page that read the data. Pictures stop when their room is used up."""

    report: Report
    inspection: Inspection | None
    privacy: PrivacyFilter
    room_beside_findings: int
    room_for_sets: int

    @cached_property
    def tables(self) -> list[tuple[RecordSet, Table]]:
        return [entry for entry in self.inspection.tables if entry[0].inline is None] if self.inspection else []

    @cached_property
    def recordings(self) -> Mapping[str, Recordings]:
        if self.inspection is None:
            return {}
        read, rates = partial(_read, self.inspection), partial(_stated_rate, self.inspection)
        sounds, findings = partial(is_sound, self.inspection), self.report.findings
        return {id: Recordings(own, read, rates, sounds, findings) for id, own in self.inspection.cohorts.items()}

    def beside(self, finding: Finding) -> list[Exhibit]:
        is_about_values = topic_of(finding.code) == "Values" or finding.code in (
            "split-leak",
            "personal-data",
            "secret",
        )
        if self.room_beside_findings <= 0 or not is_about_values:
            return []
        if self.privacy.hides_field(finding.field or ""):
            return []
        found = [exhibit for own in self.recordings.values() for exhibit in own.beside(finding)]
        for record_set, table in self.tables:
            if finding.file in (table.label, *record_set.paths) and not self.privacy.hides_column(
                table, finding.field or ""
            ):
                unit = next((field.unit for field in record_set.fields if field.header == finding.field), "")
                found += page_tables.beside(finding, table, unit)
        for own in self.recordings.values() if not found else ():
            if finding.field in own.cohort.profile.scalars and finding.file in own.cohort.paths:
                scalars = own.cohort.scalars_table([str(finding.field)])
                found += page_tables.beside(finding, scalars, own.cohort.field(str(finding.field)).unit)
        self.room_beside_findings -= _size(found)
        return found

    def of_set(self, file_set: FileSet) -> Json:
        shown: Json = {"set": file_set, "fields": [(field, None) for field in file_set.fields]}
        shown |= {"plots": [], "thumbnails": [], "balance": [], "crossing": None, "left_out": 0}
        if (own := self.recordings.get(file_set.id)) is None:
            return shown
        profile = own.cohort.profile
        fields = file_set.fields or [Field(name, shape=None) for name in (*profile.arrays, *profile.scalars)]
        shown["fields"] = [(field, page_sets.field_values(own.cohort, field.name, self.privacy)) for field in fields]
        if self.room_for_sets > 0:
            shown |= {"plots": list(own.fields()), "thumbnails": list(own.thumbnails()), "balance": list(own.balance())}
            if video := _video_field(self.inspection, own.cohort.paths):
                shown["thumbnails"] += own.frames(video)
            self.room_for_sets -= _size([*shown["thumbnails"], *(one for _, plots in shown["plots"] for one in plots)])
        if file_set.row:  # the composition of its table shows it
            shown["balance"] = []
        elif own.is_media and own.classes and own.cohort.splits:
            shown |= {"crossing": _by_split(own.classes, own.cohort.splits), "balance": []}
        return shown | {"left_out": own.drawable - len(shown["plots"])}


def _by_split(classes: Labels, splits: Sequence[str | None]) -> page_splits.Crossing:
    named = Labels.of("split", [split or "(none)" for split in splits])
    return page_splits.crossing(classes.name, classes.values, classes.codes, named.values, named.codes)


def _read(inspection: Inspection, path: str, names: Iterable[str]) -> dict[str, Any]:
    layout = inspection.contents.facts[path].layout
    own = {name for name, _, _ in layout.fields()} if layout else set()
    return read_fields(inspection.recording(path), [name for name in names if name in own])


def _video_field(inspection: Inspection | None, paths: Iterable[str]) -> str | None:
    layouts = (inspection.contents.facts[path].layout for path in paths) if inspection else ()
    stated = next((layout.said() for layout in layouts if layout), {})
    return next((name for name, said in stated.items() if said.is_video), None)


def _stated_rate(inspection: Inspection, path: str, name: str) -> float | None:
    layout = inspection.contents.facts[path].layout
    return said.rate if layout and (said := layout.said().get(name)) else None


def _size(exhibits: Iterable[Exhibit]) -> int:
    return sum(
        len(one.image or one.sound or "") + sum(map(len, one.panel.parts if one.panel else ())) for one in exhibits
    )


def _texts(value: Any) -> list[str]:
    def one(item: Any) -> str:
        detail = plain_text(item.get("description") or item.get("sc:description")) if isinstance(item, dict) else ""
        return ": ".join(dict.fromkeys(filter(None, [plain_text(item), detail])))

    return [text for text in map(one, as_list(value)) if text.strip()]


def _word_diff(old: str, new: str) -> list[tuple[str, str]]:
    """Pieces of text, each `same`, `del` or `ins`. Long runs of the same are cut."""
    unit = r"\S+\s*" if len(old) + len(new) < 20_000 else r".+\n*"
    before, after = re.findall(unit, old), re.findall(unit, new)
    pieces = []
    for tag, i, j, k, m in difflib.SequenceMatcher(None, before, after).get_opcodes():
        if tag == "equal":
            same = "".join(before[i:j])
            pieces.append(("same", same if len(same) < 160 else f"{same[:60]} … {same[-60:]}"))
        else:
            pieces += [("del", "".join(before[i:j])), ("ins", "".join(after[k:m]))]
    return [(kind, text) for kind, text in pieces if text]
