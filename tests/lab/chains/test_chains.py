import json
import shutil
import subprocess
import sys
import time
from collections import Counter, defaultdict

import numpy as np
import pytest
from PIL import Image
from support import difference, run_cli

from faketrace.errors import DataError
from faketrace.lab.chains.dataset import build_chains
from faketrace.lab.chains.photos import list_photos
from faketrace.lab.chains.protocols import paper_orders, plan_chains
from faketrace.lab.chains.records import read_chains
from faketrace.lab.datasets.manifest import read_manifest
from faketrace.lab.tracer.sequence_slice import read_slice
from faketrace.media import read_pixels

EDITORS = ["mesh", "stylemap", "diffusion"]


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def test_the_paper_protocol_has_nineteen_even_labels_in_each_split():
    assert len(set(paper_orders(EDITORS))) == 19
    plans = plan_chains("paper", EDITORS, 1900, seed=3)
    assert Counter(split for split, _ in plans) == {"train": 1520, "val": 190, "test": 190}
    assert set(Counter(plans).values()) == {80, 10}


def test_a_paper_chain_edits_each_part_once(chains):
    found = read_chains(chains)
    assert set(Counter(chain.label for chain in found).values()) == {2}
    for chain in (chain for chain in found if chain.steps):
        assert sorted(step.part for step in chain.steps) == ["eyebrows", "eyes", "mouth", "nose"]
        images = [read_pixels(chains / image) for image in chain.images]
        assert [image.shape for image in images] == [(256, 256, 3)] * 5
        for step, before, after in zip(chain.steps, images, images[1:], strict=False):
            changed, mask = (before != after).any(axis=2), read_pixels(chains / step.mask)[..., 0]
            assert changed[mask > 0].any()
            assert changed[mask == 0].any() == step.redraws == (step.editor == "stylemap")


def test_order_is_knowable_only_across_a_redraw(chains):
    for chain in read_chains(chains):
        for index, step in enumerate(chain.steps[1:], 1):
            knowable = step.redraws or chain.steps[index - 1].redraws
            assert (index - 1 in step.after) == knowable


def test_neither_targets_nor_donors_cross_splits(chains):
    splits = defaultdict(set)
    for chain in read_chains(chains):
        assert chain.target not in {step.donor for step in chain.steps}
        for photo in (chain.target, *(step.donor for step in chain.steps)):
            splits[photo].add(chain.split)
    assert {len(found) for found in splits.values()} == {1}


def test_the_summary_and_the_detectors_manifest(chains):
    summary = json.loads((chains / "summary.json").read_text())
    assert summary["splits"] == {"train": 31, "val": 4, "test": 3}
    assert len(summary["labels"]) == 19
    assert Image.open(chains / "contact_sheet.png").width == 5 * 256
    assert Image.open(chains / "spectra.png").width > 1000
    fakes = [entry for entry in read_manifest(chains) if entry.label == "fake"]
    assert len(fakes) == 36
    assert {len(entry.parts.split()) for entry in fakes} == {1, 2, 3, 4}
    assert all(entry.path.exists() and entry.original.exists() for entry in fakes)


def test_a_killed_run_resumes_to_the_same_bytes_on_other_workers(chains, photos, tmp_path):
    out = tmp_path / "out"
    arguments = ["data", "chains", photos, out, "--count", 38, "--seed", 1, "--min-quality", 0.05]
    command = [sys.executable, "-m", "faketrace", *map(str, arguments), "--workers", "1"]
    lines = out / "chains.jsonl"
    with subprocess.Popen(command) as process:
        while process.poll() is None and not (lines.exists() and lines.stat().st_size):
            time.sleep(0.05)
        process.kill()
    assert 0 < len(read_chains(out)) < 38
    with lines.open("a") as file:
        file.write('{"id": "0000')
    assert run_cli(*arguments, "--workers", 3).returncode == 0
    assert contents(out) == contents(chains)


def test_other_settings_or_other_files_are_left_alone(chains, photos, tmp_path):
    before = contents(chains)
    with pytest.raises(DataError, match="differ in seed"):
        build_chains(photos, chains, 38, seed=2, min_quality=0.05)
    assert contents(chains) == before
    (tmp_path / "thesis.txt").touch()
    with pytest.raises(DataError, match="not empty"):
        build_chains(photos, tmp_path, 5)


def test_wild_chains_record_how_their_images_line_up(photos, tmp_path):
    build_chains(photos, tmp_path, 20, protocol="wild", only=["mesh"], min_quality=0)
    found = read_chains(tmp_path)
    assert Counter(len(chain.steps) for chain in found) == dict.fromkeys(range(5), 4)
    views = [view for chain in found for view in chain.views]
    assert any(view.jpeg_quality for view in views)
    assert any(view.box != (0, 0, 1, 1) for view in views)
    assert len({read_pixels(tmp_path / chain.images[-1]).shape for chain in found}) > 3
    for chain in (chain for chain in found if chain.steps):
        sizes = [Image.open(tmp_path / p).size for p in (chain.images[-1], chain.steps[-1].mask)]
        assert sizes[0] == sizes[1]
        piece = read_slice(tmp_path, chain, 0, len(chain.steps), 256, paired=True, masks=True)
        edited = np.any(piece.masks, axis=0)
        shifted = [np.roll(piece.reference, by, axis) for axis in (0, 1) for by in (-1, 1)]
        errors = [
            difference(piece.pixels[~edited], p[~edited]) for p in (piece.reference, *shifted)
        ]
        assert np.argmin(errors) == 0


def test_drops_are_counted_and_skew_no_label(photos, tmp_path):
    def scorer(pixels):
        return int(pixels.sum()) % 2

    summary = build_chains(photos, tmp_path / "a", 12, only=["mesh"], scorer=scorer)
    assert [tally.kept for tally in summary.labels.values()] == [6, 6]
    assert sum(tally.dropped for tally in summary.labels.values()) > 0
    assert {chain.quality for chain in read_chains(tmp_path / "a")} == {1}
    with pytest.raises(DataError, match="were dropped"):
        idle = {"idle": lambda edit: edit.target.pixels}
        build_chains(photos, tmp_path / "b", 2, editors=idle, only=["idle"])


def test_unusable_photos_are_listed_and_an_own_editor_runs(photos, astronaut, tmp_path):
    folder = shutil.copytree(photos, tmp_path / "photos")
    Image.fromarray(astronaut[300:]).save(folder / "suit.jpg")
    Image.fromarray(astronaut[::4, ::4]).save(folder / "tiny.png")
    (folder / "broken\x1b.jpg").write_text("no picture")
    shutil.copy(folder / "00.png", folder / "copy.png")
    (tmp_path / "paste.py").write_text(
        "import sys\nfrom PIL import Image\n"
        "Image.composite(*map(Image.open, sys.argv[1:4])).save(sys.argv[4])"
    )
    command = [sys.executable, "paste.py", "{donor}", "{target}", "{mask}", "{output}"]
    (tmp_path / "tools.toml").write_text(
        f"[editors.paste]\ncommand = {json.dumps(command)}\n"
        f"[scorer]\ncommand = {json.dumps([sys.executable, '-c', 'print(0.75)'])}"
    )
    out, options = folder / "out", ["--tools", tmp_path / "tools.toml", "--editor", "paste"]
    done = run_cli("data", "chains", folder, out, "--count", 2, *options)
    assert done.returncode == 0, done.stderr
    for words in ("suit.jpg: no face", "tiny.png: ", r"broken\x1b.jpg: ", "it is a copy of"):
        assert words in done.stderr
    assert "paste > paste > paste > paste" in done.stdout
    assert {chain.quality for chain in read_chains(out)} == {0.75}
    assert run_cli("data", "chains", folder, out, "--count", 2, *options).stderr == done.stderr


def test_a_subfolder_is_one_person_and_two_people_are_refused(photos, tmp_path):
    for number, photo in enumerate(sorted(photos.iterdir())):
        (tmp_path / "in" / f"person{number % 2}").mkdir(parents=True, exist_ok=True)
        shutil.copy(photo, tmp_path / "in" / f"person{number % 2}")
    assert len({photo.group for photo in list_photos(tmp_path / "in", tmp_path / "out")}) == 2
    with pytest.raises(DataError, match="6 people or more"):
        build_chains(tmp_path / "in", tmp_path / "out", 5)


def test_a_manifest_gives_the_people_and_their_splits(photos, tmp_path):
    splits = ["train", "val", "test"]
    rows = [f"{photos}/{n:02}.png,real,toy,p{n % 6},{splits[n % 3]}" for n in range(12)]
    (tmp_path / "m.csv").write_text("\n".join(["path,label,source,group,split", *rows]))
    build_chains(tmp_path / "m.csv", tmp_path / "out", 10, only=["mesh"], min_quality=0)
    for chain in read_chains(tmp_path / "out"):
        assert chain.group not in {step.donor_group for step in chain.steps}
        for group in (chain.group, *(step.donor_group for step in chain.steps)):
            assert splits[int(group[1]) % 3] == chain.split


def test_held_out_people_are_never_taken_for_training(photos, tmp_path):
    rows = [f"{photos}/{n:02}.png,real,toy,p{n},test" for n in range(8)]
    (tmp_path / "m.csv").write_text("\n".join(["path,label,source,group,split", *rows]))
    with pytest.raises(DataError, match="under 2 usable people in train"):
        build_chains(tmp_path / "m.csv", tmp_path / "out", 10, only=["mesh"], min_quality=0)


def test_a_short_split_is_filled_from_train_alone(photos, tmp_path):
    rows = [f"{photos}/{n:02}.png,real,toy,p{n},{'train' if n < 4 else 'test'}" for n in range(12)]
    (tmp_path / "m.csv").write_text("\n".join(["path,label,source,group,split", *rows]))
    build_chains(tmp_path / "m.csv", tmp_path / "out", 10, only=["mesh"], min_quality=0)
    for chain in read_chains(tmp_path / "out"):
        for group in (chain.group, *(step.donor_group for step in chain.steps)):
            assert (int(group[1:]) >= 4) == (chain.split == "test")


def test_the_public_autoencoder_is_an_editor_on_request(photos, autoencoder, tmp_path, monkeypatch):
    monkeypatch.setattr("faketrace.lab.editors.autoencoder.STABLE_DIFFUSION", autoencoder)
    build_chains(photos, tmp_path, 2, only=["sd-vae"], min_quality=0)
    steps = [step for chain in read_chains(tmp_path) for step in chain.steps]
    assert [(step.editor, step.redraws) for step in steps] == [("sd-vae", True)] * 4
