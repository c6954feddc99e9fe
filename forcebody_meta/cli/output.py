"""Reports and progress for a terminal, or as JSON."""

import json
import os
import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from forcebody_meta.core.findings import SHOWN_EXAMPLES, Report
from forcebody_meta.core.workers import Progress

_SHOWN_PER_CODE = 5
_COLOURS = {"error": "red", "warning": "yellow", "note": "cyan"}
_QUIET_SECONDS = 2.0
_LOG_EVERY_SECONDS = 10.0


def say(text: str, err: bool = False, **style: Any) -> None:
    """Control characters are spelt out, so that a release cannot drive the reviewer's terminal."""
    try:
        click.secho(re.sub("[\0-\x08\x0b-\x1f\x7f-\x9f]", lambda c: ascii(c[0])[1:-1], text), err=err, **style)
    except BrokenPipeError:  # nobody reads any more, as after `| head`, so the work and its exit status go on
        os.dup2(os.open(os.devnull, os.O_WRONLY), (sys.stderr if err else sys.stdout).fileno())


def print_json(value: Any) -> None:
    say(json.dumps(value, indent=2, default=str))


def print_report(report: Report) -> None:
    for group in report.grouped():
        first = group[0]
        say(
            f"{first.severity}: {first.code}" + (f" ({len(group):,})" if len(group) > 1 else ""),
            fg=_COLOURS[first.severity],
            bold=True,
        )
        # Every mistake in a source is shown: each needs its own edit.
        in_source = first.file is not None and first.file.lower().endswith((".yaml", ".yml"))
        shown = group if in_source else group[:_SHOWN_PER_CODE]
        has_one_fix = len({finding.fix for finding in shown}) == 1
        for finding in shown:
            say(f"  {finding.place + ': ' if finding.place else ''}{finding.message}")
            most = 1 if finding.severity == "note" else SHOWN_EXAMPLES
            for example in finding.examples[:most]:
                say(f"    - {example}")
            if finding.common and len(finding.examples) > most:
                say(f"    ... and {len(finding.examples) - most:,} more (--json lists all)")
            if not has_one_fix:
                say(f"    {finding.fix}", dim=True)
        if len(group) > len(shown):
            say(f"  ... and {len(group) - len(shown):,} more (--json lists all)")
        if first.ignored:
            say(f"    Ignored: {first.ignored}", dim=True)
        elif has_one_fix and first.fix:
            say(f"    {first.fix}", dim=True)
    skipped: dict[str, list[str]] = {}
    for outcome in report.unseen:
        skipped.setdefault(str(outcome.reason), []).append(outcome.code)
    for reason, codes in skipped.items():
        say(f"skipped: {', '.join(codes)}", bold=True)
        say(f"  {reason}")
    say(("\n" if report.findings or skipped else "") + report.summary, fg="green" if report.ok else "red", bold=True)


@contextmanager
def progress_display() -> Iterator[Progress]:
    """Nothing for quick work; then bars on a terminal, and an occasional line in a log."""
    due = time.monotonic() + _QUIET_SECONDS
    bars: Any = None
    tasks: dict[str, Any] = {}

    def show(task: str, done: int, total: int) -> None:
        nonlocal due, bars
        if time.monotonic() < due or (done == total and task not in tasks):
            return
        if not sys.stderr.isatty():
            due = time.monotonic() + _LOG_EVERY_SECONDS
            say(f"{task}: {done / total:.0%}", err=True)
            return
        if bars is None:
            import rich.console
            import rich.progress

            bars = rich.progress.Progress(console=rich.console.Console(stderr=True), transient=True)
            bars.start()
        if task not in tasks:
            tasks[task] = bars.add_task(task)
        bars.update(tasks[task], completed=done, total=total)

    try:
        yield show
    finally:
        if bars is not None:
            bars.stop()
