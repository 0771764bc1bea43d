"""How a scanner does on labelled files."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from sklearn.metrics import roc_auc_score

from faketrace.lab.data.manifest import Entry
from faketrace.lab.parallel import thread_map
from faketrace.results import Verdict
from faketrace.scanner import Scanner

UNSCORED = 0.5
"""What a file with no score counts as: no evidence either way."""


@dataclass(frozen=True)
class SourceFigures:
    source: str
    auc: float | None
    """Per file, so per video for clips. None unless the source has both labels."""
    verdicts: dict[str, Counter[Verdict]]
    """By label."""


def evaluate(entries: Iterable[Entry], scanner: Scanner) -> list[SourceFigures]:
    rows = defaultdict(list)
    for entry, result in thread_map(lambda entry: (entry, scanner.scan(entry.path)), entries):
        score = UNSCORED if result.score is None else result.score
        rows[entry.source].append((entry.label, result.verdict, score))
    figures = []
    for source, found in sorted(rows.items()):
        verdicts: dict[str, Counter[Verdict]] = defaultdict(Counter)
        for label, verdict, _ in found:
            verdicts[label][verdict] += 1
        is_fake, scores = [row[0] == "fake" for row in found], [row[2] for row in found]
        auc = float(roc_auc_score(is_fake, scores)) if len(verdicts) == 2 else None
        figures.append(SourceFigures(source, auc, dict(verdicts)))
    return figures
