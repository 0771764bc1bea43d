import math

import pytest
import torch

from faketrace.errors import DataError
from faketrace.lab.catalogue import read_recipe
from faketrace.lab.detector.network.agda import agda
from faketrace.lab.detector.network.artifact_perception import detection_loss
from faketrace.lab.detector.network.attention import RegionalIndependenceLoss, attention_pool
from faketrace.lab.detector.network.condense import (
    CondenseLayer,
    LearnedGroupConv,
    compact,
    condense,
)
from faketrace.lab.detector.network.detector import Detection, MultiAttentionDetector
from faketrace.lab.detector.network.texture_enhancement import texture_residual
from faketrace.lab.nn import anchors as ssd
from faketrace.lab.nn.layers import Backbone

close = torch.testing.assert_close


def test_detection_loss_by_hand():
    anchors = ssd.anchor_grid(1, 4, 1, torch.tensor([[1.0, 1]]))
    logits = torch.tensor([[[0, 0], [0, math.log(3)], [0, 0], [0, -9]]])
    offsets = torch.zeros(1, 4, 4)
    offsets[0, 0, :2] = torch.tensor([0.5, 3])
    # One positive at ln 2, the two hardest negatives at ln 4 and ln 2, and smooth L1 of 0.5 and 3.
    loss = detection_loss(logits, offsets, anchors, torch.tensor([[[0.0, 0, 1, 1]]]))
    assert loss.item() == pytest.approx(math.log(2 * 4 * 2) + 0.125 + 2.5)
    with_no_positive = detection_loss(logits, offsets, anchors, torch.zeros(1, 1, 4))
    assert with_no_positive.item() == pytest.approx(math.log(4 * 2))


def test_regional_independence_loss_by_hand():
    loss = RegionalIndependenceLoss(maps=2, channels=2)
    vectors = torch.eye(2).expand(2, 2, 2)
    # The centres move to 0.05 of each vector: 0.95 from it, and sqrt(0.005) from each other.
    inner = (2 * (0.95**2 - 0.05) + 2 * (0.95**2 - 0.1)) / 2
    outer = 2 * (0.2 - 0.005)
    assert loss(vectors, torch.tensor([0, 1]), epoch=0).item() == pytest.approx(inner + outer)
    loss(vectors, torch.tensor([0, 1]), epoch=1)
    close(loss.centres, torch.eye(2) * (0.05 + 0.045 * 0.95))


def test_the_centre_to_centre_term_has_a_gradient():
    loss = RegionalIndependenceLoss(maps=2, channels=1)
    vectors = torch.tensor([[[0.1], [-0.1]]], requires_grad=True)  # inside the inner margin
    loss(vectors, torch.tensor([0]), epoch=0).backward()
    close(vectors.grad.flatten(), torch.tensor([-0.002, 0.002]))


def test_attention_pooling_ignores_a_maps_strength():
    features = torch.tensor([[[[3.0, 1]], [[4, 0]]]])
    attention = torch.tensor([[[[1.0, 0]], [[50, 0]], [[0, 2]], [[0, 0]]]])
    close(
        attention_pool(features, attention),
        torch.tensor([[[0.6, 0.8], [0.6, 0.8], [1, 0], [0, 0]]]),
    )


def test_the_texture_residual_keeps_detail_and_drops_level():
    checks = torch.tensor([[1.0, -1], [-1, 1]]).repeat(4, 4)[None, None]
    close(texture_residual(checks + 7, (2, 2)), checks)


def test_pruning_follows_the_schedule_and_drops_the_weakest():
    layer = LearnedGroupConv(8, 4)
    layer.conv.weight.data[:, :, 0, 0] = torch.stack(
        [torch.arange(1.0, 9).roll(2 * g) for g in range(4)]
    )
    for progress, kept in [(0.16, 8), (1 / 6, 6), (0.33, 6), (1 / 3, 4), (0.5, 2), (1, 2)]:
        layer.condense(progress)
        assert layer.mask.sum(dim=1).tolist() == [kept] * 4
    assert layer.mask.nonzero()[:, 1].tolist() == [6, 7, 0, 1, 2, 3, 4, 5]
    assert {"mask", "stage"} <= layer.state_dict().keys()


@pytest.mark.parametrize("progress", [0, 0.2, 1])
@pytest.mark.parametrize("channels", [24, 18])
def test_compacted_layers_match_masked_ones(progress, channels):
    masked = CondenseLayer(channels, growth=8).eval()
    condense(masked, progress)
    compacted, x = compact(masked), torch.randn(2, channels, 9, 9)
    close(compacted(x), masked(x))
    assert compacted.body[2].weight.numel() == 8 * masked.body[2].mask.sum()


def test_agda_degrades_only_under_the_map():
    pixels = torch.randint(256, (1, 64, 64, 3), dtype=torch.uint8)
    attention = torch.zeros(1, 1, 8, 8)
    attention[..., :4] = 5
    spoiled = agda(pixels, attention, shrink=0.3, sigma_px=3)
    assert torch.equal(spoiled[:, :, 40:], pixels[:, :, 40:])
    assert spoiled[:, :, :24].float().std() < pixels.float().std() / 5


@pytest.mark.parametrize(
    ("recipe", "backbone", "side"),
    [
        ("paper", "efficientnet_b4", 380),
        ("laptop", "resnet18", 96),
        ("laptop", "convnext_atto", 128),
        ("laptop", "swin_tiny_patch4_window7_224", 224),
        ("laptop", "vit_tiny_patch16_224", 96),
        ("laptop", "vit_small_patch14_dinov2", 224),
    ],
)
def test_the_detector_runs_on_any_backbone(recipe, backbone, side):
    network = MultiAttentionDetector(backbone, read_recipe(recipe).architecture, side).eval()
    residuals = []
    network.texture.enhance.register_forward_pre_hook(lambda _, inputs: residuals.extend(inputs))
    with torch.no_grad():
        out = network(torch.randint(256, (1, side, side, 3), dtype=torch.uint8))
    cells = math.ceil(side / (14 if "patch14" in backbone else 16))
    assert out.attended.attention.shape == (1, 4, cells, cells)
    assert (residuals[0] != 0).float().mean() > 0.5
    assert [branch.logits.shape for branch in out.artifacts] == [(1, 166, 2)] * 2
    assert out.logits.isfinite().all()


def test_looking_generated_keeps_its_order_but_never_gives_strong_odds():
    odds = Detection(
        torch.full((3,), -20.0), torch.zeros(3), synthesis=torch.tensor([-5, 3, 9.0])
    ).odds()
    assert odds[0] == pytest.approx(-5, abs=0.01)
    assert odds[1] < odds[2] < math.log(5)


@pytest.mark.parametrize(
    ("backbone", "cause"), [("vit_tiny_patch16_224", "needs a CNN"), ("nonesuch", "cannot build")]
)
def test_a_backbone_that_does_not_suit_is_refused(backbone, cause):
    with pytest.raises(DataError, match=cause):
        Backbone(backbone, (8, 16, 32), pretrained=False)
