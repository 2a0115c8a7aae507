"""The paper's Figure 3, drawn from the shapes that pass through a real policy."""

from typing import Any

import matplotlib as mpl
import torch

from sgnutils.analysis.display.style import STYLE, Picture, literal
from sgnutils.models.odometer import READINGS
from sgnutils.models.policy import Inputs, Policy
from sgnutils.task.grammar import INSTRUCTIONS, MAX_WORDS
from sgnutils.training.agent import _make_network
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
        {"bag": "bag of words", "vectors": "word vectors, GRU", "sentence": "MiniLM, dense"},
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
Boxes = dict[str, tuple[str, Any, int, list[str]]]


def _boxes(settings: Any) -> Boxes:
    if settings.architecture == "alfred":
        return dict(_ALFRED)
    if settings.architecture != "gated":
        raise ValueError(
            "only the built-in architectures can be drawn: print(agent.policy) instead"
        )
    boxes: Boxes = dict(_BOXES)
    if settings.fusion != "gate":
        del boxes["linear, sigmoid"]
        boxes["product"] = ("gate", 2, 1, ["3 convolutions", "embedding, GRU"])
    if settings.film:
        boxes["3 convolutions"] = ("vision", 1, 1, ["image", "embedding, GRU"])
    if settings.spotlight:
        boxes["column attention"] = ("spotlight", 3, 0, ["product"])
        boxes["dense"] = ("dense", 3, 1, ["column attention"])
    return boxes


def _name(label: str, settings: Settings) -> str:
    setting, names = _NAMES.get(label, ("", {}))
    if not setting or (value := getattr(settings, setting)) == getattr(Settings, setting):
        return label
    return literal(names.get(value, value.partition("@")[0]))


@torch.no_grad()
def output_shapes(policy: Policy, height: int, width: int) -> dict[str, tuple[int, ...]]:
    """The shape of each box's output, for one step of one agent."""
    shapes: dict[str, tuple[int, ...]] = {"image": (3, height, width), "words": (MAX_WORDS,)}
    boxes = _boxes(policy.settings)
    labels = {policy.get_submodule(box[0]): label for label, box in boxes.items() if box[0]}

    def note(module: torch.nn.Module, _: object, output: Any) -> None:
        while isinstance(output, tuple):
            output = output[0]
        shapes[labels[module]] = tuple(output.shape[-3 if output.ndim == 4 else -1 :])

    hooks = [module.register_forward_hook(note) for module in labels]
    image = torch.zeros(1, 1, height, width, 3, dtype=torch.uint8)
    words, first = torch.tensor([[INSTRUCTIONS[0].tokens()]]), torch.tensor([[True]])
    policy(Inputs(image, words, torch.zeros(1, 1, READINGS), first), policy.blank_memory(1))
    for hook in hooks:
        hook.remove()
    return shapes


@mpl.rc_context(STYLE)
def plot_network(settings: Settings) -> Picture:
    """The network of any built-in architecture. Odometry and the shortcut are named in a note."""
    boxes = _boxes(settings)
    with torch.random.fork_rng(devices=[]):
        policy = _make_network(settings)
    shapes = output_shapes(policy, settings.obs_height, settings.obs_width)
    figure = Picture(figsize=(9, 2.5))
    axes, frames = figure.subplots(), {}
    arrow = {"arrowstyle": "->", "color": "black"}
    for label, (_, x, y, _) in boxes.items():
        fill = "moccasin" if label == "product" else "aliceblue"
        frame = {"boxstyle": "round,pad=0.6", "facecolor": fill, "edgecolor": "gray"}
        text = f"{_name(label, settings)}\n" + " × ".join(map(str, shapes[label]))
        frames[label] = axes.text(x, y, text, ha="center", va="center", bbox=frame).get_bbox_patch()
    for label, (_, x, y, sources) in boxes.items():
        for source in sources:
            ends = {"patchA": frames[source], "patchB": frames[label]}
            axes.annotate("", (x, y), boxes[source][1:3], arrowprops=arrow | ends)
    if settings.memory != "none":
        loop = {"connectionstyle": "arc3,rad=0.9"}
        axes.annotate("", (3.85, 1.2), (4.15, 1.2), arrowprops=arrow | loop)
        axes.text(4.2, 1.38, "next step")
    notes = [f"{sum(weight.numel() for weight in policy.parameters()):,} parameters"]
    notes += [name for name in ("coordconv", "odometry", "shortcut") if getattr(settings, name)]
    axes.text(-0.4, 1.45, ", ".join(notes), va="center")
    axes.set(xlim=(-0.5, 5.35), ylim=(-0.3, 1.6))
    axes.set_axis_off()
    return figure
