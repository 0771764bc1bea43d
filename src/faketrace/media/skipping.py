"""Decoding a few of a video's frames at little more than their own cost."""

from collections.abc import Container, Iterator

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray


def decode_planned(
    container: InputContainer,
    stream: av.VideoStream,
    wanted: Container[int],
    needed: NDArray[np.bool_],
) -> Iterator[av.VideoFrame]:
    """The frames of the `wanted` packets, among some that they depend on. See `Timeline.plan`."""
    codec, was_needed = stream.codec_context, False
    packets = (packet for packet in container.demux(stream) if packet.size)
    for number, packet in zip(range(np.flatnonzero(needed)[-1] + 1), packets, strict=False):
        if needed[number]:
            codec.skip_frame = "DEFAULT" if number in wanted else "NONREF"
            yield from stream.decode(packet)
        elif was_needed:
            yield from drain(stream)
            codec.flush_buffers()  # as after a seek: the next packet needed is a key frame
        was_needed = needed[number]
    yield from drain(stream)


def drain(stream: av.VideoStream) -> Iterator[av.VideoFrame]:
    """The frames that the decoder still holds."""
    for frame in stream.decode(None):
        frame.time_base = stream.time_base
        yield frame
