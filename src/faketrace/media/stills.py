"""Stills and animations, through Pillow."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache, cached_property
from importlib import import_module
from itertools import accumulate
from typing import Any, BinaryIO

from PIL import Image, ImageSequence

from faketrace.errors import MediaError
from faketrace.media.base import Frame, Media, check_size
from faketrace.media.metadata import read_metadata
from faketrace.media.photo import Photo
from faketrace.media.sampling import sample_indices

_PLUGINS = {
    "JPEG": "Jpeg",
    "PNG": "Png",
    "WEBP": "WebP",
    "GIF": "Gif",
    "AVIF": "Avif",
    "HEIF": None,
    "TIFF": "Tiff",
    "BMP": "Bmp",
    "JPEG2000": "Jpeg2K",
    "PPM": "Ppm",
}
_ANIMATED = {"GIF", "WEBP", "AVIF", "PNG"}
_DEFAULT_FRAME_MS = 100  # what browsers show when no frame has a duration
_DECODER_ERRORS = (
    OSError,
    SyntaxError,
    ValueError,
    EOFError,
    IndexError,
    TypeError,
    RuntimeError,
    struct.error,
    Image.DecompressionBombError,
)


@cache
def _opener(name: str) -> tuple[Any, Any]:
    """Loading all of Pillow's plugins takes longer than scanning a photo."""
    if plugin := _PLUGINS[name]:
        import_module(f"PIL.{plugin}ImagePlugin")
    else:
        import_module("pillow_heif").register_heif_opener()
    return Image.OPEN[name]


@contextmanager
def _decoding() -> Iterator[None]:
    try:
        yield
    except _DECODER_ERRORS as error:
        raise MediaError(f"the image cannot be decoded: {error}") from error


def open_picture(file: BinaryIO) -> Media | None:
    """The still or animation in `file`, or None if it is in none of their formats."""
    prefix = file.read(16)
    # Image.open refuses a 200 MP phone photo unless Pillow's process-wide limit is raised,
    # which a library must not do. Calling the plugins lets our own limit apply.
    for name in _PLUGINS:
        factory, accepts = _opener(name)
        if accepts is None or accepts(prefix) is not True:
            continue
        file.seek(0)
        with _decoding():
            if (
                name == "AVIF"
                and prefix[8:12] in (b"mif1", b"msf1")
                and b"avi" not in file.read(64)
            ):
                continue  # a brand that HEIC shares
            file.seek(0)
            image = factory(file, "")
            check_size(*image.size)
            animated = name in _ANIMATED and getattr(image, "is_animated", False)
        return Animation(image) if animated else Still(image)
    return None


class _Picture(Media):
    def __init__(self, image: Image.Image) -> None:
        self._image = image

    def metadata(self) -> dict[str, str]:
        with suppress(*_DECODER_ERRORS):
            return read_metadata(self._image)
        return {}


class Still(_Picture):
    kind = "image"

    def count(self, every_frame: bool = False) -> int:
        return 1

    def frames(self, every_frame: bool = False) -> Iterator[Frame]:
        with _decoding():
            photo = Photo(self._image)
        yield Frame(photo)


class Animation(_Picture):
    @cached_property
    def _edges_s(self) -> list[float]:
        """When each readable frame starts, and when the last one ends."""
        durations_ms = []
        try:
            with _decoding():
                for image in ImageSequence.Iterator(self._image):
                    image.load()  # WebP and AVIF state a duration only once decoded
                    durations_ms.append(image.info.get("duration") or 0)
        except MediaError as error:
            if not durations_ms:
                raise
            self.damage = str(error)
        if not any(durations_ms):
            durations_ms = [_DEFAULT_FRAME_MS] * len(durations_ms)
        return [ms / 1000 for ms in accumulate(durations_ms, initial=0)]

    def count(self, every_frame: bool = False) -> int:
        return len(sample_indices(self._edges_s[:-1], every_frame))

    def frames(self, every_frame: bool = False) -> Iterator[Frame]:
        for index in sample_indices(self._edges_s[:-1], every_frame):
            with _decoding():
                self._image.seek(index)
                pixels = Frame(Photo(self._image)).pixels  # the next seek draws over the image
            self.covered_s = self._edges_s[index + 1]
            yield Frame(pixels, self._edges_s[index])
