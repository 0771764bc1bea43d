"""Stills and animations, through Pillow."""

import io
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import accumulate
from typing import BinaryIO

import numpy as np
import pillow_heif
from PIL import Image, ImageCms, ImageOps, ImageSequence

from faketrace.arrays import Pixels
from faketrace.errors import MediaError
from faketrace.media.base import Frame, Media, check_size
from faketrace.media.metadata import read_metadata
from faketrace.media.sampling import sample_indices

FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "AVIF", "HEIF", "TIFF", "BMP", "JPEG2000", "PPM")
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

Image.init()
pillow_heif.register_heif_opener()


@contextmanager
def _decoding() -> Iterator[None]:
    try:
        yield
    except _DECODER_ERRORS as error:
        raise MediaError(f"the image cannot be decoded: {error}") from error


def open_picture(file: BinaryIO) -> Media | None:
    """The still or animation in `file`, or None if it is in none of `FORMATS`."""
    prefix = file.read(16)
    # Image.open refuses a 200 MP phone photo unless Pillow's process-wide limit is raised,
    # which a library must not do. Calling the plugins lets our own limit apply.
    for name in FORMATS:
        factory, accepts = Image.OPEN[name]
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


def to_srgb(image: Image.Image) -> Pixels:
    """Upright 8-bit sRGB pixels, with transparency laid over white."""
    image.load()
    profile = image.info.get("icc_profile")
    if image.getexif().get(0x0112, 1) != 1:
        image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I"):
        image = _grey_to_8_bits(image)
    alpha = image.convert("RGBA").getchannel("A") if image.has_transparency_data else None
    if image.mode not in ("RGB", "CMYK", "L"):
        image = image.convert("L" if image.mode in ("1", "LA") else "RGB")
    if profile:
        image = _apply_profile(image, profile)
    if image.mode != "RGB":
        image = image.convert("RGB")
    if alpha is not None:
        image = Image.composite(image, Image.new("RGB", image.size, "white"), alpha)
    return np.asarray(image)


def _apply_profile(image: Image.Image, profile: bytes) -> Image.Image:
    # Viewers show the plain values when a profile is broken or for another colour model.
    with suppress(ImageCms.PyCMSError):
        # From sRGB to sRGB would only cost time and add rounding.
        if not ImageCms.getProfileDescription(io.BytesIO(profile)).startswith("sRGB"):
            srgb = ImageCms.createProfile("sRGB")
            return (
                ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB")
                or image
            )
    return image


def _grey_to_8_bits(image: Image.Image) -> Image.Image:
    """`convert` would clip 16-bit values to white."""
    deep = np.asarray(image)
    grey = (deep.clip(0, 65535) / np.float32(257)).round().astype(np.uint8)
    if "transparency" in image.info:
        grey[deep == image.info["transparency"]] = 255
    return Image.fromarray(grey)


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
            pixels = to_srgb(self._image)
        yield Frame(pixels)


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
        for index in sorted(sample_indices(self._edges_s[:-1], every_frame)):
            with _decoding():
                self._image.seek(index)
                pixels = to_srgb(self._image)
            self.covered_s = self._edges_s[index + 1]
            yield Frame(pixels, self._edges_s[index])
