"""The settings of a run in a text game, and its presets."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from sgnrelated.task import Experiment
from sgnutils.checked import bounded
from sgnutils.models.word_vectors import GLOVE
from sgnutils.rl.settings import DQNSettings


@dataclass(frozen=True, kw_only=True)
class TextGameSettings(DQNSettings):
    task_name: ClassVar[str] = "text_game"

    world: str = "home"
    """home, fantasy, or a world's file."""
    network: Literal["lstm", "bow", "bi"] = "lstm"
    """An LSTM over the words, a bag of words, or a bag of pairs of neighbouring words."""
    word_vectors: str = "random"
    """Where the LSTM's vectors start: random, minilm, or a GloVe or word2vec text file."""
    shuffled: bool = False
    """Deal the pretrained vectors out to the wrong words, as a control."""
    word_size: int = bounded(50, 1, 1024)
    """Of the LSTM's vectors. Longer pretrained ones keep their principal components."""
    width: int = bounded(32, 1, 2048)
    """Of the hidden layers."""
    test_epsilon: float = bounded(0.025, 0, 1)
    """The chance of a random verb, and of a random object, when the agent is scored."""

    def problems(self) -> Iterator[str]:
        yield from super().problems()
        if self.shuffled and self.word_vectors == "random":
            yield "shuffled has no effect on random vectors: set word_vectors"
        if self.network != "lstm" and (self.word_vectors, self.word_size) != ("random", 50):
            yield f"word_vectors and word_size have no effect on {self.network!r}"


_HOME = TextGameSettings(
    gamma=0.5,
    reward_scale=1.0,
    learning_rate=5e-3,
    batch_size=64,
    exploration=0.5,
    total_steps=64_000,
    checkpoint_steps=4_000,
    validation_episodes=100,
)
_FANTASY = _HOME.replace(
    world="fantasy",
    gamma=0.8,  # at 0.5, the risk of a fall nearly cancels what is left of the reward
    num_envs=16,  # so that each plays a whole episode between checkpoints
    rollout_steps=2,
    total_steps=32_000,
    checkpoint_steps=4_000,
    validation_episodes=10,
)
PRESETS = {
    f"mud-{base.world}-{network}": base.replace(network=network, width=width)
    for base in (_HOME, _FANTASY)
    for network, width in {"lstm": 32, "bow": 100, "bi": 100}.items()
}
_VARIANTS: dict[str, tuple[str, dict[str, Any]]] = {
    "random vectors": ("lstm", {}),
    "GloVe": ("lstm", {"word_vectors": GLOVE}),
    "MiniLM": ("lstm", {"word_vectors": "minilm"}),
    "shuffled GloVe": ("lstm", {"word_vectors": GLOVE, "shuffled": True}),
    "bag of words": ("bow", {}),
    "bag of word pairs": ("bi", {}),
    "random commands": ("bow", {"total_steps": 1, "test_epsilon": 1}),
}
EXPERIMENTS = [
    Experiment(
        world.title(),
        variant,
        PRESETS[f"mud-{world}-{network}"].replace(**changes),
        ships="" if changes or network == "bi" else f"mud-{world}-{network}",
    )
    for world in ("home", "fantasy")
    for variant, (network, changes) in _VARIANTS.items()
]
