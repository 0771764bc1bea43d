"""Of the test fakes that are called manipulated, count those that still are after a repost."""

import argparse
from collections import defaultdict
from pathlib import Path

from faketrace.lab.datasets.manifest import read_manifest, select
from faketrace.lab.detector.evaluation.scanning import UNTREATED, scan_entries
from faketrace.scanner import Scanner


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--model", type=Path)
    args = parser.parse_args()
    entries = select(read_manifest(args.manifest), ["test", "unseen"])
    fakes = [entry for entry in entries if entry.label == "fake"]
    scanner, kept = Scanner(model=args.model, threads=1), defaultdict(list)
    caught = [
        a.entry for a in scan_entries(fakes, scanner)[UNTREATED] if a.verdict == "manipulated"
    ]
    for answer in scan_entries(caught, scanner, ["repost"]).get("repost", ()):
        kept[answer.entry.source].append(answer.verdict == "manipulated")
    for source, own in kept.items():
        print(f"{source}: {sum(own)} of {len(own)} stay caught")


if __name__ == "__main__":
    main()
