"""Recipes small enough to train in a test."""

import numpy as np
import torch

from faketrace.lab.catalogue import build_objective, parse_recipe, read_recipe
from faketrace.lab.engine import runs
from faketrace.lab.engine.objective import as_tensors
from faketrace.runtime import Hardware, Network


def tiny(name, steps):
    settings = read_recipe(name).model_dump()
    settings |= {
        "backbone": "test_efficientnet",
        "pretrained": False,
        "side_px": 64,
        "sources": {"toy": 1},
    }
    settings["schedule"] |= {
        "steps": steps,
        "batch_size": 8,
        "warmup_steps": 2,
        "learning_rate": 3e-3,
        "precision": "32-true",
        "frozen": (),
    }
    if "blends" in settings:
        settings["blends"] |= {"sources": {"toy": 1}, "share": 0.2}
    return parse_recipe(settings)


def saving(recipe, every):
    return recipe.changed(schedule=recipe.schedule.changed(save_every=every))


def assert_parity(network, bundle, pixels):
    with torch.no_grad():
        expected = network.eval().predict(torch.from_numpy(pixels))
    found = Network(bundle, list(expected), Hardware("cpu"))(list(pixels))
    for (name, wanted), values in zip(expected.items(), found, strict=True):
        # The graph's weights are rounded to float16.
        np.testing.assert_allclose(
            values, wanted, atol=0.01 * max(1, wanted.abs().mean()), rtol=0.01, err_msg=name
        )


@torch.no_grad()
def loss_ratio_to_shuffled(recipe, run, store, loss=None):
    """A run's loss over that with pictures dealt to other labels: 1 if it learned priors."""
    objective = build_objective(recipe, pretrained=False).eval()
    runs.load_result(run, objective)
    batch = as_tensors(objective.batches(store).draw(np.random.default_rng(0), 96))
    order = np.random.default_rng(0).permutation(96)
    shuffled = batch | {k: v[order] for k, v in batch.items() if k in ("pixels", "reference")}
    right, wrong = (objective(own, recipe.schedule.steps - 1) for own in (batch, shuffled))
    return sum(right[k] for k in loss or right) / sum(wrong[k] for k in loss or wrong)
