from unittest.mock import Mock

import numpy as np
import pytest
import torch
from timm.data.constants import OPENAI_CLIP_MEAN, OPENAI_CLIP_STD
from timm.models.vision_transformer import VisionTransformer
from torch.nn import functional as F

from faketrace.bundle import LAB_WEIGHTS, open_bundles
from faketrace.detection.detector import cut_out
from faketrace.detection.encoder import FAKE_HEADS
from faketrace.detection.encoder import Encoder as Exported
from faketrace.errors import DataError
from faketrace.lab.catalogue import parse_recipe, read_recipe, spec_of
from faketrace.lab.encoder.base import base_weights, rounded_weights
from faketrace.lab.encoder.batches import AUTHENTIC, EncoderBatches
from faketrace.lab.encoder.integers import IntegerMatrix, has_integer_kernels
from faketrace.lab.encoder.network import Encoder
from faketrace.lab.encoder.recipe import HEADS
from faketrace.lab.imaging import blends
from faketrace.lab.training import adapt, export, train
from faketrace.runtime import Hardware


def recipe_with(**draw):
    settings = read_recipe("encoder-main").model_dump()
    draws = {"one": {"share": 1, "sources": {"toy": 1}} | draw}
    changes = {"authentic": {"stills": {"toy": 1}}, "draws": draws, "light_share": 1}
    return parse_recipe(settings | changes)


def test_untrained_adapters_leave_the_transformer_as_timm_has_it():
    sizes = {"img_size": 32, "embed_dim": 128, "depth": 3, "num_heads": 2}
    model = VisionTransformer(**sizes, pre_norm=True, act_layer="quick_gelu").eval()
    recipe = recipe_with(head="swap").changed(blocks=3, frozen_blocks=1)
    pixels = torch.randint(256, (2, 32, 32, 3), dtype=torch.uint8)
    inputs = (pixels / 255 - torch.tensor(OPENAI_CLIP_MEAN)) / torch.tensor(OPENAI_CLIP_STD)
    with torch.no_grad():
        expected = F.layer_norm(model.forward_features(inputs.permute(0, 3, 1, 2)), [128])
        _, patches = Encoder(rounded_weights(model), recipe).features(pixels)
    torch.testing.assert_close(patches, expected[:, 1:], atol=0.05, rtol=0)


@pytest.mark.parametrize(
    ("head", "made", "most"),
    [("swap", "pasted-face", 0.7), ("lip_sync", "pasted-mouth", 0.45), ("redraw", "as-is", 1)],
)
def test_twins_differ_where_the_patch_labels_say(face_store, head, made, most):
    batches = EncoderBatches(recipe_with(head=head, made=made), face_store, patches=14)
    batch = batches.draw(np.random.default_rng(0), 8)
    assert batch["head"].tolist() == [AUTHENTIC, HEADS.index(head)] * 4
    pixels, drawn = batch["pixels"].astype(float), batch["drawn"][1::2]
    change = np.abs(pixels[1::2] - pixels[::2]).reshape(4, 14, 16, 14, 16, 3).mean(axis=(2, 4, 5))
    assert not batch["drawn"][::2].any() and 0.02 < drawn.mean() <= most
    assert change.reshape(4, -1)[drawn == 1].mean() > 5
    assert change.reshape(4, -1)[drawn == 0].max(initial=0) < 5


@pytest.mark.parametrize("head", ["swap", "part_edit"])
def test_only_the_swap_head_is_shown_whole_faces(face_store, monkeypatch, head):
    monkeypatch.setattr(blends, "part_swap", spy := Mock(wraps=blends.part_swap))
    recipe = recipe_with(head=head, made="part-swap", donors={"toy": 1})
    EncoderBatches(recipe, face_store, patches=14).draw(np.random.default_rng(0), 40)
    assert {call.args[2] == ["face"] for call in spy.call_args_list} == {head == "swap"}


def test_a_recipe_that_cannot_work_is_refused():
    with pytest.raises(DataError, match=r"needs a table authentic\.video"):
        recipe_with(head="swap", against="video")
    with pytest.raises(DataError, match="clip_quickgelu"):
        base_weights("resnet18", 10)


@pytest.mark.skipif(not has_integer_kernels(torch.zeros(1)), reason="needs an x86 CPU")
def test_integer_products_and_their_gradients_follow_floats_in_tokens_of_any_size():
    levels, scale = torch.randint(-40, 41, (96, 64), dtype=torch.int8), torch.rand(64)
    sizes = torch.tensor([1e-9, 1, 1e4])[:, None]
    x, grad = (sizes * torch.randn(2, 3, 96)).requires_grad_(), sizes * torch.randn(2, 3, 64)
    found, wanted = (
        (out.detach(), *torch.autograd.grad(out, x, grad))
        for out in (IntegerMatrix(levels, scale)(x), x @ (levels * scale))
    )
    for own, exact in zip(found, wanted, strict=True):
        assert ((own - exact).norm(dim=2) < 0.02 * exact.norm(dim=2)).all()


def test_the_shipped_graph_agrees_with_the_shipped_torch_weights(finder, astronaut, edited, hopper):
    bundle = open_bundles()["detector"].encoder
    spec = spec_of(parse_recipe(bundle.card.recipe))
    network = spec.start(LAB_WEIGHTS / "encoder.safetensors").network.eval()
    exported = Exported(bundle, Hardware())
    for picture in (astronaut, edited, hopper):
        crop, _ = cut_out(picture, finder.find(picture)[0], 1.2, 224)
        for step in (1, 3):
            kept = torch.arange(step - 1, 196, step)[None]
            with torch.no_grad():
                (logits,) = network(torch.tensor(crop)[None], kept).logits
            heads = [logits[HEADS.index(head)].item() for head in FAKE_HEADS]
            # The graph multiplies in 8-bit integers.
            assert exported.read(crop, step).heads == pytest.approx(heads, abs=0.6)


def test_fine_tuning_learns_new_fakes_and_changes_nothing_else(
    face_store, finder, hopper, tmp_path
):
    recipe = adapt(read_recipe("finetune"), face_store, steps=4, batch_size=4)
    list(train(recipe, face_store, tmp_path / "run", device="cpu"))
    mine, shipped = export(tmp_path / "run", tmp_path / "mine"), open_bundles()["detector"]
    assert mine.card.sha256 == shipped.card.sha256
    assert mine.groups() >= shipped.encoder.groups() | {"a", "b"}
    crop, _ = cut_out(hopper, finder.find(hopper)[0], 1.2, 224)
    before, after = (Exported(bundle.encoder, Hardware()) for bundle in (shipped, mine))
    real, fake = after.read(crop), after.read(crop // np.uint8([2, 1, 1]))
    assert real.heads == pytest.approx(before.read(crop).heads, abs=1e-3)
    assert fake.taught[-1] > real.taught[-1] + 0.5
    assert real.taught[:-1].max() < -50
