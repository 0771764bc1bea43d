"""A diffusion model's autoencoder, and the editor that redraws a face with Stable Diffusion's."""

import numpy as np
import torch
from diffusers import AutoencoderKL
from numpy.random import Generator

from faketrace.base.arrays import Pixels
from faketrace.lab.editors.base import EditRequest
from faketrace.lab.editors.parts import lined_up, paste
from faketrace.lab.engine.hardware import has_bfloat16

STABLE_DIFFUSION = "stabilityai/sd-vae-ft-mse"
_MAX_LATENT_NOISE = 0.2  # of the latents' spread: a sampler never lands on an encoding exactly


class Autoencoder:
    def __init__(self, name: str) -> None:
        """`name` is a folder, or a model on Hugging Face."""
        self.device = "cuda" if torch.cuda.is_available() else "cpu"
        network = AutoencoderKL.from_pretrained(name, low_cpu_mem_usage=False).eval()
        self._dtype = torch.bfloat16 if has_bfloat16(self.device) else torch.float32
        self._network = network.type(self._dtype).to(self.device, memory_format=torch.channels_last)

    @torch.no_grad()
    def redraw(self, pixels: Pixels, rng: Generator) -> Pixels:
        """Of (N, H, W, 3) pictures."""
        inputs = torch.tensor(pixels, device=self.device).permute(0, 3, 1, 2) / 127.5 - 1
        latents = self._network.encode(inputs.to(self._dtype)).latent_dist.mode().float()
        shares = rng.uniform(-1, 1, (len(pixels), 1, 1, 1)).clip(0) * _MAX_LATENT_NOISE
        noise = latents.new_tensor(rng.standard_normal(latents.shape) * shares)
        latents += noise * latents.std(dim=(1, 2, 3), keepdim=True)
        drawn = self._network.decode(latents.to(self._dtype)).sample.float()
        drawn += (inputs - drawn).mean(dim=(2, 3), keepdim=True)  # a colour cast is no trace
        return ((drawn.permute(0, 2, 3, 1) + 1) * 127.5).round().clamp(0, 255).byte().cpu().numpy()


class AutoencoderEditor:
    """Pastes the donor's part, and redraws the whole picture."""

    def __init__(self) -> None:
        self._network = Autoencoder(STABLE_DIFFUSION)

    def __call__(self, edit: EditRequest) -> Pixels:
        pasted = paste(lined_up(edit), edit, feather_px=6)
        return np.asarray(self._network.redraw(pasted[None], np.random.default_rng(edit.seed))[0])
