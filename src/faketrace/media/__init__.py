"""The one way that photos and videos are read, in scanning and in training."""

from faketrace.media.base import Frame, Media, Picture
from faketrace.media.reader import Source, open_media, read_pixels

__all__ = ["Frame", "Media", "Picture", "Source", "open_media", "read_pixels"]
