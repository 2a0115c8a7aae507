"""lilGym as a task for PPO: stop forcing, the judge's loss, and scoring."""

import functools
import random
from typing import Any

import gymnasium as gym
import numpy as np
import pandas as pd
import torch
from torch import Tensor

from sgnrelated.lilgym.data import SPLITS, examples, flipped
from sgnrelated.lilgym.networks import C3Bert, ItemNetwork, repertoire
from sgnrelated.lilgym.pictures import ACTIONS, FIRST_REMOVE, IMAGE_SHAPE, STOP
from sgnrelated.lilgym.reading import read
from sgnrelated.lilgym.settings import EXPERIMENTS, PRESETS, LilGymSettings
from sgnrelated.task import Reading, RelatedAgent, RelatedTask, play_out
from sgnutils.checked import require_memory
from sgnutils.models.pretrained import bert_vectors
from sgnutils.rl.protocols import ExtraLoss, Tensors
from sgnutils.rl.rollout import Rollout

_LOWEST_LOG_PROB = -50  # which caps the log of PPO's ratio at 50, as in the paper
_bert_vectors: dict[str, np.ndarray] = {}


def _bert(sentences: list[str]) -> np.ndarray:
    if new := sorted(set(sentences) - _bert_vectors.keys()):
        _bert_vectors.update(zip(new, bert_vectors(new).numpy(), strict=True))
    return np.stack([_bert_vectors[sentence] for sentence in sentences])


class _InvalidIsFinal(gym.vector.VectorWrapper):
    """Nothing can follow an invalid edit, so the learner must not add a value for its state."""

    def step(self, actions: Any) -> Any:
        observation, reward, terminated, truncated, info = self.env.step(actions)
        if truncated.any():
            terminated |= truncated & (info["final_info"]["outcome"] == "invalid")
        return observation, reward, terminated, truncated, info


class Stopping(ExtraLoss):
    """Only a stop is ever paid, so a paid step was a stop, whatever the agent chose."""

    def __init__(self, model: Any, settings: LilGymSettings) -> None:
        super().__init__()
        self._predict, self._settings = model.judge, settings

    @torch.no_grad()
    def see(self, rollout: Rollout, progress: float) -> dict[str, float]:
        if (forced := (rollout.reward > 0) & (rollout.action != STOP)).any():
            logits, _ = self._predict({k: part[forced] for k, part in rollout.observation.items()})
            rollout.action[forced] = STOP
            rollout.log_prob[forced] = logits[:, STOP].clamp(min=_LOWEST_LOG_PROB)
        return {}

    def forward(self, outputs: Any, batch: Tensors) -> Tensors:
        """With stop forcing, every unpaid step also shows that the target was not met."""
        if not self._settings.judge_weight:
            return {}
        stop = outputs.logits[..., STOP]
        right = torch.where(batch["reward"] > 0, stop, (-stop.clamp(max=-1e-7).expm1()).log())
        known = (batch["action"] == STOP) | self._settings.stop_forcing
        return {"judge_loss": -self._settings.judge_weight * (right * known).mean()}


class LilGym(RelatedTask):
    name, settings_type, presets, splits = "lilgym", LilGymSettings, PRESETS, SPLITS
    experiments, agents_folder = EXPERIMENTS, "lilgym/agents"
    outcomes = ("success", "wrong_stop", "invalid", "timeout")

    def environment(self, settings: LilGymSettings, split: str) -> tuple[str, dict[str, Any]]:
        start = {"scratch": "Scratch", "flipit": "FlipIt"}[settings.start]
        return f"LilGym-{settings.look.title()}{start}-v0", {"split": split}

    def tested_on(self, settings: LilGymSettings) -> str:
        return f"{settings.look}-{settings.start}"

    def make_envs(self, settings: LilGymSettings, n: int) -> Any:
        each = np.prod(IMAGE_SHAPE) if settings.network == "c3-bert" else 4 * ACTIONS[settings.look]
        require_memory({"num_envs or rollout_steps": n * settings.rollout_steps * int(each)})
        if settings.network == "c3-bert" and not settings.blind:  # BERT is faster on all at once
            _bert([e.sentence for e in examples(settings.look, settings.start, "train").values()])
        name, arguments = self.environment(settings, "train")
        envs = gym.make_vec(name, n, stop_forcing=settings.stop_forcing, **arguments)
        actions = repertoire(settings.network, settings.look)
        reader = functools.partial(self.read, settings=settings)
        return Reading(_InvalidIsFinal(envs), reader, actions)

    def network(self, settings: LilGymSettings, saved: Any = None) -> Any:
        ours = settings.network == "items"
        return ItemNetwork(settings.look, settings.width) if ours else C3Bert(settings.look)

    def extra_loss(self, model: Any, envs: Any, settings: LilGymSettings) -> Stopping:
        return Stopping(model, settings)

    def read(self, batch: Any, settings: LilGymSettings, model: Any = None) -> Any:
        if (shape := batch["image"].shape[1:]) != IMAGE_SHAPE:
            raise ValueError(f"this agent takes images of shape {IMAGE_SHAPE}, not {shape}")
        sentences = (
            [""] * len(batch["target"]) if settings.blind else list(map(str, batch["sentence"]))
        )
        if settings.network == "items":
            return read(batch | {"sentence": sentences}, settings.look, settings.renaming)
        return batch | {"sentence": _bert(sentences)}

    def choose(self, model: Any, inputs: Any, settings: LilGymSettings, rng: Any) -> np.ndarray:
        """As in the released evaluation: the likeliest kind of action, then its likeliest form."""
        logits: Tensor = model.judge({name: part[:, 0] for name, part in inputs.items()})[0].cpu()
        actions = repertoire(settings.network, settings.look)
        firsts = torch.tensor(actions.searchsorted([STOP, 1, FIRST_REMOVE[settings.look]]))
        kinds = logits.tensor_split(firsts[1:], dim=1)
        kind = torch.stack([part.logsumexp(dim=1) for part in kinds]).argmax(dim=0)
        best = torch.stack([part.argmax(dim=1) for part in kinds])
        return actions[(firsts[kind] + best.gather(0, kind[None])[0]).numpy()]

    def play(self, agent: Any, split: str, most: int | None = None) -> pd.DataFrame:
        """Each example once."""
        look, start = agent.settings.look, agent.settings.start
        chosen = dict(list(examples(look, start, split).items())[:most])
        if (start, split) == ("flipit", "train"):
            chosen = {key: flipped(e, look, random.Random(key)) for key, e in chosen.items()}
        name, arguments = self.environment(agent.settings, split)
        envs = gym.make_vec(name, len(chosen), **arguments)
        observation, _ = envs.reset(options={"example": list(chosen.values())})
        trained = {example.sentence for example in examples(look, start, "train").values()}
        about = [(k, e.kind, e.target, e.sentence not in trained) for k, e in chosen.items()]
        rows = pd.DataFrame(about, columns=["example", "kind", "target", "new_sentence"])
        return rows.join(play_out(envs, observation, lambda seen, _: agent.act_batch(seen)))

    def validate(self, model: Any, settings: LilGymSettings) -> dict[str, float]:
        rows = self.play(RelatedAgent(settings, model), "dev", settings.validation_episodes)
        return {
            "success": rows.success.mean(),
            "new_sentences": rows.success[rows.new_sentence].mean(),
        }
