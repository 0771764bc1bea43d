"""Everything measured in a file, before any threshold is applied."""

from collections import defaultdict
from collections.abc import Callable, Generator, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from typing import NamedTuple

from faketrace.base.inputs import OnFrame
from faketrace.base.parallel import one_ahead, thread_map
from faketrace.bundle import Bundle, Role
from faketrace.detection.detector import Cutting, Detector, Reading
from faketrace.detection.pace import Pace
from faketrace.errors import MediaError
from faketrace.faces import boxes
from faketrace.faces.finder import Face, FaceFinder
from faketrace.faces.searching import in_photo, in_video
from faketrace.faces.tracking import Tracker
from faketrace.media import Frame, Media
from faketrace.results.common import Box
from faketrace.runtime import Hardware

MAX_SIGHTINGS = 1_000_000

type Watch = Callable[[Frame, int], object]
"""Called with each frame of a video that is analysed, and the frames expected."""


@dataclass(frozen=True, slots=True)
class Sighting:
    time_s: float
    box: Box
    reading: Reading | None
    """None when the face is too small or too poor to assess."""

    @property
    def side_px(self) -> int:
        x0, y0, x1, y1 = self.box
        return max(x1 - x0, y1 - y0)


type Track = list[Sighting]


@dataclass(frozen=True)
class Examination:
    tracks: list[Track]
    """In a still, each has one sighting."""
    times_s: list[float]
    width: int
    height: int


class _Find(NamedTuple):
    track: int
    time_s: float
    box: Box
    cutting: Cutting | None


class Examiner:
    def __init__(self, bundles: Mapping[Role, Bundle], hardware: Hardware) -> None:
        self._cores = hardware.cores
        with ThreadPoolExecutor(1) as pool:  # loading takes longer than a photo does
            finder = pool.submit(FaceFinder, bundles, hardware)
            self._detector = Detector(bundles["detector"], hardware)
        self._finder = finder.result()
        self.provider = self._detector.provider

    def examine(
        self,
        media: Media,
        thorough: bool = False,
        on_frame: OnFrame | None = None,
        watch: Watch | None = None,
    ) -> Examination:
        """Decoding, finding and reading overlap, each on threads of its own."""
        is_video, expected, tracker = media.kind == "video", media.count(thorough), Tracker()
        times_s: list[float] = []
        size, detector = [0, 0], self._detector

        def finds() -> Generator[_Find]:
            for frame, faces in self._search(media, thorough):
                picture = frame.picture
                times_s.append(round(frame.time_s, 3))
                size[:] = picture.shape[1::-1]
                numbers = tracker.update(picture, faces) if is_video else range(len(faces))
                for number, face in zip(numbers, faces, strict=True):
                    box = boxes.rounded(boxes.clip(face.box, picture.shape))
                    yield _Find(number, times_s[-1], box, detector.cut(picture, face))
                if watch and is_video:
                    watch(frame, expected)
                if on_frame:
                    on_frame(len(times_s), expected)

        def read(find: _Find) -> tuple[_Find, Reading | None]:
            return find, find.cutting and detector.read_seams(find.cutting, is_video)

        tracks: dict[int, Track] = defaultdict(list)
        paces: dict[int, Pace] = defaultdict(Pace)
        with closing(finds()) as found:
            for count, (find, reading) in enumerate(thread_map(read, found, self._cores)):
                if count == MAX_SIGHTINGS:
                    raise MediaError(
                        f"the video is over the limit of {MAX_SIGHTINGS:,} faces in all its frames"
                    )
                number, time_s, box, cutting = find
                if cutting and reading and (pace := paces[number]).is_due(time_s, reading):
                    if not pace.may_glance(reading) or detector.is_suspect_at_a_glance(cutting):
                        reading = detector.encoded(cutting, reading)
                    pace.note(time_s, reading)
                tracks[number].append(Sighting(time_s, box, reading))
        return Examination(list(tracks.values()), times_s, *size)

    def _search(self, media: Media, thorough: bool) -> Iterator[tuple[Frame, list[Face]]]:
        frames = media.frames(thorough)
        if media.kind == "image":
            yield from ((f, in_photo(self._finder, f.picture, thorough)) for f in frames)
        elif self._cores == 1:
            yield from in_video(self._finder, frames, thorough)
        else:
            with closing(one_ahead(frames)) as ahead:
                yield from in_video(self._finder, ahead, thorough)
