"""Reading a file again for its pictures, in a worker: it may hang or crash a decoder this time."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Self

from faketrace.base.inputs import OnFrame, hush_pillow
from faketrace.media import Source
from faketrace.workers.pool import Pool
from faketrace.workers.worker import is_file


class Rereader:
    """With a `timeout_s` of None, and for pixels from memory, the work stays in this process."""

    def __init__(self, timeout_s: float | None) -> None:
        self._pool = None if timeout_s is None else Pool(hush_pillow, 1, timeout_s)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.close()

    def run[Out](self, work: Callable[..., Out], sources: Sequence[Source | None]) -> Out:
        """What `work(*sources, on_frame=...)` returns. Raises `WorkerError`."""
        if self._pool and any(map(is_file, sources)):
            return self._pool.run(as_task(work), sources)  # type: ignore[arg-type]
        return work(*sources, on_frame=lambda: None)


def as_task[Out](work: Callable[..., Out]) -> Callable[..., Out]:
    """For `Pool.run`, of work that needs no models."""
    return partial(_run, work)


def _run[Out](work: Callable[..., Out], _: Any, on_frame: OnFrame, *sources: Any) -> Out:
    return work(*sources, on_frame=lambda: on_frame(0, 0))
