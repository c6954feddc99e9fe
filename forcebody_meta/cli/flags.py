"""The arguments and flags that several commands share. Each is a decorator."""

from functools import partial
from pathlib import Path

import click
from click import argument, option

PATH = click.Path(path_type=Path)
flag = partial(option, is_flag=True)


def _reasons_by_code(context: click.Context, parameter: click.Parameter, items: tuple[str, ...]) -> dict[str, str]:
    return {code: reason for code, _, reason in (item.partition("=") for item in items)}


any_release = partial(
    argument, help="A folder, a Croissant file or its URL, a Hub page, hf://datasets/OWNER/NAME@REV or s3://."
)
data_folder = option("--data", type=PATH, help="The folder that holds the data, if it lies elsewhere.")
any_data = option("--data", help="The folder, s3:// or gs:// prefix of the data, if it lies elsewhere.")
scheduler = option("--scheduler", metavar="ADDRESS", help="Read the files on this Dask cluster.")
as_json = flag("--json", "as_json", help="Print one JSON object.")
jobs = option("--jobs", type=int, help="Processes to use. Default: one a core.")
force = flag("--force", help="Replace files that are in the way.")
follow_links = flag("--follow-links", help="Follow links that lead out of the release.")
quick = flag("--quick", help="Hash nothing, and load only the first records.")
full = flag("--full", help="Have mlcroissant yield every record. It is slow.")
profile = option("--profile", help="Add a venue's rules: neurips.")
ignore = option(
    "--ignore",
    metavar="CODE=REASON",
    multiple=True,
    callback=_reasons_by_code,
    help="Turn a code's findings into notes.",
)
fetch = option(
    "--fetch", metavar="[N|all]", default="0", help="Download the files that are not at hand: all, or N of each set."
)
allow_private = flag("--allow-private", help="With --fetch: also from addresses that are not public.")
source_out = option("-o", "--output", type=PATH, help="The source to write. Default: dataset.yaml beside the data.")
max_records = option("--max-records", type=int, metavar="N", help="Compare at most this many records of each set.")
new_folder = option("-o", "--output", type=PATH, required=True, help="A new folder.")
partial_data = flag("--partial", help="Take what is there, if rows or files of the release are absent.")
allow_template = flag("--allow-template", help="Run the source's own card template.")
hub = option("--hub", metavar="OWNER/NAME", help="The Hub repository that it will live in.")
