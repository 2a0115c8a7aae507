"""Reinforcement learning for any task with discrete actions. It knows nothing of the room."""

from sgnutils.rl.gym_task import GymTask
from sgnutils.rl.muon import Muon
from sgnutils.rl.protocols import AttentionOutputs, ExtraLoss, Model, Outputs, Task
from sgnutils.rl.run import train
from sgnutils.rl.settings import DQNSettings, PPOSettings

__all__ = [
    "AttentionOutputs",
    "DQNSettings",
    "ExtraLoss",
    "GymTask",
    "Model",
    "Muon",
    "Outputs",
    "PPOSettings",
    "Task",
    "train",
]
