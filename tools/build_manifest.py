"""Extend a manifest with the larger public sets that the shipped weights were trained on.

Whatever the base manifest holds out stays held out. docs/training.md lists the folders.
"""

import argparse
import csv
import hashlib
import random
from collections.abc import Iterator
from pathlib import Path

from faketrace.lab.data.manifest import Entry, read_manifest


def _md5(path: Path) -> str:
    return hashlib.md5(path.read_bytes()).hexdigest()


def _entry(path: Path, fake: bool, source: str, group: str, split: str = "train") -> Entry:
    label = "fake" if fake else "real"
    row = {"path": path, "label": label, "source": source, "group": group, "split": split}
    return Entry.model_validate(row)


def dfdc(crops: Path, clips: Path, base: list[Entry], fakes_per_real: int) -> Iterator[Entry]:
    """More crops to train on, and clips from further held-out videos to calibrate on."""
    splits = {entry.group: entry.split for entry in base}
    known = {entry.path.stem for entry in base}
    with (crops / "metadata.csv").open(newline="") as file:
        videos = {Path(row["videoname"]).stem: row for row in csv.DictReader(file)}
    groups = {
        name: "dfdc/" + (Path(row["original"]).stem if row["label"] == "FAKE" else name)
        for name, row in videos.items()
    }
    for path in sorted(clips.glob("*/*.mp4")):
        if group := groups.get(path.stem):
            if hashlib.md5(group.encode()).digest()[0] < 64:
                splits.setdefault(group, "val")
            if splits.get(group) in ("val", "test"):
                fake = videos[path.stem]["label"] == "FAKE"
                yield _entry(path, fake, "dfdc-clips", group, splits[group])
    taken: dict[tuple[str, bool], int] = {}
    for name, row in sorted(videos.items()):
        group, fake = groups[name], row["label"] == "FAKE"
        taken[group, fake] = taken.get((group, fake), 0) + 1
        wanted = splits.get(group, "train") == "train" and taken[group, fake] <= fakes_per_real
        if wanted and name not in known:
            yield _entry(crops / "faces_224" / f"{name}.jpg", fake, "dfdc", group)


def openforensics(root: Path, base: list[Entry], count: int) -> Iterator[Entry]:
    known = {entry.path.stem for entry in base}
    for label in ("Real", "Fake"):
        for path in sorted(root.glob(f"Train/{label}/*.jpg"))[: count // 2]:
            if (name := _md5(path)[:10]) not in known:
                yield _entry(path, label == "Fake", "openforensics-large", f"openforensics/{name}")


def utkface(root: Path, base: list[Entry], count: int) -> Iterator[Entry]:
    known = {_md5(entry.path) for entry in base if entry.source == "utkface"}
    adults = [path for path in sorted(root.glob("*.jpg")) if int(path.name.split("_")[0]) >= 18]
    for path in random.Random(0).sample(adults, count):
        if (digest := _md5(path)) not in known:
            yield _entry(path, False, "utkface", f"utkface/{digest[:10]}")


def wider(root: Path) -> Iterator[Entry]:
    """Authentic scenes. Two fifths of WIDER's training scenes are kept for calibration."""
    for folder, split in (("WIDER_train", "train"), ("WIDER_val", "test")):
        scenes = {path.stem: path for path in sorted((root / folder).rglob("*.jpg"))}
        for name, path in scenes.items():
            kept = split == "train" and hashlib.md5(name.encode()).digest()[0] < 102
            yield _entry(path, False, "wider", f"wider/{name}"[:80], "val" if kept else split)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in (
        "base",
        "out",
        "--dfdc",
        "--dfdc-clips",
        "--openforensics",
        "--utkface",
        "--wider",
    ):
        parser.add_argument(name, type=lambda text: Path(text).resolve())
    args = parser.parse_args()
    base = read_manifest(args.base)
    entries = [
        *base,
        *dfdc(args.dfdc, args.dfdc_clips, base, fakes_per_real=2),
        *openforensics(args.openforensics, base, count=14_000),
        *utkface(args.utkface, base, count=9000),
        *wider(args.wider),
    ]
    with args.out.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(Entry.model_fields))
        writer.writeheader()
        writer.writerows(entry.model_dump() for entry in entries)


if __name__ == "__main__":
    main()
