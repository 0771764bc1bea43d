"""Nothing leaves the machine. strace sees native libraries and child processes too."""

import os
import re
import shutil
import subprocess

import pytest
from support import EXAMPLES, FAKETRACE, SHARED, serving

pytestmark = pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")

PHOTO, EARLIER = EXAMPLES / "astronaut_chain.png", EXAMPLES / "astronaut.png"
PLAIN = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}


def watched(log):
    calls = "trace=connect,sendto,sendmsg,sendmmsg,execve"
    return ["strace", "-D", "-f", "--seccomp-bpf", "-qq", "-s0", "-e", calls, "-o", log]


def assert_no_address_was_called(log):
    calls = log.read_text()
    assert "execve(" in calls
    assert re.findall(r".*AF_INET.*", calls) == []


@pytest.mark.parametrize("command", ["scan", "trace"])
def test_commands_and_their_reports(tmp_path, clip, command):
    signed = [*(SHARED / "formats").glob("c2pa*")]
    inputs = [EXAMPLES, clip, *signed] if command == "scan" else [PHOTO, "--reference", EARLIER]
    arguments = [*FAKETRACE, command, *inputs, "--report", tmp_path / "report.html"]
    subprocess.run([*watched(tmp_path / "log"), *arguments], env=PLAIN, check=True)
    assert_no_address_was_called(tmp_path / "log")


def test_the_server(tmp_path):
    with serving(under=watched(tmp_path / "log"), env=PLAIN) as server:
        for route in ("scans", "traces"):
            files = {"file": PHOTO.read_bytes()}
            job = server.client.post(f"api/{route}?wait=true", files=files).json()
            assert server.client.get(f"api/jobs/{job['id']}/report").is_success
    assert_no_address_was_called(tmp_path / "log")
