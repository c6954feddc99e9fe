"""A field's value does not depend on which others are asked for, in what order, or how often. All synthetic."""

import random

import numpy as np
import pytest
import recording_files as made
from eeg_files import edf
from helpers import loaded, make, npz
from numpy.testing import assert_array_equal
from PIL import Image

import forcebody_meta


def animation():
    first, *others = (Image.fromarray(np.full((4, 6, 3), shade, np.uint8)) for shade in (10, 120, 240))
    return made.saved(lambda path: first.save(path, save_all=True, append_images=others), "a.gif")


FILES = {
    "wav": made.audio,
    "flac": lambda: made.audio("flac", channels=2),
    "png": lambda: made.image(mode="P"),
    "gif": animation,
    "tif": lambda: made.image("TIFF"),
    "npz": lambda: npz(poses=made.noise(3, 2), rate=30),
    "c3d": made.c3d,
    "bvh": made.bvh,
    "h5": made.hdf5,
    "dcm": made.dicom,
    "edf": edf,
}


@pytest.mark.parametrize("extension", FILES)
def test_a_field_is_the_same_however_it_is_asked_for(tmp_path, extension):
    body = f"tables: {{t: t.csv}}\narrays: {{takes: {{glob: '*.{extension}', row: t.path}}}}\n"
    make(tmp_path, body, {"t.csv": f"path,n\na.{extension},1\n", f"a.{extension}": FILES[extension]()})
    names = [name for name in forcebody_meta.load(tmp_path).fields("t") if name not in ("path", "n")]
    alone = {name: np.asarray(loaded(tmp_path, fields=[name])[0][name]) for name in names}
    assert any(value.size > 1 for value in alone.values())
    twice = [*names, *(f"takes.{name}" for name in names)]
    for fields in (["*", *twice], twice[::-1], random.Random(0).sample(twice, len(twice))):
        records = forcebody_meta.load(tmp_path).records("t", fields=fields)
        for record in (records[0], *records, records[0]):
            for key in twice:
                assert_array_equal(np.asarray(record[key]), alone[key.removeprefix("takes.")], key)
