import numpy as np
import pytest
from PIL import Image
from support import difference, run_cli, write_video

from faketrace.base.parallel import thread_map
from faketrace.errors import DataError
from faketrace.faces import boxes, mesh
from faketrace.faces.crops import resize
from faketrace.lab.chains.pairs import import_pairs
from faketrace.lab.chains.records import read_chains
from faketrace.media import read_pixels


def save(root, files):
    for name, pixels in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(root / name, quality=95)
    return root


@pytest.fixture(scope="module")
def spoil(finder, astronaut):
    landmarks = finder.find(astronaut)[0].landmarks

    def upside_down(pixels, part):
        x0, y0, x1, y1 = boxes.rounded(mesh.part_box(landmarks, part))
        pixels = pixels.copy()
        pixels[y0:y1, x0:x1] = pixels[y0:y1, x0:x1][::-1] // 2
        return pixels

    return upside_down


def test_pairs_and_sequences_become_aligned_chains(astronaut, edited, hopper, spoil, tmp_path):
    mouth = spoil(astronaut, "mouth")
    files = {
        "Swapper/Originals/IMG_1.png": astronaut,
        "Swapper/Results/img_1.jpg": resize(edited[8:408, 20:420], 600, 600),
        "Swapper/Originals/other.png": hopper,
        "Swapper/Results/other.png": astronaut,
        "Swapper/Originals/same.png": astronaut,
        "Swapper/Results/same.png": astronaut,
        "Swapper/Results/lone.png": astronaut,
        "lips+noses/before/IMG_1.png": astronaut,
        "lips+noses/1/IMG_1.png": mouth,
        "lips+noses/after/IMG_1.png": spoil(mouth, "nose"),
    }
    done = run_cli("data", "import", "pairs", save(tmp_path / "in", files), out := tmp_path / "out")
    assert done.returncode == 1
    for cause in ("another picture", "changed no part", "has no files of that name"):
        assert cause in done.stderr
    swap, twice = read_chains(out)
    assert [step.edit for step in swap.steps] == [("Swapper", "face")]
    assert [step.edit for step in twice.steps] == [("lips", "mouth"), ("noses", "nose")]
    assert (swap.group, swap.split) == (twice.group, twice.split)
    for chain in (swap, twice):
        images = [read_pixels(out / image) for image in chain.images]
        for step, before, after in zip(chain.steps, images, images[1:], strict=False):
            mask = read_pixels(out / step.mask)[..., 0] > 0
            x, y, _ = np.array(chain.landmarks)[mesh.PARTS[step.part]].mean(axis=0).astype(int)
            assert mask[y, x] and not mask[:10].any()
            assert (
                difference(before[~mask], after[~mask]) < 4 < difference(before[mask], after[mask])
            )


def test_clips_are_paired_by_time(finder, astronaut, edited, tmp_path):
    for stage, pixels, count in (("before", astronaut, 50), ("after", edited, 40)):
        (folder := tmp_path / "in/tool" / stage).mkdir(parents=True)
        write_video(folder / "a.mp4", [np.roll(pixels, 2 * n, 1) for n in range(count)], rate=25)
    chains, failures = import_pairs(tmp_path / "in", tmp_path / "out", finder, frames=2)
    assert (len(chains), len({chain.group for chain in chains}), failures) == (2, 1, [])
    with pytest.raises(DataError, match="already holds chains"):
        import_pairs(tmp_path / "in", tmp_path / "out", finder)


def test_an_import_goes_on_after_a_stop(finder, astronaut, edited, tmp_path, monkeypatch):
    files = {"tool/before/a.png": astronaut, "tool/after/a.png": edited}
    root, out = save(tmp_path / "in", files), tmp_path / "out"

    def stopping(*args):
        list(thread_map(*args))
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("faketrace.lab.chains.pairs.thread_map", stopping)
        import_pairs(root, out, finder)
    monkeypatch.setattr(finder, "find", None)
    chains, failures = import_pairs(root, out, finder)
    assert (len(chains), failures) == (1, []) and read_chains(out) == chains
    assert sorted(path.name for path in out.iterdir()) == ["chains.jsonl", "images"]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("a.png", "a folder for each tool"),
        ("tool/before/a.png", "needs one folder named after"),
        ("a+b/before/a.png", "needs one folder named 1"),
        ("a+/before/a.png", "named after a tool"),
    ],
)
def test_a_wrong_layout_is_refused(finder, hopper, tmp_path, name, cause):
    with pytest.raises(DataError, match=cause):
        import_pairs(save(tmp_path / "in", {name: hopper}), tmp_path / "out", finder)
