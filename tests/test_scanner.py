import shutil
import subprocess
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pydantic
import pytest
from PIL import Image
from support import EXAMPLES, SHARED, needs_shared, write_video

import faketrace
from faketrace import Scanner, ScanResult
from faketrace.bundle import SHIPPED
from faketrace.errors import BundleError
from faketrace.faces.crops import resize
from faketrace.lab.datasets.manifest import read_manifest, select
from faketrace.lab.detector.evaluation.figures import summarise
from faketrace.lab.detector.evaluation.scanning import UNTREATED, scan_entries


@pytest.mark.parametrize("name", ["astronaut.png", "grace_hopper.jpg", "astronaut_edited.png"])
def test_the_examples(name):
    result = faketrace.scan(EXAMPLES / name)
    (face,) = result.faces
    assert (result.status, result.kind) == ("ok", "image")
    if "edited" in name:
        assert result.verdict == "manipulated" and face.likelihood_ratio > 10
    else:
        assert result.verdict == "no_evidence" and face.likelihood_ratio < 1
    assert ScanResult.model_validate_json(result.model_dump_json()) == result
    with pytest.raises(pydantic.ValidationError):
        result.verdict = "no_evidence"


def test_each_face_gets_its_own_answer(scanner, astronaut, edited):
    result = scanner.scan(np.hstack([astronaut, edited]))
    left, right = sorted(result.faces, key=lambda face: face.box)
    assert (result.verdict, left.verdict, right.verdict) == (
        "manipulated",
        "no_evidence",
        "manipulated",
    )
    assert not left.regions
    assert right.regions[0].part == "face"
    assert right.regions[0].box == pytest.approx((700, 85, 780, 168), abs=25)


def test_every_kind_of_input_gives_the_same_faces(scanner, astronaut):
    path = EXAMPLES / "astronaut.png"
    with Image.open(path) as image:
        sources = [path, str(path), path.read_bytes(), image, astronaut]
        assert len({scanner.scan(source).faces for source in sources}) == 1


def test_threads_get_their_own_results(scanner, astronaut, edited, hopper):
    photos = [astronaut, edited, hopper] * 3
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(scanner.scan, photos)) == [scanner.scan(photo) for photo in photos]


def test_no_face_and_a_tiny_face_are_not_assessed(scanner, astronaut):
    for pixels, reason in (
        (astronaut[250:], "no face"),
        (resize(astronaut, 150, 150), "too small"),
    ):
        result = scanner.scan(pixels)
        assert (result.status, result.verdict, result.score) == ("ok", "not_assessed", None)
        assert reason in result.reason


def test_a_folder_gives_a_list_in_which_a_bad_file_is_one_row(tmp_path):
    (tmp_path / "a.jpg").write_text("not a photo")
    shutil.copy(EXAMPLES / "astronaut.png", tmp_path / "b.jpg")
    assert [(r.status, r.verdict) for r in faketrace.scan(tmp_path)] == [
        ("error", "not_assessed"),
        ("ok", "no_evidence"),
    ]


def test_a_fake_passage_in_a_long_video_is_found(scanner, astronaut, edited, tmp_path):
    frames = [(edited if 80 <= i < 88 else astronaut)[:256, 96:352] for i in range(120)]
    result = scanner.scan(write_video(tmp_path / "a.mp4", frames, rate=2))
    assert (result.kind, result.verdict, result.frames_analysed) == ("video", "manipulated", 61)
    (segment,) = (segment for face in result.faces for segment in face.segments)
    assert (segment.start_s, segment.end_s) == pytest.approx((40, 44), abs=1)
    assert "the audio" in result.not_checked


def test_thorough_analyses_every_frame_and_a_cut_off_video_is_partial(scanner, astronaut, tmp_path):
    frames = [np.roll(astronaut[:256, 96:352], i, axis=1) for i in range(40)]
    data = write_video(tmp_path / "a.mkv", frames).read_bytes()
    whole = Scanner(thorough=True).scan(data)
    assert (whole.verdict, whole.frames_analysed, len(whole.faces[0].frames)) == (
        "no_evidence",
        40,
        40,
    )
    half = scanner.scan(data[: len(data) * 2 // 3])
    assert (half.status, half.verdict) == ("partial", "inconclusive")
    assert 0 < half.covered_s < 3.5


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("model.onnx", b"tampered", "hash"),
        ("card.json", b'{"format_version": 2}', "newer faketrace"),
        ("calibration.json", None, "not calibrated"),
        ("card.json", None, "not a model bundle"),
    ],
)
def test_a_damaged_bundle_is_refused(tmp_path, name, content, cause):
    folder = shutil.copytree(SHIPPED / "detector", tmp_path / "model")
    (folder / name).unlink()
    if content:
        (folder / name).write_bytes(content)
    with pytest.raises(BundleError, match=cause):
        Scanner(model=folder)


def test_scanning_needs_no_lab_and_turns_telemetry_off():
    program = (
        "import os, sys; os.environ.pop('ORT_DISABLE_TELEMETRY', None); import faketrace\n"
        "faketrace.scan(sys.argv[1], timeout=None)\n"
        "print(os.environ['ORT_DISABLE_TELEMETRY'], {'torch', 'faketrace.lab'} & set(sys.modules))"
    )
    output = subprocess.check_output(
        [sys.executable, "-c", program, EXAMPLES / "astronaut.png"], text=True
    )
    assert output == "1 set()\n"


def test_the_package_fits_a_wheel_of_100_mb():
    files = (p for p in SHIPPED.parent.rglob("*") if p.is_file() and p.suffix != ".pyc")
    assert sum(len(zlib.compress(path.read_bytes(), 1)) for path in files) < 100e6


@needs_shared
@pytest.mark.parametrize(
    ("source", "floor"),
    [("dfdc", 0.93), ("ffpp-deepfakes", 0.99), ("openforensics", 0.98), ("stylegan2", 0.82)],
)
def test_shipped_weights_on_real_deepfakes(source, floor):
    entries = select(read_manifest(SHARED / "manifest.csv"), "val", [source], limit=80)
    (figures,) = summarise(scan_entries(entries, Scanner(threads=1))[UNTREATED])
    assert figures.per_file.auc.value >= floor


@needs_shared
def test_the_authentic_videos_of_the_calibration_are_not_accused(scanner):
    verdicts = {r.path.rpartition("/")[2]: r.verdict for r in scanner.scan_all(SHARED / "videos")}
    assert verdicts.pop("bottle-detection.mp4") == "not_assessed"
    assert len(verdicts) == 8
    assert set(verdicts.values()) <= {"no_evidence", "inconclusive"}


@needs_shared
def test_authentic_videos_that_set_no_threshold_keep_to_the_rate(scanner):
    """At 1%, two or more of 18 would be accused once in 70 tries."""
    entries = select(read_manifest(SHARED / "manifest.csv"), "unseen", ["ffpp-face2face-c40"])
    verdicts = [scanner.scan(entry.path).verdict for entry in entries if entry.label == "real"]
    assert len(verdicts) == 18 and verdicts.count("manipulated") <= 1
