"""Damaged media gives a result or a clean error, and never a crash or a hang."""

import numpy as np
import pillow_heif
from PIL import Image
from support import run_cli, write_video

from faketrace import ScanResult
from faketrace.faces.crops import resize

STILLS = ("jpg", "png", "webp", "gif", "avif", "heic", "tiff", "bmp", "jp2")
ANIMATIONS = ("gif", "webp", "png")
VIDEOS = {"mp4": "libx264", "mkv": "libx264", "ts": "libx264", "avi": "mpeg4", "webm": "libvpx"}


def originals(folder, astronaut):
    pillow_heif.register_heif_opener()
    frames = [resize(astronaut[30:210, 136 + i : 316 + i], 64, 64) for i in range(0, 12, 4)]
    first, *rest = map(Image.fromarray, frames)
    exif = Image.Exif()
    exif[0x0112], exif[0x0131] = 6, "An editor"
    for suffix in STILLS:
        first.resize((96, 96)).save(folder / f"still.{suffix}", exif=exif)
    for suffix in ANIMATIONS:
        first.save(folder / f"animation.{suffix}", save_all=True, append_images=rest)
    for suffix, codec in VIDEOS.items():
        write_video(folder / f"video.{suffix}", frames, codec=codec)
    return sorted(folder.iterdir())


def mutated(data, rng):
    data = bytearray(data)
    for _ in range(rng.integers(1, 4)):
        # Half of the changes fall on the header.
        at = int(rng.integers(len(data) if rng.random() < 0.5 else min(len(data), 400)))
        size = int(rng.choice([1, 1, 2, 4, 64]))
        match rng.integers(5):
            case 0:
                del data[at + 1 :]
            case 1:
                del data[at + 1 : at + 1 + size]
            case 2:
                data[at:at] = rng.bytes(size)
            case 3:
                data[at : at + size] = rng.bytes(size)
            case 4:
                data[at : at + size] = rng.choice([b"\x7f", b"\xff"]) * size
    return data


def test_two_thousand_mutations(tmp_path, astronaut):
    valid, rng = originals(tmp_path, astronaut), np.random.default_rng(0)
    (folder := tmp_path / "mutated").mkdir()
    for number in range(2000):
        path = valid[number % len(valid)]
        (folder / f"{number}-{path.name}").write_bytes(mutated(path.read_bytes(), rng))
    done = run_cli("scan", folder, "--format", "jsonl", "--timeout", 60)
    results = [*map(ScanResult.model_validate_json, done.stdout.splitlines())]
    assert (done.returncode, len(results)) == (1, 2000)
    assert done.stderr.startswith("2000 scanned") and done.stderr.count("\n") == 1
    assert {result.status for result in results} == {"ok", "partial", "error"}
    faults = ("faketrace failed", "the scan crashed", "the scan made no progress")
    assert [(r.path, r.error) for r in results if (r.error or "").startswith(faults)] == []
    assert all(result.error for result in results if result.status != "ok")
