"""Make the benchmarks' photos and clips from any talking-head clips and portraits."""

import argparse
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

import av
import cv2
import numpy as np
from PIL import Image

from faketrace.base.arrays import Pixels
from faketrace.base.folders import find_media
from faketrace.media import open_media, read_pixels

RATE = 30
CLIPS = {
    "480p-12s": (854, 480, 12),
    "480p-30s": (854, 480, 30),
    "720p-10s": (1280, 720, 10),
    "1080p-12s": (1920, 1080, 12),
    "1080p-30s": (1920, 1080, 30),
    "4k-3s": (3840, 2160, 3),
    "240p-60s": (426, 240, 60),
}
_PHONE = (1080, 1920, 10, "libx265", 60)


def grain(width: int, height: int, seed: int) -> Pixels:
    """Without it, enlarged pictures would compress and decode too easily."""
    return (
        np.random.default_rng(seed)
        .integers(7, size=(height, width, 1), dtype=np.uint8)
        .repeat(3, 2)
    )


def footage(sources: list[str], width: int, height: int) -> Iterator[Pixels]:
    """One source after another, each filling the frame's height, in a slow pan."""
    noise = grain(width + 64, height + 64, 0)
    for source in cycle(sources):
        with open_media(source) as media:
            for number, frame in enumerate(media.frames(every_frame=True)):
                zoom = height / frame.pixels.shape[0]
                left = (width - zoom * frame.pixels.shape[1]) / 2 + zoom * 12 * np.sin(number / 20)
                matrix = np.array([[zoom, 0, left], [0, zoom, 0]])
                pixels = cv2.warpAffine(
                    frame.pixels, matrix, (width, height), borderMode=cv2.BORDER_REPLICATE
                )
                x, y = number * 7 % 64, number * 13 % 64
                yield cv2.add(pixels, noise[y : y + height, x : x + width])


def write_clip(
    path: Path,
    sources: list[str],
    width: int,
    height: int,
    seconds: int,
    encoder: str = "libx264",
    rate: int = RATE,
) -> None:
    """The encoder's usual structure: B-frames, and up to 250 frames between key frames."""
    preset = "veryfast" if encoder == "libx264" else "ultrafast"
    with av.open(str(path), "w") as container:
        stream = container.add_stream(encoder, rate, {"crf": "20", "preset": preset})
        assert isinstance(stream, av.VideoStream)
        codec = stream.codec_context
        codec.width, codec.height, codec.thread_type = width, height, "FRAME"
        for pixels in islice(footage(sources, width, height), seconds * rate):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, format="rgb24")))
        container.mux(stream.encode())


def loop_clip(source: Path, path: Path, times: int) -> None:
    with av.open(str(path), "w") as looped:
        for turn in range(times):
            with av.open(str(source)) as clip:
                own = clip.streams.video[0]
                if not turn:
                    stream = looped.add_stream_from_template(own)
                for packet in clip.demux(own):
                    if packet.pts is not None and packet.dts is not None:
                        shift = turn * (own.duration or 0)
                        packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                        packet.stream = stream
                        looped.mux(packet)


def write_photo(path: Path, portraits: list[str], width: int, height: int, columns: int) -> None:
    """A grid of portraits over the first one's colours."""
    pixels = cv2.blur(cv2.resize(read_pixels(portraits[0]), (16, 16)), (9, 9))
    pixels, side = cv2.resize(pixels, (width, height)), width // max(columns, 3)
    for index, portrait in enumerate(portraits):
        x, y = index % columns * side, index // columns * side
        pixels[y : y + side, x : x + side] = cv2.resize(read_pixels(portrait), (side, side))
    Image.fromarray(cv2.add(pixels, grain(width, height, 1))).save(path, quality=92)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("out", "--clips", "--portraits"):
        parser.add_argument(name, type=Path)
    args = parser.parse_args()
    out, portraits = args.out, find_media([args.portraits]).files
    for folder in ("small", "12mp", "1000-files", "100000-files"):
        (out / folder).mkdir(parents=True)
    for number, portrait in enumerate(islice(cycle(portraits), 400)):
        small = Image.fromarray(read_pixels(portrait))
        small.thumbnail((300 + number // 4,) * 2)
        small.save(out / "small" / f"{number}.jpg", quality=90)
    for number in range(60):
        write_photo(out / "12mp" / f"{number}.jpg", portraits[number : number + 1], 4032, 3024, 1)
    write_photo(out / "crowd.jpg", portraits[:100], 4032, 3024, 12)
    write_photo(out / "50mp.jpg", portraits[:2], 8160, 6120, 2)
    Image.new("RGB", (32, 32)).save(out / "tiny.png")
    for count in (1000, 100_000):
        for number in range(count):
            (out / f"{count}-files" / f"{number}.png").symlink_to("../tiny.png")
    for name, size in CLIPS.items():
        write_clip(out / f"{name}.mp4", find_media([args.clips]).files, *size)
    write_clip(out / "phone-10s.mp4", find_media([args.clips]).files, *_PHONE)
    loop_clip(out / "240p-60s.mp4", out / "240p-2h.mp4", 120)
    loop_clip(out / "480p-30s.mp4", out / "480p-5min.mp4", 10)


if __name__ == "__main__":
    main()
