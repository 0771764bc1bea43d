"""Training the detector: the composite loss of equation 8, AGDA and the pruning schedule."""

from torch import Tensor
from torch.nn import functional as F

from faketrace.lab.data.detector_batches import DetectorBatches
from faketrace.lab.data.store import Store
from faketrace.lab.networks.agda import agda
from faketrace.lab.networks.artifact_perception import detection_loss
from faketrace.lab.networks.attention import RegionalIndependenceLoss
from faketrace.lab.networks.condense import condense
from faketrace.lab.networks.detector import MultiAttentionDetector
from faketrace.lab.recipe import DetectorRecipe
from faketrace.lab.training.objective import Objective


class DetectorObjective(Objective):
    def __init__(self, recipe: DetectorRecipe, pretrained: bool) -> None:
        super().__init__()
        self.recipe = recipe
        self.network = MultiAttentionDetector(recipe.backbone, recipe.architecture, pretrained)
        self.regional = RegionalIndependenceLoss(
            recipe.architecture.attention_maps, self.network.texture.channels
        )

    def batches(self, store: Store) -> DetectorBatches:
        return DetectorBatches(self.recipe, store)

    def forward(self, batch: dict[str, Tensor], step: int) -> dict[str, Tensor]:
        recipe, weights, labels = self.recipe, self.recipe.loss, batch["label"]
        condense(self.network, step / recipe.schedule.steps)
        out = self.network(batch["pixels"])
        deep, texture = (
            detection_loss(branch.logits, branch.offsets, self.network.anchors, batch["boxes"])
            for branch in (out.deep_artifacts, out.texture_artifacts)
        )
        regional = self.regional(out.texture_vectors, labels, step // recipe.steps_per_epoch)
        losses = {
            "detection": weights.detection * (deep + texture) / 2,
            "cross_entropy": weights.cross_entropy * self._entropy(out.logits, labels),
            "regional": weights.regional * regional,
        }
        settings = recipe.agda
        if settings.every_steps and step % settings.every_steps == 0:
            spoiled = agda(batch["pixels"], out.attention, settings.shrink, settings.sigma_px)
            entropy = self._entropy(self.network(spoiled).logits, labels)
            losses["agda"] = settings.weight * weights.cross_entropy * entropy
        return losses

    def _entropy(self, logits: Tensor, labels: Tensor) -> Tensor:
        return F.binary_cross_entropy_with_logits(logits, labels.float())
