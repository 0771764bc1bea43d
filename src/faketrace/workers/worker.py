"""One worker process, from its parent's side.

It is a plain subprocess. `multiprocessing` would run the caller's script again, cannot start from
a daemon, and on Windows waits on at most 63 handles; here threads wait, each on one pipe.
"""

import io
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import IO, Any, BinaryIO, TypeGuard, cast

from faketrace.base.inputs import AnyPath, OnFrame, cause_of
from faketrace.defaults import TIMEOUT_S
from faketrace.errors import WorkerError
from faketrace.workers.child import Sent

type File = AnyPath | bytes | BinaryIO

_TICK_S = 0.1
_CHUNK_BYTES = 1 << 20
_PROGRAM = (
    "import signal, sys; signal.signal(signal.SIGINT, signal.SIG_IGN); "  # Ctrl-C is the parent's
    "sys.path[:] = sys.argv[1:]; from faketrace.workers.child import main; main()"
)


class Ended(Exception):
    """The process died."""


class Worker:
    """For one thread at a time, except `kill`."""

    def __init__(self, load: Callable[[], object]) -> None:
        # Without -P, a `signal.py` among the files to scan would be run.
        command = [sys.executable, "-P", "-c", _PROGRAM, *map(str, sys.path)]
        try:
            self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        except OSError as error:
            raise WorkerError(f"a worker cannot be started: {cause_of(error)}") from error
        self._pipe = cast(IO[bytes], self._process.stdin)
        self._inbox: SimpleQueue[tuple[str, Any]] = SimpleQueue()
        self._sender: threading.Thread | None = None
        self._is_ready = self._is_busy = self.has_begun = False
        threading.Thread(target=self._listen, daemon=True).start()
        with suppress(OSError):  # a dead worker shows when it is listened to
            self._send(load)

    @property
    def is_usable(self) -> bool:
        return not self._is_busy and self._process.poll() is None

    def run(
        self,
        task: Callable[..., Any],
        files: Sequence[File | None],
        on_frame: OnFrame | None,
        timeout_s: float,
        check: Callable[[], object],
    ) -> Any:
        """`check` is called several times a second, and may raise to end the wait."""
        self.has_begun = False
        if not self._is_ready:
            word, value = self._receive(max(timeout_s, TIMEOUT_S), check)
            if word != "ready":
                self._is_busy = True
                raise value if word == "error" else WorkerError(f"the models did not load: {value}")
            self._is_ready = True
        self._is_busy = True
        # On a thread, since a frozen worker would block the writing.
        self._sender = threading.Thread(target=self._hand_over, args=(task, files), daemon=True)
        self._sender.start()
        while True:
            match self._receive(timeout_s, check):
                case "begun", _:
                    self.has_begun = True
                case "frame", counts if on_frame:
                    on_frame(*counts)
                case "done", value:
                    self._is_busy = False
                    return value
                case "error", error:
                    self._is_busy = False
                    raise error
                case "fault", cause:
                    raise WorkerError(cause)

    def kill(self) -> None:
        self._process.kill()

    def close(self) -> None:
        self.kill()
        self._process.wait()
        if self._sender:
            self._sender.join()
        with suppress(OSError):
            self._pipe.close()

    def disown(self) -> None:
        """In a fork of the parent, which must neither write to the worker nor keep it alive."""
        with suppress(ValueError), open(os.devnull, "wb") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), self._pipe.fileno(), inheritable=False)

    def _receive(self, timeout_s: float, check: Callable[[], object]) -> tuple[str, Any]:
        silent_s = 0.0  # counted in ticks: time in which all was suspended is no file's fault
        while silent_s < timeout_s:
            check()
            try:
                word, value = self._inbox.get(timeout=_TICK_S)
            except Empty:
                silent_s += _TICK_S
                continue
            if word != "ended":
                return word, value
            self._is_busy = True
            self.kill()
            raise Ended(self._process.wait())
        self._is_busy = True
        raise WorkerError(f"the work made no progress for {timeout_s:g} s; see --timeout")

    def _listen(self) -> None:
        with cast(IO[bytes], self._process.stdout) as pipe, suppress(Exception):
            while True:
                self._inbox.put(pickle.load(pipe))
        self._inbox.put(("ended", None))

    def _send(self, message: object) -> None:
        self._pipe.write(pickle.dumps(message))
        self._pipe.flush()

    def _hand_over(self, task: Callable[..., Any], files: Sequence[File | None]) -> None:
        try:
            sources = [_for_worker(file) for file in files]
            if not self._offer((task, sources)):
                return
            for file, source in zip(files, sources, strict=True):
                if source is Sent.FILE:
                    stream = io.BytesIO(file) if isinstance(file, bytes) else cast(BinaryIO, file)
                    stream.seek(0)
                    while self._offer(chunk := stream.read(_CHUNK_BYTES)) and chunk:
                        self._inbox.put(("sent", None))
        except Exception as error:  # whatever a caller's file object raises
            self._inbox.put(("fault", f"cannot open the file: {cause_of(error)}"))

    def _offer(self, message: object) -> bool:
        """Whether the worker was there to take it."""
        with suppress(OSError):
            self._send(message)
            return True
        return False


def is_file(source: object) -> TypeGuard[File]:
    return isinstance(source, str | os.PathLike | bytes) or hasattr(source, "read")


def _for_worker(file: File | None) -> object:
    """A worker has a working folder and a /dev/stdin of its own."""
    if not isinstance(file, str | os.PathLike):
        return Sent.FILE if is_file(file) else file
    if os.path.exists(file) and os.path.exists(real := os.path.realpath(file)):  # noqa: PTH110
        return real
    return os.path.join(os.getcwd(), file)  # noqa: PTH109, PTH118 (the worker names what is wrong)
