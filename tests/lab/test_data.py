import numpy as np
import pytest
from support import difference

from faketrace.errors import DataError
from faketrace.faces import boxes, mesh
from faketrace.lab.data import blends, degrade
from faketrace.lab.data.compositing import Portrait
from faketrace.lab.data.detector_batches import DetectorBatches
from faketrace.lab.data.finder_batches import FinderBatches
from faketrace.lab.data.manifest import read_manifest
from faketrace.lab.data.store import Picture, Store, write_store
from faketrace.lab.recipe import BUILT_IN, read_recipe


@pytest.fixture(scope="module")
def portraits(finder, astronaut, hopper):
    return [Portrait(pixels, finder.find(pixels)[0].landmarks) for pixels in (astronaut, hopper)]


def assert_changed_only_near_its_boxes(blend, reach_px):
    changed = np.abs(blend.fake.astype(int) - blend.real).max(axis=2) > 2
    assert changed.sum() > 50
    for x0, y0, x1, y1 in (blend.boxes + reach_px * np.array([-1, -1, 1, 1])).astype(int):
        changed[y0:y1, x0:x1] = False
    assert not changed.any()


@pytest.mark.parametrize("seed", range(6))
def test_a_self_blend_stays_in_its_box(portraits, seed):
    assert_changed_only_near_its_boxes(
        blends.self_blend(portraits[0], np.random.default_rng(seed)), 12
    )


@pytest.mark.parametrize("part", mesh.PARTS)
def test_a_part_swap_changes_that_part(portraits, part):
    blend = blends.part_swap(portraits[0], portraits[1:], [part], np.random.default_rng(0))
    assert_changed_only_near_its_boxes(blend, 8)
    assert boxes.iou(blend.boxes, mesh.part_box(portraits[0].landmarks, part)[None]) > 0.5


def test_one_eye_can_be_swapped_alone(portraits):
    blend = blends.part_swap(portraits[0], portraits[1:], ["left eye"], np.random.default_rng(0))
    (left, _), (right, _) = mesh.eye_centres(portraits[0].landmarks)
    assert blend.boxes[0, 0] < left < blend.boxes[0, 2] < right


def test_the_multi_scale_swap_takes_the_most_dissimilar_window(portraits):
    original = portraits[0].pixels
    fake = original.copy()
    fake[130:160, 200:250] = 255 - fake[130:160, 200:250]
    assert blends.most_dissimilar_window(fake, original, 50, 30) == pytest.approx(
        (200, 130, 250, 160), abs=2
    )
    for seed in range(6):
        rng = np.random.default_rng(seed)
        blend = blends.multi_scale_swap(Portrait(fake, portraits[0].landmarks), original, rng)
        assert_changed_only_near_its_boxes(blend, 8)


@pytest.mark.parametrize(("codec", "light", "heavy"), [("libx264", 18, 40), ("mpeg4", 2, 20)])
def test_video_compression_grows_with_the_quantiser(astronaut, codec, light, heavy):
    crop = astronaut[50:201, 150:301]
    errors = [
        difference(degrade.video_compress(crop, codec, q, (1, 2)), crop) for q in (light, heavy)
    ]
    assert 0 < errors[0] < errors[1] / 1.5 < 10


def test_both_classes_get_the_same_framing_and_degradation(face_store, tmp_path):
    real = face_store[0]
    twin = Picture(real.pixels, real.faces, real.source, real.group, real.split, fake=True)
    write_store(tmp_path, [real, twin])
    recipe = read_recipe("laptop")
    no_blends = recipe.blends.model_copy(update={"share": 0, "sources": {"toy": 1}})
    recipe = recipe.model_copy(update={"sources": {"toy": 1}, "blends": no_blends})
    batch = DetectorBatches(recipe, Store(tmp_path)).draw(np.random.default_rng(0), 80)
    assert np.array_equal(batch["pixels"][::2], batch["pixels"][1::2])
    assert len(np.unique(batch["pixels"], axis=0)) > 35
    assert (
        batch["label"].tolist()
        == (boxes.area(batch["boxes"][:, 0]) > 0).tolist()
        == [0, 1] * 20 * 2
    )


def test_finder_labels_follow_the_crop(scene_store, finder):
    recipe = read_recipe("finder").model_copy(update={"sources": {"toy": 1}})
    batch = FinderBatches(recipe, scene_store).draw(np.random.default_rng(0), 12)
    errors = [
        np.abs(mesh.eye_centres(found[0].landmarks) - points[0, :2]).max() / boxes.long_side(box[0])
        for pixels, box, points in zip(
            batch["pixels"], batch["boxes"], batch["points"], strict=True
        )
        if box.any() and (found := finder.find(pixels))
    ]
    assert len(errors) >= 9
    assert max(errors) < 0.12


CLEAN = "path,label,source,group,split\nreal/a.jpg,real,s,g,train\n"


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";"),
        CLEAN.replace("/", "\\"),
        "My photos\n\nPath, Label, Source, Group, Split\n\nreal/a.jpg, REAL, s, g, Train\n,,,,\n",
    ],
)
def test_manifests_as_people_save_them(tmp_path, text):
    (tmp_path / "clean.csv").write_text(CLEAN)
    (tmp_path / "saved.csv").write_bytes(text.encode())
    assert read_manifest(tmp_path / "saved.csv") == read_manifest(tmp_path / "clean.csv")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN + "b.jpg,1,s,h,train\n", "line 3: label"),
        (CLEAN + "b.jpg,fake,s,g,val\n", "group g is in both"),
        ("file,class\n", "needs a header"),
    ],
)
def test_manifest_errors(tmp_path, text, cause):
    (tmp_path / "manifest.csv").write_text(text)
    with pytest.raises(DataError, match=cause):
        read_manifest(tmp_path / "manifest.csv")


def test_the_paper_recipe_has_the_papers_settings():
    recipe = read_recipe("paper")
    assert (recipe.backbone.partition(".")[0], recipe.side_px) == ("efficientnet_b4", 380)
    schedule = recipe.schedule
    assert (
        schedule.optimiser,
        schedule.learning_rate,
        schedule.weight_decay,
        schedule.batch_size,
    ) == ("adam", 1e-3, 1e-6, 48)
    assert dict(recipe.loss) == {"detection": 1, "cross_entropy": 0.5, "regional": 0.5}


def test_a_misspelt_recipe_key_is_refused(tmp_path):
    (tmp_path / "r.toml").write_text(
        (BUILT_IN / "laptop.toml").read_text().replace("warmup_steps", "warmup")
    )
    with pytest.raises(DataError, match=r"schedule\.warmup: Extra"):
        read_recipe(str(tmp_path / "r.toml"))
