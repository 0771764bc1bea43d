"""A scanner whose decoder misbehaves on files with certain names. Workers import it."""

import os
import signal
import time
from pathlib import Path

from faketrace import Scanner


class Troubled(Scanner):
    def scan(self, source, on_frame=None):
        path = Path(source)
        if path.name == "hangs":
            time.sleep(3600)
        if path.name == "raises":
            raise ZeroDivisionError
        if path.name == "slow":
            for done in range(8):
                time.sleep(0.3)
                on_frame(done, 8)
        if path.name == "killed-once" and not path.with_name("was-killed").exists():
            path.with_name("was-killed").touch()
            os.kill(os.getpid(), signal.SIGTERM)
        if path.name == "crashes":
            os._exit(139)
        return super().scan(source, on_frame)
