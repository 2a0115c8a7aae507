"""What the released commits stored still opens, and their agents act as they did."""

import json

import gymnasium as gym
import pytest
import test_released as checks

from sgnrelated import envs, house
from sgnrelated.doom import results

from .conftest import require_what_it_needs


@pytest.mark.parametrize("name", [n for n in checks.OUTPUTS if n.startswith(checks.RELATED)])
def test_a_shipped_agent_acts_as_it_did(name, request):
    require_what_it_needs(name, request)
    checks.test_a_shipped_agent_acts_as_it_did(name)


def begin_as_released(game, choice, seed, generator):
    """Later episodes did not come from np_random."""
    if seed is not None:
        game.rng.seed(seed)
    return game.reset(choice)


@pytest.mark.parametrize("name", ["text-game", "lilgym"])
def test_a_run_of_the_second_release(name, second, request, patch):
    require_what_it_needs(name, request)
    patch(envs, "_begin", begin_as_released)
    checks.test_a_run_of_the_second_release(name, second, patch)


def test_a_run_and_the_records_of_doom(third, doom_data):
    checks.test_a_run_of_the_third_release("doom-objects", third)
    assert results.success(third / "data").Episodes.dropna().tolist() == ["2200", "1050"]


def test_houses_recordings_and_worlds_open(second):
    *_, end = house.replay(second / "recording.json")
    assert json.dumps(end.state()) == (second / "house-state.json").read_text()
    assert house.House(second / "house.yaml").state() == house.House("alder").state()
    starts = (
        gym.make("MUD-Home-v0", world=w).reset(seed=0)[0] for w in ("home", second / "world.yaml")
    )
    assert len({start["text"] for start in starts}) == 1
