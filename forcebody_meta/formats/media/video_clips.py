"""Stretches of a video as a file of their own. Packets are copied, so no frame changes."""

import io
from collections.abc import Sequence

import av
import numpy as np

from forcebody_meta.formats.recording import Damaged, NotSupported, Source

from .video_frames import main_stream, open_video, timeline


def joined(source: Source, demuxer: str, spans: Sequence[tuple[int, int]]) -> bytes:
    """An MP4 file of these frames, one span after the other. The spans ascend."""
    with open_video(source, demuxer, probes=True) as container:
        line = timeline(container, main_stream(container), demuxer)
    ends, buffer, elapsed = np.append(line.stamps, line.end).tolist(), io.BytesIO(), 0
    with av.open(buffer, "w", "mp4") as output, open_video(source, demuxer, probes=True) as container:
        stream = main_stream(container)
        copy = output.add_stream_from_template(stream, opaque=True)
        for start, stop in spans:
            if not 0 <= start < stop < len(ends):
                raise Damaged(f"it has {len(line.stamps):,} frames, so it lacks those from {start:,} to {stop:,}")
            packets = _packets(container, ends[start], ends[stop], stop - start) if line.can_seek else []
            if not packets:
                raise NotSupported(f"frames {start:,} to {stop:,} cannot be cut out without encoding them anew")
            for packet in packets:
                packet.pts += elapsed - ends[start]
                packet.dts += elapsed - ends[start]
                packet.stream = copy
                output.mux(packet)
            elapsed += ends[stop] - ends[start]
    return buffer.getvalue()


def _packets(container: av.container.InputContainer, first: int, end: int, count: int) -> list[av.Packet]:
    """Those stamped from `first` up to `end`. None unless they start with a keyframe and need no others."""
    stream = main_stream(container)
    container.seek(first, stream=stream)
    packets: list[av.Packet] = []
    for packet in container.demux(stream):
        is_inside = packet.pts is not None and packet.dts is not None and first <= packet.pts < end
        if len(packets) == count or (packets and not is_inside):
            break
        if is_inside:
            packets.append(packet)
    return packets if len(packets) == count and packets[0].is_keyframe else []
