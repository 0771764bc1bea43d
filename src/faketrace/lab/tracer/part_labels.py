"""What a slice's masks teach the tracer's part and overlap tokens."""

import cv2
import numpy as np

from faketrace.base.arrays import Floats, Pixels
from faketrace.lab.engine.batches import Batch
from faketrace.lab.tracer.network.part_reader import EDITOR_CLASSES, NEIGHBOURS, REDRAW_CLASSES
from faketrace.lab.tracer.sequence_slice import Slice
from faketrace.tracing.vocabulary import PARTS, Vocabulary


def label_parts(found: Slice, vocabulary: Vocabulary, cells: int) -> Batch:
    """`editors` and `redraws` have a value for each part, and a last for all outside them.

    An unknown tool comes after all the editors' classes.
    """

    def shares(mask: Pixels) -> Floats:
        return (
            cv2.resize(mask, (cells, cells), interpolation=cv2.INTER_AREA).astype(np.float32) / 255
        )

    regions = np.zeros((len(PARTS), cells, cells), np.float32)
    redraws = [step.redraws for step in found.steps]
    editors, since = np.zeros(len(PARTS) + 1, int), np.full(len(PARTS) + 1, sum(redraws))
    classes, stages = {editor: n for n, editor in enumerate(vocabulary.editors, 1)}, {}
    for index, (step, mask) in enumerate(zip(found.steps, found.masks, strict=False)):
        part, stages[step.part] = PARTS.index(step.part), index
        covered = shares(mask)
        regions *= 1 - covered
        regions[part] = covered
        editors[part] = classes.get(step.editor, EDITOR_CLASSES)
        since[part] = sum(redraws[index:])
    overlaps = np.zeros((len(NEIGHBOURS), cells, cells), np.float32)
    second_is_later = np.zeros(len(NEIGHBOURS), bool)
    for pair, (first, second) in enumerate(NEIGHBOURS):
        if first in stages and second in stages:
            overlaps[pair] = shares(np.minimum(*(found.masks[stages[p]] for p in (first, second))))
            second_is_later[pair] = stages[second] > stages[first]
    return {
        "regions": regions,
        "editors": editors,
        "redraws": since.clip(max=REDRAW_CLASSES - 1),
        "overlaps": overlaps,
        "second_is_later": second_is_later,
    }
