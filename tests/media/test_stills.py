import csv
import hashlib
import io
import os
import re
import struct
import zlib

import numpy as np
import pytest
from PIL import Image
from support import SHARED, difference, needs_shared, quadrants, read

from faketrace.errors import MediaError
from faketrace.media import open_media, read_pixels


def encoded(image, format, **options):
    file = io.BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def format_files():
    if not SHARED.is_dir():
        return []
    with (SHARED / "formats" / "SOURCES.tsv").open() as file:
        return [
            pytest.param(SHARED / "formats" / row["source"] / name, row["expected result"], id=name)
            for row in csv.DictReader(file, delimiter="\t")
            for name in [row["path"].rpartition("/")[2]]
        ]


@needs_shared
@pytest.mark.parametrize(("path", "expected"), format_files())
def test_public_format_files(path, expected):
    media, frames = read(path, every_frame=True)
    pixels = frames[0].pixels
    assert "{1}x{0}".format(*pixels.shape) == re.match(r"\d+x\d+", expected)[0]
    count = re.search(r"(\d+) frames", expected)
    assert (media.kind, len(frames)) == (("video", int(count[1])) if count else ("image", 1))
    if mean := re.search(r"mean (?:over white )?(\d+\.\d)", expected):
        assert pixels.mean() == pytest.approx(float(mean[1]), abs=1)
    if near := re.search(r"within MAE (\d+) of (\S+)", expected):
        assert difference(pixels, read_pixels(next(path.parent.glob(f"{near[2]}*")))) <= int(
            near[1]
        )
    if duration := re.search(r"(\d+) ms", expected):
        assert media.covered_s == pytest.approx(int(duration[1]) / 1000)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF"])
def test_exif_turn_is_undone(format):
    exif = Image.Exif()
    exif[0x0112] = 6
    stored = Image.fromarray(np.rot90(quadrants()))
    assert difference(read_pixels(encoded(stored, format, exif=exif)), quadrants()) < 6


def test_sixteen_bit_grey_is_scaled_not_clipped():
    image = Image.fromarray(np.array([[0, 257 * 100, 65535]], np.uint16))
    assert read_pixels(encoded(image, "PNG"))[0, :, 0].tolist() == [0, 100, 255]


def test_hidden_colours_stay_hidden():
    assert read_pixels(Image.new("RGBA", (2, 2), (255, 0, 0, 0))).min() == 255


def test_a_broken_colour_profile_is_ignored():
    data = encoded(Image.fromarray(quadrants()), "PNG", icc_profile=b"nonsense")
    assert difference(read_pixels(data), quadrants()) == 0


@needs_shared
def test_display_p3_is_converted_to_srgb():
    with Image.open(SHARED / "formats" / "pillow-heif" / "arrow.heic") as photo:
        profile = photo.info["icc_profile"]
    data = encoded(Image.new("RGB", (1, 1), (234, 51, 35)), "PNG", icc_profile=profile)
    assert read_pixels(data)[0, 0] == pytest.approx([255, 0, 0], abs=6)


def test_content_decides_and_the_hash_is_of_the_bytes(tmp_path):
    data = encoded(Image.fromarray(quadrants()), "PNG")
    (tmp_path / "photo.MP4").write_bytes(data)
    media, frames = read(tmp_path / "photo.MP4")
    assert (media.kind, media.sha256) == ("image", hashlib.sha256(data).hexdigest())
    assert difference(frames[0].pixels, quadrants()) == 0


def test_animation_keeps_its_frame_durations():
    first, *rest = (Image.new("RGB", (8, 8), (v, v, v)) for v in (0, 100, 200))
    data = encoded(first, "GIF", save_all=True, append_images=rest, duration=[100, 500, 200])
    media, frames = read(data)
    assert [(f.time_s, f.pixels.max()) for f in frames] == [(0, 0), (0.1, 100), (0.6, 200)]
    assert (media.kind, media.covered_s) == ("video", 0.8)


def png_claiming(width, height):
    data = encoded(Image.new("L", (1, 1)), "PNG")
    header = b"IHDR" + struct.pack(">II", width, height) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


def test_a_200_megapixel_photo_opens_with_pillows_guard_untouched():
    guard = Image.MAX_IMAGE_PIXELS
    with open_media(png_claiming(16320, 12240)) as media:
        assert media.kind == "image"
    assert guard == Image.MAX_IMAGE_PIXELS


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (b"", "empty"),
        (b"<html>not found</html>", "not an image or video"),
        (encoded(Image.effect_noise((256, 256), 50), "JPEG")[:9000], "truncated"),
        (png_claiming(30000, 30000), "limit of 260 megapixels"),
        (np.zeros((4, 4, 3)), "RGB uint8"),
        ("no/such/file.jpg", "No such file"),
    ],
    ids=["empty", "html", "truncated", "huge", "floats", "missing"],
)
def test_errors_name_their_cause(source, cause):
    with pytest.raises(MediaError, match=cause):
        read_pixels(source)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_named_pipe_does_not_hang(tmp_path):
    os.mkfifo(tmp_path / "pipe.jpg")
    with pytest.raises(MediaError, match="not a regular file"):
        read_pixels(tmp_path / "pipe.jpg")
