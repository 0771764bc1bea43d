"""The training loop. Run again on the same folder, it resumes from the last checkpoint."""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from lightning.fabric import Fabric
from lightning.fabric.loggers.tensorboard import TensorBoardLogger
from torch import Tensor, nn

from faketrace.errors import DataError
from faketrace.lab.engine import hardware, runs
from faketrace.lab.engine.averaging import WeightAverage
from faketrace.lab.engine.cpu_kernels import speed_up
from faketrace.lab.engine.lineage import checkout_commit, descended
from faketrace.lab.engine.loading import drawn_ahead
from faketrace.lab.engine.muon import Muon
from faketrace.lab.engine.objective import Objective, as_tensors
from faketrace.lab.engine.recipe import Recipe, Schedule
from faketrace.lab.engine.spec import Spec, Validation


@dataclass(frozen=True)
class Progress:
    step: int
    steps: int
    losses: dict[str, float]
    """Means since the last report."""
    measures: dict[str, float]
    pictures_per_s: float
    loading_share: float
    """Of the time, spent waiting for batches."""
    validation: Validation | None
    stage: str = ""
    """Of a recipe that has several."""


def train(
    spec: Spec[Any],
    store: Any,
    run: Path,
    *,
    command: str = "",
    weights: Path | None = None,
    processes: int = 1,
    device: str = "auto",
) -> Iterator[Progress]:
    """Train to the end of the recipe's schedule, yielding after each checkpoint."""
    recipe: Recipe = spec.recipe
    schedule = recipe.schedule
    if schedule.batch_size < 2 * processes:
        raise DataError(f"a batch of {schedule.batch_size} is too small for {processes} processes")
    fabric = Fabric(
        accelerator=hardware.accelerator(device),
        devices=processes,
        precision=hardware.precision(device, schedule),
    )
    torch.manual_seed(schedule.seed)
    if recipe.from_shipped and weights is None:
        weights = spec.shipped_weights()
    objective = spec.start(weights)
    objective.load_judges()
    objective = objective.to(memory_format=torch.channels_last)
    _freeze(objective.network, schedule)
    batches = objective.batches(store)
    groups = sorted(objective.inherited | spec.groups(store))
    record = runs.RunRecord(
        recipe=recipe.model_dump(mode="json"),
        command=command,
        groups=groups,
        sources=spec.repositories(store),
        commit=checkout_commit(),
    )
    runs.start_or_check(run, descended(record, weights), recipe)
    fabric.launch()
    cv2.setNumThreads(1)
    if fabric.device.type == "cpu":
        speed_up(objective)
    optimiser = _optimiser(objective.to(fabric.device), schedule)
    average = WeightAverage(objective, schedule.average_steps)
    done = runs.resume(run, objective, optimiser, average.state)
    model = fabric.setup_module(objective)
    logger = TensorBoardLogger(run, name="tensorboard", version="", purge_step=done + 1)

    totals: dict[str, float] = defaultdict(float)

    def draw(step: int) -> tuple[int, dict[str, Tensor]]:
        rng = np.random.default_rng([schedule.seed, step, fabric.global_rank])
        seed = int(rng.integers(2**63))
        return seed, as_tensors(batches.draw(rng, schedule.batch_size // processes))

    coming = drawn_ahead(draw, range(done, schedule.steps), fabric.device, processes)
    started, loading_s = time.perf_counter(), 0.0
    for step in range(done, schedule.steps):
        asked = time.perf_counter()
        seed, drawn = next(coming)
        loading_s += time.perf_counter() - asked
        torch.manual_seed(seed)
        batch = {name: values.to(fabric.device) for name, values in drawn.items()}
        for group in optimiser.param_groups:
            group["lr"] = learning_rate(schedule, step) * group["rate_share"]
        losses = model(batch, step)
        optimiser.zero_grad()
        fabric.backward(torch.stack(list(losses.values())).sum())
        if not nn.utils.clip_grad_norm_(
            objective.parameters(), schedule.max_gradient_norm
        ).isfinite():
            raise DataError(f"training diverged at step {step}; lower the learning rate")
        optimiser.step()
        if not fabric.is_global_zero:
            continue
        average.update(step)
        for name, value in ({k: v.item() for k, v in losses.items()} | objective.measures).items():
            totals[name] += value

        if (step + 1) % schedule.save_every == 0 or step + 1 == schedule.steps:
            steps, seconds = step + 1 - done, time.perf_counter() - started
            with _looking(objective), average.applied(), fabric.autocast():
                validation = spec.validate(objective, store)
                if validation:
                    runs.keep_if_best(run, step + 1, objective, validation.loss)
                    figures = {"loss": validation.loss} | validation.figures
                    logger.log_metrics({f"val/{k}": v for k, v in figures.items()}, step + 1)
            runs.save_checkpoint(run, step + 1, objective, optimiser, average.state)
            means = {name: total / steps for name, total in totals.items()}
            logger.log_metrics(means, step + 1)
            with _looking(objective):
                for name, pictures in objective.pictures(batch).items():
                    logger.experiment.add_images(name, pictures, step + 1)
            measures = {name: means.pop(name) for name in objective.measures}
            rate = steps * schedule.batch_size / seconds
            yield Progress(
                step + 1, schedule.steps, means, measures, rate, loading_s / seconds, validation
            )
            done, started, loading_s = step + 1, time.perf_counter(), 0.0
            totals.clear()
    logger.finalize("success")
    fabric.barrier()  # a next stage starts from the checkpoint that the first process writes


def learning_rate(schedule: Schedule, step: int) -> float:
    warmth = min(1.0, (step + 1) / (schedule.warmup_steps + 1))
    left = 1 - step / schedule.steps if schedule.decay == "linear" else 1.0
    drops = sum(step >= share * schedule.steps for share in schedule.tenfold_drops)
    return schedule.learning_rate * warmth * left * 0.1**drops


def _freeze(network: nn.Module, schedule: Schedule) -> None:
    for layer in network.modules() if schedule.frozen_statistics else ():
        if isinstance(layer, nn.BatchNorm1d | nn.BatchNorm2d):
            layer.eval()
    for name in schedule.frozen:
        try:
            network.get_submodule(name).requires_grad_(False).eval()
        except AttributeError as error:
            raise DataError(f"the network has no layer {name} to freeze") from error


@contextmanager
def _looking(objective: Objective) -> Iterator[None]:
    """Looking must not move the running statistics, or a resumed run would differ."""
    modes = {layer: layer.training for layer in objective.modules()}
    objective.eval()
    with torch.no_grad():
        yield
    for layer, training in modes.items():
        layer.training = training


def _optimiser(model: nn.Module, schedule: Schedule) -> torch.optim.Optimizer:
    shares = {".backbone.": schedule.backbone_rate_share, ".logits.": schedule.logits_rate_share}
    by_share = defaultdict(list)
    for name, p in model.named_parameters():
        if p.requires_grad:
            by_share[next((share for layer, share in shares.items() if layer in name), 1)].append(p)
    groups = [
        {"params": [p for p in trained if (p.ndim > 1) == decays], "rate_share": share}
        | ({} if decays else {"weight_decay": 0.0})
        for share, trained in by_share.items()
        for decays in (True, False)
    ]
    kind = {"adam": torch.optim.Adam, "adamw": torch.optim.AdamW, "muon": Muon}[schedule.optimiser]
    return kind(groups, schedule.learning_rate, weight_decay=schedule.weight_decay, fused=True)
