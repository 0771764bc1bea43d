"""`faketrace scan`."""

import os
import sys
from collections import Counter
from collections.abc import Generator
from contextlib import closing, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TextIO

import typer

from faketrace.cli import options
from faketrace.cli.formats import Format, write_results
from faketrace.cli.terminal import progress_bars
from faketrace.defaults import FALSE_ALARM_RATE
from faketrace.errors import OptionError

if TYPE_CHECKING:
    from faketrace.results import ScanResult
    from faketrace.scanner import Scanner


def scan(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="PATH...", readable=False, help="Photos, videos or folders."),
    ] = None,
    format: Annotated[
        Format | None, typer.Option(help="By default the output file's extension, or text.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the results here, not to stdout.")
    ] = None,
    thorough: Annotated[
        bool, typer.Option("--thorough", help="Analyse every frame of a video.")
    ] = False,
    false_alarm_rate: options.FalseAlarmRate = FALSE_ALARM_RATE,
    files_from: Annotated[
        typer.FileBinaryRead | None,
        typer.Option(metavar="LIST", help="Also scan these paths, one a line; - is stdin."),
    ] = None,
    model: options.Models = None,
    device: options.Device = "auto",
) -> None:
    """Tell whether the faces in photos and videos were manipulated."""
    if not paths and files_from is None:
        raise typer.BadParameter("name a photo, a video or a folder", param_hint="PATH")
    from faketrace.media.folders import find_media
    from faketrace.scanner import Scanner

    listing = find_media([*(paths or ()), *(_listed(files_from.read()) if files_from else ())])
    if output:
        _protect_inputs(output, listing.files, files_from.name if files_from else None)
    scanner = Scanner(
        model=model, thorough=thorough, false_alarm_rate=false_alarm_rate, device=device
    )
    tally: Counter[str] = Counter()
    # Bars would tear results that go to the same terminal, so they pause for each one.
    results = _scan_files(scanner, listing.files, tally, pause=not output and sys.stdout.isatty())
    with _create(output) if output else nullcontext(sys.stdout) as stream, closing(results):
        write_results(results, format or Format.of(output), stream)
    if len(listing.files) != 1 or listing.skipped:
        counts = [f"{count} {verdict.replace('_', ' ')}" for verdict, count in tally.items()]
        counts += [f"{listing.skipped} skipped (no media extension)"] * bool(listing.skipped)
        print(", ".join([f"{len(listing.files)} scanned", *counts]), file=sys.stderr)
    raise typer.Exit(1 if tally["failed"] or tally["read in part"] else 0)


def _scan_files(
    scanner: "Scanner", files: list[Path], tally: Counter[str], pause: bool
) -> Generator["ScanResult", None, None]:
    with progress_bars() as bars:
        overall = bars.add_task("files", total=len(files))
        frames = bars.add_task("frames", visible=False)

        def on_frame(done: int, expected: int) -> None:
            bars.update(frames, completed=done, total=expected, visible=expected > 1)

        for path in files:
            bars.start()
            result = scanner.scan(path, on_frame)
            tally[
                {"ok": result.verdict, "partial": "read in part", "error": "failed"}[result.status]
            ] += 1
            bars.advance(overall)
            bars.reset(frames, visible=False)
            if pause:
                bars.stop()
            yield result


def _listed(content: bytes) -> list[Path]:
    try:
        lines = content.decode("utf-8-sig").splitlines()
    except UnicodeDecodeError as error:
        raise OptionError(f"the --files-from list is not UTF-8 text: {error}") from error
    return [Path(line) for line in lines if line.strip()]


def _protect_inputs(output: Path, files: list[Path], file_list: str | None) -> None:
    from faketrace.media.folders import EXTENSIONS

    inputs = (path for path in [*files, Path(file_list or "")] if os.path.isfile(path))  # noqa: PTH113 (never raises)
    if output.suffix.lower() in EXTENSIONS or (
        output.exists() and any(map(output.samefile, inputs))
    ):
        raise OptionError(f"--output {output} names a media file or an input; choose another name")


def _create(output: Path) -> TextIO:
    try:
        return output.open("w", encoding="utf-8", newline="")
    except OSError as error:
        raise OptionError(f"cannot write {output}: {error.strerror}") from error
