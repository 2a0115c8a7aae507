"""Recurrent PPO with generalised advantage estimation. Read it from top to bottom."""

from collections import defaultdict
from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn.utils import clip_grad_norm_

from sgnutils.models.alfred import AnyPolicy
from sgnutils.models.policy import Inputs, Outputs
from sgnutils.training.rollout import Rollout
from sgnutils.training.settings import Settings

ExtraLoss = Callable[[Outputs, dict[str, Tensor]], Tensor]


def advantages(
    reward: Tensor,
    value: Tensor,
    next_value: Tensor,
    ended: Tensor,
    gamma: float,
    gae_lambda: float,
) -> Tensor:
    """How much better each step turned out than the critic expected. All tensors are [B, T]."""
    surprise = reward + gamma * next_value - value
    advantage = torch.zeros_like(surprise)
    later = torch.zeros_like(surprise[:, 0])
    for t in reversed(range(surprise.shape[1])):
        # Later surprises count too, but none from beyond the end of the episode.
        later = surprise[:, t] + gamma * gae_lambda * later * ~ended[:, t]
        advantage[:, t] = later
    return advantage


def clipped_loss(ratio: Tensor, advantage: Tensor, clip_range: float) -> Tensor:
    """The paper's equation 2, negated: nothing is gained by moving a probability too far."""
    clipped = ratio.clamp(1 - clip_range, 1 + clip_range)
    return -torch.minimum(ratio * advantage, clipped * advantage).mean()


def update(
    policy: AnyPolicy,
    optimizer: torch.optim.Optimizer,
    rollout: Rollout,
    settings: Settings,
    extra_loss: ExtraLoss | None = None,
    policy_weight: float = 1.0,
) -> dict[str, float]:
    """Learn from one rollout, and return averages for the log.

    The last two arguments serve imitation and the tuned recipe, and not the paper's method.
    """
    steps = rollout.reward, rollout.value, rollout.next_value, rollout.ended
    advantage = advantages(*steps, settings.gamma, settings.gae_lambda)
    returns = advantage + rollout.value
    explained_variance = 1 - advantage.var(correction=0) / (returns.var(correction=0) + 1e-8)
    advantage = (advantage - advantage.mean()) / (advantage.std(correction=0) + 1e-8)
    parameters = [weight for group in optimizer.param_groups for weight in group["params"]]
    log = defaultdict(list, explained_variance=[explained_variance])

    for _ in range(settings.epochs):
        # A minibatch takes whole rooms, so that the memory can be replayed in order.
        for rooms in torch.randperm(len(advantage)).tensor_split(settings.minibatches):
            rooms = rooms.to(advantage.device)
            inputs = Inputs(*(part.index_select(0, rooms) for part in rollout.inputs))
            outputs = policy(inputs, rollout.memory[rooms])
            choice = torch.distributions.Categorical(logits=outputs.logits, validate_args=False)
            log_ratio = choice.log_prob(rollout.action[rooms]) - rollout.log_prob[rooms]
            ratio = log_ratio.exp()

            policy_loss = clipped_loss(ratio, advantage[rooms], settings.clip_range)
            value_loss = (outputs.value - returns[rooms]).square().mean()
            entropy = choice.entropy().mean()
            loss = (
                policy_weight * policy_loss
                + settings.value_weight * value_loss
                - settings.entropy_weight * entropy
            )
            if extra_loss:
                labels = {name: label[rooms] for name, label in rollout.labels.items()}
                loss = loss + extra_loss(outputs, labels)

            optimizer.zero_grad()
            loss.backward()
            if not clip_grad_norm_(parameters, settings.max_grad_norm, foreach=True).isfinite():
                raise FloatingPointError("the loss or its gradient is not finite")
            optimizer.step()

            log["policy_loss"].append(policy_loss.detach())
            log["value_loss"].append(value_loss.detach())
            log["entropy"].append(entropy.detach())
            log["kl"].append((ratio - 1 - log_ratio).mean().detach())
            log["clip_fraction"].append(((ratio - 1).abs() > settings.clip_range).float().mean())
    return {name: torch.stack(values).mean().item() for name, values in log.items()}
