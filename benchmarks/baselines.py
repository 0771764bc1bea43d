"""The usual pipelines that faketrace is timed against. Untrained weights cost what trained do."""

from collections.abc import Iterator
from pathlib import Path

import av
import cv2
import numpy as np
import timm
import torch

from faketrace.base.arrays import Pixels

FRAMES = 32
_SEARCH_PX = 640
_BATCH = 8


class Usual:
    """OpenCV decodes, YuNet finds the faces, and a classifier reads them in eager float32."""

    def __init__(self, yunet: Path, backbone: str, side_px: int) -> None:
        self._finder = cv2.FaceDetectorYN.create(str(yunet), "", (32, 32), 0.7)
        self._network, self._side_px = timm.create_model(backbone, num_classes=1).eval(), side_px

    def photo(self, path: Path) -> list[float]:
        return self._read([*self._faces(np.asarray(cv2.imread(str(path))))])

    def clip(self, path: Path) -> list[float]:
        capture = cv2.VideoCapture(str(path))
        count = int(capture.get(cv2.CAP_PROP_FRAME_COUNT))
        kept, crops = set(np.linspace(0, count - 1, FRAMES).astype(int).tolist()), []
        for number in range(count):
            if capture.grab() and number in kept:
                crops += [*self._faces(capture.retrieve()[1])]
        return self._read(crops)

    def _faces(self, pixels: Pixels) -> Iterator[Pixels]:
        zoom = min(1, _SEARCH_PX / max(pixels.shape))
        small = cv2.resize(pixels, None, fx=zoom, fy=zoom)
        self._finder.setInputSize(small.shape[1::-1])
        found = self._finder.detect(small)[1]
        for x, y, width, height in (
            () if found is None else (found[:, :4] / zoom).clip(0).astype(int)
        ):
            yield cv2.resize(pixels[y : y + height, x : x + width], (self._side_px,) * 2)

    @torch.inference_mode()
    def _read(self, crops: list[Pixels]) -> list[float]:
        scores = []
        for start in range(0, len(crops), _BATCH):
            batch = torch.from_numpy(np.stack(crops[start : start + _BATCH])).permute(0, 3, 1, 2)
            scores += self._network(batch / 255).flatten().tolist()
        return scores


def decode_clip(path: Path) -> int:
    with av.open(str(path)) as container:
        container.streams.video[0].codec_context.thread_type = "AUTO"
        return sum(1 for _ in container.decode(video=0))


def decode_photo(path: Path) -> object:
    return cv2.imread(str(path))
