"""Copies of clips with a known history, for `measure_compare.py`."""

from collections.abc import Iterable
from itertools import islice
from pathlib import Path

import av
import numpy as np
from numpy.random import Generator

from faketrace.base.arrays import Pixels
from faketrace.faces.crops import resize
from faketrace.media import open_media


def opening(path: Path, count: int) -> tuple[list[Pixels], int]:
    """A clip's first frames, and its frame rate."""
    with open_media(path, 1) as media:
        frames = list(islice(media.frames(every_frame=True), count))
    return [frame.pixels for frame in frames], round(10 / frames[10].time_s)


def opening_of(path: Path, out: Path) -> Path:
    """The first 100 packets or so, as they are."""
    with av.open(str(path)) as source, av.open(str(out), "w") as container:
        stream = container.add_stream_from_template(source.streams.video[0])
        for packet in islice(source.demux(video=0), 100):
            if packet.size:
                packet.stream = stream
                container.mux(packet)
    return out


def write(path: Path, frames: Iterable[Pixels], rate: int, crf: int, zoom: float = 1) -> Path:
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", rate, {"crf": str(crf), "preset": "veryfast"})
        codec = stream.codec_context
        for index, pixels in enumerate(frames):
            if not index:
                codec.height, codec.width = (
                    round(side * zoom / 2) * 2 for side in pixels.shape[:2]
                )
            sized = np.ascontiguousarray(resize(pixels, codec.width, codec.height))
            container.mux(stream.encode(av.VideoFrame.from_ndarray(sized, format="rgb24")))
        container.mux(stream.encode())
    return path


def reposted(original: Path, out: Path, rng: Generator) -> Path:
    """Two to three seconds of it, re-encoded at CRF 23 to 35 and at half to full size."""
    frames, rate = opening(original, 100)
    start, zoom = int(rng.integers(0, 25)), rng.choice([0.5, 0.75, 1])
    zoom = min(zoom, 854 / max(frames[0].shape))
    return write(out, frames[start : start + 75], rate, int(rng.integers(23, 36)), zoom)
