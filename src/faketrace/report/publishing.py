"""Writing what goes with a story: one PNG of the finding, and a video's key frames."""

import re
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from faketrace.base.files import replacing
from faketrace.base.inputs import AnyPath
from faketrace.defaults import TIMEOUT_S
from faketrace.errors import MediaError, OptionError
from faketrace.media import Source
from faketrace.report.frames import take_key_frames
from faketrace.report.guard import Rereader
from faketrace.report.illustrating import illustrate
from faketrace.report.names import file_name
from faketrace.report.outputs import check_folder, check_png
from faketrace.report.pictures import Pictures
from faketrace.report.png import draw_finding
from faketrace.report.summary import Result
from faketrace.results.scan import ScanResult


def write_png(
    result: Result,
    path: AnyPath,
    *,
    pictures: bool = True,
    sources: Mapping[str, Source] = {},
    timeout: float | None = TIMEOUT_S,
) -> None:
    """Write one picture of a finding, with its two sentences. The options are `write_report`'s."""
    if not isinstance(result, Result):
        raise OptionError("a PNG shows one result")
    check_png(Path(path))
    shown = illustrate(result, sources, Rereader(timeout)) if pictures else Pictures()
    if shown.missing:
        raise MediaError(f"no PNG was written: {shown.missing}")
    with replacing(Path(path)) as draft:
        draft.write_bytes(draw_finding(result, shown))


def write_key_frames(
    result: ScanResult,
    folder: AnyPath,
    *,
    sources: Mapping[str, Source] = {},
    timeout: float | None = TIMEOUT_S,
) -> list[Path]:
    """Write a full-size JPEG of each shot and flagged moment of a video, and return their paths.

    A photo has none. The options are those of `write_report`.
    """
    check_folder(Path(folder))
    if result.kind != "video" or result.status == "error" or not result.sha256:
        return []
    if (source := sources.get(result.sha256, result.path)) is None:
        raise OptionError("the video came from memory; give it again in sources")
    found = Rereader(timeout).run(partial(take_key_frames, result), [source])
    Path(folder).mkdir(parents=True, exist_ok=True)
    # The hash keeps two videos of one name from writing over each other's frames.
    stem = re.sub(r"\W+", "-", Path(file_name(result.path)).stem)[:40].strip("-") or "video"
    paths = [Path(folder, f"{stem}_{result.sha256[:8]}_{frame.name}") for frame in found]
    for path, frame in zip(paths, found, strict=True):
        with replacing(path) as draft:
            draft.write_bytes(frame.jpeg)
    return paths
