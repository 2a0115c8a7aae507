"""The paper's Figure 3, drawn from the shapes that pass through a real policy."""

import matplotlib as mpl
import torch
from torch import Tensor

from sgnutils.analysis.style import STYLE, Picture
from sgnutils.models.odometer import READINGS
from sgnutils.models.policy import Inputs, Policy
from sgnutils.task.grammar import MAX_WORDS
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


@torch.no_grad()
def output_shapes(policy: Policy, height: int, width: int) -> dict[str, tuple[int, ...]]:
    """The shape of each box's output, for one step of one agent."""
    shapes: dict[str, tuple[int, ...]] = {"image": (3, height, width), "words": (MAX_WORDS,)}
    labels = {policy.get_submodule(box[0]): label for label, box in _BOXES.items() if box[0]}

    def note(module: torch.nn.Module, _: object, output: Tensor) -> None:
        shapes[labels[module]] = tuple(output.shape[-3 if output.ndim == 4 else -1 :])

    hooks = [module.register_forward_hook(note) for module in labels]
    image = torch.zeros(1, 1, height, width, 3, dtype=torch.uint8)
    words, first = torch.ones(1, 1, MAX_WORDS, dtype=torch.int64), torch.tensor([[True]])
    policy(Inputs(image, words, torch.zeros(1, 1, READINGS), first), policy.blank_memory(1))
    for hook in hooks:
        hook.remove()
    return shapes


@mpl.rc_context(STYLE)
def plot_network(settings: Settings) -> Picture:
    """The parts that the paper has. The tuned recipe's additions are not drawn."""
    policy = Policy(settings, settings.obs_height, settings.obs_width)
    shapes = output_shapes(policy, settings.obs_height, settings.obs_width)
    figure = Picture(figsize=(9, 2.5))
    axes, frames = figure.subplots(), {}
    arrow = {"arrowstyle": "->", "color": "black"}
    for label, (_, x, y, sources) in _BOXES.items():
        fill = "moccasin" if label == "product" else "aliceblue"
        frame = {"boxstyle": "round,pad=0.6", "facecolor": fill, "edgecolor": "gray"}
        text = f"{label}\n" + " × ".join(map(str, shapes[label]))
        frames[label] = axes.text(x, y, text, ha="center", va="center", bbox=frame).get_bbox_patch()
        for source in sources:
            ends = {"patchA": frames[source], "patchB": frames[label]}
            axes.annotate("", (x, y), _BOXES[source][1:3], arrowprops=arrow | ends)
    loop = {"connectionstyle": "arc3,rad=0.9"}
    axes.annotate("", (3.85, 1.2), (4.15, 1.2), arrowprops=arrow | loop)
    axes.text(4.2, 1.38, "next step")
    count = sum(weight.numel() for weight in policy.parameters())
    axes.text(3.5, 0, f"{count:,} parameters", ha="center", va="center")
    axes.set(xlim=(-0.5, 5.35), ylim=(-0.3, 1.6))
    axes.set_axis_off()
    return figure
