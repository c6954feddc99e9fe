"""The review page as a reviewer would send it to the authors. All data is synthetic."""

import base64
import gzip
import io
import itertools
import random
import re
import shutil
import wave
from importlib.metadata import version

import numpy as np
import pytest
from helpers import HEAD, edit, make, npz, parquet, write
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import forcebody_meta
from forcebody_meta.data.tables.table import Table
from forcebody_meta.render.page.cells import as_stored
from forcebody_meta.render.page.splits import crossing

WORDS = ["".join(letters) for letters in itertools.product("bdklmnst", "aeiou", "bdklmnst", "aeiou")]
MARKUP = "<img src=x onerror=alert(1)>"


def page_of(folder, **options):
    forcebody_meta.review(folder, folder.parent / "page.html", jobs=1, **options)
    return (folder.parent / "page.html").read_text()


def part(html, id, end):
    assert f'id="{id}"' in html
    return html.partition(f'id="{id}"')[2].partition(">")[2].partition(end)[0]


def finding(html, code):
    return part(html, f"finding-{code}", "</section>")


def words(html):
    return " ".join(re.sub("<[^>]*>", " ", html).split())


def marked(html):
    return [words(text) for text in re.findall(r'<(?:td|dd) class="[^"]*marked">(.*?)</(?:td|dd)>', html, re.S)]


@pytest.fixture(scope="module")
def benchmark(tmp_path_factory):
    """Its test split has one class, a copy and a near copy. One duration lies far out."""
    choose = random.Random(0)
    texts = [" ".join(choose.choices(WORDS, k=40)) for _ in range(120)]
    train = [(text, ["pos", "neg"][n % 2], 10 + n % 20) for n, text in enumerate(texts[:100])]
    train += [(texts[1], "pos", 90_000), (MARKUP, "neg", ""), (MARKUP, "pos", "")]
    test = [(text, "pos", 50) for text in (*texts[100:], texts[0], f"{texts[2]} indeed")]
    rows = [("train", *row) for row in train] + [("test", *row) for row in test]
    lines = (
        f"{1000 + n},{split},{text},{label},{minutes},{1767225600.25 + n},u{n % 7 + 7 * (split == 'test')},Jane Doe\n"
        for n, (split, text, label, minutes) in enumerate(rows)
    )
    table = "id,split,text,label,minutes,posted,speaker,patient_name\n" + "".join(lines)
    folder = tmp_path_factory.mktemp("page") / "reviews"
    source = "tables: {t: {path: t.csv.gz, splits: {by: split}, columns: {speaker: {role: group}}}}\n"
    assert make(folder, source, {"t.csv.gz": gzip.compress(table.encode())}).ok
    return folder


@pytest.fixture(scope="module")
def page(benchmark):
    return page_of(benchmark)


def test_a_summary_by_harm_comes_first_and_everything_can_be_linked_to(page):
    ids = re.findall(r' id="([^"]+)"', page)
    assert len(ids) == len(set(ids)) and set(re.findall(r'href="#([^"]+)"', page)) <= set(ids)
    assert {"finding-split-leak-1", "table-t", "column-t-minutes", "rule-split-leak"} <= set(ids)
    summary = re.findall('href="#finding-([^"]+)"', part(page, "findings", "</ol>"))
    assert summary.index("split-leak") < summary.index("label-conflict") < summary.index("odd-scale")
    assert page.index("</ol>") < page.index("<section")


def test_offending_rows_are_shown_with_the_cell_marked_and_pairs_together(page):
    assert marked(finding(page, "odd-scale")) == ["90000"]
    assert sorted(marked(finding(page, "label-conflict"))) == ["neg", "neg", "pos", "pos"]
    assert re.search(r"test t.csv.gz, line 125 .* train t.csv.gz, line 2 ", words(finding(page, "split-leak")))
    assert re.findall("<mark>(.*?)</mark>", finding(page, "near-copy")) == [" indeed"]


def test_rows_stay_text_and_private(page):
    assert "&lt;img src=x" in finding(page, "label-conflict") and "<img" not in page
    assert "Jane" not in page and "<table" not in finding(page, "personal-data")


def test_each_broken_reference_shows_its_rows(tmp_path):
    names = [f"to{n}" for n in range(5)]
    good = ",".join(names) + "\n" + "1,1,1,1,1\n" * 300
    links = ", ".join(f"{name}: {{references: u.id}}" for name in names)
    source = f"tables: {{t: {{path: t.csv, columns: {{{links}}}}}, u: {{path: u.csv, key: id}}}}\n"
    assert make(tmp_path / "r", source, {"t.csv": good, "u.csv": "id\n1\n"}).ok
    rows = (",".join(str(1000 * (n + 1) + row) for n in range(5)) + "\n" for row in range(300))
    write(tmp_path / "r", {"t.csv": ",".join(names) + "\n" + "".join(rows)})
    shown = finding(page_of(tmp_path / "r", quick=True), "broken-reference")
    assert {"1000", "2000", "3000", "4000", "5000"} <= set(marked(shown)) and "check --rows" in shown


def test_a_finding_that_only_gives_a_line_shows_that_row(tmp_path):
    source = "tables: {t: {path: t.csv, splits: {by: part}}}\n"
    make(tmp_path / "r", source, {"t.csv": "a,part\nfirst,train\nsecond,\nthird,test\n"})
    shown = words(finding(page_of(tmp_path / "r", quick=True), "split-mismatch"))
    assert "second" in shown and "first" not in shown


def test_an_image_in_two_splits_stands_beside_its_copy(tmp_path):
    def photo(seed, kind):
        pixels = np.random.default_rng(seed).integers(0, 255, (8, 8, 3), np.uint8)
        Image.fromarray(pixels).resize((96, 96), Image.Resampling.BICUBIC).save(buffer := io.BytesIO(), kind)
        return buffer.getvalue()

    files = {f"train/{'cat' if n % 2 else 'dog'}/{n}.png": photo(n, "png") for n in range(8)}
    files |= {"test/cat/8.png": photo(8, "png"), "test/cat/9.png": photo(1, "png")}
    html = page_of(write(tmp_path / "r", files))
    pair = finding(html, "split-leak").partition('class="pair')[2]
    one, other = re.findall('<img src="([^"]+)"', pair)
    assert one == other and "test/cat/9.png" in pair and "train/cat/1.png" in pair
    assert re.search(r"dog 50% \(4\) none", words(html))


def test_the_range_that_a_finding_quotes_covers_the_other_values(tmp_path):
    values = [0, *np.linspace(20.5, 136.49, 40).round(2), -999]
    html = page_of(write(tmp_path / "r", {"t.csv": "n,load\n" + "".join(f"{n},{v}\n" for n, v in enumerate(values))}))
    assert "other values run from 0 to 136.49" in finding(html, "missing-code")


def test_splits_show_their_classes_groups_and_distributions(page):
    shown = words(part(page, "composition", "<h2"))
    assert "speaker values Also in another split train 103 82.4% 7 0" in shown
    assert re.search(r"pos 50.5% \(52\) 100% \(22\) neg 49.5% \(51\) none", shown)
    assert "train 20 (15 to 25) test 50 (50 to 50)" in shown


@given(st.lists(st.tuples(st.integers(-1, 19), st.integers(0, 2)), min_size=1))
def test_the_classes_of_a_split_add_up_to_its_rows(pairs):
    classes, splits = map(np.array, zip(*pairs, strict=True))
    found = crossing("label", range(20), classes, ["a", "b", "c"], splits)
    assert [sum(cells[at].rows for _, cells in found.rows) for at in range(3)] == np.bincount(
        splits, minlength=3
    ).tolist()


def test_a_column_has_shares_quartiles_and_a_histogram_of_its_usual_values(page):
    minutes = part(page, "column-t-minutes", "</tr>")
    assert re.search(r"1.6% \(2\) .* 10 to 90000 quartiles 16 · 22 · 28 .* 10 50 and 1 further out", words(minutes))
    assert len(re.findall("height:[1-9]", minutes)) > 3
    assert words(part(page, "column-t-id", "</tr>")).endswith("1000 to 1124")


def test_sample_rows_have_the_stored_values_and_differ_in_kind(page):
    sample = words(part(page, "table-t", "<h4>Columns"))
    assert len(set(re.findall(r"1767225\d{3}\.25", sample))) == 6
    assert len(set(re.findall(r"\bu\d+\b", sample))) > 2 and all(
        f" {word} " in sample for word in ("train", "test", "neg")
    )


@given(st.floats(allow_nan=False))
def test_a_number_is_shown_as_it_is_stored(number):
    assert float(as_stored(Table.of("t", {"x": [number]}), "x", number)) == number


def test_single_precision_gets_no_false_digits(tmp_path):
    make(tmp_path / "r", "tables: {t: t.parquet}\n", {"t.parquet": parquet({"x": np.float32([0.1, 0.7])})})
    assert "0.1 to 0.7" in page_of(tmp_path / "r", quick=True)


def sounds(folder):
    def sound(seed):
        with wave.open(buffer := io.BytesIO(), "wb") as file:
            file.setparams((1, 2, 48_000, 0, "NONE", ""))
            file.writeframes((9000 * np.sin(np.arange(24_000) / (30 + seed))).astype("<i2").tobytes())
        return buffer.getvalue()

    names = [f"{digit}_{speaker}_{take}.wav" for digit in range(6) for speaker in "abc" for take in range(2)]
    source = "tables: {t: {derive: {files: {file: '{digit:d}_{speaker}_{take:d}.wav'}}}}\n"
    source += "arrays: {clips: {glob: '*.wav', row: t.file}}\n"
    assert make(folder, source, {name: sound(n) for n, name in enumerate(names)}, HEAD).ok
    return folder


def test_examples_of_sounds_span_classes_and_speakers_and_can_be_heard(tmp_path):
    html = part(page_of(sounds(tmp_path / "r"), max_records=1), "arrays", "<h2")
    digits, speakers = zip(*re.findall(r"<figcaption>digit (\d), speaker (\w)<", html), strict=True)
    assert (sorted(digits), sorted(speakers)) == (list("012345"), list("aabbcc"))
    players = re.findall('<audio [^>]*src="data:audio/wav;base64,([^"]+)"', html)
    with wave.open(io.BytesIO(base64.b64decode(players[-1]))) as heard:
        assert (len(players), heard.getframerate(), heard.getnframes()) == (7, 16_000, 8000)


def test_legends_and_axes_have_names(tmp_path):
    files = {f"{n}.npz": npz(force=np.random.default_rng(n).normal(size=(50, 2))) for n in range(2)}
    make(tmp_path / "r", "arrays: {x: '*.npz'}\n", files)
    assert re.search(r"A typical file .* force force\[0\] force\[1\]", words(page_of(tmp_path / "r")))


def test_the_figures_add_up_and_each_rule_is_put_in_words(page, benchmark):
    top = words(page.partition("<header>")[2].partition("<nav")[0])
    files, data, others = map(int, re.search(r"(\d+) files, .*? (\d+) of data, and (\d+) of metadata", top).groups())
    assert files == data + others == sum(path.is_file() for path in benchmark.rglob("*")) - 1  # but for the source
    rules, results = re.search(r"(\d+) rules (.*?) What was examined", top).groups()
    assert int(rules) == sum(map(int, re.findall(r"\d+", results))) == page.count('<tr id="rule-')
    assert re.search(rf"Reviewed on \d{{4}}-\d\d-\d\d with forcebody-meta {version('forcebody-meta')}", top)
    assert "Equal inputs have different labels" in part(page, "rule-label-conflict", "</tr>")


def test_the_verdict_says_what_was_skipped_or_ignored(demo):
    edit(demo / "README.md", "license: cc0-1.0", "license: mit")
    ignore = {"licence-mismatch": "Agreed by mail.", "size-mismatch": "Only the card."}
    top = words(page_of(demo, quick=True, ignore=ignore).partition("<header>")[2].partition("<nav")[0])
    assert "No errors, 2 ignored" in top and "A quick review" in top and "not checked in full" in top
    assert re.search("1 finding of licence-mismatch .*errors.*Agreed by mail", top)
    assert "2 ignored" in forcebody_meta.check(demo, quick=True, ignore=ignore).summary


@pytest.fixture
def damaged(demo):
    """The fault keeps its file's size and headers."""
    path = demo / "trials/S01/S01_walk_1.npz"
    content = bytearray(path.read_bytes())
    content[600:620] = bytes(20)
    path.write_bytes(content)
    return demo


@pytest.fixture
def damaged_photo(tmp_path):
    pixels = np.random.default_rng(0).integers(0, 255, (64, 64, 3), np.uint8)
    Image.fromarray(pixels).save(buffer := io.BytesIO(), "png")
    whole = buffer.getvalue()
    assert make(tmp_path, "arrays: {photos: '*.png'}\n", {"a.png": whole}).ok
    return write(tmp_path, {"a.png": whole[:200] + bytes(50) + whole[250:]})


@pytest.mark.parametrize("release", ["benchmark", "damaged", "damaged_photo"])
def test_quick_passes_no_rule_that_a_full_check_fails(request, release):
    folder = request.getfixturevalue(release)
    failed = {outcome.code for outcome in forcebody_meta.check(folder).checks if outcome.status == "failed"}
    quick = forcebody_meta.check(folder, quick=True).checks
    assert len(failed) > 1 and not {o.code for o in quick if o.status == "passed" or o.is_idle} & failed


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not path:
        pytest.skip("Chromium is not installed")
    flags = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
    flags += ["--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND"]
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=flags)


def opened(browser, html, folder, width):
    (folder / "shown.html").write_text(html)
    tab, requests = browser.new_page(viewport={"width": width, "height": 800}), []
    tab.on("request", lambda request: requests.append(request.url))
    tab.goto((folder / "shown.html").as_uri())
    assert [url for url in requests if not url.startswith("data:")] == [tab.url]
    return tab


@pytest.mark.slow
@pytest.mark.parametrize("width", [1280, 360])
def test_the_page_fits_and_its_links_lead_somewhere(browser, page, tmp_path, width):
    tab = opened(browser, page, tmp_path, width)
    tab.goto(f"{tab.url}#rule-bad-digest")  # it lies in a closed fold, far down
    rule, navigation = (tab.locator(name).bounding_box() for name in ("#rule-bad-digest", "nav"))
    assert navigation["y"] == 0 and navigation["height"] <= rule["y"] < 800
    one, other = (item.bounding_box() for item in tab.locator("#finding-split-leak .pair .item").all()[:2])
    assert (one["y"] == other["y"]) == (width > 640)
    tab.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
    assert tab.evaluate("document.documentElement.scrollWidth") == width


@pytest.mark.slow
def test_a_wide_table_scrolls_by_keyboard_and_keeps_its_first_column(browser, page, tmp_path):
    tab = opened(browser, page, tmp_path, 360)
    assert tab.locator(".scroll:not([tabindex='0'])").count() == 0
    table = tab.get_by_role("region", name="Columns of t")
    first, second = table.locator("tbody th").first, table.locator("tbody td").first
    before = first.bounding_box()["x"], second.bounding_box()["x"]
    table.press("ArrowRight")
    table.evaluate("box => new Promise(done => box.scrollLeft > 20 ? done() : box.onscrollend = done)")
    assert first.bounding_box()["x"] == pytest.approx(before[0], abs=1) and second.bounding_box()["x"] < before[1]


@pytest.mark.slow
def test_a_browser_can_play_the_sounds(browser, tmp_path):
    tab = opened(browser, page_of(sounds(tmp_path / "r"), max_records=1), tmp_path, 1280)
    wait = "own => new Promise(done => own.readyState ? done() : own.onloadedmetadata = own.onerror = done)"
    tab.locator("audio").first.evaluate(wait)
    assert tab.locator("audio").first.evaluate("own => own.duration") == 0.5
