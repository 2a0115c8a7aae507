"""Collecting on one core while another learns."""

import copy
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import torch

from sgnutils.rl.rollout import Collector, Rollout


def overlapped(collector: Collector, steps: int) -> Iterator[Rollout]:
    """Rollouts for so many steps. Each is collected while the caller learns from the one before.

    The threads share neither weights nor random numbers, so their timing changes no result.
    """
    learning: Any = collector.model
    collector.model = acting = copy.deepcopy(learning)
    collector._generator = torch.Generator(collector.device).manual_seed(torch.initial_seed() ^ 1)
    with ThreadPoolExecutor(1) as second_core:
        rollout = collector.collect()
        while (steps := steps - rollout.action.numel()) > 0:
            acting.load_state_dict(learning.state_dict())
            following = second_core.submit(collector.collect)
            yield rollout
            rollout = following.result()
    yield rollout
