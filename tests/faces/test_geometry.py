import math

import numpy as np
import pytest

from faketrace.faces import boxes, mesh
from faketrace.faces.crops import Window


def test_iou_and_clustering():
    found = np.array([[0, 0, 2, 2], [1, 0, 3, 2], [5, 5, 6, 6]], float)
    assert boxes.iou(found[:1], found)[0] == pytest.approx([1, 1 / 3, 0])
    assert boxes.cluster(found, np.array([0.5, 0.9, 0.7]), min_iou=0.3) == [[1, 0], [2]]


@pytest.mark.parametrize("side", [40, 100, 400])
@pytest.mark.parametrize("angle", [0, 0.6, -2])
def test_a_warp_puts_pixels_where_the_point_transform_says(side, angle):
    picture = np.zeros((300, 300, 3), np.uint8)
    picture[136:144, 156:164] = 255
    window = Window(150, 150, side, angle)
    crop = window.warp(picture, 96)[..., 0].astype(float)
    ys, xs = np.indices(crop.shape) + 0.5
    seen = np.array([(xs * crop).sum(), (ys * crop).sum()]) / crop.sum()
    point = np.array([160.0, 140.0])
    assert seen == pytest.approx(window.from_picture(point) * 96, abs=0.25)
    assert window.to_picture(window.from_picture(point)) == pytest.approx(point, abs=1e-3)


def test_a_detector_window_never_needs_padding():
    assert Window.inside(np.array([-10.0, 60, 30, 110]), 1, (100, 200)) == Window(25, 75, 50)
    assert Window.inside(np.array([-20.0, -20, 140, 140]), 1, (100, 100)) == Window(50, 50, 100)


def test_roll_follows_the_face_in_front_view_and_in_profile():
    front = np.array([[-1, 0], [1, 0], [0, 1], [-1, 2], [1, 2]], float)
    profile = front * (0.01, 1) + np.array([[0, 0.05], [0, -0.05], [1, 0], [0, 0], [0, 0]])
    for points in (front, profile):
        turned = Window(0, 0, 1, 0.5).to_picture(points + 0.5)
        assert math.isclose(mesh.roll_of_points(turned), 0.5, abs_tol=0.03)


def test_mirroring_keeps_each_landmark_in_its_part():
    assert [mesh.MIRROR[i] for i in mesh.MIRROR] == list(range(len(mesh.VERTICES)))
    for indices in mesh.PARTS.values():
        assert sorted(mesh.MIRROR[i] for i in indices) == indices
