"""A short solution to the assignment: the location loss, on the present rollout alone."""

import torch
from torch.nn import functional as F

from sgnutils import rl
from sgnutils.training.hindsight import column_mask, touched_place


class LookBack(rl.ExtraLoss):
    def __init__(self, model, envs, settings):
        super().__init__()
        self.settings = settings

    def forward(self, outputs, batch):
        odometry, done = batch["odometry"], batch["done"]
        # For each step, the step on which its episode ends, if that is in this rollout.
        steps = torch.arange(done.shape[1]).expand_as(done)
        end = torch.where(done, steps, steps[:, -1:]).flip(1).cummin(dim=1).values.flip(1)
        last = odometry.gather(1, end[:, :, None].expand_as(odometry))
        place = touched_place(odometry, last).flatten()
        touched = (done.gather(1, end) & (end - steps < self.settings.max_steps - 1)).flatten()
        usable = touched & (place.real > 1.4) & (place.angle().abs() < 0.65)
        if not usable.any():
            return {}
        attention = outputs.focus.softmax(dim=1)[:, :-1]
        inside = (attention * column_mask(place, attention.shape[1], self.settings)).sum(dim=1)
        won = (batch["reward"].gather(1, end) > 0.5).flatten().float()
        return {"look_back": F.binary_cross_entropy(inside.clamp(1e-3, 0.999)[usable], won[usable])}


CHANGES = {"extra_loss": LookBack, "num_envs": 64, "rollout_steps": 32}
