import numpy as np
import pytest

from faketrace.detection.encoder import GLANCE, Encoder, Encoding


class Scripted(Encoder):
    def __init__(self, head=-2, taught=-100, artwork=-5):
        self.encoding = Encoding(np.array([-6, head]), np.array([taught]), artwork)
        self.shares = []

    def read(self, crop, share=1):
        self.shares.append(share)
        return self.encoding


@pytest.mark.parametrize(
    ("odds", "seams", "shares"),
    [
        ({}, 1, [GLANCE]),
        ({}, 3, [GLANCE, 1]),
        ({"head": 1}, -9, [GLANCE, 1]),
        ({"taught": 1}, -9, [GLANCE, 1]),
        ({"artwork": 1}, -9, [GLANCE, 1]),
    ],
)
def test_a_glance_does_only_for_a_face_that_nothing_suspects(odds, seams, shares):
    encoder = Scripted(**odds)
    encoder.read_as_needed(None, seams)
    assert encoder.shares == shares
