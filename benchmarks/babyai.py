"""Our PPO beside Stable-Baselines3's on an outside task, with one network and one set of settings.

python -m benchmarks.babyai [--record]
"""

import importlib.metadata
import tempfile
import time
from collections.abc import Iterator
from typing import Any

import gymnasium as gym
import numpy as np
import pandas as pd
import torch
import tyro
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor

import sgnutils
from benchmarks.peer import peer_arguments
from benchmarks.records import destination, machine
from sgnutils import rl
from sgnutils.files import write_json
from sgnutils.rl.gym_network import AsArrays

TASK = rl.GymTask("BabyAI-GoToRedBall-v0")
SETTINGS = rl.PPOSettings(total_steps=80_000, device="cpu")
SEEDS, STARTS = (0, 1, 2), range(10**6, 10**6 + 300)

Scored = Iterator[tuple[str, Any, float]]  # how it acted, its test returns, its seconds of training


def ours(settings: rl.PPOSettings) -> Scored:
    with tempfile.TemporaryDirectory() as folder:
        rl.train(TASK, settings, folder, progress=False)
        for acting in ("sampled", "greedy"):
            agent = sgnutils.load_agent(folder, greedy=acting == "greedy")
            yield acting, sgnutils.evaluate(agent, STARTS).reward, agent.curve.cpu_seconds.iloc[-1]


class _OurEncoders(BaseFeaturesExtractor):
    """The peer's own heads are as ours: two layers of 64 for the actor, and two for the critic."""

    def __init__(self, space: gym.Space) -> None:
        env = AsArrays(TASK.make_env())
        network = TASK.make_model(SETTINGS, env.observation_space, env.action_space)
        super().__init__(space, network.for_actions[0].in_features)
        self.network = network

    def forward(self, observation: dict[str, torch.Tensor]) -> torch.Tensor:
        # The peer hands over floats: images with their channels first, and a one-hot direction.
        image = observation["image"].permute(0, 2, 3, 1).long()
        direction = observation["direction"].flatten(1).argmax(dim=1)
        parts = {"image": image, "direction": direction, "mission": observation["mission"].long()}
        return self.network.encode(parts)


def theirs(settings: rl.PPOSettings) -> Scored:
    started = time.process_time()
    peer = PPO(
        "MultiInputPolicy",
        make_vec_env(lambda: AsArrays(TASK.make_env()), settings.num_envs),
        policy_kwargs={"features_extractor_class": _OurEncoders, "normalize_images": False},
        **peer_arguments(settings),
    ).learn(settings.total_steps)
    seconds, env = time.process_time() - started, AsArrays(TASK.make_env())
    for acting in ("sampled", "greedy"):
        yield acting, [_return(peer, env, start, acting == "greedy") for start in STARTS], seconds


def _return(peer: PPO, env: gym.Env, start: int, greedy: bool) -> float:
    observation, total, done = env.reset(seed=start)[0], 0.0, False
    while not done:
        action, _ = peer.predict(observation, deterministic=greedy)
        observation, reward, terminated, truncated, _ = env.step(action)
        total, done = total + float(reward), terminated or truncated
    return total


def main(record: bool = False) -> None:
    """--record replaces the shipped data/babyai.json."""
    torch.set_num_threads(1)
    rows = [
        {"learner": name, "seed": seed, "actions": acting, "cpu_seconds": round(seconds, 1)}
        | {"success": np.mean(np.array(returns) > 0), "return": np.mean(returns)}
        for seed in SEEDS
        for name, learner in {"ours": ours, "Stable-Baselines3": theirs}.items()
        for acting, returns, seconds in learner(SETTINGS.replace(seed=seed))
    ]
    print(pd.DataFrame(rows).pivot_table("success", ["learner", "actions"], "seed", margins=True))
    versions = {n: importlib.metadata.version(n) for n in ("stable-baselines3", "minigrid")}
    about = {"task": TASK.name, "settings": SETTINGS.to_dict(), "test_episodes": len(STARTS)}
    results = {"version": 1, "machine": machine() | versions, **about, "runs": rows}
    write_json(destination(record) / "babyai.json", results)


if __name__ == "__main__":
    tyro.cli(main)
