"""Videos against what was put into them, an AVI writer of our own, and the colour equations of BT.601 and BT.709."""

import struct
from fractions import Fraction

import av
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from recording_files import opened
from video_files import HEIGHT, WIDTH, avi_by_hand, encoded, numbered, numbers

from forcebody_meta.data.recordings import access
from forcebody_meta.formats.media import video_frames, video_index
from forcebody_meta.formats.recording import Damaged, File, NotSupported

FRAGMENTS, LIVE = {"movflags": "frag_keyframe+empty_moov"}, {"live": "1"}
VARIANTS = {
    "h264.mp4": {},
    "open-gop.mp4": {"coding": {"x264-params": "open-gop=1:b-adapt=0:scenecut=0"}},
    "fragments.mp4": {"muxing": FRAGMENTS},
    "ntsc.mkv": {"container": "matroska", "rate": Fraction(30000, 1001)},
    "av1.mp4": {"codec": "libsvtav1"},
    "hevc-10.mp4": {"codec": "libx265", "pixels": "yuv420p10le"},
    "h264-10.mkv": {"container": "matroska", "pixels": "yuv420p10le"},
    "prores.mov": {"container": "mov", "codec": "prores", "pixels": "yuv422p10le"},
    "vp8.webm": {"container": "webm", "codec": "libvpx"},
    "live-vp9.webm": {"container": "webm", "codec": "libvpx-vp9", "muxing": LIVE},
    "mpeg4.avi": {"container": "avi", "codec": "mpeg4"},
    "b-frames.avi": {"container": "avi", "coding": {"x264-params": "b-adapt=0:scenecut=0"}},
    "matroska-inside.mp4": {"container": "matroska"},
}


@pytest.mark.parametrize("name", VARIANTS)
def test_each_frame_is_counted_and_found(name):
    choices = VARIANTS[name]
    description, values = opened(name, encoded(**choices))
    video, rate = values["video"], float(choices.get("rate", 30))
    assert video.shape == (30, HEIGHT, WIDTH, 3) and not description.left_out
    assert video.dtype == (np.uint16 if "10" in choices.get("pixels", "") else np.uint8)
    assert_allclose([values["frame_rate"], description.stated["video"].rate, 30 / values["duration"]], rate, 1e-6)
    assert numbers(np.asarray(video)) == list(range(30))
    assert numbers(video[[29, 7, 16, 15, 7]]) == [29, 7, 16, 15, 7]


@pytest.mark.parametrize(("picture_format", "tolerance"), [("PNG", 0), ("JPEG", 4)])
def test_an_avi_file_of_another_writer(picture_format, tolerance):
    frames = [np.full((18, 22, 3), (20 * n, 200, 90), np.uint8) for n in range(9)]
    _, values = opened("a.avi", avi_by_hand(frames, picture_format))
    assert (values["frame_count"], values["frame_rate"]) == (9, 25)
    assert_allclose(values["video"][4:].astype(int), frames[4:], atol=tolerance)


@pytest.mark.parametrize(("space", "red", "blue"), [(5, 0.299, 0.114), (1, 0.2126, 0.0722)])
@pytest.mark.parametrize("is_full_range", [False, True])
def test_colours_follow_the_stated_matrix_and_range(space, red, blue, is_full_range):
    def prepare(_, stream):
        stream.codec_context.colorspace, stream.codec_context.color_range = space, 1 + is_full_range

    planes = np.repeat(np.array([110, 100, 180], np.uint8), 16 * 16).reshape(3, 16, 16)
    frame = av.VideoFrame.from_ndarray(planes, "yuv444p")
    _, values = opened("a.mp4", encoded(frames=[frame], pixels="yuv444p", coding={"qp": "0"}, prepare=prepare))
    y, u, v = np.array([110, -28, 52]) if is_full_range else 255 * np.array([94 / 219, -28 / 224, 52 / 224])
    r, b = y + 2 * (1 - red) * v, y + 2 * (1 - blue) * u
    assert_allclose(values["video"][0, 8, 8], [r, (y - red * r - blue * b) / (1 - red - blue), b], atol=1.5)


@pytest.mark.parametrize(
    ("pixels", "dtype", "bands"), [("gray16le", "u2", ()), ("gray", "u1", ()), ("bgra", "u1", (4,))]
)
def test_depth_and_alpha_keep_their_numbers(pixels, dtype, bands):
    stored = np.random.default_rng(0).integers(0, np.iinfo(dtype).max, (3, 10, 14, *bands), dtype)
    frames = [av.VideoFrame.from_ndarray(frame, "rgba" if bands else pixels) for frame in stored]
    assert_array_equal(opened("a.mkv", encoded("matroska", "ffv1", frames=frames, pixels=pixels))[1]["video"], stored)


@pytest.mark.parametrize("container", ["mp4", "matroska"])
def test_uneven_frames_have_times_and_no_rate(container):
    stamps = [0, 40, 80, 200, 240, 500, 540, 580, 620, 1000]
    description, values = opened("a.mp4", encoded(container, count=10, stamps=stamps, coding={"bf": "0"}))
    assert_allclose(values["frame_times"] * 1000, stamps)
    assert values["has_variable_rate"] and values["frame_rate"] == 9 and description.stated["video"].rate is None
    assert numbers(values["video"][8:]) == [8, 9]


def test_frames_that_an_edit_list_hides_are_not_counted():
    content = bytearray(encoded(coding={"bf": "0"}))
    struct.pack_into(">Ii", content, content.index(b"elst") + 12, 500, 5 * 512)  # half a second, from frame 5
    assert numbers(opened("a.mp4", bytes(content))[1]["video"][:]) == list(range(5, 20))


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
@pytest.mark.parametrize("is_mirrored", [False, True])
def test_frames_are_not_turned_and_the_turn_is_given(degrees, is_mirrored):
    cos, sin = round(np.cos(np.radians(degrees))), round(np.sin(np.radians(degrees)))
    # ISO 14496-12 maps a row (x, y), with y downwards, by this matrix.
    (a, b), (c, d) = np.diag([-1 if is_mirrored else 1, 1]) @ [[cos, -sin], [sin, cos]] * 0x10000
    content = bytearray(encoded(count=2))
    struct.pack_into(">5i", content, content.index(b"tkhd") + 44, a, b, 0, c, d)
    _, values = opened("a.mp4", bytes(content))
    assert (values["rotation"], values["is_mirrored"]) == (degrees, is_mirrored)
    assert_allclose(values["video"][1].astype(int), numbered(1), atol=30)


def test_sound_is_named_as_left_out():
    def add_sound(output, _):
        sound = output.add_stream("aac", 8000, layout="mono")
        frame = av.AudioFrame.from_ndarray(np.zeros((1, 4096), np.float32), "fltp", "mono")
        frame.sample_rate, frame.pts = 8000, 0
        output.mux(sound.encode(frame) + sound.encode())

    description, values = opened("a.mp4", encoded(prepare=add_sound))
    assert description.left_out == ("1 audio track",) and values["frame_count"] == 30


@pytest.mark.parametrize("name", ["h264.mp4", "fragments.mp4", "ntsc.mkv", "live-vp9.webm", "mpeg4.avi"])
def test_a_cut_file_is_damaged(name):
    content = encoded(**VARIANTS[name])
    with pytest.raises(Damaged, match="cut short"):
        access.describe(File(name, content[: len(content) * 2 // 3]))


def test_a_cut_file_whose_header_keeps_its_count(tmp_path):
    with av.open(tmp_path / "a.mp4", "w", options={"movflags": "faststart"}) as output:
        stream = output.add_stream("mpeg4", 30, width=WIDTH, height=HEIGHT)
        for frame in [*(av.VideoFrame.from_ndarray(numbered(n)) for n in range(30)), None]:
            output.mux(stream.encode(frame))
    content = bytearray((tmp_path / "a.mp4").read_bytes())
    assert opened("a.mp4", bytes(content) + b"a camera's trailer")[1]["frame_count"] == 30
    for states_its_size in True, False:
        if not states_its_size:
            struct.pack_into(">I", content, content.index(b"mdat") - 4, 0)
        with pytest.raises(Damaged, match="cut short"):
            access.describe(File("a.mp4", bytes(content[:-200])))


def test_a_playlist_is_not_followed():
    with pytest.raises(NotSupported):
        access.describe(File("a.mp4", b"ffconcat version 1.0\nfile b.mp4\n"))


@pytest.mark.parametrize("name", ["h264.mp4", "av1.mp4", "ntsc.mkv", "live-vp9.webm", "mpeg4.avi"])
def test_a_late_frame_is_reached_by_seeking(name, tmp_path):
    (tmp_path / name).write_bytes(encoded(**VARIANTS[name]))
    demuxer = {"mp4": "mov", "avi": "avi"}.get(name[-3:], "matroska")
    with video_frames.open_video(str(tmp_path / name), demuxer) as container:
        line = video_frames.timeline(container, video_frames.main_stream(container), demuxer)
    with video_frames.open_video(str(tmp_path / name), demuxer, probes=True) as container:
        frames = [frame.to_ndarray(format="rgb24") for frame in video_frames._by_seeking(container, line, [17, 29])]
    assert line.can_seek and len(line.keyframes) > 2 and numbers(np.array(frames)) == [17, 29]


@pytest.mark.parametrize("name", ["h264.mp4", "open-gop.mp4", "av1.mp4", "hevc-10.mp4", "prores.mov"])
def test_the_index_gives_the_timeline_that_the_packets_give(name, tmp_path):
    (tmp_path / name).write_bytes(content := encoded(**VARIANTS[name]))
    with video_frames.open_video(str(tmp_path / name), "mov") as container:
        indexed = video_index.indexed_timeline(container, video_frames.main_stream(container), content)
    with video_frames.open_video(str(tmp_path / name), "mov") as container:
        counted = video_frames.timeline(container, video_frames.main_stream(container), "mov")
    for ours, theirs in zip(indexed, counted, strict=True):
        assert_array_equal(ours, theirs)
