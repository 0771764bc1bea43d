"""Reading a file again for its pictures, in a worker: it may hang or crash a decoder this time."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any

from faketrace.base.inputs import OnFrame, hush_pillow
from faketrace.media import Source
from faketrace.workers.pool import Pool, pool_for_threads
from faketrace.workers.worker import is_file


class Rereader:
    """With a `timeout_s` of None, and for pixels from memory, the work stays in this process."""

    def __init__(self, timeout_s: float | None) -> None:
        self._pool = None if timeout_s is None else _kept_pool(timeout_s)

    def run[Out](self, work: Callable[..., Out], sources: Sequence[Source | None]) -> Out:
        """What `work(*sources, on_frame=...)` returns. Raises `WorkerError`."""
        if self._pool and any(map(is_file, sources)):
            return self._pool.run(as_task(work), sources)  # type: ignore[arg-type]
        return work(*sources, on_frame=lambda: None)


@lru_cache(maxsize=1)
def _kept_pool(timeout_s: float) -> Pool:
    """Starting a worker takes longer than most reports do."""
    return pool_for_threads(hush_pillow, timeout_s)


def as_task[Out](work: Callable[..., Out]) -> Callable[..., Out]:
    """For `Pool.run`, of work that needs no models."""
    return partial(_run, work)


def _run[Out](work: Callable[..., Out], _: Any, on_frame: OnFrame, *sources: Any) -> Out:
    return work(*sources, on_frame=lambda: on_frame(0, 0))
