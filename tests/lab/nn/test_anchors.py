import math

import torch
from torch.testing import assert_close as close

from faketrace.lab.detector.network.artifact_perception import artifact_anchors
from faketrace.lab.nn import anchors as ssd


def test_box_encoding_by_hand():
    offsets = ssd.encode_boxes(torch.tensor([[2.0, 0, 22, 10]]), torch.tensor([[10.0, 5, 10, 10]]))
    close(offsets, torch.tensor([[2, 0, math.log(2) / 0.2, 0]]))


def test_boxes_and_points_survive_a_round_trip():
    anchors = artifact_anchors()
    assert len(anchors) == 2 * (49 + 25 + 9)
    corners = torch.rand(len(anchors), 2)
    boxes = torch.cat([corners, corners + 0.05 + torch.rand(len(anchors), 2)], dim=1)
    points = torch.rand(len(anchors), 5, 2)
    close(ssd.decode_boxes(ssd.encode_boxes(boxes, anchors), anchors), boxes)
    close(ssd.decode_points(ssd.encode_points(points, anchors), anchors), points)


def test_a_box_that_fits_no_anchor_still_gets_its_best_and_padding_gets_none():
    anchors = ssd.anchor_grid(1, 2, 10, torch.tensor([[10.0, 10]]))
    index, positive = ssd.match(torch.tensor([[[0.0, 0, 0, 0], [12, 2, 14, 4]]]), anchors, 0.5)
    assert (positive.tolist(), index[0, 1]) == ([[False, True]], 1)
