"""Use an installed faketrace from another folder, on any system, with no test tools."""

import importlib.util
import json
import os
import subprocess
import sys
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

import av
from PIL import Image

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"


def run(*arguments):
    return subprocess.check_output([Path(sys.executable).with_name("faketrace"), *arguments])


def write_clip(path):
    with av.open(path, "w") as container, Image.open(EXAMPLES / "astronaut_edited.png") as image:
        stream = container.add_stream("libx264", 10, {"crf": "16"}, width=512, height=512)
        for _ in range(40):
            container.mux(stream.encode(av.VideoFrame.from_image(image)))
        container.mux(stream.encode())


if __name__ == "__main__":
    assert "lab" in sys.argv or not importlib.util.find_spec("torch")
    assert all(
        files("faketrace").joinpath(n).is_file() for n in ("py.typed", "schemas/scan.schema.json")
    )
    with TemporaryDirectory() as folder:
        os.chdir(folder)
        write_clip("clip é.mp4")
        for _ in ("afresh", "resumed"):
            run("scan", EXAMPLES, "clip é.mp4", "--output", "rows.jsonl", "--report", "scan.html")
        rows = map(json.loads, Path("rows.jsonl").read_bytes().splitlines())
        verdicts = {Path(row["path"]).stem: row["verdict"] for row in rows}
        assert (verdicts["astronaut"], verdicts["clip é"]) == ("no_evidence", "manipulated")
        pair = [EXAMPLES / "astronaut_chain.png", "--reference", EXAMPLES / "astronaut.png"]
        trace = json.loads(run("trace", *pair, "--format", "json", "--report", "trace.html"))
        assert trace["outcome"] == "traced"
        os.chdir(EXAMPLES)  # Windows cannot delete the folder that a process is in
