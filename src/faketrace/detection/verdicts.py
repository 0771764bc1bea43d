"""From raw scores to a verdict for each face and for the file."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass

import numpy as np

from faketrace.calibration import Calibration
from faketrace.detection.detector import MIN_FACE_PX
from faketrace.detection.examiner import Examination, Sighting, Track
from faketrace.detection.passages import MIN_FRAMES, chances, flagged_runs, passages
from faketrace.results import FaceResult, FrameScore, Segment, Verdict

_PROMINENT_SHARE = 0.5  # of the largest face's side
_MAX_BRIDGED_S = 2.5


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    reason: str
    score: float | None
    faces: tuple[FaceResult, ...]


class Judge:
    def __init__(self, calibration: Calibration, false_alarm_rate: float) -> None:
        self._calibration = calibration
        self._threshold = calibration.threshold(false_alarm_rate)
        self._neutral = calibration.neutral
        self.error_rates = calibration.error_rates(self._threshold)

    def judge(self, examination: Examination, covered_s: float | None, complete: bool) -> Judgement:
        """`covered_s` is None for a still."""
        tracks = examination.tracks
        counts = [len(_scored(track)) for track in tracks]
        assessed, frames = sum(map(bool, counts)), sum(counts)
        faces, evidence = [], []
        for track, count in zip(tracks, counts, strict=True):
            if not count:
                faces.append(_unassessed(track, is_video=covered_s is not None))
                continue
            # A crowd or a long film has many chances at a high score, and the rate is per file.
            handicap = self._calibration.handicap(max(assessed, chances(frames, count)))
            faces.append(face := self._face(track, handicap, examination.times_s, covered_s))
            evidence.append((face.raw_score or 0.0) - handicap)
        score = round(self._calibration.score(max(evidence)), 6) if evidence else None
        return Judgement(*_overall(faces, examination, complete), score, tuple(faces))

    def _face(
        self, track: Track, handicap: float, times_s: list[float], covered_s: float | None
    ) -> FaceResult:
        scored = _scored(track)
        raw = np.array([sighting.reading.raw_score for sighting in scored if sighting.reading])
        found = passages(np.array([s.time_s for s in scored]), raw, self._calibration)
        best = max(found, key=lambda passage: passage.evidence)
        fleeting = _is_fleeting(scored, times_s)
        verdict, reason = self._verdict(best.evidence, handicap, fleeting)
        key = scored[best.first + int(raw[best.first : best.last + 1].argmax())]
        suspect = verdict != "no_evidence"
        face = FaceResult(
            box=key.box,
            verdict=verdict,
            reason=reason,
            score=round(self._calibration.score(best.evidence), 6),
            likelihood_ratio=float(f"{self._calibration.likelihood_ratio(best.evidence):.3g}"),
            raw_score=round(best.evidence, 4),
            regions=key.reading.regions if suspect and key.reading else (),
        )
        if covered_s is None:
            return face
        bar = (self._threshold if verdict == "manipulated" else self._neutral) + handicap
        runs = flagged_runs(found, raw, bar, self._neutral) if suspect else []
        stretches = [[s.time_s for s in scored[first : last + 1]] for first, last in runs]
        frames = tuple(
            FrameScore(
                time_s=s.time_s,
                box=s.box,
                score=round(self._calibration.score(s.reading.raw_score), 4) if s.reading else None,
            )
            for s in track
        )
        segments = _segments(stretches, times_s, covered_s)
        return face.model_copy(
            update={"time_s": key.time_s, "segments": segments, "frames": frames}
        )

    def _verdict(self, evidence: float, handicap: float, fleeting: bool) -> tuple[Verdict, str]:
        if evidence - handicap > self._threshold:
            if fleeting:
                return "inconclusive", "the face scores high, but in too few frames to rely on"
            return "manipulated", "the face shows traces of manipulation"
        if evidence > self._threshold:
            return "inconclusive", "the face scores high, but among so many faces one may by chance"
        if evidence - handicap > self._neutral:
            return "inconclusive", "the traces found also occur in unedited faces"
        return "no_evidence", "no traces of manipulation were found"


def _scored(track: Track) -> list[Sighting]:
    return [sighting for sighting in track if sighting.reading]


def _is_fleeting(sightings: list[Sighting], times_s: list[float]) -> bool:
    return len(sightings) < min(MIN_FRAMES, len(times_s))


def _unassessed(track: Track, is_video: bool) -> FaceResult:
    largest = max(track, key=lambda sighting: sighting.side_px)
    return FaceResult(
        box=largest.box,
        verdict="not_assessed",
        reason=f"the face is too small: under {MIN_FACE_PX} px",
        time_s=largest.time_s if is_video else None,
        frames=tuple(FrameScore(time_s=s.time_s, box=s.box, score=None) for s in track if is_video),
    )


def _segments(
    stretches: list[list[float]], times_s: list[float], covered_s: float
) -> tuple[Segment, ...]:
    """Each flagged frame stands for the time halfway to the frames analysed before and after."""
    segments: list[Segment] = []
    for stretch in stretches:
        previous_s = -np.inf
        for time_s in stretch:
            before, after = bisect_left(times_s, time_s), bisect_right(times_s, time_s)
            start_s = (times_s[before - 1] + time_s) / 2 if before else time_s
            end_s = (times_s[after] + time_s) / 2 if after < len(times_s) else covered_s
            if time_s - previous_s <= _MAX_BRIDGED_S:  # else the face was out of view between
                start_s = segments.pop().start_s
            segments.append(Segment(start_s=round(start_s, 3), end_s=round(end_s, 3)))
            previous_s = time_s
    return tuple(segments)


def _overall(
    faces: list[FaceResult], examination: Examination, complete: bool
) -> tuple[Verdict, str]:
    verdicts = [face.verdict for face in faces]
    if not faces:
        return "not_assessed", "no face was found"
    if count := verdicts.count("manipulated"):
        return (
            "manipulated",
            f"traces of manipulation were found in {count} face{'s' * (count > 1)}",
        )
    if "inconclusive" in verdicts:
        return "inconclusive", faces[verdicts.index("inconclusive")].reason
    if "no_evidence" not in verdicts:
        return "not_assessed", f"every face is too small: under {MIN_FACE_PX} px"
    if not complete:
        return "inconclusive", "no traces were found, but only part of the file could be read"
    sides = [float(np.median([s.side_px for s in track])) for track in examination.tracks]
    for face, side, track in zip(faces, sides, examination.tracks, strict=True):
        lasting = not _is_fleeting(track, examination.times_s)
        if face.verdict == "not_assessed" and lasting and side >= _PROMINENT_SHARE * max(sides):
            return (
                "inconclusive",
                "no traces were found, but a prominent face is too small to assess",
            )
    return "no_evidence", "no traces of manipulation were found in the faces assessed"
