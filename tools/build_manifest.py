"""Extend a manifest with the larger public sets that the shipped weights were trained on.

Whatever the base manifest holds out stays held out. docs/training.md lists the folders.
"""

import argparse
import csv
import hashlib
import random
from collections.abc import Iterator
from pathlib import Path

from faketrace.lab.datasets.manifest import Entry, read_manifest, write_manifest


def _md5(path: Path) -> str:
    return hashlib.md5(path.read_bytes()).hexdigest()


def _entry(path: Path, fake: bool, source: str, group: str, split: str = "train") -> Entry:
    label = "fake" if fake else "real"
    row = {"path": path, "label": label, "source": source, "group": group, "split": split}
    return Entry.model_validate(row)


def dfdc(crops: Path, clips: Path, base: list[Entry], fakes_per_real: int) -> Iterator[Entry]:
    """More crops to train on, and clips and crops of further held-out videos to calibrate on."""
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
        split = splits.get(group, "train")
        allowed = {"train": fakes_per_real, "val": 1, "test": 0}[split]
        if taken[group, fake] <= allowed and name not in known:
            yield _entry(crops / "faces_224" / f"{name}.jpg", fake, "dfdc", group, split)


def openforensics(root: Path, base: list[Entry], count: int) -> Iterator[Entry]:
    # Pinned files are exact copies. Re-saved ones are named by their source's hash.
    listed = [entry.path for entry in base if entry.source == "openforensics"]
    known = {name for path in listed for name in (path.stem, _md5(path)[:10])}
    for label in ("Real", "Fake"):
        for path in sorted(root.glob(f"Train/{label}/*.jpg"))[: count // 2]:
            if (name := _md5(path)[:10]) not in known:
                yield _entry(path, label == "Fake", "openforensics-large", f"openforensics/{name}")


def utkface(root: Path, base: list[Entry], count: int) -> Iterator[Entry]:
    """`count` adults to train on. The others are test files for the fairness table."""
    known = {_md5(entry.path) for entry in base if entry.source == "utkface"}
    adults = [path for path in sorted(root.glob("*.jpg")) if int(path.name.split("_")[0]) >= 18]
    drawn = random.Random(0).sample(adults, count)
    for paths, split in ((drawn, "train"), (sorted(set(adults) - set(drawn)), "test")):
        for path in paths:
            if (digest := _md5(path)) not in known:
                known.add(digest)
                source = "utkface" if split == "train" else "utkface-more"
                entry = _entry(path, False, source, f"utkface/{digest[:10]}", split)
                yield entry.model_copy(update={"subgroups": _utkface_subgroups(path.name)})


def _utkface_subgroups(name: str) -> str:
    """The dataset's own labels. A few names lack one."""
    sexes = {"0": "male", "1": "female"}
    ethnicities = {"0": "white", "1": "black", "2": "asian", "3": "indian", "4": "other"}
    _, sex, ethnicity, *_ = name.split("_")
    return f"{sexes.get(sex, '')} {ethnicities.get(ethnicity, '')}".strip()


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
    parser.add_argument("--chains", type=lambda text: Path(text).resolve())
    args = parser.parse_args()
    base = read_manifest(args.base)
    entries = [
        *base,
        *dfdc(args.dfdc, args.dfdc_clips, base, fakes_per_real=5),
        *openforensics(args.openforensics, base, count=24_000),
        *utkface(args.utkface, base, count=9000),
        *wider(args.wider),
        *(read_manifest(args.chains) if args.chains else ()),
    ]
    write_manifest(args.out, entries)


if __name__ == "__main__":
    main()
