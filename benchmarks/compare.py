"""faketrace against the usual pipelines and against decoding alone, with the models loaded."""

import argparse
import sys
from collections import deque
from collections.abc import Callable
from functools import partial
from pathlib import Path

from baselines import Usual, decode_clip, decode_photo
from timing import FAKETRACE, command_s, header, median_s, row

from faketrace import Scanner

_RECORD = "vit_large_patch14_clip_224"
_RECORD_PHOTOS = 6
_CLIPS = ("480p-12s", "480p-30s", "1080p-12s", "1080p-30s", "phone-10s")


def clips(inputs: Path, names: list[str], scanner: Scanner, lean: Usual, record: Usual) -> None:
    header("Clip, in seconds", "Floor", "Lean", "Record", "faketrace", "x lean", "x record")
    for name in names:
        path = inputs / f"{name}.mp4"
        floor_s, record_s = (median_s(partial(w, path), 1) for w in (decode_clip, record.clip))
        lean_s, own_s = (median_s(partial(work, path)) for work in (lean.clip, scanner.scan))
        row(name, floor_s, lean_s, record_s, own_s, lean_s / own_s, record_s / own_s)
    path = inputs / "720p-10s.mp4"
    rate = decode_clip(path) / median_s(partial(scanner.scan, path, thorough=True), 1)
    print(f"\nEvery frame of 720p: {rate:.0f} frames a second")


def photos(inputs: Path, scanner: Scanner, lean: Usual, record: Usual) -> None:
    titles = "Floor", "Lean", "Record", "`scan_all`", "x lean", "x record"
    header("Photos, in files a second", *titles)
    for name in ("small", "12mp"):
        paths = sorted((inputs / name).iterdir())[:100]
        floor, of_lean = (rate_of(work, paths) for work in (decode_photo, lean.photo))
        of_record = rate_of(record.photo, paths[:_RECORD_PHOTOS])
        own = len(paths) / median_s(partial(deque, scanner.scan_all(paths), 0), 1)
        row(name, floor, of_lean, of_record, own, own / of_lean, own / of_record)


def crowd(path: Path, scanner: Scanner, record: Usual) -> None:
    record_s, own_s = (median_s(partial(work, path), 1) for work in (record.photo, scanner.scan))
    print(f"\nThe crowd: record {record_s:.1f} s, ours {own_s:.1f} s, {record_s / own_s:.1f}x")


def rate_of(work: Callable[[Path], object], paths: list[Path]) -> float:
    return len(paths) / median_s(partial(deque, map(work, paths), 0), 1)


def cold(photo: Path) -> None:
    header("Whole process", "Seconds")
    imports = (sys.executable, "-c", "import numpy, cv2, onnxruntime")
    row("Importing NumPy, OpenCV and ONNX Runtime", command_s(*imports, runs=5))
    row("`scan` of one photo", command_s(*FAKETRACE, "scan", photo, runs=5))
    row("`--help`", command_s(*FAKETRACE, "--help", runs=5))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", type=Path, help="a folder made by inputs.py")
    parser.add_argument("--yunet", type=Path, required=True)
    parser.add_argument("--clips", nargs="+", choices=_CLIPS, default=_CLIPS)
    parser.add_argument("--crowd", action="store_true", help="takes the record pipeline minutes")
    args = parser.parse_args()
    scanner, lean = Scanner(), Usual(args.yunet, "efficientnet_b0", 224)
    record, small = Usual(args.yunet, _RECORD, 224), sorted((args.inputs / "small").iterdir())
    for warm_up in (scanner.scan, lean.photo, record.photo):
        warm_up(small[0])
    deque(scanner.scan_all(small[:_RECORD_PHOTOS]), 0)
    clips(args.inputs, args.clips, scanner, lean, record)
    photos(args.inputs, scanner, lean, record)
    if args.crowd:
        crowd(args.inputs / "crowd.jpg", scanner, record)
    cold(small[0])


if __name__ == "__main__":
    main()
