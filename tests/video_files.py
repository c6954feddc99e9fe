"""Synthetic videos. Each frame shows its own number, as a row of black and white blocks."""

import io
import struct
from fractions import Fraction

import av
import numpy as np
from PIL import Image

BLOCK, BITS, HEIGHT = 16, 6, 32
WIDTH = BLOCK * BITS


def numbered(number):
    row = np.repeat([255 * (number >> bit & 1) for bit in range(BITS)], BLOCK).astype(np.uint8)
    return np.ascontiguousarray(np.broadcast_to(row[None, :, None], (HEIGHT, WIDTH, 3)))


def numbers(frames):
    is_white = frames[:, HEIGHT // 2, BLOCK // 2 :: BLOCK, 0] > np.iinfo(frames.dtype).max / 2
    return (is_white @ (1 << np.arange(BITS))).tolist()


def encoded(container="mp4", codec="libx264", count=30, *, rate=30, pixels="yuv420p", **choices):
    """`choices` are frames, stamps (in ms), muxing, coding, tags, and prepare(output, stream)."""
    frames = choices.get("frames") or [av.VideoFrame.from_ndarray(numbered(n)) for n in range(count)]
    buffer = io.BytesIO()
    with av.open(buffer, "w", container, options=choices.get("muxing")) as output:
        output.metadata.update(choices.get("tags", {}))
        stream = output.add_stream(codec, rate, options={"g": "8", **choices.get("coding", {})})
        stream.width, stream.height, stream.pix_fmt = frames[0].width, frames[0].height, pixels
        if stamps := choices.get("stamps"):
            stream.codec_context.time_base = Fraction(1, 1000)
            for frame, stamp in zip(frames, stamps, strict=True):
                frame.pts, frame.time_base = stamp, Fraction(1, 1000)
        choices.get("prepare", lambda *_: None)(output, stream)
        for frame in [*frames, None]:
            output.mux(stream.encode(frame))
    return buffer.getvalue()


def avi_by_hand(frames, picture_format):
    """From the RIFF specification, with Pillow's pictures as frames: no part of it is FFmpeg's."""

    def chunk(name, content):
        return name + struct.pack("<I", len(content)) + content + b"\0" * (len(content) % 2)

    def picture(frame):
        Image.fromarray(frame).save(buffer := io.BytesIO(), picture_format)
        return buffer.getvalue()

    tag, (height, width, _), count = {"PNG": b"MPNG", "JPEG": b"MJPG"}[picture_format], frames[0].shape, len(frames)
    main = struct.pack("<14I", 40_000, 0, 0, 0, count, 0, 1, 0, width, height, 0, 0, 0, 0)
    stream = b"vids" + tag + struct.pack("<10I4H", 0, 0, 0, 1, 25, 0, count, 0, 0, 0, 0, 0, width, height)
    bitmap = struct.pack("<IiiHH4s5I", 40, width, height, 1, 24, tag, 0, 0, 0, 0, 0)
    header = chunk(b"avih", main) + chunk(b"LIST", b"strl" + chunk(b"strh", stream) + chunk(b"strf", bitmap))
    data = b"".join(chunk(b"00dc", picture(frame)) for frame in frames)
    return chunk(b"RIFF", b"AVI " + chunk(b"LIST", b"hdrl" + header) + chunk(b"LIST", b"movi" + data))
