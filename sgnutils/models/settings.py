"""The settings of the network."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import ClassVar

from sgnutils import parts
from sgnutils.checked import Checked, Rule, bounded, part
from sgnutils.parts import Choice
from sgnutils.task.grammar import VOCABULARY

Pair = tuple[int, int]

_GATED_ONLY = ("language", "fusion", "memory", "film", "spotlight", "odometry", "shortcut")
_OF_THE_SPOTLIGHT = ("spotlight_film", "panorama", "landmark_attention")
OUR_LAYERS = (*_GATED_ONLY, *_OF_THE_SPOTLIGHT, "encoder", "coordconv", "crop_top")
_SIZES = (
    "channels",
    "kernels",
    "strides",
    "word_size",
    "sentence_size",
    "dense_size",
    "memory_size",
)
_CNN_ONLY = ("coordconv", "kernels", "strides", "crop_top", "film")


@dataclass(frozen=True, kw_only=True)
class ObjectSettings(Checked):
    """Those of the object-centric agent, in any task."""

    locator: Choice = part("reward", "touch")
    """Objects: find the target from the reward where that works, or only a touched object."""
    detector: Choice = part("columns")
    """Objects: what finds things in an image."""
    glimpse: bool = True
    """Objects: scale the window around each find to its depth. False cuts all at one scale."""
    reader: Choice = part("words")
    """Objects: what judges each glimpse against the sentence."""
    object_list: Choice = part("merging", "in_view")
    """Objects: merging acts on all that has been seen; in_view only on what shows now."""
    comparison: Choice = part("best_that_fits", "one_score")
    """Objects: best_that_fits filters and then compares; one_score takes a single softmax."""
    controller: Choice = part("dense")
    """Objects: the actor and critic, which PPO trains."""
    detector_steps: int = bounded(4, 1, 1000)
    """Objects: the detector's gradient steps for each rollout."""
    reader_steps: int = bounded(8, 1, 1000)
    """Objects: the reader's gradient steps for each rollout."""
    perception_rate: float = bounded(6e-3, 0, 1)
    """Objects: the learning rate of the detector and the reader, which use Muon."""
    entropy_fade: float = bounded(0.0, 0, 1)
    """Objects: the share of the entropy bonus that has gone by the end of the run."""
    gamma_warmup: int = bounded(0, 0, 10**11)
    """Objects: the discount rises from 0.98 to gamma over this many steps."""


_OBJECTS_ONLY = [field.name for field in fields(ObjectSettings)]


@dataclass(frozen=True, kw_only=True)
class ModelSettings(ObjectSettings):
    architecture: Choice = part("gated", "alfred", "objects")
    """gated (the paper's), alfred (ALFRED's baseline) or objects (the object-centric agent)."""
    language: Choice = part("gru", "bag", "vectors", "sentence", "states")
    """The instruction encoder: gru, bag, vectors (of words), sentence (MiniLM), states (MPNet)."""
    word_vectors: str = ""
    """A GloVe or word2vec text file, for language=vectors. Without one, MiniLM's word vectors."""
    encoder: Choice = part("cnn", "resnet18")
    """The image encoder: cnn (the paper's three convolutions) or a pretrained resnet18."""
    fusion: Choice = part("gate", "concat", "film")
    """How the sentence joins the last feature maps: gate (the paper's), concat or film."""
    memory: Choice = part("gru", "lstm", "none")
    """What carries the past from step to step: gru, lstm or none."""
    coordconv: bool = False
    """The first convolution also reads each pixel's row and column."""
    channels: tuple[int, int, int] = bounded((16, 64, 64), 1, 1024)
    """Feature maps of the three convolutions."""
    kernels: tuple[Pair, Pair, Pair] = bounded(((4, 4), (0, 1), (1, 3)), 0, 1024)
    """Their kernels, as (rows, columns). 0 spans all the rows or columns."""
    strides: tuple[int, int, int] = bounded((4, 1, 1), 1, 64)
    """Their strides. A convolution of stride 1 is padded to keep its columns."""
    word_size: int = bounded(32, 1, 4096)
    """Width of a word embedding."""
    sentence_size: int = bounded(64, 1, 4096)
    """Width of the instruction GRU."""
    dense_size: int = bounded(128, 1, 4096)
    """Width of the dense layer after the gate."""
    memory_size: int = bounded(128, 1, 4096)
    """Width of the memory."""
    crop_top: float = bounded(0.0, 0, 0.9)
    """The share of rows, mostly ceiling, that the network skips."""
    film: bool = False
    """The instruction also scales and shifts the second convolution."""
    spotlight: bool = False
    """Column attention: a softmax over image columns picks out one object for the dense layer."""
    spotlight_film: bool = False
    """The instruction scales the column attention's hidden layer, as well as shifting it."""
    odometry: bool = False
    """The network is told where its own past actions should have taken it."""
    panorama: bool = False
    """Column attention also remembers its scores for the directions that are out of view."""
    landmark_attention: bool = False
    """Column attention first finds a sentence's landmark, and then measures from it."""
    shortcut: bool = False
    """The heads read the memory's input as well as its output."""

    rules: ClassVar[tuple[Rule, ...]] = (
        Rule(_CNN_ONLY, "encoder='resnet18'", lambda s: s.encoder == "resnet18"),
        Rule(_GATED_ONLY, "architecture='alfred'", lambda s: s.architecture == "alfred"),
        Rule(OUR_LAYERS, "your own architecture", lambda s: parts.is_own(s.architecture)),
        Rule(
            (*OUR_LAYERS, *_SIZES), "architecture='objects'", lambda s: s.architecture == "objects"
        ),
        Rule(
            _OBJECTS_ONLY,
            "an architecture other than objects",
            lambda s: s.architecture != "objects",
        ),
    )

    def problems(self) -> Iterator[str]:
        yield from super().problems()
        if self.word_vectors and self.language != "vectors":
            yield "word_vectors is read only with language='vectors'"
        if self.panorama and not (self.spotlight and self.odometry):
            yield "panorama needs spotlight=True and odometry=True"
        for name in ("landmark_attention", "spotlight_film"):
            if getattr(self, name) and not self.spotlight:
                yield f"{name} needs spotlight=True"

    @property
    def vocabulary(self) -> tuple[str, ...]:
        """The word of each token id."""
        return VOCABULARY
