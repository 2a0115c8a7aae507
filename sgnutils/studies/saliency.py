"""A trained policy's gates by word, and occlusion saliency: the pixels that it relies on."""

from collections.abc import Iterator, Sequence

import matplotlib as mpl
import numpy as np
import pandas as pd
import seaborn as sns
import torch

from sgnutils.display import style
from sgnutils.display.figures import Request
from sgnutils.display.outputs import Output
from sgnutils.display.style import Picture
from sgnutils.files import DATA
from sgnutils.models.odometer import Odometer
from sgnutils.models.paper import GatedAttention
from sgnutils.rl.rollout import one_step
from sgnutils.studies.replication import best_checkpoint, plain_name
from sgnutils.task.episodes import Episode
from sgnutils.task.grammar import INSTRUCTIONS, SUPERLATIVES, Instruction
from sgnutils.task.render import make_renderer
from sgnutils.task.room import COLORS, SHAPES, Pose, Thing
from sgnutils.task.world import World
from sgnutils.training.agent import load_agent
from sgnutils.training.room_agent import RoomAgent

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
def gates_by_word(agent: RoomAgent) -> pd.DataFrame:
    """The mean gates of the sentences with each word, minus the mean gates of all sentences."""
    if agent.settings.architecture != "gated":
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


@mpl.rc_context(style.PRINT)
def plot_gates(agents: dict[str, RoomAgent], width: float = style.TEXT) -> Picture:
    """Feature maps are sorted by the word that opens them most."""
    panels = style.panels(len(agents), width, 1.95, least=3)
    for axes, (name, agent) in zip(panels, agents.items(), strict=True):
        shifts = gates_by_word(agent)
        shifts = shifts[np.argsort(shifts.to_numpy().argmax(axis=0), kind="stable")]
        bar = {"label": "change of the gate"}
        look = {"cmap": "vlag", "center": 0, "xticklabels": False, "yticklabels": True}
        sns.heatmap(shifts, ax=axes, cbar_kws=bar, **look)
        axes.set_title(style.wrapped(plain_name(name), 36), parse_math=False)
        axes.set(xlabel="feature map", ylabel="word")
    return panels[0].figure


@torch.no_grad()
def reliance(agent: RoomAgent, episode: Episode) -> tuple[np.ndarray, np.ndarray]:
    """The first view, and for each pixel how far the agent's state moves when it is erased.

    A square of the empty room slides over the view. The state is what the actor and critic read.
    """
    if agent.tracker:
        raise ValueError("this agent acts on a list of objects: watch() draws that list")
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
    inputs = one_step(observation | {"odometry": Odometer(settings, count).read()}, agent.device)
    first = torch.ones(count, 1, dtype=torch.bool, device=agent.device)
    state = agent.policy(inputs, first, agent.policy.blank_memory(count)).state[:, 0]
    moved = (state[1:] - state[0]).norm(dim=1).cpu().numpy()
    return view, np.tensordot(moved, squares, 1) / squares.sum(axis=0)


@mpl.rc_context(style.PRINT)
def plot_reliance(
    agents: dict[str, RoomAgent], episodes: Sequence[Episode], width: float = style.TEXT
) -> Picture:
    """Occlusion saliency for each agent and episode. Each map is scaled to its own peak."""
    names = ["first view", *(plain_name(name).replace(", ", ",\n") for name in agents)]
    phrases = [str(episode.instruction).removeprefix("go to the ") for episode in episodes]
    turned = style.is_narrow(width)
    down, across = (phrases, names) if turned else (names, phrases)
    figure = style.sheet(width, 0.9 + 0.72 * len(down) * (width - 0.4) / len(across))
    grid = figure.subplots(len(down), len(across), squeeze=False)
    top, *others = grid.T if turned else grid
    for panels, agent in zip(others, agents.values(), strict=True):
        for above, axes, episode in zip(top, panels, episodes, strict=True):
            view, heat = reliance(agent, episode)
            above.imshow(view)
            saliency = axes.imshow(heat / (heat.max() or 1), cmap="magma", vmin=0, vmax=1)
            axes.imshow(view, alpha=0.25)
    for axes in grid.flat:
        axes.set(xticks=[], yticks=[])
    for axes, name in zip(grid[0], across, strict=True):
        axes.set_title(style.wrapped(name, 16), parse_math=False)
    for axes, name in zip(grid[:, 0], down, strict=True):
        axes.set_ylabel(style.wrapped(name, 14 - 4 * turned), parse_math=False)
    label = "occlusion saliency (share of each map's peak)"
    figure.colorbar(saliency, ax=grid, location="bottom", aspect=12 * width, pad=0.02, label=label)
    return figure


def figures(request: Request) -> Iterator[Output]:
    def shipped(*names: str) -> dict[str, RoomAgent]:
        return {name: load_agent(best_checkpoint(name, DATA)) for name in names}

    yield "gates", plot_gates(shipped("paper-224", "hindsight-easy-dense"), request.width)
    small = shipped("hindsight-easy-dense", "paper-easy-dense")
    yield "reliance", plot_reliance(small, example_episodes(), request.width)
