"""Outcomes from our own scanner."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np

from faketrace.bundle import Bundle
from faketrace.lab.data.manifest import Entry
from faketrace.lab.evaluation.outcomes import Outcome
from faketrace.lab.evaluation.robustness import Treated, seed_of
from faketrace.lab.parallel import thread_map
from faketrace.media import open_media
from faketrace.scanner import Scanner

UNTREATED = ""


def scan_entries(
    entries: Iterable[Entry], scanner: Scanner, treatments: Sequence[str] = ()
) -> dict[str, list[Outcome]]:
    """By treatment."""
    outcomes = defaultdict(list)
    for found in thread_map(partial(_scan, scanner, treatments), entries):
        for treatment, outcome in found.items():
            outcomes[treatment].append(outcome)
    return dict(outcomes)


def _scan(scanner: Scanner, treatments: Sequence[str], entry: Entry) -> dict[str, Outcome]:
    clean = scanner.scan(entry.path)
    results = dict.fromkeys([UNTREATED, *treatments], clean)
    box = np.array(clean.faces[0].box, np.float32) if clean.faces else None
    for treatment in treatments if clean.status != "error" else ():
        with open_media(entry.path) as media:
            results[treatment] = scanner.scan(Treated(media, treatment, seed_of(entry), box))
    return {treatment: Outcome.of(entry, result) for treatment, result in results.items()}


def datasets_in_training(entries: Iterable[Entry], detector: Bundle) -> dict[str, bool]:
    """By source: whether the recipe names it, or a group trained on has the same `dataset/`."""
    named = detector.card.recipe.get("sources")
    prefixes = {group.partition("/")[0] for group in detector.groups()}
    found: dict[str, bool] = defaultdict(bool)
    for entry in entries:
        found[entry.source] |= entry.group.partition("/")[0] in prefixes or (
            isinstance(named, dict) and entry.source in named
        )
    return dict(found)
