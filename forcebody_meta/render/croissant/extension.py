"""What croissant.json records under `forcebodyMeta`, for `check` and `load`."""

from msgspec import structs

from forcebody_meta.core.build_info import BuildInfo, FileSetInfo, SplitsInfo, TableInfo
from forcebody_meta.core.model import Link, Release, Splits


def build_info_of(release: Release) -> BuildInfo:
    tables = {
        table.name: TableInfo(
            paths=table.paths,
            options=table.options,
            twin=table.twin,
            respelt=table.is_twin_cast,
            rows=table.rows,
            splits=None if table.splits == Splits() else SplitsInfo(**vars(table.splits)),
            references={name: str(link) for name, link in table.references.items()},
        )
        for table in release.record_sets
    }
    file_sets = {
        file_set.id: FileSetInfo(
            name=file_set.name,
            count=file_set.count,
            arrays=file_set.holds_arrays,
            format=file_set.format,
            options=file_set.options,
            labels=file_set.labels,
            row=str(file_set.row) if file_set.row else None,
            span=file_set.span,
            optional=file_set.optional,
            dims={symbol: str(size) if isinstance(size, Link) else size for symbol, size in file_set.dims.items()},
        )
        for file_set in release.file_sets
    }
    return structs.replace(
        release.build_info or BuildInfo(), tables=tables, file_sets=file_sets, figures=release.ledger
    )
