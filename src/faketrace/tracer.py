"""Turning a photo into a trace's result, in this process. `workers` runs it under a guard."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

from faketrace.base.inputs import UNREADABLE, AnyPath, AnyPaths, as_paths, cause_of, name_of
from faketrace.bundle import TRACE_ROLES, open_bundles
from faketrace.comparing.references import Reference
from faketrace.defaults import FALSE_ALARM_RATE, OWN_EDITORS
from faketrace.detection.calibration import Calibration
from faketrace.detection.detector import Detector
from faketrace.detection.examiner import Examination, Sighting
from faketrace.detection.verdicts import Judge, Judgement
from faketrace.errors import MediaError, OptionError
from faketrace.faces import boxes, mesh
from faketrace.faces.finder import Face
from faketrace.media import Media, Picture, Source, open_media
from faketrace.provenance import ProvenanceReader
from faketrace.results.common import Device
from faketrace.results.trace import PartBox, TraceOptions, TraceResult
from faketrace.runtime import Hardware, versions
from faketrace.tracing.calibration import TraceCalibration
from faketrace.tracing.outcomes import beside, decide
from faketrace.tracing.reading import NotAssessed, Reader, TraceReading


class Tracer:
    """Thread-safe. The options are those of `faketrace.Tracer`."""

    def __init__(
        self,
        *,
        model: AnyPaths | None = None,
        trust: AnyPath | None = None,
        device: Device = "auto",
        threads: int | None = None,
        calibration: TraceCalibration | None = None,
    ) -> None:
        """`calibration` is tried in place of the bundle's own."""
        self._bundles = open_bundles(as_paths(model), TRACE_ROLES)
        self._hardware = Hardware(device, threads)
        self._calibration = calibration or self._bundles["tracer"].calibration(TraceCalibration)
        self._reader = Reader(self._bundles, self._hardware)
        self._provenance = ProvenanceReader(Path(trust) if trust else None)
        self.blank = TraceResult(
            path=None,
            status="error",
            outcome="not_assessed",
            reason="the file could not be read",
            known_editors=self._reader.vocabulary.editors,
            needing_reference=self._reader.vocabulary.needing_reference,
            models=tuple(bundle.info() for bundle in self._bundles.values()),
            options=TraceOptions(
                face=1,
                provider=self._reader.provider,
                versions=versions(),
                trust_sha256=self._provenance.trust_sha256,
            ),
        )
        """What every result of this tracer starts from."""

    def trace(
        self, source: Source, reference: Source | None = None, face: int | None = None
    ) -> TraceResult:
        """Trace a path, a file's bytes, a PIL image or an RGB uint8 array.

        `reference` is an earlier copy of the same picture, and `face` counts from the largest.
        Without `face`, it is the one that changed or, without a reference, the most suspect.
        Unreadable input gives a result with the status `error`; it does not raise.
        """
        if face is not None and face < 1:
            raise OptionError("faces are numbered from 1")
        result = partial(
            TraceResult,
            path=name_of(source),
            reference_path=name_of(reference),
            known_editors=self.blank.known_editors,
            needing_reference=self.blank.needing_reference,
            models=self.blank.models,
            options=self.blank.options.model_copy(update={"face": face or 1}),
        )
        try:
            with open_media(source) as media:
                result = partial(result, sha256=media.sha256)
                picture, provenance = _still(media), self._provenance.read(media)
            result = partial(
                result, provenance=provenance, width=picture.shape[1], height=picture.shape[0]
            )
            if reference is None:
                number, reading, others = self._read_alone(picture, face)
            else:
                earlier, sha256 = _read_reference(reference)
                result = partial(result, reference_sha256=sha256)
                number, reading, others = self._read_against(picture, earlier, face)
            result = partial(result, options=self.blank.options.model_copy(update={"face": number}))
        except UNREADABLE as error:
            cause = cause_of(error)
            return result(status="error", error=cause, outcome="not_assessed", reason=cause)
        except NotAssessed as why:
            return result(status="ok", outcome="not_assessed", reason=str(why))
        gate = self._calibration.paired if reading.used_reference else self._calibration.alone
        if gate is None:
            mode = "with" if reading.used_reference else "without"
            reason = f"this model is not calibrated for tracing {mode} a reference"
            return result(status="ok", outcome="not_assessed", reason=reason)
        scan = partial(self._judged, picture, reading.face)
        found = decide(reading, gate, self._reader.vocabulary, scan)
        found = beside(found, others, is_asked_for=face is not None)
        parts = dict.fromkeys(
            [*(step.part for step in found.steps), *(reading.changed_parts or ())]
        )
        outlines = {part: mesh.part_box(reading.face.landmarks, part) for part in parts}
        return result(
            status="ok",
            outcome=found.outcome,
            reason=found.reason,
            manipulation=found.manipulation,
            box=boxes.rounded(boxes.clip(reading.face.box, picture.shape)),
            faces_found=reading.faces_found,
            steps=found.steps,
            probability=found.probability,
            alternatives=found.alternatives,
            changed_parts=reading.changed_parts or (),
            part_boxes=tuple(
                PartBox(part=part, box=boxes.rounded(boxes.clip(box, picture.shape)))
                for part, box in outlines.items()
            ),
            error_rates=gate.error_rates,
            record=gate.records.get(found.outcome),
        )

    def _read_alone(self, picture: Picture, face: int | None) -> tuple[int, TraceReading, str]:
        """The face's number, its reading, and what is found of the rest of the picture."""
        faces = self._reader.find(picture)
        reading = self._reader.read(picture, faces, face or 1)
        if face or len(faces) == 1:
            return face or 1, reading, ""
        judged = dict(enumerate((self._judged(picture, f) for f in faces), 1))
        accused = [number for number, found in judged.items() if found.verdict == "manipulated"]
        number = max(accused or judged, key=lambda number: judged[number].score or 0)
        rest = [str(other) for other in accused if other != number]
        others = f"the detector also accuses face{'s' * (len(rest) > 1)} {', '.join(rest)}"
        if number > 1:
            reading = self._reader.read(picture, faces, number)
        return number, reading, others if rest else ""

    def _read_against(
        self, picture: Picture, earlier: Picture, face: int | None
    ) -> tuple[int, TraceReading, str]:
        try:
            reference = Reference.of(picture, earlier, self._reader.find)
        except MediaError:
            if redrawn := self._read_redrawn(picture, earlier, face or 1):
                return face or 1, redrawn, ""
            raise
        faces, number = reference.pair.copy.faces, face or reference.chosen()
        try:
            laid = reference.laid(number) if number <= len(faces) else earlier
            reading = self._read_paired(picture, faces, number, laid)
        except NotAssessed as why:
            raise NotAssessed("; ".join(filter(None, [str(why), reference.others(0)]))) from None
        return (
            number,
            replace(reading, changed_parts=reference.parts(number)),
            reference.others(number),
        )

    def _read_redrawn(self, picture: Picture, earlier: Picture, number: int) -> TraceReading | None:
        """A redraw loses the detail by which `compare` tells a copy from another shot.

        Lining up around the face is then enough, but only if the face has a known editor's traces
        by itself: another shot of an unedited face must never pass for an edit.
        """
        faces = self._reader.find(picture)
        for gate, given in ((self._calibration.alone, None), (self._calibration.paired, earlier)):
            try:
                reading = self._reader.read(picture, faces, number, given)
            except MediaError, NotAssessed:
                return None
            if gate is None or not reading.lines_up or reading.known_logit <= gate.threshold:
                return None
        return reading

    def _read_paired(
        self, picture: Picture, faces: Sequence[Face], number: int, laid: Picture
    ) -> TraceReading:
        with suppress(MediaError):
            reading = self._reader.read(picture, faces, number, laid)
            if reading.lines_up or self._explains_a_misfit(reading):
                return reading
        return self._reader.read(picture, faces, number)

    def _explains_a_misfit(self, reading: TraceReading) -> bool:
        """faketrace's own editors leave all around the parts alike. Other tools may not, nor does
        a face that has only moved."""
        gate = self._calibration.paired
        if gate is None or set(self._reader.vocabulary.editors) <= set(OWN_EDITORS):
            return False
        editors = {edit.editor for edit in next(iter(reading.chains))}
        is_taught = bool(editors) and editors.isdisjoint(OWN_EDITORS)
        return reading.may_be_unedited or (is_taught and reading.known_logit > gate.threshold)

    @cached_property
    def _detection(self) -> tuple[Detector, Judge]:
        bundle = self._bundles["detector"]
        calibration = bundle.calibration(Calibration)
        return Detector(bundle, self._hardware), Judge(calibration, FALSE_ALARM_RATE)

    def _judged(self, picture: Picture, face: Face) -> Judgement:
        detector, judge = self._detection
        cutting = detector.cut(picture, face)
        sighting = Sighting(0, boxes.rounded(face.box), detector.read(cutting) if cutting else None)
        examination = Examination([[sighting]], [0], picture.shape[1], picture.shape[0])
        return judge.judge(examination, None, complete=True)


def _still(media: Media) -> Picture:
    if media.kind != "image":
        raise MediaError("this is a video or an animation; trace one of its frames")
    return next(media.frames()).picture


def _read_reference(source: Source) -> tuple[Picture, str]:
    try:
        with open_media(source) as media:
            return _still(media), media.sha256
    except MediaError as error:
        raise MediaError(f"the reference: {error}") from error
