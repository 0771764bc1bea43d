"""Trace whole pictures from a folder of pairs against their originals, and count each tool's names.

`evaluate` sees only the faces that `data import pairs` could cut out. This sees every pair.
"""

import argparse
from collections import Counter, defaultdict
from pathlib import Path

from faketrace.base.parallel import thread_map
from faketrace.lab.chains.pair_folders import History, list_histories
from faketrace.lab.chains.pairs import same_moments
from faketrace.media import Frame
from faketrace.tracer import Tracer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", type=Path)
    parser.add_argument("model", type=Path)
    parser.add_argument("--frames", type=int, default=4, help="of a pair of clips")
    args = parser.parse_args()
    tracer = Tracer(model=args.model, threads=1)

    def answers(history: History) -> list[str]:
        results = (
            tracer.trace(Frame(last, 0).pixels, Frame(first, 0).pixels)
            for first, *_, last in same_moments(history.paths, args.frames)
        )
        return ["+".join(step.editor for step in r.steps) or r.outcome for r in results]

    histories = [found for found in list_histories(args.pairs) if isinstance(found, History)]
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for history, found in zip(histories, thread_map(answers, histories), strict=True):
        counts["+".join(history.editors)].update(found)
    print("| Tool | Pairs | Answers |\n|---|---|---|")
    for tool, own in counts.items():
        listed = ", ".join(f"{answer} {count}" for answer, count in own.most_common())
        print(f"| {tool} | {own.total()} | {listed} |")


if __name__ == "__main__":
    main()
