"""A trained policy's gates by word, and occlusion saliency: the pixels that it relies on."""

from collections.abc import Sequence

import matplotlib as mpl
import numpy as np
import pandas as pd
import seaborn as sns
import torch

from sgnutils.analysis.display.rooms import draw_view
from sgnutils.analysis.display.style import STYLE, Picture
from sgnutils.models.fusion import GatedAttention
from sgnutils.models.odometer import Odometer
from sgnutils.models.policy import Policy
from sgnutils.task.episode import Episode
from sgnutils.task.grammar import INSTRUCTIONS, SUPERLATIVES, Instruction
from sgnutils.task.render import make_renderer
from sgnutils.task.room import COLORS, SHAPES, Pose, Thing
from sgnutils.task.world import World
from sgnutils.training.agent import Agent
from sgnutils.training.rollout import one_step

_PATCHES_ACROSS = 10
_EXAMPLE_OBJECTS = (
    Thing("box", "red", 0.75, 8.0, 1.85),
    Thing("ball", "blue", 1.25, 8.0, 3.95),
    Thing("cone", "green", 2.0, 8.0, 6.05),
    Thing("box", "red", 1.5, 8.0, 8.15),
)
_EXAMPLE_PHRASES = ("blue object", "cone", "tallest red box", "shortest red box", "closest box")


def example_episodes(phrases: Sequence[str] = _EXAMPLE_PHRASES) -> list[Episode]:
    """One Easy room, under several instructions."""
    room = Episode(Instruction(shape="cone"), Pose(1.0, 4.2), _EXAMPLE_OBJECTS, target=2)
    return [room.with_instruction(phrase) for phrase in phrases]


@torch.no_grad()
def gates_by_word(agent: Agent) -> pd.DataFrame:
    """The mean gates of the sentences with each word, minus the mean gates of all sentences."""
    if not isinstance(agent.policy, Policy):
        raise ValueError(f"this agent has no gates: it is {agent.settings.architecture}")
    if not isinstance(agent.policy.gate, GatedAttention):
        raise ValueError(f"this agent has no gates: its fusion is {agent.settings.fusion}")
    tokens = torch.tensor([i.tokens() for i in INSTRUCTIONS], device=agent.device)
    gates = pd.DataFrame(agent.policy.gate.gates(agent.policy.language(tokens)).cpu().numpy())
    shifts = {
        word: gates[[word in str(i).split() for i in INSTRUCTIONS]].mean() - gates.mean()
        for word in (*COLORS, *SHAPES, *SUPERLATIVES)
    }
    return pd.DataFrame(shifts).T


@mpl.rc_context(STYLE)
def plot_gates(agents: dict[str, Agent]) -> Picture:
    """Feature maps are sorted by the word that opens them most."""
    figure = Picture(figsize=(9, 0.3 + 2.6 * len(agents)))
    panels = figure.subplots(len(agents), squeeze=False)[:, 0]
    for axes, (name, agent) in zip(panels, agents.items(), strict=True):
        shifts = gates_by_word(agent)
        shifts = shifts[np.argsort(shifts.to_numpy().argmax(axis=0), kind="stable")]
        bar = {"label": "change of the gate"}
        look = {"cmap": "vlag", "center": 0, "xticklabels": False, "yticklabels": True}
        sns.heatmap(shifts, ax=axes, cbar_kws=bar, **look)
        axes.set_title(name, parse_math=False)
    panels[-1].set_xlabel("feature map")
    return figure


@torch.no_grad()
def reliance(agent: Agent, episode: Episode) -> tuple[np.ndarray, np.ndarray]:
    """The first view, and for each pixel how far the agent's state moves when it is erased.

    A square of the empty room slides over the view. The state is what the actor and critic read.
    """
    settings, room = agent.settings, np.array([0])
    world, renderer = World.of(settings, [episode]), make_renderer("fast", settings)
    view = renderer.render(world, room)[0][0]
    world.count[0] = 0
    empty = renderer.render(world, room)[0][0]

    height, width = view.shape[:2]
    side = max(width // _PATCHES_ACROSS, 1)
    stride = max(side // 4, 1)
    down, across = (
        abs(np.arange(size) + 0.5 - np.arange(0, size + 1, stride)[:, None]) < (side + 1) // 2
        for size in (height, width)
    )
    squares = (down[:, None, :, None] & across[None, :, None, :]).reshape(-1, height, width)
    images = np.concatenate([view[None], np.where(squares[..., None], empty, view)])

    count = len(images)
    observation = {
        "image": images,
        "instruction": np.tile(episode.instruction.tokens(settings.vocabulary), (count, 1)),
    }
    inputs = one_step(
        observation, Odometer(settings, count).read(), np.ones(count, bool), agent.device
    )
    state = agent.policy(inputs, agent.policy.blank_memory(count)).state[:, 0]
    moved = (state[1:] - state[0]).norm(dim=1).cpu().numpy()
    return view, np.tensordot(moved, squares, 1) / squares.sum(axis=0)


@mpl.rc_context(STYLE)
def plot_reliance(agents: dict[str, Agent], episodes: Sequence[Episode]) -> Picture:
    """One row an agent, and one column an episode. Each map is scaled to its own peak."""
    figure = Picture(figsize=(1.9 * len(episodes), 0.3 + 1.45 * (len(agents) + 1)))
    top, *grid = figure.subplots(len(agents) + 1, len(episodes), squeeze=False)
    for panels, (name, agent) in zip(grid, agents.items(), strict=True):
        for above, axes, episode in zip(top, panels, episodes, strict=True):
            view, heat = reliance(agent, episode)
            draw_view(above, view, str(episode.instruction).removeprefix("go to the "))
            axes.imshow(heat, cmap="magma", vmin=0)
            axes.imshow(view, alpha=0.25)
            axes.set(xticks=[], yticks=[])
        panels[0].set_ylabel(name, parse_math=False)
    return figure
