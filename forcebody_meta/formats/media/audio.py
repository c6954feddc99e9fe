"""WAV, FLAC, Ogg, MP3 and AIFF, through libsndfile."""

import re
import struct
from collections.abc import Collection
from typing import Any

import soundfile

from forcebody_meta.formats.fields import Fields
from forcebody_meta.formats.other_formats import refuse_other_formats
from forcebody_meta.formats.recording import Damaged, Description, File, NotSupported

_BEYOND_FLOAT32 = ("PCM_32", "DOUBLE", "ALAC_32")
# Those that libsndfile reads: PCM, floats, A-law, µ-law, four kinds of ADPCM, GSM, MP3 and the extensible header.
_WAV_CODECS = (None, 0x1, 0x3, 0x6, 0x7, 0x2, 0x11, 0x38, 0x40, 0x31, 0x55, 0xFFFE)
_HEADER_BYTES = 4096
_UNKNOWN_FRAMES = 2**63 - 1
_UNKNOWN_SIZE = 0x7FFF0000  # and above: what a writer to a pipe leaves in a WAV header


def describe(file: File) -> Description:
    with _opened(file) as sound:
        _require_its_end(file, sound)
        return _fields(file, sound).description()


def read(file: File, names: Collection[str]) -> dict[str, Any]:
    with _opened(file) as sound:
        return _fields(file, sound).values(names)


def _opened(file: File) -> soundfile.SoundFile:
    try:
        return soundfile.SoundFile(file.location)
    except soundfile.LibsndfileError as error:
        refuse_other_formats(file)
        if (codec := _wav_codec(file)) not in _WAV_CODECS:
            raise NotSupported(f"the WAV codec 0x{codec:04x} is not supported") from None
        if re.search("unimplemented|unsupported", error.error_string, re.IGNORECASE):
            raise NotSupported("its kind of samples is not supported") from None
        raise


def _wav_codec(file: File) -> int | None:
    header = re.match(rb"RIFF.{4}WAVE.*?fmt .{4}(..)", file.content[:_HEADER_BYTES], re.DOTALL)
    return int.from_bytes(header[1], "little") if header else None


def _fields(file: File, sound: soundfile.SoundFile) -> Fields:
    if sound.frames == _UNKNOWN_FRAMES and sound.format == "FLAC":
        raise NotSupported("FLAC that was written to a pipe, and so does not state its length, is not supported")
    if sound.frames == _UNKNOWN_FRAMES:
        raise Damaged("it does not say how long it is, as happens to a stream that is cut short")
    dtype = "float64" if sound.subtype in _BEYOND_FLOAT32 else "float32"
    shape = (sound.frames, sound.channels) if sound.channels > 1 else (sound.frames,)
    timed: dict[str, Any] = {"rate": float(sound.samplerate), "rate_field": "sample_rate"}
    fields = Fields()
    what = "The samples, with full scale at 1."
    fields.add_unread("audio", dtype, shape, lambda: sound.read(sound.frames, dtype), "T", what, **timed)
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
    start = file.content[:32]
    layout = {b"RIFF": "<4xI", b"RIFX": ">4xI", b"RF64": "<20xQ", b"FORM": ">4xI"}.get(start[:4])
    (size,) = struct.unpack_from(layout, start) if layout else (0,)
    is_stated = size < _UNKNOWN_SIZE or start.startswith(b"RF64")
    # Some writers count the eight bytes that stand before the size.
    return size + 8 - len(file.content) if is_stated and len(file.content) < size else 0


def _require_its_end(file: File, sound: soundfile.SoundFile) -> None:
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
