"""Single measurements. Each is meant to have a process of its own, so that memory is its own."""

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
from sgnutils.rl.learner import Learner
from sgnutils.studies.jobs import peak_megabytes
from sgnutils.task.episodes import load_test_sets
from sgnutils.training.room_task import RoomTask

Record = dict[str, Any]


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


def simulator(name: str, renderer: str, num_envs: int, seconds: float) -> Record:
    """Random actions, mostly forward, so that objects come close and episodes end."""
    envs = gym.make_vec(name, num_envs, renderer=renderer, autoreset_mode="SameStep")
    envs.reset(seed=0)
    actions = itertools.cycle(
        np.random.default_rng(0).choice(3, (500, num_envs), p=[0.2, 0.2, 0.6])
    )
    return steps_per_second(lambda: len(envs.step(next(actions))[1]), seconds)


def _updates(preset: str, **changes: Any) -> Iterator[int]:
    """Our learner, with no pause for checkpoints. Yields the steps of each update."""
    settings = sgnutils.preset(preset, device="cpu", checkpoint_steps=10**9, **changes)
    torch.set_num_threads(settings.threads)
    return (
        settings.num_envs * settings.rollout_steps for _ in Learner(RoomTask(), settings).stage()
    )


def training(preset: str, seconds: float, scale: int = 1) -> Record:
    base = sgnutils.preset(preset)
    updates = _updates(preset, num_envs=scale * base.num_envs, minibatches=scale * base.minibatches)
    return steps_per_second(lambda: next(updates), seconds)


def two_core_training(preset: str, seconds: float, **changes: Any) -> Record:
    updates = _updates(preset, **changes)
    return steps_per_second(lambda: next(updates), seconds, one_core=False)


def peer_training(preset: str, renderer: str, seconds: float) -> Record:
    from benchmarks.peer import make_peer, one_update

    # The supervised learning rate and entropy weight would wreck a policy that has only the reward.
    paper = sgnutils.preset("paper-easy-dense")
    steady = {"learning_rate": paper.learning_rate, "entropy_weight": paper.entropy_weight}
    peer = make_peer(sgnutils.preset(preset, **steady), renderer)
    return steps_per_second(lambda: one_update(peer), seconds)


def evaluation(count: int) -> Record:
    torch.set_num_threads(1)
    agent, episodes = sgnutils.load_agent("easy-dense"), sgnutils.generate_episodes("easy", count)
    sgnutils.evaluate(agent, episodes[:1])
    started = time.perf_counter()
    sgnutils.evaluate(agent, episodes)
    return {"seconds": round(time.perf_counter() - started, 2), "peak_megabytes": peak_megabytes()}


def easy_success(agent: Any) -> Record:
    return sgnutils.summarize(sgnutils.evaluate(agent, load_test_sets("easy"))).success.to_dict()


def quick() -> Record:
    settings = sgnutils.preset("quick", device="cpu")
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        agent = sgnutils.train(settings, folder, progress=False)
        seconds = time.perf_counter() - started
    cost = {"steps": settings.total_steps, "seconds": seconds, "peak_megabytes": peak_megabytes()}
    return cost | easy_success(agent)


def peer_race(preset: str, seconds: float) -> Record:
    from benchmarks.peer import success_after

    return success_after(sgnutils.preset(preset, threads=2), seconds)


def time_shares(preset: str, updates: int) -> Record:
    """The share of training time in each part, by cProfile."""
    stage, profile = _updates(preset), cProfile.Profile()
    next(stage)
    profile.runcall(lambda: list(itertools.islice(stage, updates)))
    stats: Any = pstats.Stats(profile)

    def share(file: str, function: str) -> float:
        rows = stats.stats.items()
        spent = sum(
            row[3] for (path, _, name), row in rows if path.endswith(file) and name == function
        )
        return spent / stats.total_tt

    simulate, label = share("envs.py", "step"), share("supervised.py", "__call__")
    backward, optimize = share("_tensor.py", "backward"), share("muon.py", "step")
    return {
        "simulating and drawing": simulate,
        "labels": label,
        "choosing actions": share("rollout.py", "collect") - simulate - label,
        "forward pass and losses": share("ppo.py", "update") - backward - optimize,
        "backward pass": backward,
        "optimiser": optimize,
    }
