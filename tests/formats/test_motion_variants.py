"""C3D files packed by hand from the specification and read by py-c3d too; and the variants of the text formats."""

import io
import struct
import warnings

import c3d as py_c3d
import numpy as np
import pytest
import recording_files as made
from numpy.testing import assert_array_equal
from recording_files import opened

from forcebody_meta.data.recordings import access
from forcebody_meta.formats.recording import Damaged, File, NotSupported

INTEL, DEC, SGI = 84, 85, 86


def packed_c3d(points, analog, *, processor=INTEL, scale=0.5, samples=1, events=(), **parameters):
    """`points` is frames by points by 4 words, and `analog` samples by channels. A parameter is `GROUP_NAME=value`."""
    order = ">" if processor == SGI else "<"
    frames, markers, channels = len(points), points.shape[1], analog.shape[1]

    def integers(values):
        return np.asarray(values, np.int64).astype(f"{order}u2").tobytes()

    def floats(values):
        if processor != DEC:
            return np.asarray(values, f"{order}f4").tobytes()
        return (4 * np.asarray(values, "<f4").ravel()).view("<u2").reshape(-1, 2)[:, ::-1].tobytes()

    def record(name, group, body):
        return struct.pack("bb", len(name), group) + name.encode() + integers([len(body) + 3]) + body + b"\0"

    def value(given):
        array = np.asarray(given)
        if array.dtype.kind == "U":
            texts = [text.encode().ljust(12) for text in array.ravel()]
            return struct.pack("bB", -1, array.ndim + 1) + bytes([12, *array.shape]) + b"".join(texts)
        is_float = array.dtype.kind == "f"
        return bytes([4 if is_float else 2, array.ndim, *array.shape]) + (floats if is_float else integers)(array)

    parameters = {
        **{
            "POINT_USED": markers,
            "POINT_SCALE": float(scale),
            "POINT_RATE": 100.0,
            "POINT_DATA_START": 6,
            "POINT_UNITS": "mm",
        },
        "POINT_FRAMES": min(frames, 65535),
        "POINT_LABELS": [f"M{n}" for n in range(markers)],
        **{
            "ANALOG_USED": channels,
            "ANALOG_RATE": 100.0 * samples,
            "ANALOG_GEN_SCALE": 1.0,
            "ANALOG_OFFSET": [0] * channels,
        },
        "ANALOG_SCALE": [1.0] * channels,
        "ANALOG_LABELS": ["Fz"] * channels,
        "ANALOG_UNITS": ["N"] * channels,
    } | parameters
    groups = list(dict.fromkeys(key.partition("_")[0] for key in parameters))
    section = bytes([1, 0x50, 4, processor]) + b"".join(record(g, -1 - n, b"") for n, g in enumerate(groups))
    for key, given in parameters.items():
        group, _, name = key.partition("_")
        section += record(name, groups.index(group) + 1, value(given))
    header = b"\2\x50" + integers([markers, channels * samples, 1, min(frames, 65535), 0]) + floats([scale])
    header = (header + integers([6, samples]) + floats([100])).ljust(298, b"\0") + integers([12345, len(events), 0])
    header = (header + floats([time for time, _ in events])).ljust(396, b"\0") + b"".join(n for _, n in events)
    words = np.hstack([points.reshape(frames, -1), analog.reshape(frames, -1)])
    data = (floats if scale < 0 else integers)(words)
    return header.ljust(512, b"\0") + section.ljust(4 * 512, b"\0") + data + bytes(-len(data) % 512)


def some_points(frames=4, markers=2):
    points = np.random.default_rng(0).integers(-3000, 3000, (frames, markers, 4))
    points[..., 3] = 1
    return points


def by_py_c3d(content):
    with warnings.catch_warnings(action="ignore"):
        frames = [(p.copy(), a.copy()) for _, p, a in py_c3d.Reader(io.BytesIO(content)).read_frames()]
    points = np.array([points for points, _ in frames])
    return np.where(points[..., 3:4] < 0, np.nan, points[..., :3]), np.hstack([analog for _, analog in frames]).T


@pytest.mark.parametrize("scale", [0.5, -0.5], ids=["integers", "floats"])
@pytest.mark.parametrize("processor", [INTEL, DEC, SGI])
def test_c3d_in_each_number_format(processor, scale):
    points, analog = some_points(), np.arange(-12, 12).reshape(12, 2)
    points[1, 0, 3] = -1
    scales = {"ANALOG_SCALE": [0.25, -2.0], "ANALOG_GEN_SCALE": 3.0, "ANALOG_OFFSET": [2, 0]}
    content = packed_c3d(points, analog, processor=processor, scale=scale, samples=3, **scales)
    found, values = opened("a.c3d", content)
    positions = np.where(points[..., 3:] < 0, np.nan, points[..., :3] * (scale if scale > 0 else 1))
    for markers, samples in (positions, (analog - [2, 0]) * [0.75, -6]), by_py_c3d(content):
        assert_array_equal(values["markers"], markers)
        assert_array_equal(values["analog"], samples)
    assert (found.stated["analog"][:2], found.doubts) == (("N", 300), ())


@pytest.mark.parametrize("scale", [0.5, -0.5], ids=["integers", "floats"])
@pytest.mark.parametrize(
    "offset, stated", [(50, "SIGNED"), (-50, "SIGNED"), (32768, "UNSIGNED"), (40000, "UNSIGNED"), (32768, None)]
)
def test_c3d_analog_offsets(offset, stated, scale):
    forces = np.array([[-100], [0], [100], [700]])
    parameters = {"ANALOG_OFFSET": [offset]} | ({"ANALOG_FORMAT": stated} if stated else {})
    content = packed_c3d(some_points(), forces + offset, scale=scale, **parameters)
    assert_array_equal(opened("a.c3d", content)[1]["analog"], forces)
    if stated:
        assert_array_equal(by_py_c3d(content)[1], forces)


@pytest.mark.parametrize(
    "counted",
    [
        {"TRIAL_ACTUAL_START_FIELD": [1, 0], "TRIAL_ACTUAL_END_FIELD": [70_000 - 65_536, 1]},
        {"POINT_LONG_FRAMES": 70_000.0},
        {"POINT_FRAMES": 70_000.0},
        {},
    ],
)
def test_a_c3d_of_70_000_frames(counted):
    points = some_points(70_000, 1)
    content = packed_c3d(points, np.ones((70_000, 1)), **counted)
    found, values = opened("a.c3d", content)
    assert_array_equal(values["markers"], points[..., :3] / 2)
    assert not found.doubts
    if counted:
        assert opened("a.c3d", content[:-10_000])[0].doubts[0].startswith("Its header says 70,000 frames")


def test_a_models_outputs_are_no_markers():
    points = some_points(markers=5)
    content = packed_c3d(
        points,
        np.zeros((4, 1)),
        POINT_LABELS=["LASI", "LKneeAngles", "RASI", "LKneePower", "LKneeMoment"],
        **{"POINT_ANGLES": ["LKneeAngles"], "POINT_ANGLE_UNITS": "deg", "POINT_MOMENTS": ["LKneeMoment"]},
        **{"POINT_POWERS": ["LKneePower"], "POINT_POWER_UNITS": "W"},
    )
    found, values = opened("a.c3d", content)
    for name, unit, indices in ("markers", "mm", [0, 2]), ("angles", "deg", [1]), ("powers", "W", [3]):
        assert_array_equal(values[name], points[:, indices, :3] / 2)
        assert found.stated[name].unit == unit
    assert (values["marker_names"].tolist(), values["angle_names"].tolist()) == (["LASI", "RASI"], ["LKneeAngles"])
    assert found.stated["moments"].unit == ""


def test_c3d_lists_that_go_on_and_events_in_the_header():
    labels = {"POINT_LABELS": ["A"], "POINT_LABELS2": ["Knöchel"]}
    _, values = opened("a.c3d", packed_c3d(some_points(), np.zeros((4, 1)), events=[(0.25, b"RHS ")], **labels))
    assert values["marker_names"].tolist() == ["A", "Knöchel"]
    assert (values["force_platform_used"], values["force_platform_zero"].tolist()) == (0, [1, 0])
    assert (values["event_times"].tolist(), values["event_labels"].tolist()) == ([0.25], ["RHS"])


def test_c3d_segment_poses():
    import ezc3d

    take, poses = ezc3d.c3d(), made.noise(4, 4, 2, 6).astype("f4").astype(float)
    take["parameters"]["POINT"]["RATE"]["value"] = [100]
    take["parameters"]["POINT"]["LABELS"]["value"] = ["A"]
    take["data"]["points"], take["data"]["rotations"] = np.ones((4, 1, 6)), poses
    assert_array_equal(
        opened("a.c3d", made.saved(take.write, "a.c3d"))[1]["segment_poses"], poses.transpose(3, 2, 0, 1)
    )


def test_describing_a_c3d_reads_no_frame():
    class Watched(bytes):
        def __getitem__(self, part):
            assert part.stop <= 5 * 512
            return super().__getitem__(part)

    assert access.describe(File("a.c3d", Watched(packed_c3d(some_points(900), np.ones((900, 1)))))).names


def test_any_damage_to_a_c3d_gives_values_or_a_reason():
    sound, chance = (
        packed_c3d(some_points(), np.ones((4, 1)), ROTATION_USED=0, EVENT_TIMES=[0.0, 1.0]),
        np.random.default_rng(0),
    )
    for _ in range(600):
        content = np.frombuffer(sound, np.uint8).copy()
        content[chance.choice([*range(24), 300, *range(512, 950)], 2)] = chance.integers(0, 256, 2)
        try:
            opened("a.c3d", content.tobytes())
        except Damaged as error:
            assert str(error)


@pytest.mark.parametrize("title", ["Static Optimization", "Inverse Dynamics", "walk_03"])
def test_opensim_actuators_named_like_coordinates_have_no_unit(title):
    found, _ = opened("a.sto", made.mot(["lumbar_rot", "elbow_flex_r", "pelvis_tx"], "no", title))
    assert {found.stated[name].unit for name in ("lumbar_rot", "elbow_flex_r", "pelvis_tx")} == {""}


def test_opensim_blank_cells_and_other_types():
    _, values = opened("a.sto", b"endheader\ntime\ta\tb\n0\t\t2\n1\t3\t\n")
    assert_array_equal([values["a"], values["b"]], [[np.nan, 3], [2, np.nan]])
    with pytest.raises(NotSupported, match="Mat33"):
        opened("a.sto", b"DataType=Mat33\nendheader\ntime\ta\n0\t1,0,0\n")


def test_a_trc_marker_without_a_name_keeps_its_place():
    assert opened("a.trc", made.trc().replace(b"Left Heel", b""))[1]["marker_names"].tolist() == ["", "SACR"]


def test_bvh_channels_of_scale_are_named():
    text = made.bvh(0).replace(b"CHANNELS 3", b"CHANNELS 4 Xscale") + b"0 1 2 3 4 5 6 7 8 9\n"
    found, values = opened("a.bvh", text)
    assert (found.left_out, values["rotations"][0, 1].tolist()) == (("the `xscale` channels",), [7, 8, 9])


@pytest.mark.parametrize(
    "name, content",
    [
        ("a.trc", b"* MICROMED  Brain-Quick file *\0\x1a\x04" + bytes(range(256))),
        ("a.sto", b"# STOCKHOLM 1.0\nseq1 ACGU\n//\n"),
        ("a.mot", b"S00600004844521B\n"),
        ("a.mat", b"1 0 0 0\n0 1 0 0\n0 0 1 0\n0 0 0 1\n"),
        ("a.hea", b"SIMPLE = T\n"),
    ],
)
def test_another_programs_file_is_not_damaged_but_a_web_page_is(name, content):
    with pytest.raises(NotSupported):
        opened(name, content)
    with pytest.raises(Damaged, match="web page") as caught:
        opened(name, b"<!DOCTYPE html>\n<title>Not Found</title>")
    assert not isinstance(caught.value, NotSupported)
