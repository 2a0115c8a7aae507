"""A diagram of any network, drawn from the shapes that pass through a real policy."""

from functools import partial
from typing import Any

import matplotlib as mpl
import torch

from sgnutils import parts
from sgnutils.display import style
from sgnutils.display.style import Picture, literal
from sgnutils.files import PathLike
from sgnutils.models.detector import COLUMN, GLIMPSE
from sgnutils.models.object_list import SLOTS
from sgnutils.models.objects import ObjectPolicy
from sgnutils.models.odometer import READINGS
from sgnutils.models.reader import READINGS as READ
from sgnutils.task.grammar import INSTRUCTIONS, sentence_length
from sgnutils.task.world import ACTIONS
from sgnutils.training.agent import Agent, load_agent
from sgnutils.training.room_agent import make_network
from sgnutils.training.settings import Settings

# label: (its module, x, y, the boxes that feed it)
_BOXES = {
    "image": ("", 0, 1, []),
    "3 convolutions": ("vision", 1, 1, ["image"]),
    "words": ("", 0, 0, []),
    "embedding, GRU": ("language", 1, 0, ["words"]),
    "linear, sigmoid": ("gate.linear", 2, 0, ["embedding, GRU"]),
    "product": ("gate", 2, 1, ["3 convolutions", "linear, sigmoid"]),
    "dense": ("dense", 3, 1, ["product"]),
    "memory GRU": ("memory", 4, 1, ["dense"]),
    "actor": ("actor", 5, 1, ["memory GRU"]),
    "critic": ("critic", 5, 0, ["memory GRU"]),
}


_NAMES = {  # of a box, when its setting is not the paper's
    "3 convolutions": ("encoder", {"resnet18": "ResNet-18"}),
    "embedding, GRU": (
        "language",
        {
            "bag": "bag of words",
            "vectors": "word vectors, GRU",
            "sentence": "MiniLM, dense",
            "states": "MPNet, detectors",
        },
    ),
    "product": ("fusion", {"concat": "concatenation", "film": "FiLM"}),
    "memory GRU": ("memory", {"lstm": "memory LSTM", "none": "GRU, no memory"}),
}
_ALFRED = {
    "image": _BOXES["image"],
    "3 convolutions": _BOXES["3 convolutions"],
    "words": _BOXES["words"],
    "embedding": ("embedding", 1, 0, ["words"]),
    "two-way LSTM": ("reader", 2, 0, ["embedding"]),
    "word attention": ("query", 3, 0, ["two-way LSTM"]),
    "dense": ("dense", 2.5, 1, ["3 convolutions"]),
    "decoder LSTM": ("decoder", 4, 1, ["dense", "word attention"]),
    "actor": ("actor", 5, 1, ["decoder LSTM"]),
    "critic": ("critic", 5, 0, ["decoder LSTM"]),
}
_OBJECTS = {
    "image": _BOXES["image"],
    "detector": ("", 1, 1, ["image"]),
    "glimpse": ("", 2, 1, ["detector"]),
    "words": ("", 2, 0, []),
    "reader": ("", 3, 1, ["glimpse", "words"]),
    "list of objects": ("", 4, 1, ["reader"]),
    "controller": ("", 5, 1, ["list of objects"]),
}
_NOTES = {
    "coordconv": "CoordConv",
    "odometry": "odometry",
    "shortcut": "memory bypass",
    "landmark_attention": "landmark attention",
}
Boxes = dict[str, tuple[str, Any, int, list[str]]]


def _boxes(settings: Any) -> Boxes:
    if settings.architecture == "alfred":
        return dict(_ALFRED)
    if settings.architecture == "objects":
        return dict(_OBJECTS)
    boxes: Boxes = dict(_BOXES)
    if settings.fusion != "gate":
        del boxes["linear, sigmoid"]
        boxes["product"] = ("gate", 2, 1, ["3 convolutions", "embedding, GRU"])
    if settings.film:
        boxes["3 convolutions"] = ("vision", 1, 1, ["image", "embedding, GRU"])
    if settings.spotlight:
        boxes["column attention"] = ("spotlight", 3, 0, ["product"])
        boxes["dense"] = ("dense", 3, 1, ["column attention"])
    if settings.panorama:
        boxes["panorama"] = ("panorama", 4, 0, ["column attention"])
        boxes["dense"] = ("dense", 3, 1, ["column attention", "panorama"])
    return boxes


def _name(label: str, settings: Settings) -> str:
    setting, names = _NAMES.get(label, ("", {}))
    if not setting or (value := getattr(settings, setting)) == getattr(Settings, setting):
        return label
    return literal(names.get(parts.labelled(value), parts.name_of(value)))


@torch.no_grad()
def _traced(
    network: Any, modules: dict[str, Any], height: int, width: int, vocabulary: tuple[str, ...]
) -> dict[str, tuple[int, ...]]:
    """The shapes of the inputs, and of each module's output in the order of their first calls."""
    tokens = INSTRUCTIONS[0].tokens(vocabulary)
    shapes: dict[str, tuple[int, ...]] = {"image": (3, height, width), "words": (len(tokens),)}

    def note(label: str, module: torch.nn.Module, _: object, output: Any) -> None:
        while isinstance(output, tuple):
            output = output[0]
        shapes[label] = tuple(output.shape[-3 if output.ndim == 4 else -1 :])

    hooks = [module.register_forward_hook(partial(note, name)) for name, module in modules.items()]
    observation = {
        "image": torch.zeros(1, 1, height, width, 3, dtype=torch.uint8),
        "instruction": torch.tensor([[tokens]]),
        "odometry": torch.zeros(1, 1, READINGS),
    }
    network(observation, torch.tensor([[True]]), network.blank_memory(1))
    for hook in hooks:
        hook.remove()
    return shapes


def output_shapes(policy: Any, height: int, width: int) -> dict[str, tuple[int, ...]]:
    """The shape of each box's output, for one step of one agent."""
    if isinstance(policy, ObjectPolicy):
        sizes = (3, height, width), (4, width // COLUMN), (3, *GLIMPSE)
        rest = (
            (sentence_length(policy.settings.vocabulary),),
            (2, len(READ)),
            (SLOTS,),
            (len(ACTIONS),),
        )
        return dict(zip(_OBJECTS, (*sizes, *rest), strict=True))
    boxes = _boxes(policy.settings)
    modules = {label: policy.get_submodule(box[0]) for label, box in boxes.items() if box[0]}
    return _traced(policy, modules, height, width, policy.settings.vocabulary)


def _plot_own(network: Any, settings: Settings, width: float) -> Picture:
    """Its wiring is not known, so its layers are listed in the order in which they run."""
    layers = {
        f"{name} ({type(module).__name__})": module
        for name, module in network.named_modules()
        if not any(module.children())
    }
    shapes = _traced(network, layers, settings.obs_height, settings.obs_width, settings.vocabulary)
    figure = style.sheet(width, 0.5 + 0.2 * len(shapes))
    axes = figure.subplots()
    for row, (label, shape) in enumerate(shapes.items()):
        axes.text(0, row, literal(label), va="center")
        axes.text(1, row, " × ".join(map(str, shape)), ha="right", va="center")
    axes.set(ylim=(len(shapes), -1), title=f"Layers as they run; {_size(network)}")
    axes.set_axis_off()
    return figure


def _size(network: Any) -> str:
    return f"{sum(weight.numel() for weight in network.parameters()):,} parameters"


@mpl.rc_context(style.PRINT)
def plot_network(settings: Settings | Agent | PathLike, width: float = style.TEXT) -> Picture:
    """The network of some settings, an agent, a shipped agent's name, or a run folder."""
    if not isinstance(settings, Settings):
        settings = (settings if isinstance(settings, Agent) else load_agent(settings)).settings
    if not isinstance(settings, Settings):
        raise ValueError("only the network of an agent in the room can be drawn")
    with torch.random.fork_rng(devices=[]):
        policy = make_network(settings)
    if settings.architecture not in ("gated", "alfred", "objects"):
        return _plot_own(policy, settings, width)
    boxes, down = _boxes(settings), style.is_narrow(width)
    shapes = output_shapes(policy, settings.obs_height, settings.obs_width)

    def at(along: float, lane: float) -> tuple[float, float]:
        return (1 - lane, -along) if down else (along, lane)

    figure = style.sheet(width, 3.6 if down else 1.8)
    axes, frames = figure.subplots(), {}
    arrow = {"arrowstyle": "->", "color": "black"}
    for label, (_, along, lane, _) in boxes.items():
        fill = "moccasin" if label == "product" else "aliceblue"
        frame = {"boxstyle": "round,pad=0.4", "facecolor": fill, "edgecolor": "gray"}
        text = f"{_name(label, settings)}\n" + " × ".join(map(str, shapes[label]))
        box = axes.text(*at(along, lane), text, ha="center", va="center", size=7, bbox=frame)
        frames[label] = box.get_bbox_patch()
    for label, (_, along, lane, sources) in boxes.items():
        for source in sources:
            ends = {"patchA": frames[source], "patchB": frames[label]}
            axes.annotate("", at(along, lane), at(*boxes[source][1:3]), arrowprops=arrow | ends)
    if settings.memory != "none":
        loop, side = {"connectionstyle": f"arc3,rad={-0.9 if down else 0.9}"}, 1.33 if down else 1.2
        axes.annotate("", at(3.85, side), at(4.15, side), arrowprops=arrow | loop)
        axes.text(
            *at(4, 1.58), "next\nstep" if down else "next step", ha="center", va="center", size=7
        )
    notes = [note for name, note in _NOTES.items() if getattr(settings, name)]
    axes.set_title(style.wrapped(", ".join([_size(policy), *notes]), int(15 * width)), loc="left")
    corners = at(-0.45, -0.4), at(5.4, 1.75)
    axes.set(xlim=sorted(x for x, _ in corners), ylim=sorted(y for _, y in corners))
    axes.set_axis_off()
    return figure
