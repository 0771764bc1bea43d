"""`faketrace scan`."""

import sys
from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TextIO

import typer

from faketrace.cli import options
from faketrace.cli.formats import Format, write_results
from faketrace.cli.terminal import progress_bars
from faketrace.defaults import FALSE_ALARM_RATE
from faketrace.errors import OptionError
from faketrace.files import check_output, check_report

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
    report: options.Report = None,
    pictures: options.Pictures = True,
    thorough: Annotated[
        bool, typer.Option("--thorough", help="Analyse every frame of a video.")
    ] = False,
    false_alarm_rate: options.FalseAlarmRate = FALSE_ALARM_RATE,
    files_from: Annotated[
        typer.FileBinaryRead | None,
        typer.Option(metavar="LIST", help="Also scan these paths, one a line; - is stdin."),
    ] = None,
    trust: options.Trust = None,
    model: options.Models = None,
    device: options.Device = "auto",
) -> None:
    """Tell whether the faces in photos and videos were manipulated."""
    if not paths and files_from is None:
        raise typer.BadParameter("name a photo, a video or a folder", param_hint="PATH")
    from faketrace.media.folders import find_media
    from faketrace.scanner import Scanner

    listing = find_media([*(paths or ()), *(_listed(files_from.read()) if files_from else ())])
    inputs = [*listing.files, *filter(None, [trust, Path(files_from.name) if files_from else None])]
    if output:
        check_output(output, inputs)
    if report:
        check_report(report, inputs)
    if output and report and output.resolve() == report.resolve():
        raise OptionError("--output and --report must be different files")
    scanner = Scanner(
        model=model,
        thorough=thorough,
        false_alarm_rate=false_alarm_rate,
        trust=trust,
        device=device,
    )
    tally: Counter[str] = Counter()
    # Bars would tear results that go to the same terminal, so they pause for each one.
    results = _scan_files(scanner, listing.files, tally, pause=not output and sys.stdout.isatty())
    with (
        _create(output) if output else nullcontext(sys.stdout) as stream,
        _reporting(results, listing.files, report, pictures) as passed_on,
        closing(results),
    ):
        write_results(passed_on, format or Format.of(output), stream)
    if len(listing.files) != 1 or listing.skipped:
        counts = [f"{count} {verdict.replace('_', ' ')}" for verdict, count in tally.items()]
        counts += [f"{listing.skipped} skipped (no media extension)"] * bool(listing.skipped)
        print(", ".join([f"{len(listing.files)} scanned", *counts]), file=sys.stderr)
    raise typer.Exit(1 if tally["failed"] or tally["read in part"] else 0)


@contextmanager
def _reporting(
    results: Iterator["ScanResult"], files: list[Path], report: Path | None, pictures: bool
) -> Iterator[Iterator["ScanResult"]]:
    """Pass `results` on, and report those that are finished, even after an interruption."""
    if not report:
        yield results
        return
    from faketrace.report import write_report

    finished: list[ScanResult] = []

    def keep(result: "ScanResult") -> "ScanResult":
        finished.append(result)
        return result

    try:
        yield map(keep, results)
    finally:
        sources = {r.sha256 or "": path for r, path in zip(finished, files, strict=False)}
        write_report(finished, report, pictures=pictures, sources=sources, expected=len(files))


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


def _create(output: Path) -> TextIO:
    try:
        return output.open("w", encoding="utf-8", newline="")
    except OSError as error:
        raise OptionError(f"cannot write {output}: {error.strerror}") from error
