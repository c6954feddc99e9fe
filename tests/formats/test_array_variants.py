"""MATLAB files packed by hand from the specification, and the variants of HDF5, npy and npz."""

import io
import struct

import h5py
import numpy as np
import pytest
import recording_files as made
import scipy.io
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from recording_files import opened

from forcebody_meta.formats.recording import NotSupported

MI_TYPES = {"int8": 1, "uint8": 2, "int16": 3, "uint16": 4, "int32": 5, "uint32": 6, "float32": 7, "float64": 9}
MX_CHAR, MX_DOUBLE, MX_SINGLE, MX_UINT8, MX_INT16, MX_UINT32, MX_OPAQUE = 4, 6, 7, 9, 10, 13, 17
COMPLEX, LOGICAL = 0x800, 0x200


class Version5:
    def __init__(self, order="<"):
        self.order = order

    def element(self, kind, body):
        return struct.pack(f"{self.order}II", kind, len(body)) + body + bytes(-len(body) % 8)

    def numbers(self, array):
        return self.element(MI_TYPES[array.dtype.name], array.astype(array.dtype.newbyteorder(self.order)).tobytes("F"))

    def matrix(self, name, flags, *parts):
        head = self.numbers(np.uint32([flags, 0])) + self.numbers(np.int32(parts[0].shape))
        return self.element(14, head + self.element(1, name.encode()) + b"".join(map(self.numbers, parts)))

    def opaque(self, name, kind):
        texts = b"".join(self.element(1, text.encode()) for text in (name, "MCOS", kind))
        reference = self.matrix("", MX_UINT32, np.uint32([[0xDD000000], [2], [1], [1], [1], [1]]))
        return self.element(14, self.numbers(np.uint32([MX_OPAQUE, 0])) + texts + reference)

    def file(self, *variables):
        return b"MATLAB 5.0 MAT-file".ljust(124) + struct.pack(f"{self.order}HH", 0x100, 0x4D49) + b"".join(variables)


def hdf5(fill, **options):
    def save(path):
        with h5py.File(path, "w", **options) as file:
            fill(file)

    return made.saved(save, "a.h5")


def version_73(fill):
    def put(group, name, value, kind, **attributes):
        group[name] = np.asarray(value).T
        group[name].attrs.update({"MATLAB_class": np.bytes_(kind), **attributes})
        return group[name].ref

    return b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM" + hdf5(lambda file: fill(file, put), userblock_size=512)[128:]


@pytest.mark.parametrize("order", "<>")
def test_mat_values_have_their_class_however_they_are_stored(order):
    mat, small = Version5(order), np.uint8([[0, 1, 2], [3, 4, 5]])
    content = mat.file(
        mat.matrix("grf", MX_DOUBLE, small),
        mat.matrix("single", MX_SINGLE, small),
        mat.matrix("count", MX_INT16, np.int8([[-3]])),
        mat.matrix("valid", MX_UINT8 | LOGICAL, np.uint8([[1, 0]])),
        mat.matrix("wave", MX_DOUBLE | COMPLEX, small, small + 1),
        mat.matrix("joint", MX_CHAR, np.uint16([[ord(letter) for letter in "Knöchel 膝"]])),
    )
    _, values = opened("a.mat", content)
    for name, expected in {
        "grf": np.float64(small),
        "single": np.float32(small),
        "count": np.int16(-3),
        "valid": np.array([True, False]),
        "wave": small + 1j * (small + 1),
    }.items():
        assert_array_equal(values[name], expected)
        assert values[name].dtype.name == expected.dtype.name
    assert values["joint"] == "Knöchel 膝"


def test_mat_objects_are_named_and_never_loaded():
    def fill(file, put):
        put(file, "x", [[1.5]], "double")
        for name, kind in ("t", "table"), ("when", "datetime"):
            put(file, name, np.uint32([[0xDD000000, 2, 1, 1, 1, 1]]), kind, MATLAB_object_decode=3)

    mat = Version5()
    old = mat.file(
        mat.opaque("t", "table"), mat.matrix("x", MX_DOUBLE, np.float64([[1.5]])), mat.opaque("when", "datetime")
    )
    for content in old, version_73(fill):
        found, _ = opened("a.mat", content)
        assert (found.names, found.left_out) == (("x",), ("the MATLAB table `t`", "the MATLAB datetime `when`"))


def test_mat_cells_and_struct_arrays_have_one_shape_in_every_version():
    block = made.noise(2, 3, 4)
    cells, trials = np.empty((2, 3), object), np.empty((2, 3), [("emg", object)])
    for index in np.ndindex(2, 3):
        cells[index] = trials["emg"][index] = block[index]

    def fill(file, put):
        references = [[put(file, f"#refs#/{i}{j}", block[i, j][None], "double") for j in range(3)] for i in range(2)]
        put(file, "c", np.array(references, h5py.ref_dtype), "cell")
        file["trials/emg"] = np.array(references, h5py.ref_dtype).T
        file["trials"].attrs["MATLAB_class"] = np.bytes_("struct")
        put(file, "names", np.uint16([[97, 98, 99], [100, 101, 102]]), "char")
        put(file, "note", np.uint64([0, 0]), "char", MATLAB_empty=1)
        put(file, "wave", np.array([[(1, 2)]], [("real", "f8"), ("imag", "f8")]), "double")

    old = made.mat(c=cells, trials=trials, names=["abc", "def"], note="", wave=1 + 2j)
    for content in old, version_73(fill):
        _, values = opened("a.mat", content)
        assert_array_equal(values["c"], block)
        assert_array_equal(values["trials.emg"], block)
        assert (values["names"].tolist(), values["note"].tolist(), values["wave"]) == (["abc", "def"], "", 1 + 2j)


@pytest.mark.parametrize("options", [{"format": "4"}, {"do_compression": True}])
def test_mat_4_and_7_with_a_sparse_matrix(options):
    buffer = io.BytesIO()
    scipy.io.savemat(buffer, {"x": made.noise(3, 2), "s": scipy.sparse.csc_matrix(np.eye(3))}, **options)
    _, values = opened("a.mat", buffer.getvalue())
    assert_array_equal(values["x"], made.noise(3, 2))
    assert_array_equal(values["s"], np.eye(3))


@pytest.mark.parametrize(
    "attributes, expected, unit",
    [
        (
            {"units": "K", "scale_factor": 0.01, "add_offset": 290.0, "_FillValue": np.int16(-32767)},
            [291.5, np.nan],
            "K",
        ),
        ({"units": [b"K"], "missing_value": np.int16([-32767])}, [150, np.nan], "K"),
        ({"unit": "volts", "conversion": 0.5, "offset": 1.0}, [76, -16382.5], "volts"),
        ({"units": "mV", "gain": 200.0}, [150, -32767], ""),
    ],
)
def test_hdf5_values_agree_with_their_unit(attributes, expected, unit):
    content = hdf5(lambda file: file.create_dataset("x", data=np.array([150, -32767], ">i2")).attrs.update(attributes))
    found, values = opened("a.h5", content)
    assert_allclose(values["x"], expected, rtol=1e-15)
    assert found.stated["x"].unit == unit


def test_hdf5_links_are_fields_or_are_named():
    def fill(file):
        file["raw/emg"] = made.noise(3, 2)
        file["trial2/emg"], file["same"], file["raw/up"] = file["raw/emg"], file["raw"], file["/"]
        file["latest"], file["raw/near"] = h5py.SoftLink("/same/emg"), h5py.SoftLink("emg")
        file["away"], file["through"] = h5py.ExternalLink("other.h5", "/"), h5py.SoftLink("/away/x")
        file["gone"], file["loop"] = h5py.SoftLink("/nothing"), h5py.SoftLink("/loop")

    found, values = opened("a.h5", hdf5(fill))
    for name in ("raw/emg", "trial2/emg", "latest", "raw/near"):
        assert_array_equal(values[name], made.noise(3, 2))
    assert (values["same"], values["raw/up"]) == ("/raw", "/")
    assert [part.split("`")[1] for part in found.left_out] == ["away", "gone", "loop", "through"]


def test_hdf5_text_and_other_types():
    def fill(file):
        file["utf8"], file["windows"] = (np.array(["Knöchel".encode(codec)]) for codec in ("utf-8", "cp1252"))
        file["free"] = np.array(["Knöchel"], h5py.string_dtype())
        file["side"] = np.array([1, 0], h5py.enum_dtype({"left": 0, "right": 1}, "i1"))
        file["rows"] = np.array([(1, 2.5)], [("n", "i4"), ("x", "f8")])
        file.create_dataset("vectors", (2,), "3f4")
        file.create_dataset("packed", data=np.float16([1.5]), compression="gzip", shuffle=True, fletcher32=True)
        file["pointers"], file["void"] = np.array([file["side"].ref], h5py.ref_dtype), h5py.Empty("f")
        file.create_dataset("plugin", (4,), "u1", compression=32999, allow_unknown_filter=True)
        file.attrs["pair"] = file["rows"][0]

    content = hdf5(fill)
    file = made.File("a.h5", content)
    found = made.access.describe(file)
    values = made.access.read(file, found.names)
    assert [values[name].shape for name in found.names] == [shape for _, shape in found.forms]
    assert [values[name].tolist() for name in ("utf8", "windows", "free")] == [["Knöchel"]] * 3
    assert (values["rows"]["x"], values["packed"], values["vectors"].shape) == (2.5, 1.5, (2, 3))
    assert found.stated["side"].description == "0 is left, 1 is right."
    assert [part.split("`")[1] for part in found.left_out] == ["plugin", "pointers", "void", "@pair"]


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("dtype", ["?", ">i2", "<u8", "f2", ">c16", "M8[ns]", "U3"])
def test_npy_in_each_version_and_order(version, dtype):
    array, buffer = np.asfortranarray(np.arange(6).reshape(2, 3).astype(dtype)), io.BytesIO()
    np.lib.format.write_array(buffer, array, version)
    for name, content in ("a.npy", buffer.getvalue()), ("a.npz", made.zipped({"array.npy": buffer.getvalue()})):
        assert_array_equal(opened(name, content)[1]["array"], array, strict=True)


@pytest.mark.parametrize("place, number", [(8, 1), (10, 9)], ids=["encrypted", "Deflate64"])
def test_npz_variants_that_are_not_supported(place, number):
    content = bytearray(made.zipped({"a.npy": b"\x93NUMPY"}))
    struct.pack_into("<H", content, content.index(b"PK\1\2") + place, number)
    with pytest.raises(NotSupported):
        opened("a.npz", bytes(content))
