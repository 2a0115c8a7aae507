"""A lower bound on the memory that a run needs."""

import math

from sgnutils.checked import _within_memory
from sgnutils.models.encoders import _convolutions
from sgnutils.training.settings import Settings

_FLOAT = 4
_PER_WEIGHT = 3 * _FLOAT  # the weight, its gradient and the optimiser's average


def refuse_if_too_large(settings: Settings) -> None:
    pixels = 3 * settings.obs_width * settings.obs_height
    frames, weights, features = settings.num_envs * settings.rollout_steps, 0, 0
    if settings.encoder == "cnn" and settings.architecture in ("gated", "alfred"):
        rows = settings.obs_height - int(settings.crop_top * settings.obs_height + 1e-6)
        layers = list(_convolutions(settings, rows, settings.obs_width))
        weights = sum(depth * maps * math.prod(kernel) for (depth, maps, kernel, *_), _ in layers)
        weights += 0 if settings.spotlight else layers[-1][1] * settings.dense_size
        features = sum(size for _, size in layers)
    features += settings.dense_size + 4 * settings.memory_size
    batch, kept = frames / settings.minibatches, 0
    if settings.location_weight or settings.word_weight:
        batch += settings.hindsight_batch
        kept = max(settings.hindsight_frames, frames + settings.num_envs * settings.max_steps)
    _within_memory(
        {
            "num_envs, rollout_steps, obs_width or obs_height": frames * pixels,
            "channels, kernels, dense_size, obs_width or obs_height": weights * _PER_WEIGHT,
            "num_envs, rollout_steps or channels, or raise minibatches": batch * features * _FLOAT,
            "hindsight_frames, num_envs or max_steps": kept * pixels,
        }
    )
