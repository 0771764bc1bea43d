from dataclasses import replace

import numpy as np
import pytest

from faketrace.detection.detector import Reading
from faketrace.detection.encoder import Encoding
from faketrace.detection.pace import Pace


def read_at(times_s, seams, odds):
    pace, read = Pace(), []
    for time_s in times_s:
        encoding = Encoding(np.array([odds(time_s)]), np.array([-100.0]), -5)
        reading = Reading(seams(time_s), 100, (), {}, encoding)
        if pace.is_due(time_s, reading):
            pace.note(time_s, reading)
            read.append(time_s)
    return read


@pytest.mark.parametrize(("level", "read"), [(-4, [0, 3, 6, 9]), (9, [0, 1, 4, 7, 10])])
def test_a_steady_track_is_read_every_three_seconds_whatever_its_rate(level, read):
    assert read_at(range(11), lambda _: level, lambda _: level) == read
    assert len(read_at(np.arange(330) / 30, lambda _: level, lambda _: level)) == len(read)


def test_a_passage_with_seams_is_read_as_it_starts_and_as_it_ends():
    read = read_at(range(12), lambda time_s: 8 if 5 <= time_s < 7 else -4, lambda _: -2)
    assert read == [0, 3, 5, 7, 10]


def test_glances_serve_only_after_three_calm_readings_and_while_there_are_no_seams():
    pace, unread = Pace(), Reading(-4, 100, (), {})
    allowed = []
    for time_s, odds in enumerate([-3, -3, -3, None, None, 0.5, -3, -3, -3]):
        encoding = odds and Encoding(np.array([odds]), np.array([-100.0]), -5)
        pace.note(3 * time_s, replace(unread, encoding=encoding))
        allowed.append(pace.may_glance(unread))
    assert allowed == [False, False, True, True, True, False, False, False, True]
    assert not pace.may_glance(replace(unread, raw_score=0.5))


def test_one_high_reading_does_not_stand_for_the_frames_after_it():
    read = read_at(range(12), lambda _: -4, lambda time_s: 9 if time_s == 3 else -2)
    assert read[:3] == [0, 3, 4]
