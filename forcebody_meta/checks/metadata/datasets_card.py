"""Cards under which `datasets.load_dataset` fails, or gives something else than the data."""

from collections.abc import Iterator, Sequence

from forcebody_meta.checks.evidence import Metadata
from forcebody_meta.checks.registry import rule
from forcebody_meta.checks.results import Examined, Results, Skipped
from forcebody_meta.core.codes import Code
from forcebody_meta.core.findings import Finding
from forcebody_meta.core.model import CARD, MD5SUMS, SHA256SUMS
from forcebody_meta.core.text import as_list, listing
from forcebody_meta.croissant.card import Card
from forcebody_meta.croissant.schema import is_schema_name
from forcebody_meta.formats.datasets_view import AUDIO, IMAGES, VIDEOS, builder_of, guessed_files, is_metadata
from forcebody_meta.storage.paths import SortedPaths, is_safe

from .card import card_of

_NAME_THE_DATA = "Name the data's files under `configs`; in a source, set `card.media: true`."


def misleads_datasets(card: Card, paths: Sequence[str], croissant: str | None) -> Iterator[Finding]:
    def fault(message: str, fix: str) -> Finding:
        return Finding("card-misleads-datasets", message, CARD, field="configs", fix=fix)

    in_order = SortedPaths(paths)
    configs = {
        str(entry.get("config_name")): _files(entry, in_order)
        for entry in as_list(card.front.get("configs"))
        if isinstance(entry, dict)
    }
    if not card.front.get("configs"):
        taken = guessed_files(paths)
        if ours := _metadata_among(taken, croissant):
            yield fault(f"It has no configs, so `datasets` takes {listing(ours)} for data.", _NAME_THE_DATA)
    kinds = {}
    for name, files in ((name, files) for name, files in configs.items() if files):
        kinds[name] = {builder for path in files if (builder := builder_of(path)) is not None}
        if not kinds[name] and builder_of(files[0].lower()):
            message = f"`datasets` passes over {files[0]} in the config `{name}`, as its extension has capitals."
            yield fault(message, "Rename the file.")
        elif len(configs) == 1 and _metadata_among(files, croissant) == files:
            yield fault(f"Its only config, `{name}`, gives {files[0]} and not the data.", _NAME_THE_DATA)
        elif all(map(is_metadata, files)) and {IMAGES, AUDIO, VIDEOS} & set(map(builder_of, guessed_files(paths))):
            message = f"The config `{name}` has only {files[0]}, so `datasets` gives the rows without their media."
            yield fault(message, "Add the images or sounds to its `data_files`.")
    plain = {name: kind for name, kind in kinds.items() if len(kind) == 1 and kind != {""}}
    first = next(iter(kinds), "")
    if first in plain and (others := [name for name, kind in plain.items() if kind != plain[first]]):
        message = f"`datasets` reads every config as it does `{first}`, so it misreads {listing(others)}."
        yield fault(message, "Give all configs files of one format, such as Parquet.")


def _metadata_among(paths: Sequence[str], croissant: str | None) -> list[str]:
    return [path for path in paths if path in (croissant, MD5SUMS, SHA256SUMS) or is_schema_name(path)]


def _files(entry: dict, paths: SortedPaths) -> list[str]:
    splits = as_list(entry.get("data_files"))
    patterns = [str(p) for files in splits for p in as_list(files.get("path") if isinstance(files, dict) else files)]
    folder = f"{entry['data_dir']}/" if entry.get("data_dir") else ""
    return sorted({path for p in patterns if is_safe(folder + p) for path in paths.matching(folder + p)})


@rule(
    Code(
        "card-misleads-datasets",
        "warning",
        "`datasets` would fail, or load something else than the data.",
        "Name the data's files under `configs`.",
    ),
    sees=Metadata,
)
def datasets_loads_the_data(seen: Metadata) -> Results:
    if seen.paths is None:
        raise Skipped("the data is not at hand")
    yield from misleads_datasets(card_of(seen), seen.paths, seen.file)
    yield Examined(1, "card")
