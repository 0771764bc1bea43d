import hashlib
import json
import runpy
import shutil
import sys

import numpy as np
import pytest
import torch
from miniatures import loss_ratio_to_shuffled, saving
from PIL import Image
from support import ROOT, difference, run_cli

from faketrace.bundle import LAB_WEIGHTS, open_bundles
from faketrace.cli.tracer_figures import describe
from faketrace.errors import DataError
from faketrace.lab.calibration import calibrate
from faketrace.lab.catalogue import build_objective, parse_recipe, read_recipe
from faketrace.lab.chains.records import read_chains
from faketrace.lab.chains.seqdeepfake import import_seqdeepfake
from faketrace.lab.engine import runs
from faketrace.lab.engine.loop import learning_rate
from faketrace.lab.engine.objective import as_tensors
from faketrace.lab.engine.weights import load_weights
from faketrace.lab.evaluation import evaluate
from faketrace.lab.tracer.chain_store import ChainStore
from faketrace.lab.tracer.network.cnns import ResidueCnn
from faketrace.lab.tracer.network.trace_modeling import SpatialTraceMap
from faketrace.lab.tracer.recipe import TracerRecipe
from faketrace.lab.tracer.sequence_slice import draw_stages, read_slice
from faketrace.lab.tracer.spec import TracerSpec
from faketrace.lab.training import adapt, export, train
from faketrace.media import read_pixels
from faketrace.runtime import Hardware, Network
from faketrace.tracing.vocabulary import EOS, NM, SOS, Vocabulary

COMPARISON = runpy.run_path(ROOT / "tools" / "compare_tracers.py")


def tiny(row, store, steps, backbone="test_resnet"):
    settings = COMPARISON["recipe_of"](row, "tracer-paper-resnet34").model_dump()
    settings["architecture"] |= {"width": 32, "dropout": 0}
    settings["architecture"]["fpn_width"] //= 16
    settings |= {"backbone": backbone, "side_px": 64, "pretrained": False}
    recipe = TracerRecipe.model_validate(settings)
    return adapt(recipe, store, steps=steps, batch_size=8)


def first_batch(recipe, store):
    objective = build_objective(recipe, pretrained=False)
    drawn = objective.batches(store).draw(np.random.default_rng(0), 4)
    return objective, as_tensors(drawn)


def test_a_slice_is_the_steps_between_two_stages(chains):
    chain, rng = next(c for c in read_chains(chains) if c.steps), np.random.default_rng(0)
    assert len({draw_stages(chain, rng, True, 0) for _ in range(500)}) == 10
    assert {draw_stages(chain, rng, False, 0)[0] for _ in range(50)} == {0}
    piece = read_slice(chains, chain, 1, 4, 256, paired=True, masks=True)
    assert (piece.steps, len(piece.masks)) == (chain.steps[1:], 3)
    assert difference(piece.reference, read_pixels(chains / chain.images[1])) == 0


def test_the_trace_map_is_the_papers_formula():
    trace_map, features = SpatialTraceMap(4), torch.zeros(1, 2, 4, 4)
    torch.nn.init.zeros_(trace_map.mlp[-1].weight)
    trace_map.mlp[-1].bias.data = torch.tensor([0, 0, *[np.log(np.expm1(0.25))] * 2]).float()
    assert trace_map(features, features).isfinite().all()
    earlier = features.clone()
    earlier[0, :, 1, 1], earlier[0, :, 0, 3] = torch.tensor([1, -8]), torch.tensor([4, 2])
    found = trace_map(features, earlier).exp().view(4, 4)
    spread = 4 * 0.25**2
    assert found[1, 1].item() == pytest.approx(np.exp(-2 * 0.125**2 / spread), rel=1e-3)
    assert found[0, 3].item() == pytest.approx(0.5 * np.exp(-2 * 0.375**2 / spread), rel=1e-3)
    assert found[2, 2] < 1e-3


def test_the_papers_schedule():
    schedule = read_recipe("tracer-paper-resnet50").schedule
    rates = [learning_rate(schedule, schedule.steps * e // 150) for e in (0, 69, 71, 119, 121)]
    assert rates == pytest.approx([1e-3, 1e-3, 1e-4, 1e-4, 1e-5])


@pytest.mark.parametrize("backbone", ["test_resnet", "small-resnet"])
@pytest.mark.parametrize("row", COMPARISON["ROWS"])
def test_every_weight_of_every_row_learns(chains, row, backbone):
    store = ChainStore([chains])
    objective, batch = first_batch(tiny(row, store, 1, backbone), store)
    sum(objective(batch, 0).values()).backward()
    assert [name for name, p in objective.named_parameters() if p.grad is None] == []


def test_the_blurred_difference_starts_without_a_say():
    plain, wider = ResidueCnn(False).eval(), ResidueCnn(True).eval()
    assert wider.load_state_dict(plain.state_dict(), strict=False).missing_keys == [
        "blurred.weight"
    ]
    pair = torch.randint(256, (2, 1, 64, 64, 3), dtype=torch.uint8)
    torch.testing.assert_close(wider(*pair), plain(*pair))
    wider(*pair)[0].sum().backward()
    assert wider.blurred.weight.grad.any()


def test_beam_scores_are_those_of_teacher_forcing(chains):
    store = ChainStore([chains])
    objective, batch = first_batch(tiny("MAT", store, 1), store)
    network, inputs = objective.network.eval(), [batch[k] for k in list(batch)[:3]]
    found = network.predict(*inputs)
    tokens = found["chains"]
    before = torch.nn.functional.pad(tokens[..., :-1], [1, 0], value=SOS)
    logits = network.next_tokens(before, network.read(*inputs))
    logits[..., EOS] = -1e4  # no end before the last place
    steps = logits.log_softmax(dim=3).gather(3, tokens[..., None])[..., 0]
    padding = before == NM
    assert (tokens[padding] == NM).all()
    assert (tokens != NM).all(dim=2).any() and padding.any()
    scores = steps.masked_fill(padding, 0).sum(dim=2)
    torch.testing.assert_close(scores, found["log_probabilities"], atol=1e-4, rtol=0)


def painted(chains, out):
    """The same chains, in which each step only paints its own stripe in its editor's colour."""
    colours = dict(zip(("mesh", "stylemap", "diffusion"), 255 * np.eye(3), strict=True))
    for chain in read_chains(chains):
        pixels = np.zeros((64, 64, 3), np.uint8)
        (out / chain.images[0]).parent.mkdir(parents=True)
        Image.fromarray(pixels).save(out / chain.images[0])
        for number, (step, image) in enumerate(zip(chain.steps, chain.images[1:], strict=True)):
            pixels[16 * number : 16 * number + 16] = colours[step.editor]
            Image.fromarray(pixels).save(out / image)
    shutil.copy(chains / "chains.jsonl", out)
    return out


def test_the_papers_model_learns_and_exports(chains, tmp_path):
    store = ChainStore([painted(chains, tmp_path / "painted")])
    recipe = tiny("MAT", store, steps=100)
    recipe = recipe.changed(schedule=recipe.schedule.changed(learning_rate=4e-3))
    reports = list(train(saving(recipe, 10), store, tmp_path / "run", device="cpu"))
    assert reports[-1].losses["sequence"] < 0.8 * reports[0].losses["sequence"]
    assert loss_ratio_to_shuffled(recipe, tmp_path / "run", store, ["sequence"]) < 0.5
    bundle = export(tmp_path / "run", tmp_path / "bundle")
    assert Vocabulary.of(bundle).editors == ("diffusion", "mesh", "stylemap")
    objective, batch = first_batch(recipe, store)
    runs.load_result(tmp_path / "run", objective)
    inputs = {name: batch[name] for name in ("pixels", "reference", "has_reference")}
    expected = objective.network.eval().predict(**inputs)
    network = Network(bundle, ["kinds", "log_probabilities"], Hardware("cpu"))
    found = network.one(**{name: values[0].numpy() for name, values in inputs.items()})
    for name, values in zip(["kinds", "log_probabilities"], found, strict=True):
        np.testing.assert_allclose(values, expected[name][0].detach(), atol=0.03)
    text = describe(evaluate(chains, models=[bundle.folder]))
    assert "Ada-ACC (ceiling)" in text
    assert "not calibrated" in text


@pytest.mark.parametrize("paired", [True, False])
def test_the_shipped_tracer_matches_its_torch_weights(chains, paired):
    bundle = open_bundles(roles=["tracer"])["tracer"]
    network = build_objective(parse_recipe(bundle.card.recipe), pretrained=False).network.eval()
    assert load_weights(ROOT / "weights/tracer-real.safetensors", network) == bundle.groups()
    images = next(chain.images for chain in read_chains(chains) if chain.steps)
    last, first = (read_pixels(chains / images[at]).copy() for at in (-1, 0 if paired else -1))
    inputs = {"pixels": last, "reference": first, "has_reference": np.array(paired)}
    with torch.no_grad():
        expected = network.predict(**as_tensors({k: v[None] for k, v in inputs.items()}))
    kinds, tokens, scores = Network(bundle, list(expected), Hardware("cpu")).one(**inputs)
    np.testing.assert_allclose(kinds, expected["kinds"][0], atol=0.05)
    np.testing.assert_allclose(scores, expected["log_probabilities"][0], atol=0.05)
    assert tokens[0].tolist() == expected["chains"][0, 0].tolist()


def test_the_shipped_tracer_descends_from_the_base_that_users_tune():
    first = open_bundles(roles=["tracer"])["tracer"].card.earlier_stages[0]
    base = (LAB_WEIGHTS / "tracer.safetensors").read_bytes()
    assert first["parent_sha256"] == hashlib.sha256(base).hexdigest()


def test_validation_is_on_val_chains_and_repeats(chains, monkeypatch):
    store = ChainStore([chains])
    spec = TracerSpec(tiny("MAT", store, 1))
    objective = spec.objective(pretrained=False).eval().requires_grad_(False)
    assert spec.validate(objective, store) is None
    monkeypatch.setattr("faketrace.lab.tracer.spec.MIN_VAL_CHAINS", 1)
    monkeypatch.setattr("faketrace.lab.tracer.spec._VAL_BATCHES", 1)
    first = spec.validate(objective, store)
    assert first.loss > 0 and first == spec.validate(objective, store.with_chains([]))
    objective.inherited = {chain.group for _, chain in store.val_chains}
    assert spec.validate(objective, store) is None


def test_a_users_own_editor_is_learned(photos, tmp_path, monkeypatch):
    """The path that docs/tracer-training.md gives: adapter, chains, fine-tune, trace."""
    (tmp_path / "tool.py").write_text(
        "import sys\nfrom PIL import Image, ImageOps\n"
        "target, donor, mask = map(Image.open, sys.argv[1:4])\n"
        "Image.composite(ImageOps.grayscale(donor).convert('RGB'), target, mask).save(sys.argv[4])"
    )
    command = [sys.executable, "tool.py", "{target}", "{donor}", "{mask}", "{output}"]
    (tmp_path / "tools.toml").write_text(f"[editors.grey]\ncommand = {json.dumps(command)}")

    def run(words):
        done = run_cli(*(photos if w == "PHOTOS" else w for w in words.split()), cwd=tmp_path)
        assert done.returncode == 0, done.stderr
        return done.stdout

    run("data chains PHOTOS c --count 40 --tools tools.toml --editor grey --min-quality 0")
    run("train tracer-finetune c run --steps 170 --batch-size 8 --device cpu")
    export(tmp_path / "run", tmp_path / "model")
    with pytest.raises(DataError, match=r"needs 30 edited chains and 30 unedited faces"):
        calibrate(tmp_path / "c", tmp_path / "model")
    assert not (tmp_path / "model" / "calibration.json").exists()
    monkeypatch.setattr("faketrace.lab.tracer.calibrate.MIN_CASES", 1)
    assert len(calibrate(tmp_path / "c", tmp_path / "model").summary) == 2
    chain = next(c for c in read_chains(tmp_path / "c") if c.split == "test" and c.steps)
    first, last = (f"c/{chain.images[at]}" for at in (0, -1))
    found = json.loads(run(f"trace {last} --reference {first} --model model --format json"))
    assert found["known_editors"] == ["mesh", "stylemap", "diffusion", "grey"]
    assert {step["editor"] for step in found["steps"]} == {"grey"}


def test_a_new_editor_starts_level_with_the_shipped_ones_and_changes_no_answer(astronaut):
    recipe, weights = read_recipe("tracer-finetune"), LAB_WEIGHTS / "tracer.safetensors"
    pixels = torch.from_numpy(astronaut[None, :256, 100:356].copy())
    shipped, opened = (
        TracerSpec(recipe.changed(editors=(*recipe.editors, *more)))
        .start(weights)
        .network.eval()
        .read(pixels, pixels, torch.tensor([False]))
        for more in ((), ("app",))
    )
    assert torch.equal(shipped.features, opened.features)
    for logits in (opened.parts.of_cells, opened.parts.of_parts):
        assert torch.allclose(logits[:, 4], logits[:, 1:4].mean(dim=1), atol=1e-3)


def test_seq_deepfake_is_read_and_trained_on(finder, astronaut, tmp_path):
    half = tmp_path / "seq" / "facial_components"
    (half / "annotations").mkdir(parents=True)
    for split in ("train", "val", "test"):
        rows = ["file_path,label"]
        for name, label in (("original", [0] * 5), ("nose-eye", [1, 2, 5, 4, 3]), ("lost", [4])):
            (half / "images" / split / name).mkdir(parents=True)
            if name != "lost":
                Image.fromarray(astronaut).save(half / "images" / split / name / "1.jpg")
            rows.append(f'data/facial_components/images/{split}/{name}/1.jpg,"{label}"')
        (half / "annotations" / f"{split}.csv").write_text("\n".join(rows))
    done = run_cli("data", "import", "seqdeepfake", half.parent, tmp_path / "out")
    assert (done.returncode, done.stderr.count("cannot use")) == (1, 3)
    chain = read_chains(tmp_path / "out")[1]
    assert chain.label == "nose > eye > hair > lip > eyebrow"
    assert [step.part for step in chain.steps] == ["nose", "eyes", "face", "mouth", "eyebrows"]
    store = ChainStore([tmp_path / "out"])
    assert adapt(read_recipe("tracer-seqdeepfake"), store).max_steps == 5
    with pytest.raises(DataError, match="final images alone"):
        first_batch(tiny("MAT", store, 1), store)
    assert list(train(tiny("MAT without slices", store, 2), store, tmp_path / "run", device="cpu"))

    (half / "annotations" / "val.csv").write_text('file_path,label\na.jpg,"[9, 0]"')
    with pytest.raises(DataError, match=r"val\.csv, line 2"):
        import_seqdeepfake(half, tmp_path / "again", finder)
