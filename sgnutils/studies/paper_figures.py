"""The paper's Figures 1 to 3, with its own panels and symbols."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import matplotlib as mpl
import numpy as np
import torch
from matplotlib.axes import Axes
from matplotlib.patches import Circle, Rectangle

from sgnutils.display import style
from sgnutils.display.figures import Request
from sgnutils.display.outputs import Output
from sgnutils.display.rooms import first_masks, first_views
from sgnutils.display.style import Picture
from sgnutils.files import DATA
from sgnutils.models.paper import PaperNetwork
from sgnutils.rl.rollout import one_step
from sgnutils.studies.replication import best_checkpoint
from sgnutils.task.episodes import Episode, load_episodes
from sgnutils.task.settings import TaskSettings
from sgnutils.task.toys import CIRCLE, Lines, Shapes, margins
from sgnutils.task.world import ACTIONS
from sgnutils.training.agent import load_agent
from sgnutils.training.room_agent import RoomAgent

_COLUMN = style.WIDTHS["column"]
_ARROW: dict[str, Any] = {"arrowstyle": "-|>", "color": "black", "lw": 0.8, "mutation_scale": 7}


def _two_panels(height: float, images: Sequence[np.ndarray], labels: Sequence[str]) -> list[Axes]:
    panels = list(style.sheet(_COLUMN, height).subplots(1, 2))
    for axes, image, label in zip(panels, images, labels, strict=True):
        axes.imshow(image, cmap="gray")
        axes.set(xlabel=label, xticks=[], yticks=[])
        axes.spines[:].set_visible(False)
    return panels


@mpl.rc_context(style.PRINT)
def figure1() -> Picture:
    """One image of each toy data set. The largest shape is a ball, as in the paper."""
    rng = np.random.default_rng(0)
    lines, shapes = Lines.generate(20, rng), Shapes.generate(20, rng)
    is_ball = shapes.sides[np.arange(20), shapes.size.argmax(axis=1)] == CIRCLE
    clearest = margins(lines.size).argmax(), np.where(is_ball, margins(shapes.size), 0).argmax()
    images = lines.images(np.array(clearest[:1]))[0], shapes.images(np.array(clearest[1:]))[0]
    return _two_panels(1.8, images, ["Tallest line", "Largest ball"])[0].figure  # type: ignore[return-value]


def _in_plain_view(room: Episode) -> dict[int, int]:
    """The pixels of each object that the first view shows whole, and well away from its edges."""
    alone = [replace(room, objects=(thing,), target=0) for thing in room.objects]
    mask, *each = first_masks([room, *alone])
    cut = {*mask[:, :10].flat, *mask[:, -10:].flat, *mask[-1]}  # a square view lacks these columns
    sizes = [((mask == i).sum(), (own == 0).sum()) for i, own in enumerate(each)]
    return {
        i: shown for i, (shown, whole) in enumerate(sizes) if shown == whole > 0 and i not in cut
    }


def example_room(rooms: str) -> Episode:
    """A test room with a clearly tallest target, which looks largest, and its rivals in view."""

    def clarity(room: Episode) -> tuple[bool, int, int]:
        shown = _in_plain_view(room)
        target, *rivals = (
            shown.get(i, 0) for i in room.instruction.candidates(room.objects, room.agent)
        )
        colors = {room.objects[i].color for i in shown} - {"gray"}
        return all(rivals) and target == max(shown.values()), len(shown), len(colors)

    clear = (
        room
        for room in load_episodes(f"{rooms}-test-superlative")
        if room.instruction.superlative == "tallest"
        and room.instruction.margin(room.objects, room.agent) >= 0.25
        and room.objects[room.target].color != "gray"  # as the walls are
    )
    return max(clear, key=clarity)


@mpl.rc_context(style.PRINT)
def figure2() -> Picture:
    """The first view of an Easy and of a Hard room, with an arrow on the target."""
    rooms, zoom = [example_room("easy"), example_room("hard-margin0")], 6
    views = first_views(rooms, TaskSettings(obs_width=80 * zoom, obs_height=60 * zoom))
    panels = _two_panels(1.65, list(views), ["(a) Easy", "(b) Hard"])
    for axes, room, mask in zip(panels, rooms, first_masks(rooms), strict=True):
        rows, columns = np.nonzero(mask == room.target)
        x, top = zoom * (columns.mean() + 0.5), zoom * rows.min()
        arrow = _ARROW | {"color": "white", "lw": 1.5, "mutation_scale": 10}
        axes.annotate("", (x, top), (x, top - 13 * zoom), arrowprops=arrow)
        axes.set_title(str(room.instruction), size=7)
    return panels[0].figure  # type: ignore[return-value]


@torch.no_grad()
def first_step(agent: RoomAgent, episode: Episode) -> dict[str, np.ndarray]:
    """What passes through the paper's network on an episode's first step."""
    if not isinstance(network := agent.policy, PaperNetwork):
        raise ValueError("this is not the paper's network: plot_network draws any other")
    image = first_views([episode], agent.settings)
    tokens = np.array([episode.instruction.tokens(agent.settings.vocabulary)])
    seen = one_step({"image": image, "instruction": tokens}, agent.device)
    maps, sentence = network.vision(seen["image"][0]), network.language(seen["instruction"][0])
    first = torch.ones(1, 1, dtype=torch.bool, device=agent.device)
    outputs = network(seen, first, network.blank_memory(1))
    found = {
        "maps": maps,
        "gates": network.gate.gates(sentence),
        "gated": network.gate(maps, sentence),
    }
    found["actions"] = outputs.logits[0].softmax(dim=1)
    return {"image": image[0]} | {name: part[0].cpu().numpy() for name, part in found.items()}


# Each part's centre in inches, from the top left: across the text, and down a column.
_PLACES = {
    "image": ((0.47, 0.72), (0.6, 0.62)),
    "f": ((1.47, 0.72), (0.6, 1.38)),
    "maps": ((2.47, 0.72), (0.6, 2.16)),
    "product": ((3.5, 0.72), (1.62, 2.16)),
    "gated": ((4.2, 0.72), (1.62, 3.0)),
    "fc": ((4.9, 0.72), (1.62, 3.72)),
    "GRU": ((5.46, 0.72), (1.62, 4.2)),
    "past": ((5.46, 0.17), (0.6, 3.72)),
    "actions": ((6.31, 0.72), (2.7, 4.05)),
    "value": ((6.31, 1.85), (0.6, 4.45)),
    "L": ((0.4, 1.85), (1.75, 0.32)),
    "g": ((1.45, 1.85), (2.7, 0.32)),
    "gates": ((2.5, 1.85), (2.7, 1.08)),
    "expanded": ((3.5, 1.85), (2.7, 2.16)),
}
_PATHS = (
    "image f maps product gated fc GRU actions",
    "L g gates expanded product",
    "past GRU value",
)
_BOXES = {
    "f": "$f(I_t, \\theta_{conv})$\nconvolutions",
    "g": "$g(L, \\theta_{GRU})$,\nlinear, sigmoid",
    "fc": "$fc$",
    "GRU": "GRU\n$h_t$",
    "value": "value\nestimate",
}
_SIDE = 0.8  # inches, of each picture


def _mosaic(maps: np.ndarray) -> np.ndarray:
    """Four maps as two rows of two, with a white line between."""
    framed = np.pad(maps, ((0, 0), (0, 1), (0, 1)), constant_values=np.nan)
    return np.block([[framed[0], framed[1]], [framed[2], framed[3]]])[:-1, :-1]


@mpl.rc_context(style.PRINT)
def figure3(agent: RoomAgent, episode: Episode | None = None, width: float = style.TEXT) -> Picture:
    """The paper's network at work. Of its eight most active feature maps, it shows the two whose
    gates are most open (above), and the two whose gates are most closed (below)."""
    episode = episode or example_room("easy")
    seen, narrow = first_step(agent, episode), style.is_narrow(width)
    active = np.argsort(-seen["maps"].max(axis=(1, 2)))[:8]
    shown = active[np.argsort(-seen["gates"][active])][[0, 1, -2, -1]]
    maps, gates = seen["maps"][shown], seen["gates"][shown, None, None]
    peaks = maps.max(axis=(1, 2), keepdims=True) + 1e-9

    across, down = (_COLUMN, 4.75) if narrow else (style.TEXT, 2.5)
    figure = style.sheet(width, down * width / across)
    figure.set_layout_engine("none")
    page = figure.add_axes((0, 0, 1, 1), xlim=(0, across), ylim=(down, 0))
    page.set_axis_off()
    at = {name: places[narrow] for name, places in _PLACES.items()}
    outlines: dict[str, Any] = {}

    def panel(name: str, symbol: str, height: float = _SIDE) -> Axes:
        x, y = at[name]
        corner = x - _SIDE / 2, y - height / 2
        axes = page.inset_axes((*corner, _SIDE, height), transform=page.transData)
        axes.set(xticks=[], yticks=[])
        axes.spines[:].set(visible=True, linewidth=0.5)
        outlines[name] = page.add_patch(Rectangle(corner, _SIDE, height, fill=False, lw=0))
        # In a column the arrows come from above, so each symbol stands to their left.
        page.text(corner[0], corner[1] - 0.05, symbol, va="bottom")
        return axes

    def write(name: str, text: str, **frame: Any) -> None:
        box = page.text(*at[name], text, ha="center", va="center", size=7.5, bbox=frame)
        outlines[name] = box.get_bbox_patch()

    panel("image", "$I_t$").imshow(seen["image"], aspect="auto")
    for name, symbol, numbers in (
        ("maps", "$\\mathcal{V}_t$", maps / peaks),
        ("expanded", "$M_t(\\mathcal{I}_t)$", gates * np.ones_like(maps)),
        ("gated", "$O_t$", seen["gated"][shown] / peaks),
    ):
        panel(name, symbol).imshow(_mosaic(numbers), vmin=0, vmax=1, aspect="auto")
    strip = panel("gates", "$\\mathcal{I}_t$", 0.16)
    strip.imshow(seen["gates"][None], vmin=0, vmax=1, aspect="auto")
    bars = panel("actions", "$D$")
    bars.bar(range(len(ACTIONS)), seen["actions"], color=style.BLUE)
    bars.set(ylim=(0, 1), xticks=range(len(ACTIONS)), xticklabels=["left", "right", "fwd"])
    bars.tick_params(length=0)

    for name, text in _BOXES.items():
        write(name, text, boxstyle="round,pad=0.35", facecolor="aliceblue", edgecolor="gray")
    words = style.literal(style.wrapped(f"“{episode.instruction}”", 12))
    for name, text in {"L": f"$L$\n{words}", "past": "$h_{t-1}$"}.items():
        write(name, text, boxstyle="square,pad=0.15", facecolor="none", edgecolor="none")
    outlines["product"] = page.add_patch(Circle(at["product"], 0.09, fill=False, ec="black"))
    page.plot(*at["product"], "k.", ms=4)
    for path in map(str.split, _PATHS):
        for source, target in pairwise(path):
            ends = {"patchA": outlines[source], "patchB": outlines[target]}
            page.annotate("", at[target], at[source], arrowprops=_ARROW | ends)
    return figure


def figures(request: Request) -> Iterator[Output]:
    yield "paper/figure1", figure1()
    yield "paper/figure2", figure2()
    yield (
        "paper/figure3",
        figure3(load_agent(best_checkpoint("paper-224", DATA)), width=request.width),
    )
