"""The commands. Each imports its function only when it runs, and passes on the options that have that one's names."""

import sys
from pathlib import Path
from typing import Any

import click
from click import argument, option

from forcebody_meta.core.findings import CannotRun

from . import flags
from .ending import finish, next_command
from .flags import PATH, flag
from .output import print_json, print_report, progress_display, say

_INTERRUPTED = 130  # as a shell reports Ctrl-C


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        """In the order of use, not of the alphabet."""
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:  # click would exit with 1, which says that the release has errors
            sys.exit(_INTERRUPTED)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(package_name="forcebody-meta", message="%(prog)s %(version)s", help="Show the version.")
def app() -> None:
    """Derive a dataset's croissant.json, card, SCHEMA and checksums from one YAML source, and prove them.

    Exit status: 0 no errors, 1 the release has errors, 2 could not run.
    """


@app.command()
@argument("folder", type=PATH, default="demo", metavar="DIR")
def demo(folder: Path) -> None:
    """Write a small synthetic dataset, build it and check it."""
    from forcebody_meta.commands.demo import SOURCE, demo

    finish(
        demo(folder),
        next_step=f"Read {folder / SOURCE} and {folder / 'README.md'}.\n"
        + next_command("review", folder, "-o", "review.html"),
    )


@app.command()
@argument("data", help="The folder that holds the data, or an s3:// or gs:// prefix.")
@flags.source_out
@option("--name", help="The dataset's name.")
@option("--description", help="What it holds.")
@option("--license", help="A Hub or SPDX id, or a URL.")
@option("--creator", "creators", multiple=True, help="An author. Repeat for more.")
@flags.hub
@option("--layout", help="The layout to insist on, such as `tasks`, or `none`.")
@flags.force
def init(data: str, output: Path | None, **options: Any) -> None:
    """Draft a source from a folder."""
    from forcebody_meta.commands.init import default_source, init
    from forcebody_meta.storage.address import is_object_address

    source = output or default_source(data)
    with progress_display() as progress:
        report = init(data, source, progress=progress, **options)
    where = []
    if is_object_address(data):
        where = ["--data", data, "--out", "meta"]
    elif output:
        where = ["--data", data]
    finish(report, next_step=next_command("build", source, *where))


@app.command()
@argument("source", type=PATH, help="The YAML source.")
@option("--data", help="The data folder, s3:// or gs:// prefix. Default: the source's.")
@option("--out", help="Where to write. Default: the data folder.")
@flag("--check", help="Write nothing; exit 1 if an output is stale.")
@flag("--no-cache", help="Read every file, and keep no cache.")
@flags.jobs
@flags.force
@flag("--anonymous", help="Leave the authors out, and look for their traces.")
@flags.follow_links
@flags.allow_template
@flags.scheduler
@flags.as_json
def build(
    source: Path, data: str | None, out: str | None, check: bool, no_cache: bool, as_json: bool, **options: Any
) -> None:
    """Write the release's metadata."""
    from forcebody_meta.commands.build import build

    with progress_display() as progress:
        report = build(source, data, out, check=check, cache=not no_cache, progress=progress, **options)
    if check:
        finish(report, as_json)
    folder = data or source.parent
    written = dict.fromkeys("".join(path.partition("/")[:2]) for path in report.written)  # a folder is named once
    wrote = f"Wrote {', '.join(written)}." if written else "Every output was up to date."
    where = [out, "--data", folder] if out else [folder]
    finish(report, as_json, f"{wrote}\n" + next_command("check", *where))


@app.command()
@flags.any_release("release")
@flags.any_data
@flags.quick
@flags.full
@flags.profile
@flag("--anonymous", help="Look for traces of the authors.")
@option("--name", "names", multiple=True, help="With --anonymous: a further name to look for.")
@option("--absent", metavar="VALUE", multiple=True, help="Report every trace of this value.")
@flags.ignore
@flags.fetch
@flags.allow_private
@flags.max_records
@flags.follow_links
@flag("--strict", help="Fail on warnings and on gaps in coverage too.")
@option("--rows", type=PATH, metavar="FILE.csv", help="Write every affected row or file to this.")
@flags.jobs
@flags.as_json
@flags.scheduler
def check(fetch: str, as_json: bool, **options: Any) -> None:
    """Hold a release against its data. Needs no source."""
    from forcebody_meta.commands.check import check, file_count

    with progress_display() as progress:
        report = check(fetch=file_count(fetch), progress=progress, **options)
    finish(report, as_json)


@app.command("import")
@flags.any_release("release")
@flags.source_out
@flag("--link-figures", help="Replace unmistakable numbers with expressions.")
@flags.data_folder
@flags.force
@flags.as_json
def import_(release: str, output: Path | None, data: Path | None, as_json: bool, **options: Any) -> None:
    """Turn a hand-made croissant.json and card into a source."""
    from forcebody_meta.commands.importer import folder_of, import_release

    folder = folder_of(release)
    source = output or folder / "dataset.yaml"
    report = import_release(release, source, data=data, **options)
    finish(report, as_json, next_command("build", source, "--data", data or folder))


@app.command()
@flags.any_release("release")
@option("-o", "--output", type=PATH, required=True, help="The HTML file to write.")
@option("--against", metavar="OLD", help="Also show what changed since this release.")
@flags.any_data
@flags.quick
@flags.full
@flags.profile
@flags.ignore
@flags.fetch
@flags.allow_private
@flags.max_records
@flags.follow_links
@flags.jobs
@flags.scheduler
def review(release: str, output: Path, fetch: str, **options: Any) -> None:
    """Write one self-contained page for a reviewer."""
    from forcebody_meta.commands.check import file_count
    from forcebody_meta.commands.review import review

    with progress_display() as progress:
        report = review(release, output, fetch=file_count(fetch), progress=progress, **options)
    say(f"{report.summary}\nWrote {output}.")
    sys.exit(0 if report.ok else 1)


@app.command()
@flags.any_release("old")
@flags.any_release("new")
@flags.as_json
def diff(old: str, new: str, as_json: bool) -> None:
    """Draft a changelog, and say which version bump is needed."""
    from forcebody_meta.commands.diff import diff

    with progress_display() as progress:
        changes = diff(old, new, progress=progress)
    if as_json:
        print_json(changes.to_json())
        sys.exit(0 if changes.report.ok else 1)
    say(changes.changelog)
    finish(changes.report)


@app.command()
@argument("source", type=PATH, help="The YAML source, or a built folder that holds it.")
@flags.new_folder
@option("--rows", type=click.IntRange(min=1), default=50, metavar="N", help="Rows of the main table to draw.")
@option("--by", metavar="COLUMN", multiple=True, help="Stratify by this column as well as by split.")
@option("--seed", type=click.IntRange(min=0), default=0, metavar="N", help="The seed of the draw.")
@option("--table", help="The table to draw from. Default: the first.")
@flags.partial_data
@flag("--anonymous", help="Leave the authors out. Default: as the release does.")
@flags.data_folder
@flags.hub
def sample(source: Path, output: Path, **options: Any) -> None:
    """Write a small release, drawn from a large one."""
    from forcebody_meta.commands.sample import sample

    finish(sample(source, output, **options), next_step=next_command("check", output))


@app.command()
@flags.any_release("release")
@flags.new_folder
@option("--fields", multiple=True, help="Array fields, separated by commas. Default: all.")
@option("--record-set", help="The table. Default: the first that has arrays.")
@option("--split", help="Only this split.")
@option("--shard-size", type=click.IntRange(min=1), default=64, metavar="MB", help="Array data in each shard.")
@flag("--allow-pickle", help="Unpickle, which runs code from the files.")
@flag("--trim", help="Cut a pair of unequal length to the shorter.")
@flags.partial_data
@flags.any_data
@flags.hub
@flags.scheduler
def export(release: str, output: Path, fields: tuple[str, ...], **options: Any) -> None:
    """Write rows and their arrays as a release of Parquet shards."""
    from forcebody_meta.commands.export import export

    names = [name.strip() for group in fields or ["*"] for name in group.split(",")]
    with progress_display() as progress:
        report = export(release, output, fields=names, progress=progress, **options)
    finish(report, next_step=next_command("check", output))


@app.command()
@argument("release", type=PATH, help="A built folder.")
@flags.data_folder
@flag("--yes", "-y", help="Upload without asking.")
@flag("--dry-run", help="Stop at the plan.")
@flag("--delete", help="Delete remote files that the release lacks.")
@flag("--public", help="Make the repository public, once all is verified.")
@flag("--private", help="Refuse to upload if the repository is public.")
@option("--source", type=PATH, help="The YAML source. Default: the one that it was built from.")
@flag("--quick", help="Compare only the first records with mlcroissant's.")
@flags.ignore
@flags.follow_links
@flags.allow_template
def publish(yes: bool, dry_run: bool, delete: bool, public: bool, private: bool, **options: Any) -> None:
    """Check a release, upload what differs to the Hub, and pin the version."""
    from forcebody_meta.commands.publish import prepare
    from forcebody_meta.commands.publishing.gate import Candidate
    from forcebody_meta.commands.publishing.release import carry_out
    from forcebody_meta.commands.publishing.visibility import wish_of

    from .hub_client import supervised_transfers

    wish = wish_of(private=private, public=public)
    with progress_display() as progress:
        report, plan = prepare(Candidate(**options), wish, delete=delete, progress=progress)
    if plan is None:
        finish(report)
    print_report(report)
    say("\n" + plan.describe())
    if dry_run or not report.ok:
        sys.exit(0 if report.ok else 1)
    try:
        if plan.has_work and not yes:
            click.confirm("Upload?", abort=True)
    except click.Abort:
        raise CannotRun("Nothing was uploaded. --yes uploads without asking.") from None
    with progress_display() as progress, supervised_transfers():
        result = carry_out(plan, progress)
    finish(result, next_step=next_command("check", result.address))


@app.command()
@argument("file", type=PATH, help="A collection file.")
@flags.as_json
def collection(file: Path, as_json: bool) -> None:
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
    from forcebody_meta.source.loader import schema_of

    print_json(schema_of("source"))
