"""Images, sound and scans, written by another library than the one that reads them, or packed by hand."""

import io
import struct
import wave

import numpy as np
import png
import pydicom
import pytest
import recording_files as made
import scipy.io.wavfile
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from recording_files import opened

from forcebody_meta.formats.media.image import decoded_pixels
from forcebody_meta.formats.recording import Damaged, NotSupported


def numbers(dtype, *shape, bits=None):
    """Random, over the whole range of the type."""
    chance, dtype = np.random.default_rng(0), np.dtype(dtype)
    if dtype.kind == "f":
        return chance.normal(size=shape).astype(dtype)
    return chance.integers(
        np.iinfo(dtype).min, 2**bits - 1 if bits else np.iinfo(dtype).max, shape, dtype, endpoint=True
    )


def by_pypng(pixels, **options):
    buffer = io.BytesIO()
    png.Writer(pixels.shape[1], len(pixels), **options).write(buffer, pixels.reshape(len(pixels), -1).tolist())
    return buffer.getvalue()


@pytest.mark.parametrize("interlace", [False, True])
@pytest.mark.parametrize("bands, depth", [(1, 1), (1, 2), (1, 4), *((b, d) for b in (1, 2, 3, 4) for d in (8, 16))])
def test_png_in_each_depth(bands, depth, interlace):
    pixels = numbers("u2", 5, 7, bands, bits=depth).squeeze()
    content = by_pypng(
        pixels, bitdepth=depth, greyscale=bands < 3, alpha=bands % 2 == 0, interlace=interlace, gamma=0.5
    )
    assert_array_equal(opened("a.png", content)[1]["image"], pixels)


def test_png_with_transparency():
    indices, colours = numbers("u1", 5, 7, bits=1), [(9, 8, 7, 100), (1, 2, 3)]
    _, values = opened("a.png", by_pypng(indices, bitdepth=2, palette=colours))
    assert_array_equal(values["image"], indices)
    assert (values["palette"][1].tolist(), values["palette_alpha"][:2].tolist()) == ([1, 2, 3], [100, 255])
    pixels = numbers("u2", 5, 7, 3)
    _, values = opened("a.png", by_pypng(pixels, bitdepth=16, greyscale=False, transparent=(1, 2, 300)))
    assert_array_equal(values["image"], pixels)
    assert (values["transparent_value"].tolist(), values["mode"]) == ([1, 2, 300], "RGB;16")


@pytest.mark.parametrize("format", ["PNG", "WEBP"])
def test_every_frame_of_an_animation(format):
    content = made.image(format, save_all=True, lossless=True, append_images=[Image.new("RGB", (6, 4), (9, 8, 7))])
    assert opened(f"a.{format.lower()}", content)[1]["frames"][1, 0, 0, :3].tolist() == [9, 8, 7]


def packed_tiff(pixels, order="<", photometric=1, **changed):
    """One strip, without compression."""
    height, width, bands = np.atleast_3d(pixels).shape
    data = pixels.astype(pixels.dtype.newbyteorder(order)).tobytes()
    tags = {256: width, 257: height, 258: 8 * pixels.itemsize, 259: 1, 262: photometric, 273: 8, 277: bands}
    tags |= {278: height, 279: len(data), 339: "uif".index(pixels.dtype.kind) + 1}
    tags |= {tifffile.TIFF.TAGS[name]: value for name, value in changed.items()}
    entries = b"".join(struct.pack(f"{order}HHIHH", tag, 3, 1, tags[tag], 0) for tag in sorted(tags))
    header = (b"II" if order == "<" else b"MM") + struct.pack(f"{order}HI", 42, 8 + len(data))
    return header + data + struct.pack(f"{order}H", len(tags)) + entries + bytes(4)


def by_tifffile(*pages, **options):
    buffer = io.BytesIO()
    with tifffile.TiffWriter(buffer, bigtiff=options.pop("bigtiff", False)) as writer:
        for page in pages:
            writer.write(page, **options)
    return buffer.getvalue()


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize(
    "dtype, bands, mode",
    [
        *[("i1", 1, "L;int8"), ("u2", 1, "I;16"), ("i2", 1, "L;int16"), ("u4", 1, "L;32"), ("f2", 1, "L;float16")],
        *[("f8", 1, "L;float64"), ("u2", 3, "RGB;16"), ("u2", 4, "RGBA;16"), ("f4", 6, "6 bands;float32")],
    ],
)
def test_tiff_in_each_depth_and_never_turned(dtype, bands, mode, order):
    pixels = numbers(dtype, 4, 6, bands).squeeze()
    _, values = opened("a.tif", packed_tiff(pixels, order, 2 if "RGB" in mode else 1, Orientation=6))
    assert_array_equal(values["image"], pixels, strict=True)
    assert (values["mode"], values["exif_orientation"], values["width"]) == (mode, 6, 6)


@pytest.mark.parametrize(
    "mode, compression",
    [("RGB", "tiff_lzw"), ("CMYK", "packbits"), ("1", "raw"), ("P", "tiff_adobe_deflate"), ("RGB", "jpeg")],
)
def test_tiff_as_libtiff_compresses_it(mode, compression):
    content = made.image("TIFF", mode, (16, 16), compression=compression, artist="Example Author")
    theirs, (_, values) = Image.open(io.BytesIO(content)), opened("a.tif", content)
    assert_allclose(values["image"].astype(int), np.array(theirs), atol=compression == "jpeg")
    assert (values["mode"], values["exif_artist"]) == (mode, "Example Author")
    if mode == "P":
        assert_array_equal(values["palette"][values["image"]], theirs.convert("RGB"))


def test_tiff_in_planes_tiles_and_pages():
    planes = numbers("u2", 3, 20, 20)
    content = by_tifffile(planes, photometric="rgb", planarconfig="separate", tile=(16, 16), bigtiff=True)
    assert_array_equal(opened("a.tif", content)[1]["image"], planes.transpose(1, 2, 0))
    content = by_tifffile(*planes, planes[0, :5])
    found, values = opened("a.tif", content)
    assert_array_equal(values["frames"], planes)
    assert found.left_out == ("the pages of another size or type than the first",)
    with pytest.raises(Damaged, match="cut short"):
        opened("a.tif", content[: tifffile.TiffFile(io.BytesIO(content)).pages[2].offset])


def test_geotiff_with_a_scale_and_no_data():
    scale = '<GDALMetadata><Item name="SCALE" sample="0" role="scale">0.5</Item></GDALMetadata>'
    tags = [(42112, "s", 0, scale), (42113, "s", 0, "-9999")]
    _, values = opened("a.tif", by_tifffile(np.int16([[3, -9999], [0, 1]]), extratags=tags))
    assert_array_equal(values["rescaled"], [[1.5, np.nan], [0, 0.5]])
    assert values["image"][0].tolist() == [3, -9999]


def test_an_image_in_a_table_keeps_its_depth():
    pixels = numbers("u2", 4, 6, 3)
    for content in by_pypng(pixels, bitdepth=16, greyscale=False), packed_tiff(pixels, photometric=2):
        assert_array_equal(decoded_pixels(content), pixels, strict=True)


def test_the_place_in_a_tiffs_exif():
    exif = Image.Exif()
    exif[0x8825] = {1: "S", 2: (12.0, 30.0, 0.0)}
    assert opened("a.tif", made.image("TIFF", exif=exif.tobytes()))[1]["gps_latitude"] == -12.5


def packed_wav(data, codec=1, bits=16, mark=b"RIFF", order="<"):
    chunks = b"fmt " + struct.pack(f"{order}IHHIIHH", 16, codec, 1, 8000, 1000 * bits, bits // 8, bits)
    chunks += b"data" + struct.pack(f"{order}I", len(data)) + data
    return mark + struct.pack(f"{order}I", len(chunks) + 4) + b"WAVE" + chunks


@pytest.mark.parametrize(
    "name, content",
    [
        ("a.jpg", made.image("JPEG").replace(b"\xff\xc0\0\x11\x08", b"\xff\xc1\0\x11\x0c")),
        ("a.jpg", b"\0\0\0\x1cftypavif" + bytes(40)),
        ("a.tif", packed_tiff(numbers("u1", 4, 6), Compression=32809)),
        ("a.wav", b"\x1a\x45\xdf\xa3" + bytes(40)),
        ("a.wav", packed_wav(bytes(64), codec=0x161)),
        ("a.wav", packed_wav(bytes(64), bits=64)),
    ],
    ids=["12-bit JPEG", "AVIF", "ThunderScan", "WebM", "WMA", "64-bit PCM"],
)
def test_a_sound_variant_that_we_cannot_read_is_not_damaged(name, content):
    with pytest.raises(NotSupported):
        opened(name, content)


@pytest.mark.parametrize("width", [1, 2, 3, 4])
def test_wav_in_each_width(width):
    full = 2 ** (8 * width - 1)
    samples, buffer = [[-full, full - 1], [1, -1], [0, 77]], io.BytesIO()
    with wave.open(buffer, "wb") as writer:
        writer.setparams((2, width, 8000, 0, "NONE", ""))
        stored = (n + 128 if width == 1 else n % (2 * full) for frame in samples for n in frame)
        writer.writeframes(b"".join(n.to_bytes(width, "little") for n in stored))
    assert_array_equal(opened("a.wav", buffer.getvalue())[1]["audio"].astype(float) * full, samples)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_wav_of_floats_beyond_full_scale(dtype):
    samples, buffer = 3 * numbers(dtype, 9, 3), io.BytesIO()
    scipy.io.wavfile.write(buffer, 8000, samples)
    assert_array_equal(opened("a.wav", buffer.getvalue())[1]["audio"], samples, strict=True)


def test_wav_in_mu_law_and_big_endian():
    assert (opened("a.wav", packed_wav(b"\xff\x80\0\xff", 7, 8))[1]["audio"] * 32768).tolist() == [0, 32124, -32124, 0]
    content = packed_wav(struct.pack(">20h", *range(20)), mark=b"RIFX", order=">")
    assert (opened("a.wav", content)[1]["audio"] * 32768).tolist() == list(range(20))
    assert "cut short" in opened("a.wav", content[:-20])[0].doubts[0]


def packed_nifti(voxels, code, order="<", slope=0, intercept=0, bits=None):
    header = bytearray(352)
    struct.pack_into(f"{order}i", header, 0, 348)
    struct.pack_into(f"{order}8h", header, 40, 3, *voxels.shape, 1, 1, 1, 1)
    struct.pack_into(f"{order}3h11f", header, 70, code, bits or 8 * voxels.itemsize, 0, *[1] * 8, 352, slope, intercept)
    header[344:347] = b"n+1"
    return bytes(header) + voxels.astype(voxels.dtype.newbyteorder(order)).tobytes("F")


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("dtype, code", [("u1", 2), ("i2", 4), ("f4", 16), ("i1", 256), ("u4", 768), ("i8", 1024)])
def test_nifti_in_each_type(dtype, code, order):
    voxels = numbers(dtype, 2, 3, 4)
    for slope in 0, np.nan, 1:  # each means that there is no scale
        assert_array_equal(opened("a.nii", packed_nifti(voxels, code, order, slope))[1]["volume"], voxels)
    scaled = opened("a.nii", packed_nifti(voxels, code, order, -0.5, 10))[1]["volume"]
    assert_array_equal(scaled, voxels.astype(float) * -0.5 + 10)


def test_nifti_of_single_bits_is_not_supported():
    with pytest.raises(NotSupported):
        opened("a.nii", packed_nifti(numbers("u1", 2, 2, 2), 1, bits=1))


def dataset(**elements):
    item = pydicom.Dataset()
    for keyword, value in elements.items():
        setattr(item, keyword, value)
    return item


def scan_of(pixels, syntax=pydicom.uid.ExplicitVRLittleEndian, **elements):
    """`pixels` is frames by rows by columns by samples, and is packed as it stands."""
    frames, rows, columns, samples = pixels.shape
    bits, buffer = 8 * pixels.itemsize, io.BytesIO()
    usual = {
        "SOPClassUID": pydicom.uid.CTImageStorage,
        "SOPInstanceUID": "1.2.3",
        "PhotometricInterpretation": "MONOCHROME2",
    }
    usual |= {
        "NumberOfFrames": frames,
        "Rows": rows,
        "Columns": columns,
        "SamplesPerPixel": samples,
        "PlanarConfiguration": 0,
    }
    usual |= {"BitsAllocated": bits, "BitsStored": bits, "HighBit": bits - 1, "PixelData": pixels.tobytes()}
    scan = dataset(**usual | {"PixelRepresentation": int(pixels.dtype.kind == "i")} | elements)
    scan.file_meta = pydicom.dataset.FileMetaDataset(dataset(TransferSyntaxUID=syntax))
    scan.save_as(buffer, enforce_file_format=True)
    return buffer.getvalue()


@pytest.mark.parametrize("syntax", ["ImplicitVRLittleEndian", "ExplicitVRBigEndian", "DeflatedExplicitVRLittleEndian"])
def test_a_ct_slice_of_12_signed_bits(syntax):
    stored = np.array([0x0FFF, 0x0800, 0x07FF, 0], ">i2" if "Big" in syntax else "<i2").reshape(1, 2, 2, 1)
    elements = {"BitsStored": 12, "HighBit": 11, "Modality": "CT", "RescaleSlope": 2, "RescaleIntercept": -1024}
    found, values = opened("a.dcm", scan_of(stored, getattr(pydicom.uid, syntax), **elements))
    assert (values["pixels"].tolist(), found.stated["pixels"].unit) == ([[-1, -2048], [2047, 0]], "")
    assert (values["rescaled"].tolist(), found.stated["rescaled"].unit) == ([[-1026, -5120], [3070, -1024]], "HU")


def test_an_enhanced_scan_has_its_scale_and_geometry_in_functional_groups():
    def frame(n):
        scale = dataset(RescaleSlope=n + 1, RescaleIntercept=-1024, RescaleType="HU")
        place = dataset(ImagePositionPatient=[0, 0, 2 * n])
        return dataset(PixelValueTransformationSequence=[scale], PlanePositionSequence=[place])

    shared = dataset(PixelMeasuresSequence=[dataset(PixelSpacing=[0.5, 0.25])])
    groups = {"SharedFunctionalGroupsSequence": [shared], "PerFrameFunctionalGroupsSequence": [frame(0), frame(1)]}
    found, values = opened("a.dcm", scan_of(np.full((2, 2, 2, 1), 1000, "u2"), **groups))
    assert (values["pixel_spacing"].tolist(), values["image_position_patient"][:, 2].tolist()) == ([0.5, 0.25], [0, 2])
    assert (values["rescale_slope"].tolist(), values["rescale_intercept"]) == ([1, 2], -1024)
    assert (values["rescaled"][:, 0, 0].tolist(), found.stated["rescaled"].unit) == ([-24, 976], "HU")


def test_dicom_colour_is_labelled_as_it_is_given():
    red = np.tile(np.uint8([76, 85, 255]), (1, 2, 2, 1))
    _, values = opened("a.dcm", scan_of(red, PhotometricInterpretation="YBR_FULL"))
    assert (values["pixels"][0, 0].tolist(), values["photometric_interpretation"]) == ([254, 0, 0], "RGB")


def test_dicom_look_up_tables_and_doses():
    stored, table = np.uint8([0, 1, 2, 1]).reshape(1, 2, 2, 1), np.uint16([5, 50, 5000]).tobytes()
    lut = dataset(ModalityLUTType="US")
    lut.add_new("LUTDescriptor", "US", [3, 0, 16])
    lut.add_new("LUTData", "OW", table)
    assert opened("a.dcm", scan_of(stored, ModalityLUTSequence=[lut]))[1]["rescaled"].tolist() == [[5, 50], [5000, 50]]
    found, values = opened("a.dcm", scan_of(stored, DoseGridScaling=0.5, DoseUnits="GY"))
    assert (values["rescaled"][1].tolist(), found.stated["rescaled"].unit) == ([1, 0.5], "Gy")
    colours = {f"{name}PaletteColorLookupTableData": table for name in ("Red", "Green", "Blue")}
    colours |= {key.replace("Data", "Descriptor"): [3, 0, 16] for key in colours}
    _, values = opened("a.dcm", scan_of(stored, PhotometricInterpretation="PALETTE COLOR", **colours))
    assert values["color_table"][values["pixels"]][1, 0].tolist() == [5000] * 3


def test_dicom_video_and_waveforms_are_named():
    video = pydicom.encaps.encapsulate([b"\0\0\1\xb3"])
    content = scan_of(
        np.zeros((1, 2, 2, 1), "u1"), pydicom.uid.MPEG2MPML, PixelData=video, WaveformSequence=[dataset()]
    )
    found, _ = opened("a.dcm", content)
    assert "pixels" not in found.names
    assert "MPEG2" in found.left_out[0] and found.left_out[1] == "the waveforms"
