"""Matched pairs in which every word is needed on both sides. See docs/study.md."""

import functools
from collections.abc import Iterator
from dataclasses import replace
from random import Random

from sgnutils.task import generator
from sgnutils.task.episode import Episode
from sgnutils.task.grammar import SUPERLATIVES, Instruction
from sgnutils.task.room import COLORS, SHAPES
from sgnutils.task.settings import TaskSettings, task_settings

FORMS = {"no filter": (), "colour": ("color",), "shape": ("shape",), "both": ("color", "shape")}
HELD_OUT = {"tallest": "cone", "shortest": "box", "closest": "ball", "farthest": "barrel"}
_LOOKS = {"color": tuple(COLORS), "shape": tuple(SHAPES)}
_EASY = task_settings(difficulty="easy")


def words_of(pair: int) -> tuple[str, str]:
    """The superlative of the pair with this number, and its shape if its form names one."""
    turn, word = divmod(pair, len(SUPERLATIVES))
    return SUPERLATIVES[word], _LOOKS["shape"][turn % len(SHAPES)]


def draw_pairs(
    difficulty: str, form: str, margin: float, count: int, split: str = ""
) -> Iterator[Episode]:
    """A superlative episode and its plain partner, in turn."""
    rng = Random(f"{difficulty} {form} {margin:g}{split}")
    settings = task_settings(difficulty=difficulty, margin=margin)
    for word, shape in map(words_of, range(count)):
        looks = {"color": rng.choice(_LOOKS["color"]), "shape": shape}
        sentence = Instruction(word, **{name: looks[name] for name in FORMS[form]})  # type: ignore[arg-type]
        plain = None
        while plain is None:
            room = generator._room_for(sentence, settings, rng)
            plain = _partner(room, FORMS[form], settings, rng)
        yield from (room, plain)


def _partner(
    room: Episode, named: tuple[str, ...], settings: TaskSettings, rng: Random
) -> Episode | None:
    sentence, things, start = room.instruction, list(room.objects), room.agent
    if not named:
        plain = Instruction(color=things[room.target].color)
        alone = len(plain.candidates(things, start)) == 1
        return replace(room, instruction=plain) if alone else None
    _, rival, *others = sentence.candidates(things, start)
    if others:
        return None
    lead = max(settings.margin * generator.least_margin(sentence, settings.difficulty), 0.01)
    for name in named:
        decoy = replace(sentence, **{name: None}).candidates(things, start)[0]
        ahead = sentence.score(things[decoy], start) - sentence.score(things[room.target], start)
        if ahead < lead:
            return None
    name = rng.choice(named)
    look = rng.choice([look for look in _LOOKS[name] if look != getattr(sentence, name)])
    things[rival] = replace(things[rival], **{name: look})  # type: ignore[arg-type]
    if settings.difficulty != "easy" and not generator.is_roomy(things, start):
        return None  # the new shape is wider
    return replace(room, instruction=replace(sentence, superlative=None), objects=tuple(things))


@functools.cache
def _training_pairs() -> list[Episode]:
    return [episode for form in FORMS for episode in draw_pairs("easy", form, 1, 1000, " train")]


def from_pairs(rng: Random) -> Episode:
    """A training episode, so that each word is needed equally often with both kinds of sentence."""
    return rng.choice(_training_pairs())


def without_held_out(rng: Random) -> Episode:
    """An Easy training episode. Superlatives stay half of them."""
    pool = rng.choice(list(generator.KINDS.values()))
    allowed = [i for i in pool if (i.superlative, i.shape) not in HELD_OUT.items()]
    return generator._room_for(rng.choice(allowed), _EASY, rng)
