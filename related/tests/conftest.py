"""The helpers and most fixtures are those of the main project's tests."""

import os

import gymnasium as gym
import pytest
from conftest import hub, opengl, patch, room, tiny  # noqa: F401
from test_released import second, third  # noqa: F401

from sgnrelated import SOURCE, doom, house, lilgym
from sgnutils.files import DataUnavailable

NEEDS = {"doom": "doom_data", "lilgym": "lilgym_data", "house": "opengl"}


def require_what_it_needs(name, request):
    """By the start of the name of a task, page, notebook or agent."""
    for start, fixture in NEEDS.items():
        if name.lower().startswith(start):
            request.getfixturevalue(fixture)


@pytest.fixture(autouse=True, scope="module")
def the_library_never_patches_itself():
    yield
    assert not SOURCE.patches()


@pytest.fixture(scope="session")
def lilgym_data():
    try:
        lilgym.examples("tower", "scratch", "train")
    except lilgym.DataUnavailable as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def doom_data():
    try:
        gym.make("Doom-Easy-v0")
    except (DataUnavailable, doom.EngineUnavailable) as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def alfred_data():
    try:
        house.annotations("train")
    except house.DataUnavailable as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(str(error))


FLAT = """\
version: 1
start: [2, 2]
rooms:
  kitchen:
    x: [0, 6]
    z: [0, 4]
    furniture:
      - {type: counter, at: [1, 0.5]}
      - {type: fridge, at: [2.5, 0.5]}
      - {type: sink, at: [3.5, 0.5]}
      - {type: drawer, at: [4.5, 0.5]}
  bedroom:
    x: [6, 10]
    z: [0, 4]
  bathroom:
    x: [6, 10]
    z: [4, 8]
doors:
  - {between: [kitchen, bedroom], at: [6, 2]}
  - {between: [bedroom, bathroom], at: [9, 4]}
"""


@pytest.fixture
def flat(tmp_path):
    """A house's file. Its objects are numbered: counter 0, fridge 1, sink 2, faucet 3, drawer 4."""
    (file := tmp_path / "flat.yaml").write_text(FLAT)
    return file
