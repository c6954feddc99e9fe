"""Sound files are read exactly or named as not supported, and only evidence makes one damaged. All are synthetic."""

import datetime
import io
import random
import struct
import zipfile

import av
import eeg_files
import gridded_files
import numpy as np
import openpyxl
import pytest
import recording_files as made
import video_files
from helpers import npy, rebuild, said
from layout_helpers import draft
from numpy.testing import assert_allclose, assert_array_equal, assert_equal
from PIL import Image
from recording_files import opened
from test_array_variants import version_73
from test_recording_formats import SOUND

from forcebody_meta import load
from forcebody_meta.core.findings import Unreadable
from forcebody_meta.core.reading import Reading
from forcebody_meta.data.recordings import access
from forcebody_meta.data.tables.reader import read_table
from forcebody_meta.formats.recording import Damaged, File, NotSupported


def animation(format, mode):
    frames = [Image.open(io.BytesIO(made.image(mode=mode, seed=seed))) for seed in range(3)]
    return made.image(format, mode, save_all=True, append_images=frames[1:])


def alone(name, make):
    return lambda: {name: make()}


EVERY_FORMAT = {
    **{name: alone(name, make) for name, make in SOUND.items() if name != "a.txt"},
    "palette.png": lambda: {"palette.png": animation("PNG", "P")},
    "moving.gif": lambda: {"moving.gif": animation("GIF", "P")},
    "moving.webp": lambda: {"moving.webp": animation("WEBP", "RGB")},
    "pages.tif": lambda: {"pages.tif": animation("TIFF", "P")},
    "a.npz": alone("a.npz", lambda: made.zipped({"x.npy": npy(made.noise(3)), "y.npy": npy(made.noise(2))})),
    "a.mp4": alone("a.mp4", video_files.encoded),
    "a.edf": alone("a.edf", eeg_files.edf),
    "a.nc": alone("a.nc", lambda: gridded_files.netcdf(gridded_files.weather())),
    "a.vhdr": lambda: eeg_files.brainvision()[0],
    "r1.hea": made.wfdb_record,
}


@pytest.mark.slow
@pytest.mark.parametrize("name", EVERY_FORMAT)
def test_a_value_does_not_depend_on_what_was_read_before_it(name):
    files = EVERY_FORMAT[name]()
    file = File(name, files.pop(name), companions=[File(*pair) for pair in files.items()])
    names = list(access.describe(file).names)
    expected = {field: access.read(file, [field])[field] for field in names}
    for order in names, names[::-1], random.Random(0).sample(names, len(names)):
        assert_equal(access.read(file, order), expected)


def by_ffmpeg(samples, rate, **options):
    buffer = io.BytesIO()
    with av.open(buffer, "w", "mp3", options={"write_xing": "0"}) as container:
        stream = container.add_stream("libmp3lame", rate, options, layout="mono")
        frame = av.AudioFrame.from_ndarray(samples[None].astype("f4"), "fltp", "mono")
        frame.sample_rate = rate
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return buffer.getvalue()


@pytest.mark.parametrize("rate", [44100, 22050, 8000])
@pytest.mark.parametrize("options", [{"b": "64000"}, {"flags": "+qscale", "global_quality": "236"}])
@pytest.mark.parametrize("step", [1, -1], ids=["loud first", "quiet first"])
def test_an_mp3_that_does_not_state_its_length_has_that_of_its_frames(rate, options, step):
    content = by_ffmpeg(np.concatenate([made.noise(9000) / 8, np.zeros(30000)])[::step], rate, **options)
    with av.open(io.BytesIO(content)) as container:
        expected = np.concatenate([frame.to_ndarray()[0] for frame in container.decode(audio=0)])
    found, values = opened("a.mp3", content + b"TAG".ljust(128))
    assert_allclose(values["audio"], expected, atol=1e-4)
    assert not found.doubts
    assert "cut short" in opened("a.mp3", content[:-9])[0].doubts[0]


def test_chars_run_along_the_second_axis():
    letters = np.array([*"abcdefghijkl"]).reshape(2, 2, 3)  # rows, pages, letters
    codes = np.moveaxis(letters, 2, 1).copy().view("u4").astype("u2")
    old = made.mat(text=np.ascontiguousarray(np.moveaxis(letters, 2, 1)).view("U2")[..., 0])
    for content in old, version_73(lambda file, put: put(file, "text", codes, "char")):
        assert opened("a.mat", content)[1]["text"].tolist() == [["abc", "def"], ["ghi", "jkl"]]
    pairs = np.frombuffer("😀🚀".encode("utf-16-le"), "u2").reshape(2, 2).T[None]
    assert opened("a.mat", version_73(lambda file, put: put(file, "t", pairs, "char")))[1]["t"].tolist() == [*"😀🚀"]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_text_in_the_header_of_an_image(encoding):
    exif = Image.Exif()
    exif[270] = "Knöchel".encode(encoding)
    _, values = opened("a.jpg", made.image("JPEG", comment="Knöchel".encode(encoding), exif=exif))
    assert values["comment"] == values["exif_image_description"] == "Knöchel"


def test_an_impossible_start_time_is_absent():
    content = eeg_files.edf()
    assert "start_time" in opened("a.edf", content)[1]
    assert "start_time" not in opened("a.edf", content[:176] + b"26.00.99" + content[184:])[1]


def padded_wav():
    chunks = b"WAVEfmt " + struct.pack("<IHHIIHH", 16, 1, 2, 8000, 64000, 8, 24) + b"data\x18\0\0\0" + bytes(24)
    return b"RIFF" + struct.pack("<I", len(chunks)) + chunks


def without_clusters():
    content = video_files.encoded("matroska")
    segment = content.index(b"\x18\x53\x80\x67") + 4
    body = content[segment + 8 : content.rindex(b"\x1f\x43\xb6\x75")]
    return content[:segment] + (1 << 56 | len(body)).to_bytes(8) + body


@pytest.mark.parametrize(
    "name, make",
    [
        ("a.wav", padded_wav),
        ("a.mkv", without_clusters),
        ("a.trc", lambda: made.trc().replace(b"\t", b",")),
        ("a.mot", lambda: made.mot().replace(b"\t", b",").replace(b"endheader", b"endheader,,")),
        ("a.mot", lambda: made.mot().replace(b"endheader", b"")),
        ("a.png", lambda: made.image("PPM")),
        *((name, lambda: b"Another program's file. " * 40) for name in ("a.h5", "a.nii", "a.ogg")),
    ],
)
def test_a_whole_file_that_we_cannot_read_is_not_supported(name, make):
    with pytest.raises(NotSupported):
        opened(name, make())


@pytest.mark.parametrize("name", [name for name in SOUND if name != "a.txt"])
def test_a_cut_or_a_failed_download_is_damage(name):
    content = SOUND[name]()
    for spoilt in content[: int(0.7 * len(content))], bytes(len(content)):
        try:
            assert access.describe(File(name, spoilt)).doubts
        except Damaged as error:
            assert not isinstance(error, NotSupported), error


def test_a_failed_checksum_is_damage():
    content = made.image()
    with pytest.raises(Damaged, match="checksum"):
        opened("a.png", content[:18] + b"\1" + content[19:])


def rows(name, content):
    table = read_table(lambda _: io.BytesIO(content), [name], Reading())
    return [row for batch in table.batches() for row in batch.to_pylist()]


def test_a_workbook_with_its_styles_elsewhere_keeps_its_dates():
    book, day = openpyxl.Workbook(), datetime.date(2020, 1, 2)
    for row in ["n", "day"], [1, day], [2, day]:
        book.active.append(row)
    with zipfile.ZipFile(io.BytesIO(made.saved(book.save, "a.xlsx"))) as archive:
        parts = {n.replace("xl/styles", "s"): archive.read(n).replace(b"xl/styles", b"s") for n in archive.namelist()}
    assert rows("a.xlsx", made.zipped(parts)) == [{"n": 1, "day": day}, {"n": 2, "day": day}]


def test_a_comment_above_numbered_tokens():
    [row] = rows("a.conll", b"#\tsome source [2009]\n1\tA\tO\tO\n2\tb\tO\tO\n")
    assert (row["tokens"], row["comments"]) == (["A", "b"], ["some source [2009]"])
    assert rows("a.conll", b"#\tO\n1\tO\n")[0]["tokens"] == ["#", "1"]


@pytest.mark.parametrize(
    "name, content, code, words",
    [
        ("a.conll", b'<s id="1">\n1\tA\tO\n2\tb\tO\n', "not-supported", "Line 1 is markup"),
        ("a.conll", b"A x O\nb x O\nc x O\n\nD x O O\ne x O O\n", "not-supported", "line 5 has 4 columns"),
        ("a.conll", b"A O\nb x O\nc x O\n", "ragged-row", "has 2 columns, and the others 3"),
        ("a.xlsx", b"\xd0\xcf\x11\xe0" + bytes(600), "not-supported", "xls workbook or has a password"),
    ],
)
def test_a_table_is_refused_for_its_true_cause(name, content, code, words):
    with pytest.raises(Unreadable, match=words) as raised:
        rows(name, content)
    assert raised.value.finding.code == code


def test_a_pickled_array_among_plain_ones_is_the_one_that_is_named(tmp_path):
    files = {f"{name}.npy": npy(np.arange(3.0)) for name in "ab"} | {"c.npy": npy(np.array([[1], [2, 3]], object))}
    [name] = draft(tmp_path, files)["arrays"]
    assert "c.npy" in said(rebuild(tmp_path), "pickled-content")
    assert_array_equal(next(iter(load(tmp_path).records(name, fields=[name])))[name], np.arange(3.0))


def test_a_picture_in_no_set_is_not_counted_as_described(tmp_path):
    files = {f"{name}.png": made.image(seed=seed) for seed, name in enumerate(["a", "b", "c", "d_rgb"])}
    summary = draft(tmp_path, files)["said"].summary
    assert "Files described: 3 of 4" in summary and "makes one): d_rgb.png" in summary
