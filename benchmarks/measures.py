"""Single measurements, in Hard."""

import cProfile
import itertools
import os
import pstats
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from typing import Any

import gymnasium as gym
import numpy as np
import torch

import sgnutils
from benchmarks.records import peak_megabytes
from sgnutils.rl.run import make_learner
from sgnutils.training.room_task import RoomTask

Record = dict[str, Any]
_RACE_SETS = ("hard-margin0-test-superlative", "hard-test-superlative")
_WARM_UP = 4  # updates, by which the replay buffers are in use


def _keep_to_one_core() -> None:
    """Mesa draws with threads of its own. Only Linux lets us hold them to one core."""
    if sys.platform == "linux":
        core = max(os.sched_getaffinity(0))
        for thread in os.listdir("/proc/self/task"):
            os.sched_setaffinity(int(thread), {core})


def steps_per_second(work: Callable[[], int], seconds: float, one_core: bool = True) -> Record:
    """`work` returns the steps that it took. Its first call warms up, and is not timed."""
    if one_core:
        _keep_to_one_core()
    work()
    steps, started = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - started) < seconds:
        steps += work()
    return {"steps_per_second": round(steps / elapsed, 1), "peak_megabytes": peak_megabytes()}


def simulator(renderer: str, num_envs: int, seconds: float) -> Record:
    """Random actions, mostly forward, so that objects come close and episodes end."""
    envs = gym.make_vec("SGN-Hard-v0", num_envs, renderer=renderer, autoreset_mode="SameStep")
    envs.reset(seed=0)
    actions = itertools.cycle(
        np.random.default_rng(0).choice(3, (500, num_envs), p=[0.2, 0.2, 0.6])
    )
    return steps_per_second(lambda: len(envs.step(next(actions))[1]), seconds)


def _updates(preset: str, **changes: Any) -> Iterator[int]:
    """The shipped agent, learning on as in the middle of a long run. Yields each update's steps."""
    endless = {"total_steps": 10**9, "checkpoint_steps": 10**9}
    settings = sgnutils.preset(preset, device="cpu", **endless, **changes)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    learner = make_learner(RoomTask(), settings)
    learner.model.load_state_dict(sgnutils.load_agent(preset).policy.state_dict())
    learner.steps = 10**6
    updates = (settings.num_envs * settings.rollout_steps for _ in learner.stage())
    list(itertools.islice(updates, _WARM_UP - 1))
    return updates


def training(preset: str, seconds: float, **changes: Any) -> Record:
    return steps_per_second(_updates(preset, **changes).__next__, seconds, one_core=False)


def _scored(agent: Any, steps: int, seconds: float) -> Record:
    cost = {"steps": steps, "cpu_seconds": round(seconds, 1), "peak_megabytes": peak_megabytes()}
    return cost | {name: sgnutils.evaluate(agent, name).success.mean() for name in _RACE_SETS}


def race(settings: Any) -> Record:
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as folder:
        agent = sgnutils.train(settings, folder, progress=False)
        return _scored(agent, int(agent.curve.steps.max()), agent.curve.cpu_seconds.max())


def peer_race(settings: Any, seconds: float) -> Record:
    from benchmarks.peer import make_peer

    peer, started = make_peer(settings), time.process_time()
    while (spent := time.process_time() - started) < seconds:
        peer.learn(1, reset_num_timesteps=False)  # one rollout
    return _scored(peer, peer.num_timesteps, spent)


def time_shares(preset: str, updates: int) -> Record:
    """The share of the object-centric agent's training time in each part, by cProfile."""
    stage, profile = _updates(preset), cProfile.Profile()
    profile.runcall(lambda: list(itertools.islice(stage, updates)))
    stats: Any = pstats.Stats(profile)

    def share(file: str, function: str) -> float:
        rows = stats.stats.items()
        spent = (r[3] for (path, _, name), r in rows if path.endswith(file) and name == function)
        return sum(spent) / stats.total_tt

    simulate, networks = share("envs.py", "step"), share("objects.py", "_run")
    collect, ppo = share("rollout.py", "collect"), share("ppo.py", "update")
    return {
        "making rooms, stepping and drawing": simulate,
        "running the detector and the reader": networks,
        "glimpses, the list and choosing actions": collect - simulate - networks,
        "training the detector and the reader": share("object_centric.py", "learn_from") - ppo,
        "PPO": ppo,
    }
