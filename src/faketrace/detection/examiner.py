"""Everything measured in a file, before any threshold is applied."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeAlias

from faketrace.bundle import Bundle, Role
from faketrace.detection.detector import Detector, Reading
from faketrace.faces import boxes
from faketrace.faces.finder import FaceFinder
from faketrace.faces.proposals import PHOTO_SIDE_PX, VIDEO_SIDE_PX
from faketrace.faces.tracking import Tracker
from faketrace.media import Media
from faketrace.results import Box
from faketrace.runtime import Hardware

OnFrame: TypeAlias = Callable[[int, int], None]
"""Called with the frames done and the frames expected."""


@dataclass(frozen=True)
class Sighting:
    time_s: float
    box: Box
    reading: Reading | None
    """None when the face is too small or too poor to assess."""

    @property
    def side_px(self) -> int:
        x0, y0, x1, y1 = self.box
        return max(x1 - x0, y1 - y0)


Track: TypeAlias = list[Sighting]


@dataclass(frozen=True)
class Examination:
    tracks: list[Track]
    """In a still, each has one sighting."""
    times_s: list[float]
    width: int
    height: int


class Examiner:
    def __init__(self, bundles: Mapping[Role, Bundle], hardware: Hardware) -> None:
        self._finder = FaceFinder(bundles, hardware)
        self._detector = Detector(bundles["detector"], hardware)
        self.provider = self._detector.provider

    def examine(
        self, media: Media, thorough: bool = False, on_frame: OnFrame | None = None
    ) -> Examination:
        is_video = media.kind == "video"
        side_px = VIDEO_SIDE_PX if is_video and not thorough else PHOTO_SIDE_PX
        tracker, expected = Tracker(), media.count(thorough)
        tracks: dict[int, Track] = defaultdict(list)
        times_s, height, width = [], 0, 0
        for frame in media.frames(thorough):
            pixels = frame.pixels
            faces = self._finder.find(pixels, side_px)
            numbers = tracker.update(pixels, faces) if is_video else range(len(faces))
            for number, face in zip(numbers, faces, strict=True):
                reading = self._detector.read(pixels, face)
                box = boxes.rounded(boxes.clip(face.box, pixels.shape))
                tracks[number].append(Sighting(round(frame.time_s, 3), box, reading))
            times_s.append(round(frame.time_s, 3))
            height, width = pixels.shape[:2]
            if on_frame:
                on_frame(len(times_s), expected)
        return Examination(list(tracks.values()), times_s, width, height)
