"""How a command ends: its report, the next step to take, and the exit status."""

import shlex
import sys
from typing import NoReturn

from forcebody_meta.core.findings import Report

from .output import print_json, print_report, say


def finish(report: Report, as_json: bool = False, next_step: str = "") -> NoReturn:
    if as_json:
        print_json(report.to_json())
    else:
        print_report(report)
        if report.ok and next_step:
            say(next_step)
    sys.exit(0 if report.ok else 1)


def next_command(*words: object) -> str:
    return "Next: " + shlex.join(["forcebody-meta", *map(str, words)])
