import re
import shlex
import subprocess
import sys

import generate
import pytest
from helpers import ROOT

import forcebody_meta
from forcebody_meta.checks.registry import all_rules
from forcebody_meta.cli.commands import app
from forcebody_meta.core.codes import all_codes

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def text_of(folder, *skipped):
    return "".join(p.read_text(encoding="utf-8") for p in (ROOT / folder).rglob("*.py") if p.name not in skipped)


def test_the_reference_pages_are_in_step():
    stale = [page.name for page, text in generate.pages().items() if page.read_text(encoding="utf-8") != text]
    assert not stale, "run python docs/generate.py"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_commands_and_flags_exist(page):
    text = page.read_text(encoding="utf-8")
    assert [link for link in re.findall(r"\]\((?!http)([^)#]+)", text) if not (page.parent / link).exists()] == []
    commands = app.commands
    code = "".join(text.split("```")[1::2]).replace("\\\n", "")
    for line in re.findall(r"(?:^|entry: )forcebody-meta (.*)", code, re.M):
        name, *words = shlex.split(line, comments=True)
        assert {word for word in words if word.startswith("-")} <= {f for p in commands[name].params for f in p.opts}


def anchors_in(page):
    """As GitHub makes them from the headings."""
    prose = "".join(page.read_text(encoding="utf-8").split("```")[::2])
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in re.findall(r"^#+ (.*)", prose, re.M)}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_headings_that_exist(page):
    links = re.findall(r"\]\((?!http)([^)#]*)#([^)]+)\)", page.read_text(encoding="utf-8"))
    assert [f"{to}#{name}" for to, name in links if name not in anchors_in(page.parent / (to or page.name))] == []


def test_every_code_is_used_and_tested():
    source, tests = text_of("forcebody_meta", "codes.py"), text_of("tests")
    source = re.sub(r'Code\(\s*"[\w-]+"', "", source)  # to declare a code is not to use it
    assert [code for code in all_codes() if f'"{code}"' not in source or f"{code}" not in tests] == []
    assert len(listed := [code for rule in all_rules() for code in rule.codes]) == len(set(listed) & set(all_codes()))


def test_the_public_names_exist():
    assert all(getattr(forcebody_meta, name).__doc__ for name in forcebody_meta.__all__)


def test_help_imports_nothing_heavy():
    run = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "forcebody_meta", "--help"], capture_output=True, text=True
    )
    assert "publish" in run.stdout and not re.search(r"\| +(numpy|pandas|pyarrow|mlcroissant)$", run.stderr, re.M)
