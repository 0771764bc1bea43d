import os
import sys
import time
from dataclasses import replace

import numpy as np
import pytest
from miniatures import saving
from skimage.metrics import peak_signal_noise_ratio
from support import difference

from faketrace.bundle import LAB_ROLES, LAB_WEIGHTS, open_bundles
from faketrace.errors import BundleError, DataError
from faketrace.faces.masks import part_masks
from faketrace.faces.mesh import PARTS, PIECES
from faketrace.lab.catalogue import parse_recipe, read_recipe
from faketrace.lab.chains.quality import QualityScorer
from faketrace.lab.editors import parts
from faketrace.lab.editors.commands import Command, CommandEditor, CommandScorer, read_tools
from faketrace.lab.editors.learned import built_in_editors
from faketrace.lab.imaging.compositing import Portrait, mix
from faketrace.lab.training import export, train
from faketrace.runtime import Hardware
from faketrace.tracing.framing import frame


@pytest.fixture(scope="module")
def faces(finder, astronaut, hopper):
    found = []
    for pixels in (astronaut, hopper):
        face = finder.find(pixels)[0]
        crop, window = frame(pixels, face, 256)
        found.append(Portrait(crop, window.from_picture(face.landmarks) * 256))
    return found


@pytest.fixture(scope="module")
def editors():
    return built_in_editors(open_bundles(roles=LAB_ROLES), Hardware("cpu"))


@pytest.fixture
def edit(faces):
    return parts.plan_edit(*faces, "mouth", seed=7)


def correlation(first, second, where):
    return np.corrcoef(*(pixels.mean(axis=2)[where] for pixels in (first, second)))[0, 1]


@pytest.mark.parametrize("part", PIECES)
@pytest.mark.parametrize("name", ["mesh", "stylemap", "diffusion"])
def test_the_part_becomes_the_donors(editors, faces, name, part):
    edit = parts.plan_edit(*faces, part)
    edited, donor = editors[name](edit), parts.lined_up(edit)
    core = part_masks(edit.landmarks, edited.shape, 0.3)[part]
    assert correlation(edited, donor, core) > correlation(edit.target.pixels, donor, core) + 0.1
    outside = (edited != edit.target.pixels).any(axis=2)[edit.mask == 0].mean()
    assert outside > 0.9 if name == "stylemap" else outside == 0


def test_stylemap_reconstructs_an_unseen_face_as_lossily_as_a_real_generator(editors, edit):
    redrawn = editors["stylemap"](replace(edit, mask=0 * edit.mask))
    assert 28 < peak_signal_noise_ratio(edit.target.pixels, redrawn) < 34


def test_diffusion_samples_from_its_seed(editors, edit):
    first, again, other = (editors["diffusion"](replace(edit, seed=seed)) for seed in (1, 1, 2))
    assert difference(first, again) == 0
    assert difference(first, other) > 0


def test_a_donors_pose_does_not_come_with_the_part(faces):
    target, (cos, sin) = faces[0], (np.cos(0.4), np.sin(0.4))
    turn = np.array([[cos, 0, sin], [0, 1, 0], [-sin, 0, cos]])
    donor = Portrait(target.pixels, 0.7 * target.landmarks @ turn + 20)
    posed = parts.plan_edit(target, donor, "nose").landmarks
    np.testing.assert_allclose(posed, target.landmarks, atol=0.01)


def test_a_mask_covers_its_part_and_spares_the_others(faces):
    for part in PIECES:
        mask = parts.plan_edit(*faces, part).mask
        for other in PIECES:
            x, y = faces[0].landmarks[PARTS[other], :2].round().astype(int).T
            assert mask[y, x].mean() == (other == part)


def test_the_filter_ranks_broken_faces_below_whole_ones(editors, faces):
    scorer = QualityScorer(open_bundles(roles=["quality"])["quality"], Hardware())
    for target, donor in (faces, faces[::-1]):
        edit = parts.plan_edit(target, donor, "mouth")
        astray = replace(edit, donor=Portrait(donor.pixels, donor.landmarks - [0, 70, 0]))
        broken = [editors["mesh"](astray), mix(0 * target.pixels, target.pixels, edit.mask)]
        assert max(map(scorer, broken)) < 0.5 < scorer(target.pixels)


def test_the_labs_weights_keep_to_their_budget():
    assert sum(path.stat().st_size for path in LAB_WEIGHTS.rglob("*")) < 40e6


def python(code, *arguments, timeout_s=60):
    return Command(command=[sys.executable, "-c", code, *arguments], timeout_s=timeout_s)


def test_a_command_gets_its_files_and_no_shell(edit, tmp_path):
    code = """
import json, pathlib, sys
from PIL import Image
target, donor, mask, output, landmarks = sys.argv[1:6]
Image.composite(*map(Image.open, (donor, target, mask))).save(output)
points = json.loads(pathlib.Path(landmarks).read_text())
pathlib.Path("seen").write_text(json.dumps([len(points["donor"]), *sys.argv[6:]]))
"""
    files = ["{target}", "{donor}", "{mask}", "{output}", "{landmarks}"]
    command = python(code, *files, "--part={part}", "{seed}", "$HOME; {other} *")
    edited = CommandEditor("paste", command, tmp_path)(edit)
    assert difference(edited, mix(edit.donor.pixels, edit.target.pixels, edit.mask)) == 0
    assert (tmp_path / "seen").read_text() == '[123, "--part=mouth", "7", "$HOME; {other} *"]'


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (python("import sys; sys.exit('out of memory')"), "exit code 1: out of memory"),
        (python("pass"), "left no picture"),
        (Command(command=["no-such-program"]), "cannot be started"),
        (
            python(
                "import sys, PIL.Image as I; I.new('RGB', (9, 5)).save(sys.argv[1])", "{output}"
            ),
            "square",
        ),
    ],
)
def test_a_failing_command_is_explained(edit, command, cause):
    with pytest.raises(DataError, match=cause):
        CommandEditor("the editor mine", command)(edit)


@pytest.mark.skipif(os.name != "posix", reason="needs process groups")
def test_a_slow_command_is_stopped_with_its_children(edit, tmp_path):
    child = "import time; time.sleep(2); open('late', 'w')"
    code = f"import subprocess, sys; subprocess.run([sys.executable, '-c', {child!r}])"
    with pytest.raises(DataError, match="time limit of 1 s"):
        CommandEditor("slow", python(code, timeout_s=1), tmp_path)(edit)
    time.sleep(2)
    assert not (tmp_path / "late").exists()


def test_a_command_can_score(edit):
    code = "import sys, PIL.Image as I; print('loading'); print(I.open(sys.argv[1]).width / 512)"
    assert CommandScorer("mine", python(code, "{image}"))(edit.target.pixels) == 0.5
    with pytest.raises(DataError, match="must print a number"):
        CommandScorer("mine", python("print('fine')"))(edit.target.pixels)


@pytest.mark.parametrize(
    "text",
    [
        '[editors.mine]\ncommand = "tool {target}"',
        '[editors.mine]\ncommand = ["tool"]\nshell = true',
        '[editors."../up"]\ncommand = ["tool"]',
    ],
)
def test_a_wrong_tools_file_is_refused(tmp_path, text):
    (tmp_path / "tools.toml").write_text(text)
    with pytest.raises(DataError, match="editors"):
        read_tools(tmp_path / "tools.toml")


def small(name, **changes):
    settings = read_recipe(name).model_dump() | {"sources": {"toy": 1}, "pretrained": False}
    settings["schedule"] |= {"steps": 80, "batch_size": 4, "warmup_steps": 2, "average_steps": 0}
    settings["schedule"] |= {"precision": "32-true", "learning_rate": 3e-3}
    return parse_recipe(settings | changes)


@pytest.mark.parametrize(
    ("recipe", "loss"),
    [
        (small("stylemap", width=16, patch_px=32, backbone="test_resnet"), "reconstruction"),
        (small("diffusion", width=32, patch_px=64, pretrained=True, ddim_steps=2), "velocity"),
        (small("quality", backbone="test_efficientnet", side_px=64), "quality"),
    ],
    ids=LAB_ROLES,
)
def test_a_recipe_trains_into_a_working_bundle(face_store, edit, tmp_path, recipe, loss):
    reports = list(train(saving(recipe, 10), face_store, tmp_path / "run", device="cpu"))
    assert reports[-1].losses[loss] < reports[0].losses[loss]
    bundle = export(tmp_path / "run", tmp_path / "bundle")
    if recipe.role == "quality":
        assert 0 < QualityScorer(bundle, Hardware())(edit.target.pixels) < 1
    else:
        own = built_in_editors(open_bundles([bundle.folder], LAB_ROLES), Hardware())
        assert 0 < difference(own[recipe.role](edit), edit.target.pixels) < 40
    with pytest.raises(BundleError, match="has no use here"):
        open_bundles([bundle.folder])
