"""Writing a report of finished results."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from faketrace.base.files import check_report, replacing
from faketrace.base.inputs import AnyPath
from faketrace.defaults import TIMEOUT_S
from faketrace.media import Source
from faketrace.report.guard import Rereader
from faketrace.report.illustrating import illustrate, inputs
from faketrace.report.pictures import Pictures
from faketrace.report.ranking import MAX_FILES, suspicion
from faketrace.report.summary import Result
from faketrace.report.views import Entry, render_report
from faketrace.results.scan import ScanResult


def write_report(
    results: Result | Iterable[ScanResult],
    path: AnyPath,
    *,
    pictures: bool = True,
    sources: Mapping[str, Source] = {},
    expected: int = 0,
    skipped: Mapping[str, int] = {},
    timeout: float | None = TIMEOUT_S,
) -> None:
    """Write one self-contained HTML file.

    Args:
        results: one trace, one comparison, or any number of scans.
        pictures: show the faces. Each file is read again for that, from its result's `path`.
        sources: by `sha256`, inputs to read in place of a path, such as those from memory.
        expected: the number of files that a run was given, if it stopped early.
        skipped: by reason, how many files in the folders were left out.
        timeout: the seconds that reading a file again may go without progress. With None there is
            no worker, and files are decoded in this process.
    """
    listed: list[Result] = (
        [results] if isinstance(results, Result) else [*sorted(results, key=suspicion)]
    )
    check_report(Path(path), [name for result in listed for name, _ in inputs(result) if name])
    shown, rereader = MAX_FILES if pictures else 0, Rereader(timeout)
    entries = [
        Entry(result, illustrate(result, sources, rereader) if place < shown else Pictures())
        for place, result in enumerate(listed)
    ]
    with replacing(Path(path)) as draft:
        draft.write_text(render_report(entries, expected, skipped), encoding="utf-8")
