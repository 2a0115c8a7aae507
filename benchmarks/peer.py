"""sb3-contrib's RecurrentPPO, with our encoders and gate and our rollout sizes."""

from typing import Any

import gymnasium as gym
import torch
from sb3_contrib import RecurrentPPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import Tensor, nn

from sgnutils.models.policy import Policy
from sgnutils.rl import PPOSettings
from sgnutils.task.grammar import MAX_WORDS
from sgnutils.training.settings import Settings


class GatedFeatures(BaseFeaturesExtractor):
    """Our encoders, gate and dense layer. The peer adds an LSTM as wide as our GRU, and heads."""

    def __init__(self, space: gym.spaces.Dict, settings: Settings) -> None:
        super().__init__(space, settings.dense_size)
        settings = settings.replace(spotlight=False, odometry=False)
        ours = Policy(settings, settings.obs_height, settings.obs_width)
        self.language, self.vision, self.gate = ours.language, ours.vision, ours.gate
        self.dense = nn.Sequential(nn.Flatten(), ours.dense, ours.norm, nn.ReLU())

    def forward(self, observation: dict[str, Tensor]) -> Tensor:
        # The peer hands over one-hot words, and images with their channels first.
        sentence = self.language(observation["instruction"].unflatten(1, (MAX_WORDS, -1)).argmax(2))
        maps = self.vision(observation["image"].permute(0, 2, 3, 1).contiguous(), sentence)
        return self.dense(self.gate(maps, sentence))


def _make_env(settings: Settings) -> gym.Env:
    env = gym.make("SGN-Hard-v0", **settings.task())
    return gym.wrappers.TransformReward(env, lambda reward: settings.reward_scale * float(reward))


def peer_arguments(settings: PPOSettings) -> dict[str, Any]:
    """Our PPO settings, under the names that Stable-Baselines3 has for them."""
    return dict(
        learning_rate=settings.learning_rate,
        n_steps=settings.rollout_steps,
        batch_size=settings.num_envs * settings.rollout_steps // settings.minibatches,
        n_epochs=settings.epochs,
        gamma=settings.gamma,
        gae_lambda=settings.gae_lambda,
        ent_coef=settings.entropy_weight,
        max_grad_norm=settings.max_grad_norm,
        seed=settings.seed,
        device="cpu",
    )


def make_peer(settings: Settings) -> RecurrentPPO:
    torch.set_num_threads(settings.threads)
    network = {
        "features_extractor_class": GatedFeatures,
        "features_extractor_kwargs": {"settings": settings},
        "normalize_images": False,
        "lstm_hidden_size": settings.memory_size,
        "shared_lstm": True,
        "enable_critic_lstm": False,
        "net_arch": [],
        "ortho_init": False,  # keep the initial weights that ours has
    }
    return RecurrentPPO(
        "MultiInputLstmPolicy",
        make_vec_env(lambda: _make_env(settings), settings.num_envs),
        policy_kwargs=network,
        **peer_arguments(settings),
    )
