"""The public functions, as a script or a notebook would call them."""

import dataclasses
import inspect
import re
from html.parser import HTMLParser

import pytest
from helpers import ROOT, croissant, edit, edit_croissant, rebuild, write

import forcebody_meta as fm
from forcebody_meta.cli.commands import app

FUNCTIONS = {"import": "import_release", "collection": "load_collection"}
ARGUMENTS = {"no_cache": "cache"}
OF_THE_TERMINAL = {"as_json", "yes"}


def test_every_command_and_option_is_in_the_api():
    commands = app.commands
    for name in set(commands) - {"schema"}:
        taken = set(inspect.signature(getattr(fm, FUNCTIONS.get(name, name))).parameters)
        options = {option.name for option in commands[name].params} - OF_THE_TERMINAL
        assert {option for option in options if not {option, ARGUMENTS.get(option)} & taken} == set(), name


@pytest.mark.parametrize("name", fm.__all__)
def test_every_argument_and_attribute_is_documented(name):
    value = getattr(fm, name)
    documented = set(re.findall(r"^    (\w+): ", inspect.getdoc(value), re.MULTILINE))
    if dataclasses.is_dataclass(value):
        assert documented == set(inspect.get_annotations(value))
    elif inspect.isfunction(value) and name != "pad_collate":
        assert documented == set(inspect.signature(value).parameters)
    else:
        assert inspect.getdoc(value)


def test_the_package_says_that_it_is_typed():
    assert (ROOT / "forcebody_meta/py.typed").exists()
    assert set(fm.__all__) <= set(dir(fm))


def test_from_a_folder_to_a_page_with_plain_strings(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, {"data/t.csv": "id,mass\n" + "".join(f"{n},{n / 2}\n" for n in range(9))}))
    drafted = fm.init("data", name="Masses", description="Synthetic.", license="mit", creators="Example Lab")
    assert fm.build(drafted.written[0]).ok
    assert [creator["name"] for creator in croissant(tmp_path / "data")["creator"]] == ["Example Lab"]
    assert fm.sample("data", "small", rows=3).ok
    assert len(fm.load("small").records("t")) == 3
    assert fm.review("data", "page.html", quick=True).written == ["page.html"]
    assert "Masses" in (tmp_path / "page.html").read_text()


def test_export_diff_and_import(demo, built_demo, tmp_path):
    assert fm.export(str(demo), str(tmp_path / "shards"), fields="grf", split="test").ok
    assert [record["grf"].shape[1:] for record in fm.load(tmp_path / "shards").records("trials")] == [(2, 3)] * 8

    edit(demo / "dataset.yaml", "Trying out", "Testing")
    rebuild(demo)
    changes = fm.diff(built_demo, demo)
    assert (type(changes), changes.needed, changes.made) == (fm.Changes, "patch", "none")
    assert "Text changed" in str(changes)
    assert any("Text changed" in text for text in Page(changes._repr_html_()).texts)

    (demo / "dataset.yaml").unlink()
    edit_croissant(demo, lambda document: document.pop("forcebodyMeta"))
    assert fm.import_release(str(demo)).written == [str(demo / "dataset.yaml")]


@pytest.mark.parametrize("call", [lambda f, o: fm.sample(f, o, rows=0), lambda f, o: fm.export(f, o, shard_size=0)])
def test_a_senseless_number_is_refused(built_demo, tmp_path, call):
    with pytest.raises(fm.CannotRun):
        call(built_demo, tmp_path / "out")
    assert not (tmp_path / "out").exists()


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = set(), []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, text):
        self.texts.append(text)


def test_a_report_in_a_notebook_is_short_and_keeps_text_as_text():
    markup = "<script>alert(1)</script>"
    findings = [fm.Finding("missing-file", markup, f"{n}.csv") for n in range(500)]
    report = fm.Report(findings, [fm.Outcome("digest-mismatch", "skipped", "--quick")], summary="<b>Tiny</b>")
    page = Page(report._repr_html_())
    assert not page.tags & {"script", "b"}
    assert page.texts.count(markup) == 20
    assert {"<b>Tiny</b>", "error: missing-file (the first 20 of 500)", "1 rule skipped"} <= set(page.texts)
    assert str(report).splitlines()[-2:] == ["... and 495 more", "<b>Tiny</b>"]
