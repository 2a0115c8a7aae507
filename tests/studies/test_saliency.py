import numpy as np

import sgnutils
from sgnutils.display.rooms import first_masks
from sgnutils.studies.saliency import example_episodes, gates_by_word, reliance
from sgnutils.training.room_agent import RoomAgent


def test_the_agent_relies_on_the_object_that_is_named():
    agent, episodes = sgnutils.load_agent("easy-dense"), example_episodes(["blue object", "cone"])
    for episode, mask in zip(episodes, first_masks(episodes), strict=True):
        _, heat = reliance(agent, episode)
        assert np.argmax([heat[mask == thing].mean() for thing in range(4)]) == episode.target
        assert heat[:10].max() < 1e-3  # the ceiling


def test_gates_that_ignore_the_sentence_show_no_word():
    agent = RoomAgent(sgnutils.preset("easy-dense"))
    agent.policy.gate.linear.weight.data[1:] = 0
    shifts = gates_by_word(agent).abs()
    assert shifts[0].max() > 1e-4 > shifts.drop(columns=0).max(axis=None)
