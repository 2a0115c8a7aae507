"""Recurrent PPO with generalised advantage estimation. Read it from top to bottom."""

from collections import defaultdict

import torch
from torch import Tensor
from torch.nn.utils import clip_grad_norm_

from sgnutils.rl.protocols import ExtraLoss, Model
from sgnutils.rl.rollout import Rollout, mask_logits
from sgnutils.rl.settings import PPOSettings


def advantages(
    reward: Tensor,
    value: Tensor,
    next_value: Tensor,
    ended: Tensor,
    gamma: float,
    gae_lambda: float,
) -> Tensor:
    """How much better each step turned out than the critic expected. All tensors are [B, T]."""
    td_error = reward + gamma * next_value - value
    advantage = torch.zeros_like(td_error)
    later = torch.zeros_like(td_error[:, 0])
    for t in reversed(range(td_error.shape[1])):
        # Later TD errors count too, but none from beyond the end of the episode.
        later = td_error[:, t] + gamma * gae_lambda * later * ~ended[:, t]
        advantage[:, t] = later
    return advantage


def clipped_loss(ratio: Tensor, advantage: Tensor, clip_range: float) -> Tensor:
    """PPO's objective, negated: nothing is gained by moving a probability too far."""
    clipped = ratio.clamp(1 - clip_range, 1 + clip_range)
    return -torch.minimum(ratio * advantage, clipped * advantage).mean()


def gradient_step(loss: Tensor, optimizer: torch.optim.Optimizer, max_grad_norm: float) -> None:
    """One gradient step."""
    parameters = [weight for group in optimizer.param_groups for weight in group["params"]]
    optimizer.zero_grad()
    loss.backward()
    if not clip_grad_norm_(parameters, max_grad_norm).isfinite():
        raise FloatingPointError("the loss or its gradient is not finite")
    optimizer.step()


def update(
    policy: Model,
    optimizer: torch.optim.Optimizer,
    rollout: Rollout,
    settings: PPOSettings,
    extra_loss: ExtraLoss | None = None,
    policy_weight: float = 1.0,
) -> dict[str, float]:
    """Learn from one rollout, and return the mean of each loss term and diagnostic."""
    steps = rollout.reward, rollout.value, rollout.next_value, rollout.done
    advantage = advantages(*steps, settings.gamma, settings.gae_lambda)
    returns = advantage + rollout.value
    explained_variance = 1 - advantage.var(correction=0) / (returns.var(correction=0) + 1e-8)
    advantage = (advantage - advantage.mean()) / (advantage.std(correction=0) + 1e-8)
    log = defaultdict(list, explained_variance=[explained_variance])

    for _ in range(settings.epochs):
        # A minibatch takes whole environments, so that the memory can be replayed in order.
        for envs in torch.randperm(len(advantage)).tensor_split(settings.minibatches):
            envs = envs.to(advantage.device)
            batch = rollout.minibatch(envs)
            observation = {name: batch[name] for name in rollout.observation}
            outputs = policy(observation, batch["first"], rollout.memory[envs])
            logits = mask_logits(outputs.logits, observation)
            choice = torch.distributions.Categorical(logits=logits, validate_args=False)
            log_ratio = choice.log_prob(rollout.action[envs]) - rollout.log_prob[envs]
            ratio = log_ratio.exp()

            policy_loss = clipped_loss(ratio, advantage[envs], settings.clip_range)
            value_loss = (outputs.value - returns[envs]).square().mean()
            entropy = choice.entropy().mean()
            extra = extra_loss(outputs, batch) if extra_loss else {}
            loss = (
                policy_weight * policy_loss
                + settings.value_weight * value_loss
                - settings.entropy_weight * entropy
                + sum(extra.values())
            )

            gradient_step(loss, optimizer, settings.max_grad_norm)

            terms = {"policy_loss": policy_loss, "value_loss": value_loss, "entropy": entropy}
            terms["kl"] = (ratio - 1 - log_ratio).mean()
            terms["clip_fraction"] = ((ratio - 1).abs() > settings.clip_range).float().mean()
            for name, term in (terms | extra).items():
                log[name].append(term.detach())
    return {name: torch.stack(values).mean().item() for name, values in log.items()}
