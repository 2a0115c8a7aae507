"""Training: settings, rollouts, PPO, the supervised extras, checkpoints and agents. No plots."""

from functools import partial

from sgnutils import _moved

__getattr__ = partial(_moved.attribute, __name__)
