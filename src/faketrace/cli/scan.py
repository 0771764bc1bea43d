"""`faketrace scan`."""

import io
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from enum import StrEnum
from functools import partial
from pathlib import Path
from tempfile import TemporaryFile
from threading import Event
from typing import TYPE_CHECKING, Annotated, BinaryIO, TextIO

import typer

from faketrace.base.files import check_output
from faketrace.base.folders import Listing, find_media
from faketrace.base.inputs import name_of
from faketrace.cli import options, publishing
from faketrace.cli.formats import Format, write_results
from faketrace.cli.tally import Tally
from faketrace.cli.terminal import tell
from faketrace.defaults import FALSE_ALARM_RATE, MAX_UPLOAD_MB, TIMEOUT_S
from faketrace.errors import OptionError

if TYPE_CHECKING:
    from faketrace.base.inputs import OnFrame
    from faketrace.results.scan import ScanResult
    from faketrace.workers.pool import Pool

_STDIN = "-"
_FOUND = 3
"""The exit code for `--fail-on`."""


class FailOn(StrEnum):
    """Each includes those before it."""

    manipulated = "manipulated"
    inconclusive = "inconclusive"
    not_assessed = "not_assessed"


def scan(
    paths: Annotated[
        list[str] | None,
        typer.Argument(metavar="PATH...", help="Photos, videos or folders; - is a file on stdin."),
    ] = None,
    format: Annotated[
        Format | None, typer.Option(help="By default the output file's extension, or text.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write the results here. JSON Lines files are resumed."),
    ] = None,
    report: options.Report = None,
    quote: publishing.Quote = False,
    png: publishing.Png = None,
    key_frames: publishing.KeyFrames = None,
    pictures: options.Pictures = True,
    thorough: options.Thorough = False,
    false_alarm_rate: options.FalseAlarmRate = FALSE_ALARM_RATE,
    fail_on: Annotated[
        list[FailOn] | None,
        typer.Option(help=f"Exit with {_FOUND} if a file gets this verdict, or one listed before."),
    ] = None,
    files_from: options.FilesFrom = None,
    workers: options.Workers = None,
    timeout: options.Timeout = TIMEOUT_S,
    trust: options.Trust = None,
    model: options.Models = None,
    device: options.Device = "auto",
) -> None:
    """Tell whether the faces in photos and videos were manipulated."""
    from faketrace.base.parallel import cores, in_turn
    from faketrace.workers.pool import Pool
    from faketrace.workers.tasks import blank_of, load_scanner

    if not paths and not files_from:
        raise typer.BadParameter("name a photo, a video or a folder", param_hint="PATH")
    is_piped = _STDIN in (paths or ())
    if is_piped and (paths != [_STDIN] or files_from):
        raise OptionError("- reads one file from stdin, and goes with no other input")
    listing = (
        Listing([_STDIN]) if is_piped else find_media([*(paths or ()), *options.listed(files_from)])
    )
    publishing.check_quote(quote and not output, format)
    files, format = listing.files, format or Format.of(output)
    others = [trust, *(file.name for file in files_from or ()), "/dev/stdin" if is_piped else None]
    handouts = publishing.Handouts(report, png, pictures, timeout, key_frames)
    handouts.check([*files, *others], len(files))
    _check(output, report, [*files, *filter(None, others)])
    size = max(1, min(workers or cores(), len(files)))
    load = partial(
        load_scanner,
        model=model,
        thorough=thorough,
        false_alarm_rate=false_alarm_rate,
        trust=trust,
        device=device,
        threads=max(1, cores() // size),
    )
    tally, verdicts = Tally(keeps_results=handouts.are_wanted or quote), set[str]()

    def noted(result: ScanResult) -> ScanResult:
        verdicts.add(result.verdict)
        return result

    with ExitStack() as stack:
        pool = stack.enter_context(Pool(load, size, timeout))
        pool.start(size)
        piped = stack.enter_context(_read_stdin()) if is_piped else None
        blank = blank_of(pool)
        stream, pending = sys.stdout, files
        if output:
            resumed = ([] if piped else files) if format is Format.jsonl else None
            stream, left = _open(stack, output, resumed, blank, lambda r: tally.add(noted(r)))
            pending = files if piped or left is None else left
        if handouts.are_wanted:
            stack.callback(_hand_out, handouts, tally.results, listing, piped)
        scans = partial(in_turn, partial(_scan, pool, blank, piped), pending, size)
        results = tally.follow(scans, len(files), pause=not output and sys.stdout.isatty())
        finished = map(noted, stack.enter_context(closing(results)))
        if output or not quote:
            write_results(finished, format, stream)
        if quote:
            publishing.print_quotes(tally.results if output else finished, len(files) > 1)
    if len(files) != 1 or listing.skipped:
        print(tally.summary(listing.skipped), file=sys.stderr)
    order = list(FailOn)
    fails = any(verdicts.intersection(order[: order.index(least) + 1]) for least in fail_on or ())
    raise typer.Exit(_FOUND if fails else tally.exit_code or int(handouts.has_failed))


def tell_resumed(files: int, pending: int, output: object, moved: int, archive: object) -> None:
    if kept := files - pending:
        tell(f"{kept} of {files} files already have their row in {output}")
    if moved:
        tell(f"{moved} rows of other files, models or options were moved to {archive}")


def _check(output: Path | None, report: Path | None, inputs: list[str | Path]) -> None:
    if output:
        check_output(output, inputs)
    if output and report and output.resolve() == report.resolve():
        raise OptionError("--output and --report must be different files")


@contextmanager
def _read_stdin() -> Iterator[BinaryIO]:
    """Into a nameless file, since a video is read more than once."""
    if sys.stdin is None or sys.stdin.isatty():
        raise OptionError("- reads a file from stdin, and none is piped in")
    with TemporaryFile() as file:
        while chunk := sys.stdin.buffer.read(1 << 20):
            file.write(chunk)
            if file.tell() > MAX_UPLOAD_MB * 1e6:
                raise OptionError(f"stdin is over the limit of {MAX_UPLOAD_MB} MB; name the file")
        yield file


def _scan(
    pool: Pool,
    blank: ScanResult,
    piped: BinaryIO | None,
    path: str,
    on_frame: OnFrame,
    stop: Event,
) -> ScanResult:
    from faketrace.workers.tasks import scan_in

    result = scan_in(pool, blank, piped or path, on_frame, stop)
    return result.model_copy(update={"path": _STDIN}) if piped else result


def _open(
    stack: ExitStack,
    path: Path,
    resumed: list[str] | None,
    blank: ScanResult,
    keep: Callable[[ScanResult], object],
) -> tuple[TextIO, list[str] | None]:
    """The stream to write to and, if `resumed` names the scan's files, those that need a row."""
    from faketrace.batch.output import Output
    from faketrace.batch.resume import Pending, archive_of, resume

    if path.exists() and not path.is_file():  # a pipe or a device can be neither locked nor read
        try:
            return stack.enter_context(path.open("w", encoding="utf-8", newline="")), None
        except OSError as error:
            raise OptionError(f"cannot write {path}: {error.strerror}") from error
    # /dev/stdout would lead to the file that resuming replaces.
    output = stack.enter_context(Output(path.resolve() if path.is_symlink() else path))
    left = None
    if resumed is None:
        output.file.truncate(0)
    else:
        pending = Pending(resumed, blank)
        moved, left = resume(output, pending, keep), pending.files
        tell_resumed(len(resumed), len(left), path, moved, archive_of(output.path))
    return stack.enter_context(io.TextIOWrapper(output.file, "utf-8", newline="")), left


def _hand_out(
    handouts: publishing.Handouts,
    finished: list[ScanResult],
    listing: Listing,
    piped: BinaryIO | None,
) -> None:
    """Of those that are finished, even after an interruption."""
    paths = {name_of(path): path for path in listing.files}
    sources = {result.sha256 or "": piped or paths[result.path] for result in finished}
    handouts.write(finished, sources, expected=len(listing.files), skipped=listing.skipped)
