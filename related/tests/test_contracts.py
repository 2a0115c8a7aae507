"""Every task keeps Gymnasium's contract as the room does."""

import pytest
from test_contract import *  # noqa: F403

from .conftest import require_what_it_needs

TASKS = {
    "MUD-Home-v0": {},
    "MUD-Fantasy-v0": {},
    "LilGym-TowerFlipIt-v0": {"split": "dev"},
    "LilGym-ScatterScratch-v0": {"split": "dev"},
    "House-v0": {"split": "dev", "pictures": False},
    "Doom-Hard-v0": {},
}


@pytest.fixture(params=TASKS)
def name(request):
    require_what_it_needs(request.param, request)
    return request.param


@pytest.fixture
def arguments(name):
    return TASKS[name]
