import os
import shutil
import subprocess

import psutil
import pytest
from PIL import ExifTags, Image
from pyarrow import parquet
from support import EXAMPLES, FAKETRACE, SHARED, run_cli, wait_until

from faketrace import ScanResult
from faketrace.batch import storage
from faketrace.batch.parquet import table_of
from faketrace.errors import OptionError

GENERATED = Image.Exif()
GENERATED[ExifTags.Base.Software] = "Midjourney"


def test_a_cluster_gives_a_local_scans_rows_after_a_lost_worker_or_a_stop(tmp_path, clip):
    folder, parts = shutil.copytree(EXAMPLES, tmp_path / "in"), tmp_path / "parts"
    shutil.copy(clip, folder)
    (folder / "broken.jpg").write_text("no photo")
    with Image.open(folder / "grace_hopper.jpg") as image:
        image.save(folder / "generated.jpg", exif=GENERATED)
        image.resize((32, 32)).save(tmp_path / "quick.jpg")
    for number in range(119):
        source = tmp_path / "quick.jpg" if number % 3 else folder / "grace_hopper.jpg"
        os.link(source, folder / f"{number}.jpg")
    command = [*FAKETRACE, "cluster", "in", "--output", "parts", "--workers", "2"]
    with psutil.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as run:
        wait_until(lambda: any(parts.glob("part-*")), 120)
        scanners = [p for p in run.children(True) if "workers.child" in " ".join(p.cmdline())]
        scanners[0].parent().kill()
        assert len([*parts.glob("part-*")]) < 8
        with pytest.raises(OptionError, match="another scan"), storage.claiming(str(parts)):
            pass
        summary = run.communicate(timeout=180)[1]
    assert "126 scanned" in summary and "; 1 DECLARED AI-MADE" in summary
    local = run_cli("scan", "in", "--format", "jsonl", cwd=tmp_path)
    assert (run.returncode, local.returncode) == (1, 1)
    assert "".join(part.read_text() for part in sorted(parts.glob("part-*"))) == local.stdout

    (parts / "part-000003.jsonl").rename(parts / ".1.part-000003.jsonl")  # as a stop leaves it
    again = run_cli(*command[3:-1], 1, cwd=tmp_path)
    assert "109 of 126 files already" in again.stderr and "126 scanned" in again.stderr
    rows = [line for part in parts.iterdir() for line in part.read_text().splitlines()]
    assert (again.returncode, sorted(rows)) == (1, sorted(local.stdout.splitlines()))


def test_parquet_holds_results_whole(tmp_path, scanner, clip):
    results = [*scanner.scan_all([EXAMPLES, clip, "missing.jpg", SHARED / "formats" / "c2pa"])]
    parquet.write_table(table_of(results), tmp_path / "part.parquet")
    table = parquet.read_table(tmp_path / "part.parquet")
    assert [*map(ScanResult.model_validate, table.to_pylist(maps_as_pydicts="strict"))] == results
    assert table_of([]).schema == table_of(results).schema


def test_files_are_listed_read_and_written_by_uri(tmp_path):
    (tmp_path / "sub").mkdir()
    for name in ("sub/100% #1?.jpg", "notes.txt"):
        (tmp_path / name).write_text(name)
    shutil.copy(EXAMPLES / "grace_hopper.jpg", tmp_path / "upload")
    uri = f"file://{tmp_path}"
    listing = storage.list_media([uri])
    assert listing.files == [f"{uri}/sub/100% #1?.jpg", f"{uri}/upload"]
    assert listing.skipped.total() == 1
    with storage.on_disk(listing.files[0]) as path:
        shutil.copy(path, tmp_path / "copy")
    assert (tmp_path / "copy").read_text() == "sub/100% #1?.jpg"
    with pytest.raises(FileNotFoundError), storage.on_disk(f"{uri}/missing.jpg"):
        pass
    with storage.claiming(f"{uri}/out"):
        storage.write_whole(f"{uri}/out/part", b"rows")
    assert (tmp_path / "out" / "part").read_bytes() == b"rows"
