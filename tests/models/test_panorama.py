import math

import numpy as np
import pytest
import torch

import sgnutils
from sgnutils.models.attention import SECTORS, Panorama
from sgnutils.models.odometer import Odometer

LEFT = 0
# Two columns of a square 60-degree view look 16 degrees to each side: sectors +1 and -1.
panorama = Panorama(columns=2, height=8, width=8)


def turning_left(turns):
    """Odometry [1, turns + 1, readings] of an agent that turns 90 degrees at each step."""
    odometer = Odometer(sgnutils.preset("hindsight-hard-dense", turn_angle=90), 1)
    readings = [odometer.read()]
    for _ in range(turns):
        odometer.record(np.array([LEFT]))
        readings.append(odometer.read())
    return torch.tensor(np.stack(readings, axis=1))


def test_an_object_that_left_the_view_still_competes():
    scores = torch.tensor([[[math.log(6), math.log(2)], [math.log(3), math.log(5)]]])
    summary, memory = panorama(
        scores, turning_left(1), torch.ones(1, 2, 1), torch.zeros(1, SECTORS)
    )
    odds = memory[0].exp()
    assert odds[[1, -1, 7, 5]].tolist() == pytest.approx([6, 2, 3, 5])  # 90 degrees is 6 sectors
    assert odds[[0, 6]].tolist() == [0, 0]  # in view, but no column looks there
    total = 6 + 2 + 3 + 5 + 18 + 1  # 18 sectors not yet faced and "nowhere" have odds of 1
    chances, unfaced = summary[0, 1, : SECTORS + 1] / 4, summary[0, 1, SECTORS + 1 :]
    assert chances[[0, 2, 18, 20]].tolist() == pytest.approx([n / total for n in (5, 3, 2, 6)])
    assert unfaced.sum() == 18


def test_a_second_look_replaces_the_first_and_a_new_episode_forgets_both():
    scores, keep = torch.arange(1.0, 11).view(1, 5, 2), torch.ones(1, 5, 1)
    _, memory = panorama(scores, turning_left(4), keep, torch.zeros(1, SECTORS))
    assert memory[0, [1, -1, 7]].tolist() == [9, 10, 3]
    keep[0, 4] = 0
    _, memory = panorama(scores, turning_left(4), keep, torch.zeros(1, SECTORS))
    assert memory[0, [1, -1, 7]].tolist() == [9, 10, 0]


def test_it_is_refused_without_what_it_reads():
    with pytest.raises(ValueError, match="panorama needs spotlight=True and odometry=True"):
        sgnutils.preset("hindsight-hard-dense", odometry=False)
