"""A source as frozen, typed values. A field has the name of its key, which metadata/source.schema.json explains."""

from dataclasses import fields

from msgspec import Struct, field

from forcebody_meta.core.model import Json
from forcebody_meta.core.names import entry_for
from forcebody_meta.core.reading import Reading

Words = str | list[str] | None  # written out as they were given, as one text or as a list
Globs = tuple[str, ...] | dict[str, tuple[str, ...]]  # patterns, or those of each split


class AgentSpec(Struct, frozen=True, kw_only=True):
    name: str = ""
    type: str | None = None
    affiliation: str = ""
    orcid: str = ""
    url: str = ""
    email: str = ""


class LicenceSpec(Struct, frozen=True, kw_only=True):
    name: str = ""
    url: str = ""


class DatasetSpec(Struct, frozen=True, kw_only=True):
    """A source that lacks a required key has its finding. The defaults let its other mistakes be found too."""

    name: str = ""
    version: str = "0.0.0"
    license: tuple[str | LicenceSpec, ...] | None = None
    title: str | None = None
    description: str = ""
    hub: str | None = None
    url: str | None = None
    published: str | None = None
    created: str | None = None
    modified: str | None = None
    keywords: tuple[str, ...] = ()
    languages: Words = None
    same_as: Words = None
    creators: tuple[AgentSpec, ...] = ()
    publisher: AgentSpec | None = None
    doi: str = ""
    usage: tuple[str, ...] = ()
    citation: str | None = None


class HostingSpec(Struct, frozen=True, kw_only=True):
    revision: str | None = None
    endpoint: str | None = None
    base_url: str | None = None
    relative: bool = False


class Described(Struct, frozen=True, kw_only=True):
    """What columns and the fields of recordings have in common."""

    description: str = ""
    unit: str = ""
    frame: str = ""
    mask: str = ""
    flag: str = ""
    representation: str = ""
    skeleton: str = ""
    shape: tuple[str, ...] | None = None
    range: tuple[str, ...] = ()  # this and the next as typed: the field's type says what they mean
    values: tuple[str, ...] = ()
    nan: bool | None = None


class ColumnSpec(Described, frozen=True, kw_only=True):
    type: str | None = None
    references: str | None = None
    role: str = ""
    missing: tuple[str, ...] = ()
    date_format: str | None = None
    first_year: int | None = None
    rate: int | float | str | None = None
    id: str | None = None


class FieldSpec(Described, frozen=True, kw_only=True):
    dtype: str = ""
    optional: bool = False


class SplitsSpec(Struct, frozen=True, kw_only=True):
    by: str | None = None
    group: str | None = None
    files: dict[str, str] = field(default_factory=dict)
    where: dict[str, str] = field(default_factory=dict)
    lists: dict[str, str] = field(default_factory=dict)
    rename: dict[str, str] = field(default_factory=dict)


def patterns_of(globs: Globs) -> list[str]:
    return [pattern for patterns in globs.values() for pattern in patterns] if isinstance(globs, dict) else list(globs)


class AnnotationsSpec(Struct, frozen=True, kw_only=True):
    format: str = ""
    files: Globs = ()
    classes: tuple[str, ...] = ()


class DeriveSpec(Struct, frozen=True, kw_only=True):
    files: dict[str, str] = field(default_factory=dict)
    columns: dict[str, str] = field(default_factory=dict)
    lengths: dict[str, str] = field(default_factory=dict)
    scalars: tuple[str, ...] = ()
    images: Globs = ()
    annotations: dict[str, AnnotationsSpec] = field(default_factory=dict)
    masks: dict[str, tuple[str, ...]] = field(default_factory=dict)
    folders: tuple[str, ...] = ()
    texts: dict[str, str] = field(default_factory=dict)
    runs: tuple[str, ...] = ()
    episodes: str | None = None
    tasks: str | None = None
    lines: dict[str, str] = field(default_factory=dict)
    lists: dict[str, str] = field(default_factory=dict)

    @property
    def patterns(self) -> dict[str, str]:
        return self.files | self.texts | self.lines

    @property
    def is_of_images(self) -> bool:
        return bool(self.images or self.annotations or self.masks)

    @property
    def is_of_episodes(self) -> bool:
        return bool(self.episodes or self.tasks)

    @property
    def needs_parquet(self) -> bool:
        return (
            bool(self.runs) or self.is_of_episodes or self.is_of_images or bool(self.texts or self.lines or self.lists)
        )

    @property
    def extension(self) -> str:
        return ".parquet" if self.needs_parquet else ".csv"


class TableSpec(Struct, frozen=True, kw_only=True):
    path: str | None = None
    description: str = ""
    key: tuple[str, ...] = ()
    config: str | None = None
    tasks: tuple[str, ...] = ()
    splits: SplitsSpec = SplitsSpec()
    columns: dict[str, ColumnSpec] = field(default_factory=dict)
    derive: DeriveSpec | None = None
    reading: Reading = Reading()  # its keys stand among the others

    @property
    def is_its_splits(self) -> bool:
        """Whether the split files are the table itself, and no copies of its rows."""
        return self.path is None and self.derive is None

    def column(self, header: str) -> ColumnSpec:
        """Its own entry, or else that of the first pattern that it fits."""
        return entry_for(header, self.columns, ColumnSpec())


class SetSpec(Struct, frozen=True, kw_only=True):
    """An entry of `arrays` or of `files`."""

    path: str | None = None
    glob: tuple[str, ...] = ()
    id: str | None = None
    description: str | None = None
    row: str | None = None
    optional: bool = False
    span: tuple[str, ...] = ()
    dims: dict[str, str | int | list[int]] = field(default_factory=dict)
    rate: int | float | str | None = None
    fields: dict[str, FieldSpec] = field(default_factory=dict)
    records: bool | None = None
    media_type: str | None = None
    labels: str | None = None
    format: str | None = None
    reading: Reading = Reading()  # of a table for each trial; its keys stand among the others

    def field(self, name: str) -> FieldSpec:
        """Its own entry, or else that of the first pattern that it fits."""
        return entry_for(name, self.fields, FieldSpec())


class ExclusionSpec(Struct, frozen=True, kw_only=True):
    pattern: str = ""
    optional: bool = False


class StatedSpec(Struct, frozen=True, kw_only=True):
    value: int | str | None = None
    source: str = ""


class OriginSpec(Struct, frozen=True, kw_only=True):
    name: str = ""
    url: str = ""
    description: str = ""
    license: str = ""
    creator: str = ""


class ActivitySpec(Struct, frozen=True, kw_only=True):
    name: str = ""
    type: str = ""
    description: str = ""
    date: str = ""


class ProvenanceSpec(Struct, frozen=True, kw_only=True):
    sources: tuple[OriginSpec, ...] = ()
    activities: tuple[ActivitySpec, ...] = ()


class SectionSpec(Struct, frozen=True, kw_only=True):
    title: str = ""
    body: str = ""
    after: str | None = None


class CardSpec(Struct, frozen=True, kw_only=True):
    tags: tuple[str, ...] = ()
    task_categories: tuple[str, ...] = ()
    default_config: str | None = None
    configs: tuple[Json, ...] = ()
    media: bool = True
    key_figures: dict[str, str] = field(default_factory=dict)
    sections: tuple[SectionSpec, ...] = ()
    body: str | None = None
    template: str | None = None
    pictures: dict[str, dict[str, str]] = field(default_factory=dict)
    front_matter: Json = field(default_factory=dict)


class OutputsSpec(Struct, frozen=True, kw_only=True):
    sha256sums: bool = False
    twins: bool = True
    statistics: bool = True
    ranges: bool = False


class SourceSpec(Struct, frozen=True, kw_only=True):
    dataset: DatasetSpec = DatasetSpec()
    hosting: HostingSpec = HostingSpec()
    tables: dict[str, TableSpec] = field(default_factory=dict)
    arrays: dict[str, SetSpec] = field(default_factory=dict)
    files: dict[str, SetSpec] = field(default_factory=dict)
    exclude: tuple[ExclusionSpec, ...] = ()
    stated: dict[str, StatedSpec] = field(default_factory=dict)
    figures: dict[str, str] = field(default_factory=dict)
    expect: tuple[str, ...] = ()
    rai: Json = field(default_factory=dict)
    provenance: ProvenanceSpec = ProvenanceSpec()
    card: CardSpec = CardSpec()
    outputs: OutputsSpec = OutputsSpec()
    croissant: Json = field(default_factory=dict)
    anonymous: Json = field(default_factory=dict)
    ignore: dict[str, str] = field(default_factory=dict)
    accept: tuple[Json, ...] = ()
    imported: dict[str, str] = field(default_factory=dict)

    @property
    def exclusions(self) -> tuple[str, ...]:
        return tuple(entry.pattern for entry in self.exclude)


READING_KEYS = {key.name for key in fields(Reading)} - {"columns"}
