"""`faketrace calibrate`, in Python. It needs no extra."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from faketrace.base.inputs import AnyPath
from faketrace.bundle import CALIBRATION, SCAN_ROLES, TRACE_ROLES, Bundle, Role, open_bundles
from faketrace.defaults import FALSE_ALARM_RATE
from faketrace.detection.calibration import Calibration
from faketrace.detection.examiner import Examination
from faketrace.detection.fusion import plain_fusion
from faketrace.detection.verdicts import Judge
from faketrace.errors import BundleError, OptionError
from faketrace.lab.datasets.checks import checked
from faketrace.lab.datasets.leaks import held_out
from faketrace.lab.datasets.progress import Meter, untracked
from faketrace.lab.datasets.selection import Selection
from faketrace.lab.detector import calibrate as detector
from faketrace.lab.detector.evaluation.scanning import datasets_in_training
from faketrace.lab.detector.measuring import Measured, measure
from faketrace.lab.tracer.calibrate import calibrate_tracer
from faketrace.lab.tracer.chain_store import is_for_tracer
from faketrace.lab.tracer.evaluation.cases import list_cases
from faketrace.lab.tracer.recipe import TracerRecipe
from faketrace.wording.scan import scan_error_rates


@dataclass(frozen=True)
class Calibrated:
    bundle: Bundle
    is_copy: bool
    """The folder was new, and now holds a copy of the model."""
    summary: list[str]
    """The error rates on the validation files, in words."""
    failures: list[str]
    """The files that are missing or cannot be read, each with the cause."""


class _Fit(NamedTuple):
    json: str
    summary: list[str]
    failures: list[str]


def calibrate(
    data: AnyPath,
    bundle: AnyPath,
    *,
    also: Iterable[AnyPath] = (),
    sources: Sequence[str] = (),
    limit: int | None = None,
    skip_trained: bool = False,
    models: Iterable[AnyPath] = (),
    degrade: float = 0,
    progress: Meter = untracked,
) -> Calibrated:
    """Fit a detector's or a tracer's scores and thresholds on the `val` split of `data`.

    If the folder `bundle` is new, the shipped model is copied there first.
    """
    folders, folder = [Path(data), *map(Path, also)], Path(bundle)
    is_new = not folder.exists() or (folder.is_dir() and not any(folder.iterdir()))
    given = [*(() if is_new else [folder]), *map(Path, models)]
    role: Role = "tracer" if is_for_tracer(folders[0], given) else "detector"
    if degrade and role != "detector":
        raise OptionError("--degrade is for detectors")
    if len(folders) > 1 and role != "tracer":
        raise OptionError("--also is for tracers")
    bundles = open_bundles(given, TRACE_ROLES if role == "tracer" else SCAN_ROLES)
    model = bundles[role]
    if not is_new and model.folder != folder:
        raise BundleError(f"{folder} is not a {role}")
    selection = Selection(["val"], sources, limit, skip_trained)
    if role == "tracer":
        fit = _fit_tracer(folders, selection, bundles, progress)
    else:
        fit = _fit_detector(folders[0], selection, bundles, degrade, progress)
    model = model.copy_to(folder) if is_new else model
    model.write(CALIBRATION, fit.json + "\n")
    if "evaluation" in model.card.figures:  # it was measured at the old thresholds
        model = model.with_evaluation(None)
    return Calibrated(model, is_new, fit.summary, fit.failures)


def _fit_detector(
    data: Path,
    selection: Selection,
    bundles: Mapping[Role, Bundle],
    degrade: float,
    progress: Meter,
) -> _Fit:
    trained = bundles["detector"].groups()
    entries, missing = checked(held_out(selection.read(data)[0], trained, selection.skip_trained))
    faces, failures = measure(progress(entries, "files"), bundles, degrade)
    model = bundles["detector"]
    parent = _parent_of(model)
    seen = [
        name for name, is_seen in datasets_in_training(entries, model, trained).items() if is_seen
    ]
    calibration = detector.fit(faces, plain_fusion(model), parent, seen)
    before = model.calibration(Calibration) if model.is_calibrated else parent
    summary = [f"Before: {_on_these_faces(before, faces)}"] if before else []
    summary += [f"After: {_on_these_faces(calibration, faces)}"]
    for scale in calibration.scales:
        summary.append(scan_error_rates(scale.error_rates(FALSE_ALARM_RATE)))
        if scale.lowest_rate > FALSE_ALARM_RATE:
            summary[-1] += f" The lowest rate that they can show is {scale.lowest_rate:.1%}."
    return _Fit(calibration.model_dump_json(), summary, missing + failures)


def _parent_of(model: Bundle) -> Calibration | None:
    """The shipped calibration, for a copy of the shipped detector or one taught from it."""
    shipped = open_bundles(roles=["detector"])["detector"]
    hashes, own = ([part.card.sha256 for part in bundle.parts] for bundle in (shipped, model))
    recipe = model.parts[-1].card.recipe
    is_taught = own[0] == hashes[0] and recipe.get("teaches") and recipe.get("from_shipped")
    is_heir = (own == hashes or is_taught) and shipped.is_calibrated
    return shipped.calibration(Calibration) if is_heir else None


def _on_these_faces(calibration: Calibration, faces: Sequence[Measured]) -> str:
    judge = Judge(calibration, FALSE_ALARM_RATE)
    called: dict[str, list[bool]] = {"fake": [], "real": []}
    for entry, medium, track in faces:
        times_s = [sighting.time_s for sighting in track]
        covered_s = times_s[-1] if medium == "video" else None
        verdict = judge.judge(Examination([track], times_s, 0, 0), covered_s, True).verdict
        called[entry.label].append(verdict == "manipulated")
    fake, real = (f"{sum(own):,} of {len(own):,}" for own in called.values())
    return f"{fake} fakes and {real} unedited faces of these files are called manipulated."


def _fit_tracer(
    data: Sequence[Path], selection: Selection, bundles: Mapping[Role, Bundle], progress: Meter
) -> _Fit:
    tracer = bundles["tracer"]
    recipe = TracerRecipe.model_validate(tracer.card.recipe)
    listed = list_cases(data, selection, recipe.other_tools, recipe.harmless)
    cases = held_out(listed, tracer.groups(), selection.skip_trained)
    calibration, failures = calibrate_tracer(cases, bundles, progress)
    summary = [
        f"traced {mode}: " + ", ".join(f"{name} {r.count}/{r.of}" for name, r in gate.error_rates)
        for mode, gate in (("alone", calibration.alone), ("with a reference", calibration.paired))
        if gate
    ]
    return _Fit(calibration.model_dump_json(indent=2), summary, failures)
