import math

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from PIL import Image, ImageOps
from sklearn.metrics import roc_auc_score

from faketrace.faces import boxes
from faketrace.faces.crops import Window, cut
from faketrace.lab.chains.records import Chain, Step
from faketrace.lab.measures import metrics
from faketrace.lab.tracer.evaluation import sequences
from faketrace.lab.tracer.sequence_slice import draw_stages
from faketrace.media.photo import Photo
from faketrace.media.sampling import sample_indices
from faketrace.tracing.vocabulary import PARTS, Edit, Vocabulary

EDITORS = ("mesh", "stylemap", "diffusion")
places, sides = st.floats(-500, 5000), st.floats(1, 3000)
any_box = st.builds(lambda x, y, w, h: np.array([x, y, x + w, y + h]), places, places, sides, sides)
orders = st.lists(st.sampled_from(EDITORS), max_size=4).map(tuple)


@given(any_box, any_box)
def test_overlap_is_symmetric_and_a_share(first, second):
    both = np.array([first, second])
    overlap = boxes.iou(both, both)
    assert overlap.diagonal() == pytest.approx(1)
    assert 0 <= overlap[0, 1] == overlap[1, 0] <= 1 + 1e-9


@given(any_box, st.builds(Window, places, places, sides, st.floats(-math.pi, math.pi)))
def test_a_window_maps_points_there_and_back(box, window):
    points = box.reshape(2, 2)
    assert window.to_picture(window.from_picture(points)) == pytest.approx(points, abs=0.01)


@given(any_box, st.floats(0.5, 3), st.integers(1, 300), st.integers(1, 300))
def test_a_crop_never_needs_padding(box, scale, height, width):
    window = Window.inside(box, scale, (height, width))
    assert window.view(np.zeros((height, width, 3))).shape == (window.side, window.side, 3)


@given(st.integers(1, 8), st.integers(1, 4), st.data())
def test_a_photos_region_is_that_of_its_upright_pixels(orientation, step, data):
    image = Image.fromarray(np.random.default_rng(0).integers(256, size=(23, 31, 3), dtype="u1"))
    image.getexif()[0x0112] = orientation
    upright = ImageOps.exif_transpose(image)
    (x0, x1), (y0, y1) = (
        sorted(data.draw(st.sets(st.integers(0, side), min_size=2, max_size=2)))
        for side in upright.size
    )
    assume(min(x1 - x0, y1 - y0) >= step)
    pixels, box = cut(Photo(image), (x0, y0, x1, y1), 1 / step)
    assert box[:2] == (x0, y0) and 0 <= x1 - box[2] < step and 0 <= y1 - box[3] < step
    assert np.array_equal(pixels, upright.reduce(step, box))


@given(st.lists(st.floats(0.001, 5), min_size=1, max_size=120))
def test_a_sample_spans_the_video_and_is_large_enough(gaps_s):
    chosen = list(sample_indices(np.cumsum(gaps_s)))
    assert chosen == sorted(set(chosen)) and (chosen[0], chosen[-1]) == (0, len(gaps_s) - 1)
    assert len(chosen) >= min(32, len(gaps_s))


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 10)), min_size=2, max_size=40))
def test_auc_is_scikit_learns_with_ties_and_on_any_scale(rows):
    fake, scores = map(np.array, zip(*rows, strict=True))
    assume(0 < fake.sum() < len(fake))
    assert metrics.auc(fake, np.exp(scores)) == pytest.approx(roc_auc_score(fake, scores))


@given(st.integers(0, 1000), st.integers(0, 1000))
def test_an_interval_holds_its_share(count, rest):
    assume(count + rest)
    share = metrics.share(count, count + rest)
    assert 0 <= share.low <= share.value <= share.high <= 1


@given(st.lists(st.tuples(orders, orders), min_size=1))
def test_the_sequence_measures_agree_on_what_is_perfect(pairs):
    ada, fixed = sequences.ada_acc(pairs), sequences.fixed_acc(pairs)
    assert 0 <= ada <= fixed <= 1
    assert (ada == 1) == (fixed == 1) == (sequences.strict_match(pairs) == 1)


@given(orders, st.booleans(), st.floats(0, 1), st.integers(0, 1000), st.sampled_from(PARTS))
def test_a_slice_is_a_run_of_its_chain_and_survives_its_tokens(order, paired, whole, seed, part):
    steps = tuple(Step.model_construct(editor=editor, part=part) for editor in order)
    chain = Chain.model_construct(images=("",) * (len(order) + 1), steps=steps)
    first, last = draw_stages(chain, np.random.default_rng(seed), paired, whole)
    assert 0 <= first < last <= len(order) or first == last == len(order) == 0
    assert paired or first == 0
    edits = tuple(Edit(editor, part) for editor in order[first:last])
    vocabulary = Vocabulary(editors=EDITORS, parts=PARTS, max_steps=4)
    tokens = vocabulary.encode(edits)
    assert (len(tokens), vocabulary.decode(tokens, paired=True)) == (6, edits)
