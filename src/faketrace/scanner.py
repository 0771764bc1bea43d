"""Turning one input into a scan's result, in this process. `workers` runs it under a guard."""

from functools import partial
from pathlib import Path

from faketrace.base.inputs import (
    UNREADABLE,
    AnyPath,
    AnyPaths,
    OnFrame,
    as_paths,
    cause_of,
    name_of,
)
from faketrace.bundle import open_bundles
from faketrace.defaults import FALSE_ALARM_RATE
from faketrace.detection.calibration import Calibration
from faketrace.detection.examiner import Examiner, Watch
from faketrace.detection.verdicts import Judge
from faketrace.media import Source, open_media
from faketrace.provenance import ProvenanceReader
from faketrace.results.common import Device
from faketrace.results.scan import Options, ScanResult
from faketrace.runtime import Hardware, versions


class Scanner:
    """Thread-safe. The options are those of `faketrace.Scanner`."""

    def __init__(
        self,
        *,
        model: AnyPaths | None = None,
        thorough: bool = False,
        false_alarm_rate: float = FALSE_ALARM_RATE,
        trust: AnyPath | None = None,
        device: Device = "auto",
        threads: int | None = None,
    ) -> None:
        bundles = open_bundles(as_paths(model))
        detector, self._hardware = bundles["detector"], Hardware(device, threads)
        self._judge = Judge(detector.calibration(Calibration), false_alarm_rate)
        self._examiner = Examiner(bundles, self._hardware)
        self._provenance = ProvenanceReader(Path(trust) if trust else None)
        self.blank = ScanResult(
            path=None,
            status="error",
            verdict="not_assessed",
            reason="the file could not be read",
            not_checked=(
                "anything outside faces",
                f"kinds of fake that the model is not shown to catch: {detector.card.not_caught}",
            ),
            error_rates=self._judge.error_rates,
            models=tuple(part.info() for bundle in bundles.values() for part in bundle.parts),
            options=Options(
                thorough=thorough,
                false_alarm_rate=false_alarm_rate,
                provider=self._examiner.provider,
                versions=versions(),
                trust_sha256=self._provenance.trust_sha256,
            ),
        )
        """What every result of this scanner starts from."""

    def scan(
        self,
        source: Source,
        on_frame: OnFrame | None = None,
        *,
        thorough: bool = False,
        watch: Watch | None = None,
    ) -> ScanResult:
        """Scan a path, a file's bytes, a PIL image or an RGB uint8 array.

        Unreadable input gives a result with the status `error`; it does not raise.
        `thorough` analyses every frame of this input, whatever the scanner's setting.
        `watch` is shown a video's analysed frames, which spares decoding them again.
        """
        thorough = thorough or self.blank.options.thorough
        options = self.blank.options.model_copy(update={"thorough": thorough})
        blank = self.blank.model_copy(update={"path": name_of(source), "options": options})
        result = partial(ScanResult, **dict(blank))
        try:
            with open_media(source, self._hardware.cores) as media:
                result = partial(result, sha256=media.sha256, kind=media.kind)
                examination = self._examiner.examine(media, thorough, on_frame, watch)
                provenance = self._provenance.read(media)
        except UNREADABLE as error:
            return result(error=cause_of(error))
        covered_s = round(media.covered_s, 3) if media.kind == "video" else None
        judgement = self._judge.judge(examination, covered_s, complete=media.damage is None)
        return result(
            status="partial" if media.damage else "ok",
            error=media.damage,
            provenance=provenance,
            verdict=judgement.verdict,
            reason=judgement.reason,
            manipulation=judgement.manipulation,
            error_rates=judgement.error_rates,
            score=judgement.score,
            faces=judgement.faces,
            width=examination.width,
            height=examination.height,
            covered_s=covered_s,
            frames_analysed=len(examination.times_s),
            not_checked=(
                *media.left_out,
                *_not_checked(covered_s is not None, thorough),
                *blank.not_checked,
            ),
        )


def _not_checked(is_video: bool, thorough: bool) -> tuple[str, ...]:
    if not is_video:
        return ()
    sampled = () if thorough else ("frames between those sampled",)
    return ("the audio", *sampled)
