"""Every output, in order: each is hashed by those that follow it."""

import io
from collections.abc import Callable
from dataclasses import replace

from msgspec import structs

from forcebody_meta.core.build_info import BuildInfo
from forcebody_meta.core.model import (
    CARD,
    CROISSANT,
    MD5SUMS,
    SHA256SUMS,
    Field,
    FileObject,
    RecordSet,
    Release,
    schema_name,
)
from forcebody_meta.core.reading import Reading
from forcebody_meta.core.text import claim, slug
from forcebody_meta.core.workers import threads
from forcebody_meta.croissant.sums import render_sums
from forcebody_meta.data.tables.mlcroissant_forms import mlcroissant_table
from forcebody_meta.data.tables.reader import read_table
from forcebody_meta.data.tables.table import Table
from forcebody_meta.formats.registry import media_type
from forcebody_meta.render.card.body import render_card
from forcebody_meta.render.card.configs import generated_configs, states_configs
from forcebody_meta.render.card.data_files import Config
from forcebody_meta.render.card.files_config import config_without_tables
from forcebody_meta.render.croissant.document import render_croissant
from forcebody_meta.source.log import Log
from forcebody_meta.source.resolve.record_sets import TWINS
from forcebody_meta.source.resolve.release import Resolved

from .schema import render_schema, schema_columns
from .stage import Output, Stage

_ENCODERS = 3


class _Outputs:
    """The files made so far, and the release as it lists them."""

    def __init__(self, resolved: Resolved, stage: Stage) -> None:
        self.resolved, self.stage = resolved, stage
        self.files = list(resolved.release.files)
        self.made: dict[str, Output] = {}
        self.parquet: dict[str, Table] = {}  # still to write

    def add(self, path: str, content: bytes) -> None:
        self.made[path] = self.stage.text(path, content)

    def add_parquet(self, path: str, table: Table, description: str = "") -> None:
        self.parquet.setdefault(path, table)
        if all(file.path != path for file in self.files):
            id = claim(slug(path, "./-"), {file.id for file in self.files})
            self.files.append(FileObject(id, path, self.resolved.hosting.url(path), (media_type(path),), description))

    def add_copies(self, configs: dict[str, Config]) -> None:
        for path, (label, rows) in (copy for config in configs.values() for copy in config.copies.items()):
            self.add_parquet(path, rows, f"The rows of `{label}` as Parquet, for the `datasets` library.")

    def add_card_and_parquet(self, card: Callable[[], bytes]) -> None:
        """The card is rendered meanwhile, as it states no digest."""
        with threads(_ENCODERS) as encoders:
            longest_first = sorted(self.parquet.items(), key=lambda item: -(item[1].known_rows or 0))
            written = {path: encoders.submit(self.stage.parquet, path, table) for path, table in longest_first}
            self.add(CARD, card())
            self.made |= {path: written[path].result() for path in self.parquet}

    def add_schema(self, release: Release) -> tuple[RecordSet, Table] | None:
        path, content = schema_name(release.version), render_schema(release)
        self.add(path, content)
        columns = schema_columns(release)
        options = {"header_row": 1, "delimiter": ",", "skip_footer": 0}
        reading = Reading.from_json(options).with_types(dict.fromkeys(columns, "text"))
        table = read_table(lambda _: io.BytesIO(content), [path], replace(reading, guesses=False))
        if not table.rows:
            return None
        name = claim("schema", {*release.tables, *(s.name for s in release.file_sets), *(f.id for f in self.files)})
        fields = tuple(Field(n, "text", description=text, id=f"{name}/{n}", header=n) for n, text in columns.items())
        twin = f"{TWINS}/{name}.parquet" if table.mlcroissant_trouble else None
        if twin:
            self.add_parquet(twin, table, f"{path} as Parquet, which mlcroissant reads without altering it.")
        description = "One record for each array field and table column."
        key = ("container", "field")
        return RecordSet(
            name=name,
            fields=fields,
            description=description,
            paths=(path,),
            options=options,
            twin=twin,
            key=key,
            rows=table.rows,
        ), table

    def add_sums(self) -> None:
        listed = {path: facts.digests for path, facts in self.resolved.contents.facts.items() if facts.digests}
        listed |= {path: output.digests for path, output in self.made.items()}
        for path, algorithm in ((MD5SUMS, "md5"), (SHA256SUMS, "sha256")):
            if any(file.path == path and file.size is None for file in self.files):
                self.add(path, render_sums({name: digests[algorithm] for name, digests in listed.items()}))

    def hashed_files(self) -> tuple[FileObject, ...]:
        return tuple(
            file if output is None else replace(file, sha256=output.sha256, size=output.size)
            for file, output in ((file, self.made.get(file.path or "")) for file in self.files)
        )


def render_outputs(
    resolved: Resolved, derived: dict[str, bytes | Table], stage: Stage, log: Log, *, source_path: str | None, seal: str
) -> tuple[dict[str, Output], bytes]:
    """All outputs but croissant.json, and its text."""
    outputs, contents, release = _Outputs(resolved, stage), resolved.contents, resolved.release
    tables = dict(contents.tables)
    for path, content in (derived | resolved.pictures).items():
        if isinstance(content, Table):
            outputs.add_parquet(path, content)
        else:
            outputs.add(path, content)
    for record_set in release.record_sets:
        if record_set.twin:
            outputs.add_parquet(record_set.twin, mlcroissant_table(tables[record_set.name]))
    configs = generated_configs(resolved)
    outputs.add_copies(configs)
    schema = outputs.add_schema(release)
    if not configs and not states_configs(resolved.spec):
        written = [file.path for file in outputs.files if file.path and file.path not in contents.facts]
        configs = config_without_tables(contents, written)
        outputs.add_copies(configs)
    listed = replace(resolved, contents=replace(contents, release=replace(release, files=tuple(outputs.files))))
    outputs.add_card_and_parquet(lambda: render_card(listed, configs, log))
    outputs.add_sums()
    if schema:
        tables[schema[0].name] = schema[1]
        release = replace(release, record_sets=(*release.record_sets, schema[0]))
    build_info = structs.replace(
        release.build_info or BuildInfo(),
        source=source_path,
        seal=seal,
        outputs=tuple(outputs.made),
        schema=schema[0].name if schema else None,
    )
    release = replace(release, files=outputs.hashed_files(), build_info=build_info)
    paths = [*contents.paths, *outputs.made, CROISSANT]
    return outputs.made, render_croissant(release, tables, resolved.hosting, resolved.spec, paths)
