"""WAV, FLAC, Ogg, MP3 and AIFF, through libsndfile."""

import io
import re
import struct
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
import soundfile

from forcebody_meta.formats.fields import Fields
from forcebody_meta.formats.other_formats import refuse_other_formats
from forcebody_meta.formats.recording import Damaged, Description, File, NotSupported

from .mp3_frames import Counted, counted_frames

_BEYOND_FLOAT32 = ("PCM_32", "DOUBLE", "ALAC_32")
# Those that libsndfile reads: PCM, floats, A-law, µ-law, four kinds of ADPCM, GSM, MP3 and the extensible header.
_WAV_CODECS = (0x1, 0x3, 0x6, 0x7, 0x2, 0x11, 0x38, 0x40, 0x31, 0x55, 0xFFFE)
_UNPACKED_CODECS = (0x1, 0x3, 0xFFFE)
_UNKNOWN_FRAMES = 2**63 - 1
_UNKNOWN_SIZE = 0x7FFF0000  # and above: what a writer to a pipe leaves in a WAV header


class _WavFormat(NamedTuple):
    codec: int
    channels: int
    rate: int
    bytes_a_second: int
    bytes_a_frame: int
    bits: int


def describe(file: File) -> Description:
    with _opened(file) as sound:
        if not (counted := _counted(file, sound)):
            _require_its_end(file, sound)
        return _fields(file, sound, counted).description()


def read(file: File, names: Collection[str]) -> dict[str, Any]:
    with _opened(file) as sound:
        return _fields(file, sound, _counted(file, sound)).values(names)


def _opened(file: File) -> soundfile.SoundFile:
    wav = _wav_format(file)
    if wav and _is_padded(wav):
        raise NotSupported(f"samples of {wav.bits} bits in {wav.bytes_a_frame // wav.channels} bytes are not supported")
    try:
        return soundfile.SoundFile(file.location)
    except soundfile.LibsndfileError as error:
        refuse_other_formats(file)
        if wav and wav.codec not in _WAV_CODECS:
            raise NotSupported(f"the WAV codec 0x{wav.codec:04x} is not supported") from None
        if re.search("unimplemented|unsupported", error.error_string, re.IGNORECASE):
            raise NotSupported("its kind of samples is not supported") from None
        if _missing_bytes(file):
            raise Damaged("it is cut short") from None
        raise


def _wav_format(file: File) -> _WavFormat | None:
    order, at = {b"RIFF": "<", b"RF64": "<", b"RIFX": ">"}.get(file.content[:4]), 12
    while order and len(chunk := file.content[at : at + 24]) == 24 and any(chunk[:4]):
        name, size, *numbers = struct.unpack(f"{order}4sIHHIIHH", chunk)
        if name == b"fmt ":
            return _WavFormat(*numbers)
        at += 8 + size + size % 2
    return None


def _is_padded(wav: _WavFormat) -> bool:
    """libsndfile takes such samples for packed ones, and the header does not say at which end the padding is."""
    is_wider = wav.bytes_a_frame >= wav.channels * (-(-wav.bits // 8) + 1) > 0
    return wav.codec in _UNPACKED_CODECS and is_wider and wav.bytes_a_second == wav.rate * wav.bytes_a_frame


def _counted(file: File, sound: soundfile.SoundFile) -> Counted | None:
    return counted_frames(file.content) if sound.format == "MP3" else None


def _samples(sound: soundfile.SoundFile, counted: Counted | None, dtype: str) -> np.ndarray:
    if not counted:
        return sound.read(sound.frames, dtype)
    with soundfile.SoundFile(io.BytesIO(counted.stream)) as padded:
        samples = padded.read(counted.samples, dtype)
    if len(samples) != counted.samples:
        raise NotSupported(f"only {len(samples):,} of its {counted.samples:,} samples can be decoded")
    return samples


def _fields(file: File, sound: soundfile.SoundFile, counted: Counted | None) -> Fields:
    frames = counted.samples if counted else sound.frames
    if frames == _UNKNOWN_FRAMES and sound.format == "FLAC":
        raise NotSupported("FLAC that was written to a pipe, and so does not state its length, is not supported")
    if frames == _UNKNOWN_FRAMES:
        raise Damaged("it does not say how long it is, as happens to a stream that is cut short")
    dtype = "float64" if sound.subtype in _BEYOND_FLOAT32 else "float32"
    shape = (frames, sound.channels) if sound.channels > 1 else (frames,)
    timed: dict[str, Any] = {"rate": float(sound.samplerate), "rate_field": "sample_rate"}
    fields = Fields()
    what = "The samples, with full scale at 1."
    fields.add_unread("audio", dtype, shape, lambda: _samples(sound, counted, dtype), "T", what, **timed)
    fields.add("sample_rate", sound.samplerate, "", "Samples a second.", unit="Hz")
    fields.add("channels", sound.channels, "", "The number of channels.")
    fields.add("duration", frames / sound.samplerate, "", "The length.", unit="s")
    for tag, text in sound.copy_metadata().items():
        fields.add_detail(tag, text, f"The file's `{tag}` tag.")
    if counted and counted.is_cut:
        fields.doubts.append("It is cut short within its last frame, which is left out.")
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
        # Encoders count the first and last frames of an MP3 in different ways, so only a real gap counts.
        last = sound.frames - 1 if sound.format == "FLAC" else max(int(0.98 * sound.frames) - 2304, 0)
        try:
            is_whole = sound.seek(last) == last and len(sound.read(1))
        except soundfile.LibsndfileError:
            is_whole = False
        if not is_whole:
            raise Damaged(f"it is cut short of the {sound.frames:,} samples that its header promises")
