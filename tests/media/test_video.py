import io
from fractions import Fraction

import av
import numpy as np
import pytest
from av.stream import Disposition
from PIL import Image
from support import difference, quadrants, read, write_video

from faketrace.errors import MediaError
from faketrace.media import read_pixels
from faketrace.media.sampling import sample_indices


def noise(count):
    return np.random.default_rng(0).integers(256, size=(count, 48, 64, 3), dtype=np.uint8)


def test_short_clips_get_32_frames_and_long_ones_one_a_second():
    assert len(sample_indices(np.arange(20) / 25)) == 20
    assert len(sample_indices(np.arange(75) / 25)) == 32
    times_s = np.arange(7500) / 25
    chosen = times_s[sorted(sample_indices(times_s))]
    assert (chosen[0], chosen[-1], len(chosen)) == (0, times_s[-1], 301)
    assert np.diff(chosen).max() <= 1 + 1e-9


def test_a_held_frame_does_not_shrink_the_sample():
    assert len(sample_indices([*np.arange(100) / 100, 20.0])) == 32


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("a.mp4", "libx264"),
        ("a.mkv", "libx264"),
        ("a.ts", "libx264"),
        ("a.flv", "libx264"),
        ("a.h264", "libx264"),
        ("a.webm", "libvpx"),
        ("a.avi", "mpeg4"),
        ("a.mpg", "mpeg2video"),
    ],
)
def test_containers(tmp_path, name, codec):
    path = write_video(tmp_path / name, [quadrants()] * 50, rate=25, codec=codec)
    media, frames = read(path, every_frame=True)
    slack_s = 0.041 if name == "a.mpg" else 0.002  # a program stream stamps only some frames
    assert [f.time_s for f in frames] == pytest.approx(np.arange(50) / 25, abs=slack_s)
    assert (media.damage, media.covered_s) == (None, pytest.approx(2, abs=slack_s))
    assert difference(frames[-1].pixels, quadrants()) < 6
    assert len(read(path.read_bytes())[1]) == 32


def test_variable_rate_is_timed_from_the_first_frame(tmp_path):
    path = write_video(tmp_path / "a.mkv", noise(4), times_s=[5, 5.1, 7, 7.5])
    media, frames = read(path)
    assert [f.time_s for f in frames] == pytest.approx([0, 0.1, 2, 2.5])
    assert media.damage is None


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
@pytest.mark.parametrize("mirror", [False, True])
def test_display_matrix(tmp_path, degrees, mirror):
    def prepare(container, stream):
        stream.set_display_rotation(degrees, hflip=mirror)

    path = write_video(tmp_path / "a.mp4", [quadrants()], prepare=prepare)
    turned = np.rot90(quadrants(), degrees // 90)
    assert difference(read_pixels(path), turned[:, ::-1] if mirror else turned) < 4


def test_anamorphic_pixels_are_widened(tmp_path):
    def prepare(container, stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    path = write_video(tmp_path / "a.mp4", [quadrants()], prepare=prepare)
    assert difference(read_pixels(path), quadrants(48, 128)) < 5


def write_planes(path, size, yuv, pixel_format="yuv420p", **tags):
    """One frame of a single YUV colour, with no conversion on the way in."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream("ffv1", rate=1)
        encoder = stream.codec_context
        (encoder.width, encoder.height), encoder.pix_fmt = size, pixel_format
        frame = av.VideoFrame(*size, pixel_format)
        kind = np.dtype(np.uint16 if "10" in pixel_format else np.uint8)
        for plane, value in zip(frame.planes, yuv, strict=True):
            plane.update(np.full(plane.buffer_size // kind.itemsize, value, kind))
        for name, value in tags.items():
            setattr(encoder, name, value)
            setattr(frame, name, value)
        container.mux([*stream.encode(frame), *stream.encode()])
    return read_pixels(path)[0, 0].tolist()


def test_untagged_video_is_bt709_in_hd_and_bt601_below(tmp_path):
    red = pytest.approx([255, 0, 0], abs=3)
    assert write_planes(tmp_path / "hd.mkv", (1280, 720), (63, 102, 240)) == red
    assert write_planes(tmp_path / "sd.mkv", (640, 480), (81, 90, 240)) == red


def test_full_range_is_not_stretched(tmp_path):
    grey = write_planes(tmp_path / "a.mkv", (64, 48), (30, 128, 128), color_range=2)
    assert grey == pytest.approx([30] * 3, abs=1)


@pytest.mark.parametrize("transfer", [16, 18], ids=["pq", "hlg"])
def test_hdr_is_not_washed_out(tmp_path, transfer):
    skin = ((64, 48), (520, 480, 550), "yuv420p10le")
    plain = write_planes(tmp_path / "a.mkv", *skin, colorspace=9)
    hdr = write_planes(
        tmp_path / "b.mkv", *skin, colorspace=9, color_primaries=9, color_trc=transfer
    )
    assert np.ptp(hdr) > 1.3 * np.ptp(plain)


def test_cover_art_is_not_a_video(tmp_path):
    cover = io.BytesIO()
    Image.fromarray(quadrants()).save(cover, "JPEG")
    with av.open(str(tmp_path / "song.mp4"), "w") as container:
        audio = container.add_stream("aac", rate=8000, layout="mono")
        art = container.add_stream("mjpeg")
        encoder = art.codec_context
        encoder.width, encoder.height, encoder.pix_fmt = 64, 48, "yuvj420p"
        art.disposition = Disposition.attached_pic.value
        packet = av.Packet(cover.getvalue())
        packet.stream, packet.pts, packet.dts = art, 0, 0
        container.mux(packet)
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 8000), np.float32), "fltp", "mono")
        silence.sample_rate = 8000
        container.mux([*audio.encode(silence), *audio.encode()])
    with pytest.raises(MediaError, match="no video stream"):
        read(tmp_path / "song.mp4")


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi"])
def test_a_truncated_video_says_how_much_was_read(tmp_path, name):
    options = {"movflags": "faststart"} if name == "a.mp4" else None
    data = write_video(tmp_path / name, noise(100), options=options).read_bytes()
    media, frames = read(data[: len(data) // 2])
    assert "cut off" in media.damage
    assert 4 < media.covered_s < 5.5
    assert len(frames) >= 31


def test_latin_1_tags_and_a_colon_in_the_name(tmp_path):
    def prepare(container, stream):
        container.metadata["title"] = "cafX"

    data = write_video(tmp_path / "a.avi", noise(3), prepare=prepare).read_bytes()
    (tmp_path / "take:1.avi").write_bytes(data.replace(b"cafX", b"caf\xe9"))
    media, frames = read(tmp_path / "take:1.avi")
    assert (media.metadata()["Video title"], len(frames)) == ("caf", 3)


@pytest.mark.parametrize(
    "text",
    [
        "ffconcat version 1.0\nfile a.ts\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\na.ts\n#EXT-X-ENDLIST\n",
    ],
)
def test_playlists_are_not_followed(tmp_path, monkeypatch, text):
    monkeypatch.chdir(tmp_path)
    write_video(tmp_path / "a.ts", noise(3))
    (tmp_path / "list.m3u8").write_text(text)
    with pytest.raises(MediaError, match="not an image or video"):
        read("list.m3u8")
