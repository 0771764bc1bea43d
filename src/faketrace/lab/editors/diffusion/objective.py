"""Training the `diffusion` editor to restore a part from a rough copy of it."""

import math
from pathlib import Path

import torch
from torch import Tensor

from faketrace.bundle import LAB_WEIGHTS
from faketrace.lab.datasets.store import Store
from faketrace.lab.editors.batches import InpaintingBatches
from faketrace.lab.editors.diffusion.network import LatentInpainter
from faketrace.lab.editors.recipe import DiffusionRecipe
from faketrace.lab.editors.stylemap.network import StyleMapGan
from faketrace.lab.engine.objective import Objective
from faketrace.lab.engine.weights import load_weights

_SHIPPED = LAB_WEIGHTS / "diffusion-autoencoder.safetensors"


class DiffusionObjective(Objective):
    def __init__(self, recipe: DiffusionRecipe, pretrained: bool) -> None:
        super().__init__()
        self.recipe, self._fresh = recipe, pretrained
        shape = recipe.autoencoder
        autoencoder = StyleMapGan(shape.width, shape.style_channels)
        if pretrained:
            self.inherited = load_weights(Path(shape.weights or _SHIPPED), autoencoder)
        self.network = LatentInpainter(
            autoencoder, shape.style_channels, recipe.width, recipe.ddim_steps
        )

    def batches(self, store: Store) -> InpaintingBatches:
        return InpaintingBatches(self.recipe, store)

    def forward(self, batch: dict[str, Tensor], step: int) -> dict[str, Tensor]:
        network = self.network
        rough, finished = network.encode(batch["pixels"]), network.encode(batch["finished"])
        if step == 0 and self._fresh:
            self._measure(rough, finished, batch["guide"])
        condition, hole = network.condition(rough, batch["guide"])
        with torch.autocast(rough.device.type, enabled=False):
            clean = torch.einsum("dc,bchw->bdhw", network.colouring.inverse(), finished - rough)
        time, noise = torch.rand(len(clean), device=clean.device), torch.randn_like(clean)
        angle = time.view(-1, 1, 1, 1) * math.pi / 2
        noisy = angle.cos() * clean + angle.sin() * noise
        velocity = angle.cos() * noise - angle.sin() * clean
        error = (network.denoiser(noisy * hole, time, condition) - velocity).square()
        return {"velocity": (error * hole).mean() / hole.mean()}

    @torch.no_grad()
    def _measure(self, rough: Tensor, finished: Tensor, guide: Tensor) -> None:
        """Fit the whitening to the first batch."""
        inside = self.network.condition(rough, guide)[1][:, 0] > 0
        covariance = (finished - rough).permute(0, 2, 3, 1)[inside].T.double().cov()
        floor = 0.02 * covariance.diag().mean() * torch.eye(len(covariance), device=rough.device)
        self.network.colouring.copy_(torch.linalg.cholesky(covariance + floor))
        self.network.spread.copy_(rough.std())
