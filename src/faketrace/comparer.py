"""Turning copies into a comparison's result, in this process. `workers` runs it under a guard."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property, lru_cache, partial
from itertools import combinations, count
from pathlib import Path
from typing import Any

import numpy as np

from faketrace.base.arrays import Floats
from faketrace.base.inputs import UNREADABLE, AnyPath, AnyPaths, OnFrame, as_paths, cause_of
from faketrace.bundle import open_bundles
from faketrace.comparing import geometry
from faketrace.comparing.family import Step, family, steps_between
from faketrace.comparing.files import File, compare_files, read, reread
from faketrace.comparing.handling import handling
from faketrace.comparing.limits import check_count
from faketrace.comparing.sheet import Sheet
from faketrace.comparing.videos import ClipStanding, Passage
from faketrace.faces import boxes
from faketrace.faces.finder import FaceFinder
from faketrace.media import Source
from faketrace.provenance import ProvenanceReader
from faketrace.results.common import Box, Device
from faketrace.results.compare import (
    Change,
    CompareOptions,
    CompareResult,
    Copy,
    FaceFinding,
)
from faketrace.results.scan import ScanResult
from faketrace.runtime import Hardware, versions
from faketrace.scanner import Scanner
from faketrace.wording import compare as words

_KEPT_PIXELS = 50_000_000  # further photos are read again when they are needed
_NOT_CHECKED = (
    "whether the earliest copy is itself genuine",
    "what only one copy shows",
    "changes too small or faint for the poorer copy to hold",
)
_NOT_IN_VIDEO = ("the audio", "faint changes between the frames sampled")


class Comparer:
    """Thread-safe. The options are those of `faketrace.Comparer`.

    `scanner` judges the changed faces. Without one, it is loaded when a face first needs it.
    """

    def __init__(
        self,
        *,
        model: AnyPaths | None = None,
        trust: AnyPath | None = None,
        device: Device = "auto",
        threads: int | None = None,
        scanner: Scanner | None = None,
    ) -> None:
        bundles = open_bundles(as_paths(model))
        self._hardware = Hardware(device, threads)
        self._finder = FaceFinder(bundles, self._hardware)
        self._provenance = ProvenanceReader(Path(trust) if trust else None)
        self._load = lambda: scanner or Scanner(model=model, device=device, threads=threads)
        self.blank = CompareResult(
            status="error",
            copies=(),
            not_checked=_NOT_CHECKED,
            models=tuple(bundle.info() for bundle in bundles.values()),
            options=CompareOptions(versions=versions(), trust_sha256=self._provenance.trust_sha256),
        )
        """What every result of this comparer starts from."""

    @cached_property
    def _scanner(self) -> Scanner:
        return self._load()

    def compare(self, sources: Sequence[Source], on_frame: OnFrame | None = None) -> CompareResult:
        """Unreadable input gives its copy the status `error`; it does not raise.

        `on_frame` is called as the work goes on, with the steps done and expected.
        """
        check_count(len(sources))
        total, done = len(sources) * (len(sources) + 1) // 2, 0

        def tick(*_: object) -> None:
            if on_frame:
                on_frame(done, total)

        files, kept, again = [], 0, lru_cache(2)(lambda index: reread(sources[index]))
        for done, source in enumerate(sources):
            tick()
            file = read(source, self._finder, self._provenance.read, self._hardware.cores, tick)
            if isinstance(file.content, Sheet):
                kept += file.content.shape[0] * file.content.shape[1]
                if kept > _KEPT_PIXELS and done > 1:
                    file.content.put_away(partial(again, done))
            files.append(file)
        scan_of = cache(lambda index: self._scanner.scan(files[index].to_scan, tick))
        copies, steps = [file.facts for file in files], dict[tuple[int, int], Step]()
        for done, (a, b) in zip(count(len(files)), combinations(range(len(files)), 2)):  # noqa: B007
            tick()
            found = _standing(files[a], files[b])
            if a == 0:
                copies[b] = _described(
                    files[0], files[b], found, partial(scan_of, 0), partial(scan_of, b)
                )
            if found.example and found.relation in ("same", "changed"):
                marks = [passage.place for passage in found.passages]
                if both := steps_between(found.example.standing, marks, found.kept):
                    steps[a, b], steps[b, a] = both

        def is_accused(index: int, box: Floats) -> bool:
            finding = _finding(scan_of(index), box, None)
            return finding is not None and finding.verdict == "manipulated"

        links, unordered = family(steps, is_accused)
        statuses = {copy.status for copy in copies}
        has_video = any(copy.kind == "video" for copy in copies)
        return self.blank.model_copy(
            update={
                "status": next(s for s in ("error", "partial", "ok") if s in statuses),
                "copies": tuple(copies),
                "links": tuple(links),
                "unordered": tuple(unordered),
                "not_checked": _NOT_IN_VIDEO * has_video + _NOT_CHECKED,
            }
        )


def _standing(first: File, copy: File) -> ClipStanding:
    if not copy.content or not first.content:
        which = "the first file" if copy.content else "this file"
        return ClipStanding("inconclusive", f"{which} could not be read")
    try:
        return compare_files(first, copy)
    except UNREADABLE as error:
        return ClipStanding("inconclusive", f"a file could not be read again: {cause_of(error)}")


def _described(
    first: File,
    copy: File,
    found: ClipStanding,
    scan_first: Callable[[], ScanResult],
    scan_copy: Callable[[], ScanResult],
) -> Copy:
    fields: dict[str, Any] = {"relation": found.relation, "reason": found.reason}
    if found.relation == "same" and "partial" in (first.facts.status, copy.facts.status):
        reason = "a clip could be read only in part; nothing was changed in that part"
        fields = {"relation": "inconclusive", "reason": reason}
    if not found.example or not (pair := found.example.standing.pair):
        return copy.facts.model_copy(update=fields)
    is_other_file = first.facts.sha256 != copy.facts.sha256
    how = handling(pair, found.example.standing.layer, is_other_file and copy.is_lossy)
    shown = (
        max(found.passages, key=lambda p: p.place.strength).moment
        if found.passages
        else found.example
    )

    def time_in(file: File, time_s: float) -> float | None:
        return round(float(time_s), 3) if file.facts.kind == "video" else None

    def change(passage: Passage) -> Change:
        place, moment = passage.place, passage.moment
        matrix = pair.matrix if moment.matrix is None else moment.matrix
        time_s, first_time_s = time_in(copy, moment.time_s), time_in(first, moment.first_time_s)
        in_first = in_copy = None
        if face := place.face:
            in_first = _finding(scan_first(), geometry.moved_box(matrix, face.box), first_time_s)
            in_copy = _finding(scan_copy(), face.box, time_s)
        return Change(
            box=_inside(place.box, pair.copy),
            first_box=_inside(geometry.moved_box(matrix, place.box), pair.first),
            kind="overlay" if place.overlay_in else "content",
            overlay_in=place.overlay_in,
            face=in_copy.face if in_copy else None,
            parts=place.parts,
            in_first=in_first,
            in_copy=in_copy,
            start_s=time_in(copy, passage.start_s),
            end_s=time_in(copy, passage.end_s),
            time_s=time_s,
            first_time_s=first_time_s,
        )

    fields |= {
        "mirrored": how.mirrored,
        "handling": how,
        "handled": words.handled(how, found.time_edits),
        "changes": tuple(map(change, found.passages)),
        "shared_box": _inside(pair.box, pair.copy),
        "matrix": tuple(map(tuple, (pair.matrix.round(9) + 0.0).tolist())),
        "time_s": time_in(copy, shown.time_s),
        "first_time_s": time_in(first, shown.first_time_s),
        "stretches": found.stretches,
        "time_edits": found.time_edits,
    }
    return copy.facts.model_copy(update=fields)


def _inside(box: Floats, sheet: Sheet) -> Box:
    return boxes.rounded(boxes.clip(box, sheet.shape))


def _finding(scan: ScanResult, box: Floats, time_s: float | None) -> FaceFinding | None:
    """Of the face in `box`. A scan samples a clip, so its nearest frame stands for `time_s`."""
    best, number = 0.15, 0
    for index, face in enumerate(scan.faces, 1):
        own = face.box
        if time_s is not None and face.frames:
            nearest = min(face.frames, key=lambda frame: abs(frame.time_s - time_s))
            if abs(nearest.time_s - time_s) > 1:
                continue
            own = nearest.box
        overlap = boxes.iou(np.array([own], float), box[None]).item()
        best, number = (overlap, index) if overlap > best else (best, number)
    if not number:
        return None
    return FaceFinding.model_validate({**dict(scan.faces[number - 1]), "face": number})
