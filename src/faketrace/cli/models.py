"""`faketrace train`, `export`, `calibrate` and `evaluate`."""

import sys
from pathlib import Path
from typing import Annotated, Literal, get_args

import typer

from faketrace.cli import options
from faketrace.cli.terminal import printable, tracked
from faketrace.errors import BundleError

Run = Annotated[Path, typer.Argument(help="The run's folder.")]


def train(
    recipe: Annotated[str, typer.Argument(help="A built-in recipe's name, or a TOML file.")],
    store: options.Store,
    run: Run,
    processes: Annotated[int, typer.Option(min=1, help="One for each core or GPU.")] = 1,
    device: options.Device = "auto",
    weights: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Start from these exported torch weights.")
    ] = None,
) -> None:
    """Train a network, or resume its run."""
    from faketrace.lab.data.store import Store
    from faketrace.lab.recipe import read_recipe

    settings, opened = read_recipe(recipe), Store(store)
    from faketrace.lab.training import loop

    command = f"faketrace train {Path(recipe).name} STORE RUN --processes {processes}"
    command += f" --weights {weights.name}" if weights else ""
    for done in loop.train(
        settings, opened, run, command=command, weights=weights, processes=processes, device=device
    ):
        losses = "  ".join(f"{name} {value:.4f}" for name, value in done.losses.items())
        pace = f"{done.pictures_per_s:.0f} pictures/s"
        print(f"step {done.step}/{settings.schedule.steps}  {losses}  {pace}", file=sys.stderr)


def export(
    run: Run,
    out: options.NewFolder,
    weights: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Also write the torch weights, as safetensors."),
    ] = None,
) -> None:
    """Write a run's latest checkpoint as a model bundle."""
    from faketrace.lab import export as exporting

    card = exporting.export(run, out, weights).card
    print(printable(f"{card.role} {card.name} {card.sha256}"))


def calibrate(
    manifest: options.Manifest,
    bundle: Annotated[Path, typer.Argument(help="The detector bundle to add a calibration to.")],
    source: options.Sources = None,
    limit: options.Limit = None,
    model: options.Models = None,
) -> None:
    """Fit a detector's scores and thresholds on the manifest's val split."""
    from faketrace.bundle import CALIBRATION, open_bundles
    from faketrace.calibration import DEFAULT_FALSE_ALARM_RATE
    from faketrace.lab import calibrate as calibrating
    from faketrace.lab.data.manifest import read_manifest, refuse_trained, select

    bundles = open_bundles([bundle, *(model or ())])
    detector = bundles["detector"]
    if detector.folder != bundle:
        raise BundleError(f"{bundle} is not a detector")
    entries = select(read_manifest(manifest), "val", source or (), limit)
    refuse_trained(entries, detector.groups())
    calibration = calibrating.calibrate(tracked(entries, "files"), bundles)
    detector.write(CALIBRATION, calibration.model_dump_json() + "\n")
    print(calibration.error_rates(calibration.threshold(DEFAULT_FALSE_ALARM_RATE)))


def evaluate(
    manifest: options.Manifest,
    split: Annotated[
        Literal["val", "test", "unseen"], typer.Option(help="The files to scan.")
    ] = "val",
    source: options.Sources = None,
    limit: options.Limit = None,
    model: options.Models = None,
) -> None:
    """Scan labelled files and report AUC and verdicts for each source."""
    from faketrace.bundle import open_bundles
    from faketrace.lab import evaluate as evaluating
    from faketrace.lab.data.manifest import read_manifest, refuse_trained, select
    from faketrace.results import Verdict
    from faketrace.scanner import Scanner

    entries = select(read_manifest(manifest), split, source or (), limit)
    refuse_trained(entries, open_bundles(model or ())["detector"].groups())
    figures = evaluating.evaluate(tracked(entries, "files"), Scanner(model=model, threads=1))
    verdicts = get_args(Verdict)
    print(f"{'source':<22}{'AUC':<7}label files" + "".join(f"{v:>14}" for v in verdicts))
    for row in figures:
        head = f"{printable(row.source):<21} {'' if row.auc is None else f'{row.auc:.3f}':<7}"
        for label, counts in sorted(row.verdicts.items()):
            print(
                f"{head}{label:<5} {counts.total():>5}"
                + "".join(f"{counts[v]:>14}" for v in verdicts)
            )
            head = " " * len(head)
    print(f"AUC is per file; a file that was not assessed counts as {evaluating.UNSCORED}.")
