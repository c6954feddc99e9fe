"""The arguments and flags that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Release = Annotated[
    str, Argument(help="A folder, a Croissant file or its URL, a Hub page, hf://datasets/OWNER/NAME@REV or s3://.")
]
Data = Annotated[Path | None, Option(help="The folder that holds the data, if it lies elsewhere.")]
AnyData = Annotated[str | None, Option(help="The folder, s3:// or gs:// prefix of the data, if it lies elsewhere.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Read the files on this Dask cluster.")]
AsJson = Annotated[bool, Option("--json", help="Print one JSON object.")]
Jobs = Annotated[int | None, Option(help="Processes to use. Default: one a core.")]
Force = Annotated[bool, Option("--force", help="Replace files that are in the way.")]
FollowLinks = Annotated[bool, Option("--follow-links", help="Follow links that lead out of the release.")]
Quick = Annotated[bool, Option("--quick", help="Hash nothing, and load only the first records.")]
Full = Annotated[bool, Option("--full", help="Have mlcroissant yield every record. It is slow.")]
Profile = Annotated[str | None, Option(help="Add a venue's rules: neurips.")]
Ignore = Annotated[list[str] | None, Option(metavar="CODE=REASON", help="Turn a code's findings into notes.")]
Fetch = Annotated[
    str, Option(metavar="[N|all]", help="Download the files that are not at hand: all, or N of each set.")
]
AllowPrivate = Annotated[bool, Option("--allow-private", help="With --fetch: also from addresses that are not public.")]
SourceOut = Annotated[
    Path | None, Option("-o", "--output", help="The source to write. Default: dataset.yaml beside the data.")
]
MaxRecords = Annotated[int | None, Option(metavar="N", help="Compare at most this many records of each set.")]
NewFolder = Annotated[Path, Option("-o", "--output", help="A new folder.")]
Partial = Annotated[bool, Option("--partial", help="Take what is there, if rows or files of the release are absent.")]
AllowTemplate = Annotated[bool, Option("--allow-template", help="Run the source's own card template.")]
Hub = Annotated[str | None, Option(metavar="OWNER/NAME", help="The Hub repository that it will live in.")]


def reasons_by_code(ignore: list[str] | None) -> dict[str, str]:
    return {code: reason for code, _, reason in (item.partition("=") for item in ignore or ())}
