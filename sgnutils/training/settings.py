"""Every setting of a run in the room, in one dataclass. The defaults are the paper's method."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, Self

from sgnutils import parts
from sgnutils.checked import Rule, bounded, part
from sgnutils.models.settings import OUR_LAYERS, ModelSettings
from sgnutils.parts import Choice
from sgnutils.rl.settings import PPOSettings
from sgnutils.task.episodes import FROZEN_SETS, as_source, content_digest
from sgnutils.task.settings import GENERATOR_ONLY, TaskSettings

_PPO_ONLY = (
    *("reward", "wrong_object_penalty", "reward_scale", "gamma", "gae_lambda", "clip_range"),
    *("value_weight", "entropy_weight", "warmup_share", "imitation_weight"),
)
_WHOLE_TEXT = ("sentence", "states")  # the encoders that have no word embeddings of ours
_TEACHER = ("warmup_share", "imitation_weight", "demonstrations")
_HINDSIGHT = ("location_weight", "word_weight")
_OF_HINDSIGHT = ("hindsight_batch", "hindsight_frames", "hindsight_early")
_READ_OUR_LAYERS = ("perception_weight", "goal_weight", "progress_weight", "toy_pretraining")
_idle = functools.partial(Rule, harmless=True)


def _source() -> Any:
    """`__post_init__` reads it last, since its sentences may use the other settings' words."""
    return field(default="", hash=False, metadata={"convert": lambda name, given: given})


def _read_source(given: Any, settings: TaskSettings) -> Choice:
    """Episodes count by their content, whatever file or list they come from."""
    is_name = isinstance(given, str) and (not given or given in FROZEN_SETS)
    if is_name or parts.is_own(given):
        return given
    episodes: Any = as_source(given, settings)
    return parts.Listed(episodes, content_digest(episodes))


def _default(name: str, value: float) -> Any:
    """One of PPO's settings, with the room's own default."""
    return bounded(value, *PPOSettings.__dataclass_fields__[name].metadata["range"])


@dataclass(frozen=True, kw_only=True)
class Settings(TaskSettings, ModelSettings, PPOSettings):
    """All that decides a run in the room. `preset` gives one, and `replace` a changed copy."""

    task_name: ClassVar[str] = "room"

    num_envs: int = _default("num_envs", 128)
    """Environments that run side by side."""
    rollout_steps: int = _default("rollout_steps", 16)
    """Steps in each environment between updates, and the reach of backpropagation through time."""
    minibatches: int = _default("minibatches", 8)
    """Gradient steps an epoch. Each takes whole environments."""
    epochs: int = _default("epochs", 1)
    """Passes over each rollout."""
    gamma: float = _default("gamma", 0.95)
    """The discount."""
    entropy_weight: float = _default("entropy_weight", 0.05)
    """Weight of the entropy bonus, which keeps the policy exploring."""
    checkpoint_steps: int = _default("checkpoint_steps", 100_000)
    """Steps between validations. Each one saves a checkpoint."""
    validation_episodes: int = _default("validation_episodes", 1000)
    """How much of the validation set is played."""
    episodes: Choice = _source()
    """A file of your own training episodes. Without one, each episode is generated."""
    validation: Choice = _source()
    """Your own validation episodes. Without them, they are of the kind that is trained on."""
    test: Choice = _source()
    """Your own test episodes, for tables."""
    train_episodes: int = bounded(0, 0, 10**6)
    """Train on this many fixed episodes (the paper used 3,000). 0 makes each one new."""
    wordings: int = bounded(1, 1, 1000)
    """With language=sentence or states: train on this many wordings of each instruction."""
    extra_loss: Choice = part("none")
    """From Python, a loss of your own beside PPO's."""
    location_weight: float = bounded(0.0, 0, 1000)
    """Hindsight: weight of attending to where a touched object stood, if it was the one meant."""
    location_loss: Choice = part("cross_entropy")
    """Hindsight: that loss. From Python, a function of your own."""
    word_weight: float = bounded(0.0, 0, 1000)
    """Hindsight: weight of guessing the sentence's colour and shape from that place."""
    hindsight_batch: int = bounded(256, 1, 100_000)
    """Hindsight: past frames that join each minibatch."""
    hindsight_frames: int = bounded(50_000, 1, 10**8)
    """Hindsight: how many recent frames are kept."""
    hindsight_early: float = bounded(0.0, 0, 10)
    """Hindsight: an episode's nth frame is drawn 1 / n ** this times as often as its first."""
    warmup_share: float = bounded(0.0, 0, 1)
    """Supervised: the first share of the run learns a teacher's actions (DAgger), with no PPO."""
    imitation_weight: float = bounded(0.0, 0, 1000)
    """Supervised: weight of imitation beside PPO, after the warm-up."""
    perception_weight: float = bounded(0.0, 0, 1000)
    """Supervised: weight of naming and measuring the object in each image column."""
    goal_weight: float = bounded(0.0, 0, 1000)
    """Supervised: weight of locating the target from memory."""
    demonstrations: bool = False
    """Behaviour cloning: the expert walks and the agent learns its actions, with no reward."""
    progress_weight: float = bounded(0.0, 0, 1000)
    """Weight of ALFRED's progress monitor, which guesses t/T. It needs demonstrations."""
    toy_pretraining: int = bounded(0, 0, 10**7)
    """Toy Shapes images that the image encoder learns from, before the first step."""
    greedy: bool = False
    """When evaluated, take the likeliest action. The paper samples."""

    rules = (
        Rule(_HINDSIGHT, "architecture='alfred'", lambda s: s.architecture == "alfred"),
        Rule(
            (*_HINDSIGHT, *_READ_OUR_LAYERS, *_TEACHER),
            "architecture='objects'",
            lambda s: s.architecture == "objects",
        ),
        Rule(
            (*_READ_OUR_LAYERS, "word_weight"),
            "your own architecture",
            lambda s: parts.is_own(s.architecture),
        ),
        Rule(
            ["wordings"],
            "a language other than 'sentence' or 'states'",
            lambda s: s.language not in _WHOLE_TEXT,
        ),
        Rule(
            ["wordings"],
            "overlap, whose two rollouts would need two wordings,",
            lambda s: s.overlap,
        ),
        Rule(
            ["landmark_attention"],
            "the paper's grammar, which has no landmarks,",
            lambda s: s.grammar == "paper",
        ),
        Rule(
            ["film"],
            "word_weight, whose features must not have seen the sentence,",
            lambda s: s.word_weight,
        ),
        _idle(_PPO_ONLY, "with demonstrations=True", lambda s: s.demonstrations),
        _idle(
            ["imitation_weight", "clip_range"], "with warmup_share=1", lambda s: s.warmup_share == 1
        ),
        _idle(GENERATOR_ONLY, "with your own episodes", lambda s: s.episodes),
        _idle(
            ["train_episodes"],
            "with a list of episodes",
            lambda s: s.episodes and not s.draws_own_episodes,
        ),
        _idle(
            ["margin", "exposure"],
            "without superlatives",
            lambda s: not s.superlatives and s.grammar == "paper",
        ),
        _idle(["landmarks"], "with the paper's grammar", lambda s: s.grammar == "paper"),
        _idle(["word_size"], "with language={s.language!r}", lambda s: s.language in _WHOLE_TEXT),
        _idle(["location_loss"], "with location_weight=0", lambda s: not s.location_weight),
        _idle(_OF_HINDSIGHT, "without a hindsight loss", lambda s: not s.uses_hindsight),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("episodes", "validation", "test"):
            object.__setattr__(self, name, _read_source(getattr(self, name), self))

    def problems(self) -> Iterator[str]:
        yield from super().problems()
        if self.progress_weight and not self.demonstrations:
            yield "progress_weight needs demonstrations=True: T is the expert's steps"
        if self.architecture == "objects" and self.landmarks and self.grammar == "extended":
            yield "architecture='objects' cannot use a landmark: set landmarks=False"
        new_words = {
            "a superlative of your own": any(map(parts.is_own, self.superlatives)),
            "words": self.words,
            "grammar='extended'": self.grammar == "extended",
        }
        if self.language in ("vectors", *_WHOLE_TEXT):  # they know the paper's sentences alone
            for name in filter(new_words.get, new_words):
                yield f"{name} needs language='gru', 'bag' or your own"

    def replace(self, **changes: Any) -> Self:
        """A copy with some settings changed. An architecture of your own turns off the switches
        of our network, and the losses that read its layers."""
        if callable(changes.get("architecture")):
            ours = (*OUR_LAYERS, *_READ_OUR_LAYERS, "word_weight")
            changes = {name: getattr(Settings, name) for name in ours} | changes
        return super().replace(**changes)

    @property
    def uses_hindsight(self) -> bool:
        return bool(self.location_weight or self.word_weight)

    @property
    def needs_labels(self) -> bool:
        return any(
            (self.warmup_share, self.imitation_weight, self.perception_weight, self.goal_weight)
        )

    @property
    def runs_papers_network(self) -> bool:
        """Whether models/paper.py will do: no switch is on, and no loss reads its layers."""
        additions = ("architecture", *OUR_LAYERS, *_READ_OUR_LAYERS, *_HINDSIGHT)
        return all(getattr(self, name) == getattr(Settings, name) for name in additions)

    @property
    def draws_own_episodes(self) -> bool:
        return parts.is_code(self.episodes)

    def task(self, own_episodes: bool = False) -> dict[str, Any]:
        """The arguments of the environment."""
        names = (field.name for field in fields(TaskSettings))
        return {n: getattr(self, n) for n in names if not (own_episodes and n in GENERATOR_ONLY)}
