"""Adds `.pcm` files, which hold raw little-endian 16-bit samples, and a rule that finds clipping in them."""

from collections.abc import Iterator
from typing import BinaryIO

import numpy as np

from forcebody_meta.plugins import Code, Damaged, Examined, Fields, Finding, RecordingFormat, ReleaseData, rule

SAMPLE = np.dtype("<i2")
MOST_AT_FULL_SCALE = 0.01


def pcm_fields(file: BinaryIO) -> Fields:
    content = file.read()
    if len(content) % SAMPLE.itemsize:
        raise Damaged("it ends in the middle of a sample")
    fields = Fields()
    fields.add("samples", np.frombuffer(content, SAMPLE), "T", "The signal.")
    return fields


PCM = RecordingFormat(name="pcm", extensions=["pcm"], fields=pcm_fields, main="samples")


@rule(Code("pcm-clipping", "warning", "Many samples are at full scale.", "Record it again with less gain."))
def clipping(data: ReleaseData) -> Iterator[Finding | Examined]:
    limits = np.iinfo(SAMPLE)
    for path in data.paths("**/*.pcm"):
        share = np.isin(data.read(path, "samples")["samples"], [limits.min, limits.max]).mean()
        if share > MOST_AT_FULL_SCALE:
            yield Finding("pcm-clipping", f"{share:.0%} of its samples are at full scale.", path, field="samples")
        yield Examined(1, "file")
