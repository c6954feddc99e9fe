"""The commands. Each imports its verb only when it runs."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from forcebody_meta.core.findings import CannotRun

from .ending import finish, next_command
from .flags import (
    AllowPrivate,
    AllowTemplate,
    AnyData,
    AsJson,
    Data,
    Fetch,
    FollowLinks,
    Force,
    Full,
    Hub,
    Ignore,
    Jobs,
    MaxRecords,
    NewFolder,
    Partial,
    Profile,
    Quick,
    Release,
    Scheduler,
    SourceOut,
    reasons_by_code,
)
from .output import print_json, print_report, progress_display, say

app = typer.Typer(
    help="Derive a dataset's croissant.json, card, SCHEMA and checksums from one YAML source, and prove them.\n\n"
    "Exit status: 0 no errors, 1 the release has errors, 2 could not run.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        say(f"forcebody-meta {version('forcebody-meta')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    pass


@app.command()
def demo(folder: Annotated[Path, Argument(metavar="[DIR]")] = Path("demo")) -> None:
    """Write a small synthetic dataset, build it and check it."""
    from forcebody_meta.commands.demo import SOURCE, demo

    finish(
        demo(folder),
        next_step=f"Read {folder / SOURCE} and {folder / 'README.md'}.\n"
        + next_command("review", folder, "-o", "review.html"),
    )


@app.command()
def init(
    data: Annotated[str, Argument(help="The folder that holds the data, or an s3:// or gs:// prefix.")],
    output: SourceOut = None,
    name: Annotated[str | None, Option(help="The dataset's name.")] = None,
    description: Annotated[str | None, Option(help="What it holds.")] = None,
    license: Annotated[str | None, Option(help="A Hub or SPDX id, or a URL.")] = None,
    creator: Annotated[list[str] | None, Option(help="An author. Repeat for more.")] = None,
    hub: Hub = None,
    layout: Annotated[str | None, Option(help="The layout to insist on, such as `tasks`, or `none`.")] = None,
    force: Force = False,
) -> None:
    """Draft a source from a folder."""
    from forcebody_meta.commands.init import default_source, init
    from forcebody_meta.storage.address import is_object_address

    source = output or default_source(data)
    with progress_display() as progress:
        report = init(
            data,
            source,
            name=name,
            description=description,
            license=license,
            creators=creator or (),
            hub=hub,
            layout=layout,
            force=force,
            progress=progress,
        )
    where = []
    if is_object_address(data):
        where = ["--data", data, "--out", "meta"]
    elif output:
        where = ["--data", data]
    finish(report, next_step=next_command("build", source, *where))


@app.command()
def build(
    source: Annotated[Path, Argument(help="The YAML source.")],
    data: Annotated[str | None, Option(help="The data folder, s3:// or gs:// prefix. Default: the source's.")] = None,
    out: Annotated[str | None, Option(help="Where to write. Default: the data folder.")] = None,
    check: Annotated[bool, Option("--check", help="Write nothing; exit 1 if an output is stale.")] = False,
    no_cache: Annotated[bool, Option("--no-cache", help="Read every file, and keep no cache.")] = False,
    jobs: Jobs = None,
    force: Force = False,
    anonymous: Annotated[bool, Option("--anonymous", help="Leave the authors out, and look for their traces.")] = False,
    follow_links: FollowLinks = False,
    allow_template: AllowTemplate = False,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Write the release's metadata."""
    from forcebody_meta.commands.build import build

    with progress_display() as progress:
        report = build(
            source,
            data,
            out,
            check=check,
            cache=not no_cache,
            jobs=jobs,
            force=force,
            anonymous=anonymous,
            follow_links=follow_links,
            allow_template=allow_template,
            scheduler=scheduler,
            progress=progress,
        )
    if check:
        finish(report, as_json)
    folder = data or source.parent
    written = dict.fromkeys("".join(path.partition("/")[:2]) for path in report.written)  # a folder is named once
    wrote = f"Wrote {', '.join(written)}." if written else "Every output was up to date."
    where = [out, "--data", folder] if out else [folder]
    finish(report, as_json, f"{wrote}\n" + next_command("check", *where))


@app.command()
def check(
    release: Release,
    data: AnyData = None,
    quick: Quick = False,
    full: Full = False,
    profile: Profile = None,
    anonymous: Annotated[bool, Option("--anonymous", help="Look for traces of the authors.")] = False,
    name: Annotated[list[str] | None, Option(help="With --anonymous: a further name to look for.")] = None,
    absent: Annotated[list[str] | None, Option(metavar="VALUE", help="Report every trace of this value.")] = None,
    ignore: Ignore = None,
    fetch: Fetch = "0",
    allow_private: AllowPrivate = False,
    max_records: MaxRecords = None,
    follow_links: FollowLinks = False,
    strict: Annotated[bool, Option("--strict", help="Fail on warnings and on gaps in coverage too.")] = False,
    rows: Annotated[Path | None, Option(metavar="FILE.csv", help="Write every affected row or file to this.")] = None,
    jobs: Jobs = None,
    as_json: AsJson = False,
    scheduler: Scheduler = None,
) -> None:
    """Hold a release against its data. Needs no source."""
    from forcebody_meta.commands.check import check, file_count

    with progress_display() as progress:
        report = check(
            release,
            data,
            quick=quick,
            full=full,
            profile=profile,
            anonymous=anonymous,
            names=name or (),
            absent=absent or (),
            ignore=reasons_by_code(ignore),
            fetch=file_count(fetch),
            allow_private=allow_private,
            max_records=max_records,
            strict=strict,
            rows=rows,
            follow_links=follow_links,
            jobs=jobs,
            scheduler=scheduler,
            progress=progress,
        )
    finish(report, as_json)


@app.command("import")
def import_(
    release: Release,
    output: SourceOut = None,
    link_figures: Annotated[
        bool, Option("--link-figures", help="Replace unmistakable numbers with expressions.")
    ] = False,
    data: Data = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Turn a hand-made croissant.json and card into a source."""
    from forcebody_meta.commands.importer import folder_of, import_release

    folder = folder_of(release)
    source = output or folder / "dataset.yaml"
    report = import_release(release, source, data=data, link_figures=link_figures, force=force)
    finish(report, as_json, next_command("build", source, "--data", data or folder))


@app.command()
def review(
    release: Release,
    output: Annotated[Path, Option("-o", "--output", help="The HTML file to write.")],
    against: Annotated[str | None, Option(metavar="OLD", help="Also show what changed since this release.")] = None,
    data: AnyData = None,
    quick: Quick = False,
    full: Full = False,
    profile: Profile = None,
    ignore: Ignore = None,
    fetch: Fetch = "0",
    allow_private: AllowPrivate = False,
    max_records: MaxRecords = None,
    follow_links: FollowLinks = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Write one self-contained page for a reviewer."""
    from forcebody_meta.commands.check import file_count
    from forcebody_meta.commands.review import review

    with progress_display() as progress:
        report = review(
            release,
            output,
            against=against,
            data=data,
            quick=quick,
            full=full,
            profile=profile,
            ignore=reasons_by_code(ignore),
            fetch=file_count(fetch),
            allow_private=allow_private,
            max_records=max_records,
            follow_links=follow_links,
            jobs=jobs,
            scheduler=scheduler,
            progress=progress,
        )
    say(f"{report.summary}\nWrote {output}.")
    raise typer.Exit(0 if report.ok else 1)


@app.command()
def diff(old: Release, new: Release, as_json: AsJson = False) -> None:
    """Draft a changelog, and say which version bump is needed."""
    from forcebody_meta.commands.diff import diff

    with progress_display() as progress:
        changes = diff(old, new, progress=progress)
    if as_json:
        print_json(changes.to_json())
        raise typer.Exit(0 if changes.report.ok else 1)
    say(changes.changelog)
    finish(changes.report)


@app.command()
def sample(
    source: Annotated[Path, Argument(help="The YAML source, or a built folder that holds it.")],
    output: NewFolder,
    rows: Annotated[int, Option(min=1, help="Rows of the main table to draw.")] = 50,
    by: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Stratify by this column as well as by split.")
    ] = None,
    seed: Annotated[int, Option(min=0, help="The seed of the draw.")] = 0,
    table: Annotated[str | None, Option(help="The table to draw from. Default: the first.")] = None,
    partial: Partial = False,
    anonymous: Annotated[
        bool, Option("--anonymous", help="Leave the authors out. Default: as the release does.")
    ] = False,
    data: Data = None,
    hub: Hub = None,
) -> None:
    """Write a small release, drawn from a large one."""
    from forcebody_meta.commands.sample import sample

    report = sample(
        source,
        output,
        rows=rows,
        by=by or (),
        seed=seed,
        table=table,
        partial=partial,
        anonymous=anonymous,
        data=data,
        hub=hub,
    )
    finish(report, next_step=next_command("check", output))


@app.command()
def export(
    release: Release,
    output: NewFolder,
    fields: Annotated[list[str] | None, Option(help="Array fields, separated by commas. Default: all.")] = None,
    record_set: Annotated[str | None, Option(help="The table. Default: the first that has arrays.")] = None,
    split: Annotated[str | None, Option(help="Only this split.")] = None,
    shard_size: Annotated[int, Option(min=1, metavar="MB", help="Array data in each shard.")] = 64,
    allow_pickle: Annotated[bool, Option("--allow-pickle", help="Unpickle, which runs code from the files.")] = False,
    trim: Annotated[bool, Option("--trim", help="Cut a pair of unequal length to the shorter.")] = False,
    partial: Partial = False,
    data: AnyData = None,
    hub: Hub = None,
    scheduler: Scheduler = None,
) -> None:
    """Write rows and their arrays as a release of Parquet shards."""
    from forcebody_meta.commands.export import export

    names = [name.strip() for group in fields or ["*"] for name in group.split(",")]
    with progress_display() as progress:
        report = export(
            release,
            output,
            fields=names,
            record_set=record_set,
            split=split,
            shard_size=shard_size,
            allow_pickle=allow_pickle,
            trim=trim,
            partial=partial,
            data=data,
            hub=hub,
            scheduler=scheduler,
            progress=progress,
        )
    finish(report, next_step=next_command("check", output))


@app.command()
def publish(
    release: Annotated[Path, Argument(help="A built folder.")],
    data: Data = None,
    yes: Annotated[bool, Option("--yes", "-y", help="Upload without asking.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Stop at the plan.")] = False,
    delete: Annotated[bool, Option("--delete", help="Delete remote files that the release lacks.")] = False,
    public: Annotated[bool, Option("--public", help="Make the repository public, once all is verified.")] = False,
    private: Annotated[bool, Option("--private", help="Refuse to upload if the repository is public.")] = False,
    source: Annotated[Path | None, Option(help="The YAML source. Default: the one that it was built from.")] = None,
    quick: Annotated[bool, Option("--quick", help="Compare only the first records with mlcroissant's.")] = False,
    ignore: Ignore = None,
    follow_links: FollowLinks = False,
    allow_template: AllowTemplate = False,
) -> None:
    """Check a release, upload what differs to the Hub, and pin the version."""
    from forcebody_meta.commands.publish import prepare
    from forcebody_meta.commands.publishing.gate import Candidate
    from forcebody_meta.commands.publishing.release import carry_out
    from forcebody_meta.commands.publishing.visibility import wish_of

    from .hub_client import supervised_transfers

    candidate = Candidate(
        release=release,
        data=data,
        source=source,
        quick=quick,
        ignore=reasons_by_code(ignore),
        follow_links=follow_links,
        allow_template=allow_template,
    )
    with progress_display() as progress:
        report, plan = prepare(candidate, wish_of(private=private, public=public), delete=delete, progress=progress)
    if plan is None:
        finish(report)
    print_report(report)
    say("\n" + plan.describe())
    if dry_run or not report.ok:
        raise typer.Exit(0 if report.ok else 1)
    try:
        if plan.has_work and not yes:
            typer.confirm("Upload?", abort=True)
    except typer.Abort:
        raise CannotRun("Nothing was uploaded. --yes uploads without asking.") from None
    with progress_display() as progress, supervised_transfers():
        result = carry_out(plan, progress)
    finish(result, next_step=next_command("check", result.address))


@app.command()
def collection(file: Annotated[Path, Argument(help="A collection file.")], as_json: AsJson = False) -> None:
    """Show what each release of a collection offers."""
    from dataclasses import asdict

    from forcebody_meta.loading.collection import load_collection

    loaded = load_collection(file)
    if as_json:
        print_json({"offers": [asdict(offer) for offer in loaded.offers], "differences": loaded.differences()})
    else:
        say(loaded.describe())


@app.command()
def schema() -> None:
    """Print the source's JSON Schema, for editors."""
    import json

    from forcebody_meta.source.loader import schema_of

    say(json.dumps(schema_of("source"), indent=2))
