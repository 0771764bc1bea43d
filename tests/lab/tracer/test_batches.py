from collections import Counter

import numpy as np
import pytest
import torch

from faketrace.lab.catalogue import read_recipe
from faketrace.lab.tracer.batches import TracerBatches
from faketrace.lab.tracer.chain_store import ChainStore
from faketrace.lab.tracer.network.part_reader import EDITOR_CLASSES
from faketrace.lab.tracer.objective import _as_shares
from faketrace.lab.tracer.picking import ChainPicker
from faketrace.lab.training import adapt
from faketrace.tracing.vocabulary import EOS, KNOWN, OTHER, UNEDITED


def by(editor, stored):
    folder, chain = stored
    steps = tuple(step.model_copy(update={"editor": editor}) for step in chain.steps)
    return folder, chain.model_copy(update={"steps": steps})


@pytest.fixture(scope="module")
def store(chains):
    store = ChainStore([chains])
    edited = next(stored for stored in store.chains if stored[1].steps)
    return store.with_chains([edited] * 200 + [by("inswapper", edited), by("xdub", edited)])


def test_rare_tools_get_their_share_and_their_reference(store):
    recipe, rng = read_recipe("tracer-real"), np.random.default_rng(0)
    picker = ChainPicker(recipe.changed(outside_share=0.4, reference_share=0.4), store.chains)
    picked = (picker.pick(rng) for _ in range(2000))
    counts = Counter((chain.steps[0].editor, paired) for _, chain, paired in picked)
    for tool in ("inswapper", "xdub"):
        assert (counts[tool, True], counts[tool, False]) == (pytest.approx(400, abs=60), 0)
    assert sum(count for (_, paired), count in counts.items() if not paired) > 600


def test_an_unnamed_tool_is_an_example_of_unknown_ones(store):
    recipe = adapt(read_recipe("tracer-real"), store)
    assert recipe.editors[3:] == recipe.vocabulary().needing_reference == ("inswapper",)
    batches = TracerBatches(recipe.changed(unedited_share=0), store.with_chains(store.chains[-1:]))
    batch = batches.draw(np.random.default_rng(0), 12)
    assert (batch["kind"] == OTHER).all() and (batch["tokens"] <= EOS).all()
    assert set(batch["editors"][batch["has_masks"]].flat) == {0, EDITOR_CLASSES}


def test_the_next_frame_is_an_example_of_no_edit(store):
    moved = store.with_chains([by("frame-1", store.chains[0])])
    recipe = adapt(read_recipe("tracer-real"), moved).changed(other_share=0, unedited_share=0)
    batch = TracerBatches(recipe, moved).draw(np.random.default_rng(0), 4)
    assert "frame-1" not in recipe.editors
    assert (batch["kind"] == UNEDITED).all() and not batch["editors"].any()
    assert (batch["pixels"] != batch["reference"]).any()


def test_an_edit_of_the_next_frame_is_still_an_edit(store):
    folder, chain = store.chains[0]
    steps = (chain.steps[0].model_copy(update={"editor": "frame-1"}), *chain.steps[1:])
    mixed = store.with_chains([(folder, chain.model_copy(update={"steps": steps}))])
    recipe = adapt(read_recipe("tracer-real"), mixed)
    recipe = recipe.changed(other_share=0, unedited_share=0, slice_share=0)
    batch = TracerBatches(recipe, mixed).draw(np.random.default_rng(0), 4)
    assert (batch["kind"] == KNOWN).all() and batch["has_masks"].all()
    assert (batch["tokens"] == recipe.vocabulary().encode([step.edit for step in steps[1:]])).all()


def test_an_unknown_tool_is_every_editor_alike():
    shares = _as_shares(torch.tensor([[0, 2, 3]]), 3)
    assert shares[0].T.tolist() == [[1, 0, 0], [0, 0, 1], [0, 0.5, 0.5]]
