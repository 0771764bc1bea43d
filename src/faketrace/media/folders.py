"""Finding the photos and videos under folders."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

# fmt: off
_STILL_EXTENSIONS = frozenset({
    ".apng", ".avif", ".bmp", ".gif", ".heic", ".heif", ".hif", ".jfif", ".jp2", ".jpe", ".jpeg",
    ".jpg", ".mpo", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp",
})
VIDEO_EXTENSIONS = frozenset({
    ".3g2", ".3gp", ".asf", ".avi", ".flv", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg",
    ".mpg", ".mts", ".mxf", ".ogv", ".ts", ".vob", ".webm", ".wmv",
})
# fmt: on
EXTENSIONS = _STILL_EXTENSIONS | VIDEO_EXTENSIONS


@dataclass
class Listing:
    files: list[Path] = field(default_factory=list)
    skipped: int = 0
    """Files in folders that have no media extension."""


def find_media(paths: Iterable[Path]) -> Listing:
    """Named files as they are, and the media below named folders in order of name.

    A folder that cannot be listed is returned among the files, so that it gets an error row.
    """
    listing = Listing()
    visited: set[Path] = set()
    for path in paths:
        if not os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises on a denied parent)
            listing.files.append(path)
            continue
        walk = os.walk(
            path, onerror=lambda error: listing.files.append(Path(error.filename)), followlinks=True
        )
        for parent, folders, names in walk:
            if (real := Path(parent).resolve()) in visited:
                folders.clear()
                continue
            visited.add(real)
            folders.sort()
            media = sorted(name for name in names if Path(name).suffix.lower() in EXTENSIONS)
            listing.files += [Path(parent, name) for name in media]
            listing.skipped += len(names) - len(media)
    listing.files = list(dict.fromkeys(listing.files))
    return listing
