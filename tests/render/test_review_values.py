"""What the review page shows of the data. All of it is synthetic."""

import base64
import io
import re
import wave

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import HEAD, make, rebuild, write
from PIL import Image
from value_helpers import change, put, set_cell, write_lifts

from forcebody_meta.data.pictures import charts
from forcebody_meta.render.page import document as page
from forcebody_meta.render.page import prose_html


@pytest.fixture
def review(cli, tmp_path):
    def run(folder, *flags):
        result = cli("review", folder, "-o", tmp_path / "page.html", "--max-records", 1, *flags)
        assert result.status == 0, result.text
        return (tmp_path / "page.html").read_text()

    return run


def section(html, id):
    return re.split("<h2", html.partition(f'<h2 id="{id}">')[2])[0]


def images(html):
    found = re.findall(r'<img src="data:image/\w+;base64,([^"]+)"', html)
    return [Image.open(io.BytesIO(base64.b64decode(text))) for text in found]


def png(colour):
    buffer = io.BytesIO()
    pixels = np.full((300, 200, 3), colour, np.uint8)
    pixels[: colour[0] % 50 + 1] = 0
    Image.fromarray(pixels).save(buffer, "PNG")
    return buffer.getvalue()


def test_the_page_plots_a_typical_file_the_spread_and_each_culprit(tmp_path, review, monkeypatch):
    folder = write_lifts(tmp_path / "lifts")
    change(folder, "P3-lift", force=put(np.s_[:, 1], 0))
    set_cell(folder / "people.csv", "P2", "height", "171")
    assert rebuild(folder).ok
    html = review(folder)
    findings, recordings = section(html, "findings"), section(html, "arrays")
    assert re.search(r"The culprit.*takes/P3-lift.npz\. 3 of 6 channels.*A usual file.*-lift\.npz", findings, re.S)
    assert "All of height" in findings
    force = recordings.partition("<h4><code>force</code>")[2].partition('</div>\n<div class="field">')[0]
    for part in ("A typical file", ">time (s)<", ">N<", 'class="masked"', "Over 39 files"):
        assert part in force
    assert ">P0-lift<" in section(html, "columns")
    assert not re.search(r"<script|<link(?! rel=\"icon)|src=\"(?!data:)|url\(", html)
    quick = review(folder, "--quick")
    assert ("P0-lift" in quick, "A typical file" in quick) == (True, False)
    monkeypatch.setattr(page, "_PICTURE_BYTES", 0)
    assert "Not drawn: 4 more fields" in review(folder)


def test_images_get_thumbnails_and_their_class_balance(tmp_path, review):
    files = {
        f"img/{'red' if n < 4 else 'blue'}/{n}.png": png((200 + n, 0, 0) if n < 4 else (n, 0, 200)) for n in range(6)
    }
    pq.write_table(
        pa.table({"image": [{"bytes": png((0, 200, 0)), "path": "g.png"}]}), write(tmp_path / "r", files) / "t.parquet"
    )
    assert make(tmp_path / "r", "tables: {t: t.parquet}\narrays: {pictures: img/*/*.png}\n", {}, HEAD).ok
    html = review(tmp_path / "r")
    shown = images(section(html, "arrays"))
    assert [np.argmax(one.getpixel((40, 100))) for one in shown] == [2, 2, 0, 0, 0, 0]
    assert {one.size for one in shown} == {(85, 128)}
    assert re.search(r"Files by folder.*>red<.*>4<.*>blue<.*>2<", html, re.S)
    assert [np.argmax(one.getpixel((40, 100))) for one in images(section(html, "columns"))] == [1]


def test_audio_gets_waveforms(tmp_path, review):
    pytest.importorskip("soundfile")
    (tmp_path / "r").mkdir()
    for n in range(3):
        with wave.open(str(tmp_path / f"r/{n}.wav"), "wb") as sound:
            sound.setparams((1, 2, 8000, 0, "NONE", ""))
            sound.writeframes((9000 * np.sin(np.arange(4000) / (3 + n))).astype("<i2").tobytes())
    assert make(tmp_path / "r", "arrays: {sounds: '*.wav'}\n", {}, HEAD).ok
    recordings = section(review(tmp_path / "r"), "arrays")
    assert recordings.count(">time (s)<") == 4
    assert ">0.4<" in recordings


def test_the_page_hides_what_is_personal_and_keeps_cells_as_text(tmp_path, review):
    files = {"t.csv": "patient_name,note\nZoe Quill,ask zoe@example.org\nZoe Quill,<img src=x onerror=alert(1)>\n"}
    assert make(tmp_path / "r", files=files).ok
    html = review(tmp_path / "r")
    assert not re.search("Quill|zoe@|<img src=x", html)
    assert "ask [hidden]" in html


def test_markdown_is_rendered_and_stays_harmless():
    text = (
        "# T\n**b** [ok](https://example.org) [no](javascript:alert(1)) ![x](https://example.org/x.png) <b onclick=1>"
    )
    html = prose_html.block(text + "\n\n| a |\n|---|\n| `<i>` |")
    assert set(re.findall(r"<(\w+)", html)) == {
        "h4",
        "p",
        "strong",
        "a",
        "table",
        "thead",
        "tbody",
        "tr",
        "th",
        "td",
        "code",
    }
    assert re.findall(r'href="([^"]*)"', html) == ["https://example.org"]


def test_a_long_signal_keeps_its_one_spike_in_a_small_drawing():
    values = np.zeros((1_000_000, 1))
    values[654_321] = 5
    plot = charts.lines(values, np.ones(values.shape, bool), 1000, "V")
    assert f"V{plot.y(5):.1f}" in plot.parts[-1]
    assert len(plot.svg("")) < 6000


@pytest.mark.parametrize("numbers", [[0.1, 0.2, 0.3], [7.0], [-1e308, 1e308, 1], [1e-320, 2e-320], [1e16, 1e16 + 2]])
def test_a_histogram_counts_every_ordinary_number_once(numbers):
    edges, counts = charts.binned(lambda: [np.array(numbers), np.array([np.nan, np.inf])])
    assert counts.sum() == sum(abs(number) < 1e300 for number in numbers)
    assert "nan" not in charts.histogram(edges, counts).svg("")
