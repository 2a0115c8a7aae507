"""The losses that need labels. Their heads are used in training only."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from sgnutils import parts
from sgnutils.models.alfred import AnyPolicy
from sgnutils.models.policy import Outputs
from sgnutils.task.room import COLORS, SHAPES
from sgnutils.training.labels import GOAL_FACTS, MEASURES
from sgnutils.training.settings import Settings

_COLUMN_FACTS = [len(COLORS) + 1, len(SHAPES), 1, MEASURES]  # the extra colour is "no object"


def _mean_where(losses: Tensor, counted: Tensor) -> Tensor:
    return (losses * counted).sum() / counted.sum().clamp(min=1)


class AuxiliaryLosses(nn.Module):
    def __init__(self, policy: AnyPolicy, settings: Settings) -> None:
        super().__init__()
        self.settings = settings
        if parts.is_own(settings.architecture):  # it can only imitate, which needs no head
            return
        self.column_head = nn.Linear(policy.fused_shape[0], sum(_COLUMN_FACTS))
        self.goal_head = nn.Linear(policy.state_size, GOAL_FACTS)
        if settings.progress_weight:
            self.progress_head = nn.Linear(policy.state_size, 1)

    def forward(
        self, outputs: Outputs, labels: dict[str, Tensor], imitation_weight: float
    ) -> Tensor:
        return torch.stack([*self._terms(outputs, labels, imitation_weight).values()]).sum()

    def _terms(
        self, outputs: Outputs, labels: dict[str, Tensor], imitation_weight: float
    ) -> dict[str, Tensor]:
        labels = {name: label.flatten(0, 1) for name, label in labels.items()}
        imitation = F.cross_entropy(outputs.logits.flatten(0, 1), labels["action"].long())
        terms = {"imitation_loss": imitation_weight * imitation}
        if weight := self.settings.perception_weight:
            terms["perception_loss"] = weight * self._perception(outputs, labels)
        if weight := self.settings.goal_weight:
            guess = self.goal_head(outputs.state.flatten(0, 1))
            errors = F.smooth_l1_loss(guess, labels["goal"], reduction="none", beta=0.2)
            terms["goal_loss"] = weight * _mean_where(errors.mean(dim=1), labels["goal_known"])
        if weight := self.settings.progress_weight:
            guess = self.progress_head(outputs.state).flatten().sigmoid()
            terms["progress_loss"] = weight * F.mse_loss(guess, labels["progress"])
        return terms

    def _perception(self, outputs: Outputs, labels: dict[str, Tensor]) -> Tensor:
        # Classes go on axis 1, where torch's softmax is several times faster.
        facts = self.column_head(outputs.columns).transpose(1, 2).contiguous()
        color, shape, candidate, measures = facts.split(_COLUMN_FACTS, dim=1)
        of_objects = (
            F.cross_entropy(shape, labels["shape"], reduction="none")
            + F.binary_cross_entropy_with_logits(
                candidate[:, 0], labels["candidate"].float(), reduction="none"
            )
            + F.smooth_l1_loss(
                measures, labels["measures"].transpose(1, 2), reduction="none", beta=0.2
            ).mean(dim=1)
        )
        loss = F.cross_entropy(color, labels["color"]) + _mean_where(
            of_objects, labels["color"] < len(COLORS)
        )
        if outputs.focus is not None:
            loss = loss + 0.5 * F.cross_entropy(outputs.focus, labels["focus"])
        return loss
