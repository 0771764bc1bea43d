import json
import os
import shutil
from pathlib import Path

import psutil
import pytest
from support import EXAMPLES, FAKETRACE, run_cli, wait_until

from faketrace.batch.output import Output
from faketrace.batch.resume import Pending, resume
from faketrace.bundle import SHIPPED


def rows(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in").mkdir()
    for name in "abc":
        shutil.copy(EXAMPLES / "astronaut.png", tmp_path / "in" / f"{name}.png")
    return tmp_path / "in"


def test_a_killed_scan_goes_on_with_no_row_lost_or_doubled(tmp_path, folder):
    for number in range(50):
        os.link(folder / "a.png", folder / f"{number}.png")
    out = tmp_path / "out.jsonl"
    with psutil.Popen([*FAKETRACE, "scan", folder, "--output", out]) as first:
        wait_until(lambda: out.exists() and out.read_bytes().count(b"\n") > 3)
        first.suspend()
        rival, workers = run_cli("scan", folder, "--output", out), first.children()
        first.kill()
    assert (rival.returncode, "another scan is writing" in rival.stderr) == (2, True)
    assert not [p for p in psutil.wait_procs(workers, 2)[1] if p.status() != psutil.STATUS_ZOMBIE]
    before = out.read_bytes()[:-50]
    out.write_bytes(before)
    whole = before.count(b"\n")
    done = run_cli("scan", folder, "--output", out)
    assert done.returncode == 0
    assert f"{whole} of 53 files already" in done.stderr and "53 scanned" in done.stderr
    assert [row["path"] for row in rows(out)] == sorted(map(str, folder.iterdir()))
    assert set(tmp_path.iterdir()) == {folder, out}


def test_stale_rows_are_scanned_again_and_archived(tmp_path, folder):
    out, report = tmp_path / "out.jsonl", tmp_path / "report.html"
    (folder / "d.png").touch()
    assert run_cli("scan", folder, "--output", out).returncode == 1
    first, times = rows(out), (folder / "a.png").stat()
    shutil.copy(EXAMPLES / "astronaut_edited.png", folder / "a.png")
    os.utime(folder / "a.png", ns=(times.st_atime_ns, times.st_mtime_ns))
    (folder / "b.png").rename(folder / "d.png")
    out.write_bytes(b"\xef\xbb\xbf" + out.read_bytes().replace(b"\n", b"\r\n\r\n"))
    done = run_cli("scan", folder, "--output", out, "--report", report)
    assert (done.returncode, "1 of 3 files already" in done.stderr) == (0, True)
    assert [(Path(row["path"]).name, row["verdict"]) for row in rows(out)] == [
        ("c.png", "no_evidence"),
        ("a.png", "manipulated"),
        ("d.png", "no_evidence"),
    ]
    assert rows(out.with_suffix(".jsonl.old")) == first[:2]
    assert "c.png" in report.read_text()


@pytest.mark.parametrize("change", ["option", "model"])
def test_other_settings_make_every_row_stale(tmp_path, folder, change):
    out, model = tmp_path / "out.jsonl", shutil.copytree(SHIPPED / "detector", tmp_path / "model")
    with (model / "calibration.json").open("a") as file:
        file.write("\n")
    run_cli("scan", folder, "--output", out)
    options = ["--model", model] if change == "model" else ["--false-alarm-rate", 0.02]
    done = run_cli("scan", folder, "--output", out, *options)
    assert "already" not in done.stderr and "3 rows" in done.stderr
    assert len(rows(out)) == 3


def test_the_row_of_a_file_that_changed_during_its_scan_is_not_kept(tmp_path, scanner):
    path, content = tmp_path / "a.png", (EXAMPLES / "astronaut.png").read_bytes()
    path.write_bytes(content)
    row = scanner.scan(path, lambda *_: shutil.copy(EXAMPLES / "astronaut_edited.png", path))
    assert (row.verdict, row.provenance, "changed" in row.error) == ("not_assessed", None, True)
    path.write_bytes(content)  # so that the row's hash is the file's again
    (tmp_path / "out.jsonl").write_text(f"{row.model_dump_json()}\n")
    pending, kept = Pending([str(path)], scanner.blank), []
    with Output(tmp_path / "out.jsonl") as output:
        resume(output, pending, kept.append)
    assert (kept, pending.files, rows(output.path)) == ([], [str(path)], [])
