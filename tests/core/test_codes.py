import pickle
import re
import subprocess
import sys
from pathlib import Path

import pytest

import forcebody_meta
from forcebody_meta.checks.evidence import Evidence
from forcebody_meta.checks.registry import all_rules, build_rules, rule
from forcebody_meta.core.codes import Code, all_codes, declare
from forcebody_meta.core.findings import Finding
from forcebody_meta.data.contents import Contents

PACKAGE = Path(forcebody_meta.__file__).parent


def test_the_catalogue_finds_every_declaration():
    texts = {path: path.read_text(encoding="utf-8") for path in PACKAGE.rglob("*.py")}
    declared = [(name, path) for path, text in texts.items() for name in re.findall(r'\bCode\(\s*"([\w-]+)"', text)]
    assert [path for _, path in declared if path.name != "codes.py" and PACKAGE / "checks" not in path.parents] == []
    assert sorted(name for name, _ in declared) == list(all_codes())
    decorators = sum(len(re.findall(r"^@(?:document_)?rule\(", text, re.M)) for text in texts.values())
    assert decorators == len(all_rules())


def test_a_code_cannot_be_declared_anew():
    with pytest.raises(ValueError, match="`cannot-run` is taken"):
        declare("Files", Code("cannot-run", "note", "Another meaning.", "Another fix."))


def test_a_fresh_process_makes_and_unpickles_findings_without_the_rules():
    script = (
        "import pickle, sys; from forcebody_meta.core.findings import Finding;"
        "print(Finding('ragged-row', '').severity, pickle.load(sys.stdin.buffer).severity, 'pyarrow' in sys.modules)"
    )
    sent = pickle.dumps(Finding("dead-signal", "It is flat."))
    run = subprocess.run([sys.executable, "-c", script], input=sent, capture_output=True, check=True)
    assert run.stdout.split() == [b"error", b"warning", b"False"]


def test_a_rule_that_build_would_never_find_is_refused():
    def misplaced(contents):
        yield from ()

    misplaced.__module__ = "forcebody_meta.checks.audit.misplaced"
    with pytest.raises(ValueError, match="must see Evidence"):
        rule(sees=Contents)(misplaced)
    assert build_rules() == tuple(entry for entry in all_rules() if entry.sees is not Evidence)
