"""Code outside `formats/` and the layouts asks what a format can do, and never for its name."""

import ast
import re

import pytest
from helpers import ROOT

from forcebody_meta.formats.registry import FORMATS
from forcebody_meta.source.loader import schema_of

# These also name a data type, a medium or a way to hold a column, so they count only beside a mention of a format.
AMBIGUOUS = {"table", "image", "audio", "video", "json"}
EXEMPT = ("formats/", "drafting/layouts/")

EXTENSIONS = {f".{extension}" for format in FORMATS.values() for extension in format.extensions.split()}
# Where something other than the registry fixes an extension, and what does.
FIXED_EXTENSIONS = {
    "commands/check.py": "`--rows` writes a CSV",
    "commands/excerpts/sampling.py": "`sample` writes CSV or Parquet",
    "commands/excerpts/repacking.py": "the modes of tarfile",
    "data/lerobot/catalogue.py": "LeRobot's `meta`",
    "data/recordings/bids_tables.py": "the sidecars of BIDS",
    "drafting/sidecars.py": "sidecars are JSON or YAML",
    "storage/address.py": "a Croissant file is JSON",
    "storage/discovery.py": "a Croissant file is JSON",
    "storage/web.py": "servers mislabel gzip files",
}
HOMONYMS = {"data/bids_runs.py": {"trc"}}  # in BIDS, the entity for a tracer


def names_in(node, known=FORMATS):
    """The format names that an expression is, or lists."""
    if isinstance(node, ast.Constant):
        return {node.value} & set(known)
    items = node.keys if isinstance(node, ast.Dict) else getattr(node, "elts", [])
    return {name for item in items for name in names_in(item, known)}


def lines_that_test_a_name(code, known=FORMATS):
    tree = ast.parse(code)
    assignments = [node for node in tree.body if isinstance(node, ast.Assign)]
    constants = {ast.unparse(node.targets[0]): names_in(node.value, known) for node in assignments}
    for node in ast.walk(tree):
        match node:
            case ast.Compare(left=ast.Constant(), ops=[ast.In()]):  # a part of some text, such as a media type
                continue
            case ast.Compare(left=left, comparators=others):
                operands = [left, *others]
            case ast.Match(subject=subject, cases=cases):
                patterns = (part for case in cases for part in ast.walk(case.pattern))
                operands = [subject, *(part.value for part in patterns if isinstance(part, ast.MatchValue))]
            case ast.Subscript(value=ast.Name(id="FORMATS") as registry, slice=key):
                operands = [registry, key]
            case ast.Subscript(value=ast.Name() | ast.Dict() as mapping, slice=key) if not names_in(key, known):
                operands = [mapping, key]
            case ast.Call(func=ast.Attribute(value=mapping, attr="get"), args=[key, *_]) if not names_in(key, known):
                operands = [mapping, key]
            case ast.Call(func=ast.Attribute(value=text, attr="endswith"), args=[ending]):
                operands = [text, ending]
            case _:
                continue
        texts = [ast.unparse(operand) for operand in operands]
        names = set().union(*(constants.get(text, ()) for text in texts))
        names.update(*(names_in(operand, known) for operand in operands))
        if names - AMBIGUOUS or (
            names and any(re.search("format", text, re.I) and ".kind" not in text for text in texts)
        ):
            yield node.lineno


def sources():
    package = ROOT / "forcebody_meta"
    paths = {path.relative_to(package).as_posix(): path for path in package.rglob("*.py")}
    return {name: path.read_bytes() for name, path in paths.items() if not name.startswith(EXEMPT)}


def test_no_module_outside_formats_tests_a_formats_name():
    places = [
        f"{name}:{line}"
        for name, code in sources().items()
        for line in lines_that_test_a_name(code, set(FORMATS) - HOMONYMS.get(name, set()))
    ]
    assert places == []


def test_no_module_outside_formats_tests_a_formats_extension():
    testing = {name for name, code in sources().items() if any(lines_that_test_a_name(code, EXTENSIONS))}
    assert testing == set(FIXED_EXTENSIONS)


@pytest.mark.parametrize("code", ["path.endswith(('.x', '.parquet'))", "suffix(path) == '.npz'", "{'.wav': 1}[ending]"])
def test_the_search_finds_each_way_to_test_an_extension(code):
    assert any(lines_that_test_a_name(code, EXTENSIONS))


def test_no_template_tests_a_formats_name():
    comparison = re.compile(rf"""(==|!=| in) [(\[]?["']({"|".join(set(FORMATS) - AMBIGUOUS)})["']""")
    assert [
        path.name for path in (ROOT / "templates").rglob("*.j2") if comparison.search(path.read_text("utf-8"))
    ] == []


@pytest.mark.parametrize(
    "code, is_caught",
    [
        ("kind == 'parquet'", True),
        ("format.name != 'image'", True),
        ("PLAIN = ('csv', 'tsv')\nkind in PLAIN", True),
        ("match kind:\n case 'npy' | 'npz': pass", True),
        ("FORMATS['table']", True),
        ("READERS = {'csv': read}\nREADERS[kind]", True),
        ("{'npz': 1}.get(kind)", True),
        ("field.dtype == 'image'", False),
        ("format.kind == 'table'", False),
    ],
)
def test_the_search_finds_each_way_to_test_a_name(code, is_caught):
    assert bool(list(lines_that_test_a_name(code))) == is_caught


def test_a_source_may_name_each_recording_format():
    allowed = schema_of("source")["$defs"]["arrays"]["properties"]["format"]["enum"]
    assert "wfdb" in allowed and "csv" not in allowed and set(allowed) <= set(FORMATS)
