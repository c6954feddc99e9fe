"""WAV, FLAC, Ogg, MP3 and AIFF, through libsndfile."""

import struct
from collections.abc import Collection
from typing import Any

import soundfile

from forcebody_meta.formats.fields import Fields
from forcebody_meta.formats.recording import Damaged, Description, File

_BEYOND_FLOAT32 = ("PCM_32", "DOUBLE", "ALAC_32")
_UNKNOWN_FRAMES = 2**63 - 1
_UNKNOWN_SIZE = 0x7FFF0000  # and above: what a writer to a pipe leaves in a WAV header


def describe(file: File) -> Description:
    with soundfile.SoundFile(file.location) as sound:
        _require_its_end(file, sound)
        return _fields(file, sound).description()


def read(file: File, names: Collection[str]) -> dict[str, Any]:
    with soundfile.SoundFile(file.location) as sound:
        return _fields(file, sound).values(names)


def _fields(file: File, sound: Any) -> Fields:
    if sound.frames == _UNKNOWN_FRAMES:
        raise Damaged("it does not say how long it is, as happens to a stream that is cut short")
    dtype = "float64" if sound.subtype in _BEYOND_FLOAT32 else "float32"
    shape = (sound.frames, sound.channels) if sound.channels > 1 else (sound.frames,)
    timed: dict[str, Any] = {"rate": float(sound.samplerate), "rate_field": "sample_rate"}
    fields = Fields()
    what = "The samples, with full scale at 1."
    fields.add_unread("audio", dtype, shape, lambda: sound.read(dtype=dtype), "T", what, **timed)
    fields.add("sample_rate", sound.samplerate, "", "Samples a second.", unit="Hz")
    fields.add("channels", sound.channels, "", "The number of channels.")
    fields.add("duration", sound.frames / sound.samplerate, "", "The length.", unit="s")
    for tag, text in sound.copy_metadata().items():
        fields.add_detail(tag, text, f"The file's `{tag}` tag.")
    if missing := _missing_bytes(file):
        fields.doubts.append(f"It is cut short: its header promises {missing:,} more bytes.")
    return fields


def _missing_bytes(file: File) -> int:
    """libsndfile reads what is left of a WAV or AIFF file, without a word."""
    start = file.content[:8]
    layout = {b"RIFF": "<4xI", b"FORM": ">4xI"}.get(start[:4])
    (size,) = struct.unpack(layout, start) if layout else (0,)
    # Some writers count the eight bytes that stand before the size.
    return size + 8 - len(file.content) if len(file.content) < size < _UNKNOWN_SIZE else 0


def _require_its_end(file: File, sound: Any) -> None:
    """The headers of these give a length whatever follows them."""
    if sound.format in ("FLAC", "MP3") and 0 < sound.frames < _UNKNOWN_FRAMES:
        # An MP3 without an index has its length estimated, so only a real gap counts.
        last = sound.frames - 1 if sound.format == "FLAC" else max(int(0.98 * sound.frames) - 2304, 0)
        try:
            is_whole = sound.seek(last) == last and len(sound.read(1))
        except soundfile.LibsndfileError:
            is_whole = False
        if not is_whole:
            raise Damaged(f"it is cut short of the {sound.frames:,} samples that its header promises")
