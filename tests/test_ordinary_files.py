"""A file as people really save it gives what the plain one gives."""

import numpy as np
import pytest
from PIL import Image, ImageCms
from support import write_video

from faketrace.faces.crops import resize
from faketrace.media import read_pixels

UNDONE_BY = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


def finding(result):
    assert result.score is not None
    return result.verdict, result.score, result.faces, result.width, result.height


@pytest.fixture(scope="module")
def large(edited):
    """Of a size that is searched shrunk, with sides that the shrinking does not divide."""
    pixels = np.full((1103, 2011, 3), 90, np.uint8)
    pixels[200:1000, 700:1500] = resize(edited, 800, 800)
    return Image.fromarray(pixels)


@pytest.mark.parametrize("orientation", UNDONE_BY)
def test_an_exif_turn(scanner, large, tmp_path, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    large.transpose(UNDONE_BY[orientation]).save(tmp_path / "a.png", exif=exif, compress_level=1)
    assert np.array_equal(read_pixels(tmp_path / "a.png"), large)
    assert finding(scanner.scan(tmp_path / "a.png")) == finding(scanner.scan(large))


@pytest.mark.parametrize(
    ("name", "mode", "options"),
    [
        ("a.png", "RGB", {}),
        ("a.png", "RGBA", {}),
        (
            "a.PNG",
            "RGB",
            {"icc_profile": ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()},
        ),
        ("a.bmp", "RGB", {}),
        ("a.tiff", "RGB", {"compression": "tiff_lzw"}),
        ("a.webp", "RGB", {"lossless": True, "method": 0}),
    ],
)
def test_a_lossless_resave_of_a_jpeg(scanner, large, tmp_path, name, mode, options):
    large.save(tmp_path / "a.jpg", quality=92)
    with Image.open(tmp_path / "a.jpg") as image:
        image.convert(mode).save(tmp_path / name, **options)
    assert finding(scanner.scan(tmp_path / name)) == finding(scanner.scan(tmp_path / "a.jpg"))


@pytest.mark.parametrize(("name", "degrees"), [("a.mp4", 90), ("a.mov", 180), ("a.mkv", 0)])
def test_a_rotated_or_other_container(scanner, edited, tmp_path, name, degrees):
    def write(path, degrees):
        def prepare(container, stream):
            encoder = stream.codec_context
            encoder.options, encoder.pix_fmt = {"qp": "0", "preset": "ultrafast"}, "yuv444p"
            stream.set_display_rotation(degrees)

        frames = [np.rot90(edited[:256, i : i + 352], -degrees // 90) for i in range(0, 24, 4)]
        return write_video(path, frames, prepare=prepare)

    plain, turned = write(tmp_path / "plain.mp4", 0), write(tmp_path / name, degrees)
    assert finding(scanner.scan(turned)) == finding(scanner.scan(plain))
