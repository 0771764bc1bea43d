"""The training loop. Run again on the same folder, it resumes from the last checkpoint."""

import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch
from lightning.fabric import Fabric
from lightning.fabric.loggers.tensorboard import TensorBoardLogger
from torch import nn

from faketrace.errors import DataError
from faketrace.lab.data.store import Store
from faketrace.lab.recipe import DetectorRecipe, Recipe, Schedule
from faketrace.lab.training import runs
from faketrace.lab.training.cpu_kernels import speed_up
from faketrace.lab.training.roles import build_objective

_MAX_GRADIENT_NORM = 5.0


@dataclass(frozen=True)
class Progress:
    step: int
    losses: dict[str, float]
    """Means since the last report."""
    pictures_per_s: float


def train(
    recipe: Recipe,
    store: Store,
    run: Path,
    *,
    command: str = "",
    weights: Path | None = None,
    processes: int = 1,
    device: str = "auto",
    save_every: int = 100,
) -> Iterator[Progress]:
    """Train to the end of the recipe's schedule, yielding after each checkpoint."""
    schedule = recipe.schedule
    fabric = Fabric(accelerator=device, devices=processes, precision=schedule.precision)
    torch.manual_seed(schedule.seed)
    objective = build_objective(recipe, recipe.pretrained and weights is None)
    if weights:
        runs.load_weights(weights, objective.network)
    objective = objective.to(memory_format=torch.channels_last)
    batches = objective.batches(store)
    runs.start_or_check(
        run, runs.RunRecord(recipe=recipe, command=command, groups=_groups(recipe, store))
    )
    fabric.launch()
    if fabric.device.type == "cpu":
        cv2.setNumThreads(1)
        speed_up(objective)
    optimiser = _optimiser(objective.to(fabric.device), schedule)
    done = runs.load_checkpoint(run, objective, optimiser)
    model = fabric.setup_module(objective)
    logger = TensorBoardLogger(run, name="tensorboard", version="")

    totals: dict[str, float] = defaultdict(float)
    started = time.perf_counter()
    for step in range(done, schedule.steps):
        rng = np.random.default_rng([schedule.seed, step, fabric.global_rank])
        torch.manual_seed(int(rng.integers(2**63)))
        batch = batches.draw(rng, schedule.batch_size // processes)
        for group in optimiser.param_groups:
            group["lr"] = learning_rate(schedule, step)
        losses = model({k: torch.from_numpy(v).to(fabric.device) for k, v in batch.items()}, step)
        optimiser.zero_grad()
        fabric.backward(torch.stack(list(losses.values())).sum())
        if not nn.utils.clip_grad_norm_(objective.parameters(), _MAX_GRADIENT_NORM).isfinite():
            raise DataError(f"training diverged at step {step}; lower the learning rate")
        optimiser.step()
        for name, loss in losses.items():
            totals[name] += loss.item()

        if ((step + 1) % save_every == 0 or step + 1 == schedule.steps) and fabric.is_global_zero:
            runs.save_checkpoint(run, step + 1, objective, optimiser)
            steps, seconds = step + 1 - done, time.perf_counter() - started
            means = {name: total / steps for name, total in totals.items()}
            logger.log_metrics(means, step + 1)
            yield Progress(step + 1, means, steps * schedule.batch_size / seconds)
            done, started = step + 1, time.perf_counter()
            totals.clear()
    logger.finalize("success")


def learning_rate(schedule: Schedule, step: int) -> float:
    warmth = min(1.0, (step + 1) / (schedule.warmup_steps + 1))
    left = 1 - step / schedule.steps if schedule.decay == "linear" else 1.0
    return schedule.learning_rate * warmth * left


def _optimiser(model: nn.Module, schedule: Schedule) -> torch.optim.Optimizer:
    groups = [
        {"params": [p for p in model.parameters() if p.ndim > 1]},
        {"params": [p for p in model.parameters() if p.ndim <= 1], "weight_decay": 0.0},
    ]
    kind = {"adam": torch.optim.Adam, "adamw": torch.optim.AdamW}[schedule.optimiser]
    return kind(groups, schedule.learning_rate, weight_decay=schedule.weight_decay, fused=True)


def _groups(recipe: Recipe, store: Store) -> list[str]:
    sources = {
        *recipe.sources,
        *(recipe.blends.sources if isinstance(recipe, DetectorRecipe) else ()),
    }
    pools = [store.where("train", source) for source in sources]
    return sorted(set(store.pictures["group"][np.concatenate(pools)].tolist()))
