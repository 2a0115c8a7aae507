"""Matched pairs, in which every word is needed on both sides, and a ladder of supervision.

docs/study.md has the plan. A set of pairs is stored as one letter an episode: the superlative's,
then the plain one's. Rates are in percent.
"""

import functools
import math
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise, product
from pathlib import Path
from random import Random
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
import torch
from scipy import stats
from torch import Tensor, nn

from sgnutils.checked import checked_number
from sgnutils.display import style
from sgnutils.display.figures import Request
from sgnutils.display.outputs import Output
from sgnutils.display.style import Picture, legend_below, name_rows
from sgnutils.files import DATA, PathLike, as_path
from sgnutils.intervals import first_reached
from sgnutils.models.encoders import ImageEncoder
from sgnutils.studies.jobs import Job, json_job, mean_minutes, records_in
from sgnutils.studies.replication import best_checkpoint, plain_name
from sgnutils.task import generator
from sgnutils.task.episodes import Episode
from sgnutils.task.grammar import SUPERLATIVES, Instruction
from sgnutils.task.room import COLORS, SHAPES
from sgnutils.task.settings import TaskSettings, task_settings
from sgnutils.training.agent import load_agent
from sgnutils.training.play import play
from sgnutils.training.presets import preset
from sgnutils.training.room_agent import RoomAgent
from sgnutils.training.settings import Settings
from sgnutils.training.train import train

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
            room = generator.room_for(sentence, settings, rng)
            plain = _partner(room, FORMS[form], settings, rng)
        yield from (room, plain)


def _partner(
    room: Episode, named: tuple[str, ...], settings: TaskSettings, rng: Random
) -> Episode | None:
    sentence, things, start = room.instruction, list(room.objects), room.agent
    if not named:
        plain = Instruction(color=str(things[room.target].color))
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
    pool = rng.choice(list(generator.SENTENCES_BY_KIND.values()))
    allowed = [i for i in pool if (i.superlative, i.shape) not in HELD_OUT.items()]
    return generator.room_for(rng.choice(allowed), _EASY, rng)


class NoLanguage(nn.Module):
    """One learned vector stands for every sentence."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.sentence = nn.Parameter(torch.zeros(1, settings.sentence_size))

    def forward(self, tokens: Tensor) -> Tensor:
        return self.sentence.expand(len(tokens), -1)


class NoVision(ImageEncoder):
    """Every picture is gray."""

    def forward(self, images: Tensor, sentence: Tensor) -> Tensor:
        gray = super().forward(torch.full_like(images[:1], 128), sentence[:1])
        return gray.expand(len(images), -1, -1, -1)


_NO_HINDSIGHT = {"location_weight": 0, "word_weight": 0}
RUNGS = ("reward", "hindsight", "labels")
CHANGES: dict[str, dict[str, Any]] = {
    "reward": _NO_HINDSIGHT,
    "hindsight": {},
    "labels": _NO_HINDSIGHT | {"perception_weight": 1, "goal_weight": 1},
    "held out": {"episodes": without_held_out},
    "equal exposure": {"episodes": from_pairs, "validation": "easy-validation"},
    "no language": {"language": NoLanguage},
    "no vision": {"encoder": NoVision},
}


def ladder_settings(name: str, seed: int) -> Settings:
    steps = {"total_steps": 1_000_000, "checkpoint_steps": 50_000}
    return preset("hindsight-quick", seed=seed, device="cpu", **steps, **CHANGES[name])


FOLDER, FORMAT_VERSION = "pairs", 1
SHIPPED = tuple(
    f"{recipe}{rooms}-dense"
    for rooms in ("easy", "hard")
    for recipe in ("paper-", "hindsight-", "")
)
ENDINGS = {"t": "target", "r": "rival", "o": "other", "-": "none"}
FILTERED = tuple(form for form in FORMS if FORMS[form])
_PAIRS, _PAIRS_IN_TRAINING = 400, 192


@functools.cache
def _episodes(difficulty: str, form: str, margin: int, count: int) -> tuple[Episode, ...]:
    return tuple(draw_pairs(difficulty, form, margin, count))


def _played(agent: RoomAgent, form: str, margin: int, count: int) -> dict[str, Any]:
    episodes, letters = _episodes(agent.settings.difficulty, form, margin, count), ""
    for place, attempt in enumerate(play(agent, episodes)):
        asked = episodes[place - place % 2]  # a plain episode has its partner's rivals
        target, *rivals = asked.instruction.candidates(asked.objects, asked.agent)
        letters += {target: "t", -1: "-", **dict.fromkeys(rivals, "r")}.get(attempt.touched, "o")
    chance = sum(1 / len(episode.objects) for episode in episodes) / len(episodes)
    return {"form": form, "margin": margin, "chance": round(chance, 4), "endings": letters}


def record(name: str, agent: RoomAgent, count: int = _PAIRS) -> dict[str, Any]:
    sets = [_played(agent, form, margin, count) for form, margin in product(FORMS, (1, 0))]
    settings = agent.settings.to_dict()
    return {"version": FORMAT_VERSION, "agent": name, "settings": settings, "best": sets}


def train_and_record(name: str, settings: Settings, count: int = _PAIRS) -> dict[str, Any]:
    """The rungs of the ladder also play at every checkpoint."""
    along, curves = list[dict[str, Any]](), list[pd.DataFrame]()

    def checkpointed(curve: pd.DataFrame) -> None:
        curves.append(curve.filter(regex="steps|validation|cpu_seconds").round(4))
        if name in RUNGS:
            latest, pairs = load_agent(Path(folder, "last.pt")), min(count, _PAIRS_IN_TRAINING)
            steps = {"steps": int(curve.steps.iloc[-1])}
            along.extend(steps | _played(latest, form, 1, pairs) for form in FILTERED)

    with tempfile.TemporaryDirectory() as folder:
        best = train(settings, folder, progress=False, on_checkpoint=checkpointed)
    return record(name, best, count) | {"curve": curves[-1].to_dict("list"), "in_training": along}


def rows_of(records: list[dict[str, Any]], part: str) -> pd.DataFrame:
    tables = []
    for each in records:
        for played in each.get(part, ()):
            endings = [ENDINGS[letter] for letter in played["endings"]]
            facts = {"agent": each["agent"], "seed": each["settings"]["seed"]}
            facts |= {key: played[key] for key in played if key != "endings"}
            sides = {"superlative": endings[::2], "plain": endings[1::2]}
            tables.append(pd.DataFrame(facts | {"pair": range(len(endings) // 2)} | sides))
    return pd.concat(tables, ignore_index=True)


def recorded(data: PathLike = DATA) -> list[dict[str, Any]]:
    return records_in(as_path(data) / FOLDER, "*.json", FORMAT_VERSION)


_LEVELS, _RESAMPLES = (40, 70, 90), 2000
_SIDES = ("superlative", "plain")


def example_pair(form: str, difficulty: str = "easy", number: int = 0) -> list[Episode]:
    """The superlative episode and the plain one."""
    return list(draw_pairs(difficulty, form, 1, number + 1))[-2:]


def recorded_pairs(data: PathLike = DATA, in_training: bool = False) -> pd.DataFrame:
    """One row a pair. Each side ends at the "target", the "rival", an "other" object or "none".

    `in_training` gives those that the ladder played at each checkpoint.
    """
    part = "in_training" if in_training else "best"
    return rows_of(recorded(data), part)


def play_pairs(agent: RoomAgent, name: str = "mine", count: int = 400) -> pd.DataFrame:
    """As `recorded_pairs`, for an agent of your own: `count` pairs of each form and margin."""
    count = checked_number("count", count, int, 2, 10_000)
    return rows_of([record(name, agent, count)], "best")


def _grid(rows: pd.DataFrame, values: Any) -> pd.DataFrame:
    """[seed, pair]. The sets of rooms are independent, so those with one number act as a unit."""
    return (100 * values.astype(float)).groupby([rows.seed, rows.pair]).mean().unstack()


def _success(rows: pd.DataFrame, side: str) -> pd.DataFrame:
    return _grid(rows, rows[side] == "target")


def _gap(rows: pd.DataFrame) -> pd.DataFrame:
    return _success(rows, "plain") - _success(rows, "superlative")


def _estimate(grid: pd.DataFrame, name: str = "Gap") -> dict[str, float]:
    """The mean, with a 95% bootstrap interval that draws the seeds and the pairs anew."""
    values = grid.dropna().to_numpy()  # a difference keeps the seeds that both sides have
    values = np.repeat(values, 2, axis=0) if len(values) == 1 else values  # scipy needs two

    def mean(seeds: np.ndarray, pairs: np.ndarray, axis: int) -> np.ndarray:
        return np.take_along_axis(values.T[pairs].mean(axis=-2), seeds, -1).mean(axis=-1)

    low, high = stats.bootstrap(
        [np.arange(size) for size in values.shape],
        mean,
        n_resamples=_RESAMPLES,
        method="percentile",
        random_state=0,
    ).confidence_interval
    return {name: values.mean(), "Low": low, "High": high}


def _title(agent: str) -> str:
    return (
        plain_name(agent) if agent in SHIPPED else f"ladder, {agent}" if agent in RUNGS else agent
    )


def _agents(rows: pd.DataFrame) -> Iterator[tuple[dict[str, str], pd.DataFrame]]:
    """The rungs, the shipped agents and a reader's own, without the blind or the held-out."""
    present = dict(list(rows.groupby("agent")))
    own = [name for name in present if name not in ("held out", "no language", "no vision")]
    for name in dict.fromkeys([*RUNGS, "equal exposure", *SHIPPED, *own]):
        if (played := present.get(name)) is not None:
            yield {"Agent": _title(str(name)), "Seeds": str(played.seed.nunique())}, played


def _rates(rows: pd.DataFrame) -> dict[str, float]:
    return {side.capitalize(): 100 * (rows[side] == "target").mean() for side in _SIDES}


def gaps(rows: pd.DataFrame) -> pd.DataFrame:
    """Plain minus superlative success, for each agent, form and margin."""
    table = []
    for labels, played in _agents(rows):
        for (form, margin), own in played.groupby(["form", "margin"], sort=False):
            cell = {"Form": form, "Margin": "ours" if margin else "none"}
            chance = {"Chance": 100 * own.chance.mean()}
            table.append(labels | cell | chance | _rates(own) | _estimate(_gap(own)))
    return pd.DataFrame(table)


def contrasts(rows: pd.DataFrame) -> pd.DataFrame:
    """Hypotheses 5 to 7, and the gap with a filter split by where the lost episodes end."""
    table = []
    for labels, own in _agents(rows):
        filtered = own[own.form.isin(FILTERED)]
        grids = {
            "the gap": _gap(own),
            "no margin minus ours": _gap(own[own.margin == 0]) - _gap(own[own.margin == 1]),
            "filter minus no filter": _gap(filtered) - _gap(own[~own.form.isin(FILTERED)]),
        }
        for end, words in {"rival": "the rival", "other": "another object", "none": "none"}.items():
            lost = [_grid(filtered, filtered[side] == end) for side in _SIDES]
            grids[f"with a filter, ending at {words}"] = lost[0] - lost[1]
        table += [labels | {"Contrast": k} | _estimate(v, "Points") for k, v in grids.items()]
    return pd.DataFrame(table)


def _gap_at(rows: pd.DataFrame, level: float) -> pd.DataFrame | None:
    """Where plain success first reaches the level, between two checkpoints. All seeds must."""
    seeds = []
    for _, run in rows.groupby("seed"):
        plain = 100 * (run.plain == "target").groupby(run.steps).mean()
        if np.isnan(at := first_reached(range(len(plain)), plain, level, between=True)):
            return None
        around = plain.index[[math.floor(at), math.ceil(at)]]
        before, after = (_gap(run[run.steps == steps]) for steps in around)
        seeds.append(before + at % 1 * (after - before))
    return pd.concat(seeds)


def ladder(in_training: pd.DataFrame) -> pd.DataFrame:
    """Hypothesis 8: each rung's gap at equal plain success, and how the rungs differ."""
    table, rungs = [], dict(list(in_training.groupby("agent")))
    for level in _LEVELS:
        found = {name: _gap_at(rungs[name], level) for name in RUNGS if name in rungs}
        grids = {name: grid for name, grid in found.items() if grid is not None}
        grids |= {f"{b} minus {a}": grids[b] - grids[a] for a, b in pairwise(grids)}
        table += [{"Plain": f"{level}%", "Rung": k} | _estimate(v) for k, v in grids.items()]
    return pd.DataFrame(table)


def controls(rows: pd.DataFrame) -> pd.DataFrame:
    """Success on all the pairs, for the rungs and for the controls."""
    table = []
    for name in (*RUNGS, "equal exposure", "no language", "no vision"):
        if len(own := rows[rows.agent == name]):
            labels = {"Agent": name, "Seeds": str(own.seed.nunique())}
            chance = {"Chance": 100 * own.chance.mean()}
            table.append(labels | chance | _rates(own) | _estimate(_gap(own)))
    return pd.DataFrame(table)


def held_out(rows: pd.DataFrame) -> pd.DataFrame:
    """Hypothesis 9: what the agents lose on a superlative and a shape that never met."""
    rows = rows[rows.form.map(lambda form: "shape" in FORMS[form])]
    never, usual = (
        _success(rows[rows.agent == n], "superlative") for n in ("held out", "hindsight")
    )
    words = [words_of(pair) for pair in never.columns]
    groups = {" ".join(pair): [w == pair for w in words] for pair in HELD_OUT.items()}
    groups["all four"] = [w in HELD_OUT.items() for w in words]
    groups["the other twelve"] = [w not in HELD_OUT.items() for w in words]
    table = []
    for name, chosen in groups.items():
        one, other = never.loc[:, chosen], usual.loc[:, chosen]
        rates = {"Trained on all": other.mean(axis=None), "Four held out": one.mean(axis=None)}
        table.append({"Words": name} | rates | _estimate(one - other, "Difference"))
    return pd.DataFrame(table)


@mpl.rc_context(style.PRINT)
def plot_forest(gaps: pd.DataFrame, width: float = style.TEXT) -> Picture:
    """The table of `pairs.gaps`, with a panel for each form and a row for each agent."""
    names = gaps.Agent + " (" + gaps.Seeds + ")"
    agents = list(names.unique())
    height = 0.5 + 0.2 * len(agents)
    panels = style.panels(len(FORMS), width, height, least=1.3, sharex=True, sharey=True)
    for axes, form in zip(panels, FORMS, strict=True):
        axes.axvline(0, color="gray", linewidth=1)
        for shift, margin, look in (
            (-0.17, "ours", {"color": "black", "label": "our margins"}),
            (0.17, "none", {"color": "#CC6677", "mfc": "white", "label": "no margin"}),
        ):
            cells = (gaps.Form == form) & (gaps.Margin == margin)
            own, heights = gaps[cells], names[cells].map(agents.index) + shift
            half_widths = [own.Gap - own.Low, own.High - own.Gap]
            axes.errorbar(own.Gap, heights, xerr=half_widths, fmt="o", ms=3.5, lw=1, **look)
        axes.set_title(form)
        if axes.get_subplotspec().is_last_row():
            axes.set_xlabel("gap (points)")
    name_rows(panels[0], agents)
    panels[0].set_ylabel("agent (seeds)")
    legend_below(figure := panels[0].figure)
    return figure


@mpl.rc_context(style.PRINT)
def plot_ladder(in_training: pd.DataFrame, width: float = style.TEXT) -> Picture:
    """Each rung's success while it trains. A point is a checkpoint of one seed."""
    wins = 100 * (in_training[["superlative", "plain"]] == "target")
    points = wins.groupby([in_training.agent, in_training.seed, in_training.steps]).mean()
    axes = (figure := style.sheet(width, 3.2)).subplots()
    axes.plot([0, 100], [0, 100], color="gray", linewidth=1, label="no gap")
    for rung, color, marker in zip(RUNGS, style.OTHER_COLORS, "so^", strict=False):
        own = points[points.index.get_level_values("agent") == rung]
        axes.plot(own.plain, own.superlative, marker, ms=2.5, color=color, alpha=0.7, label=rung)
    axes.axhline(100 * in_training.chance.mean(), **style.CHANCE)
    axes.set(xlabel="plain success (%)", ylabel="superlative success (%)", xlim=(0, 101))
    axes.set(ylim=(0, 101), xticks=np.arange(0, 101, 25), yticks=np.arange(0, 101, 25))
    legend_below(figure)
    return figure


def _record_shipped(name: str, data: Path) -> dict[str, Any]:
    """In Hard, the agent of the paper's method is that of the shorter run."""
    experiment = name + "-3m" * (name == "paper-hard-dense")
    retrained = best_checkpoint(experiment, data)
    path = retrained if retrained.exists() else best_checkpoint(experiment, DATA)
    return record(name, load_agent(path))


def _record_trained(name: str, seed: int, _: Path) -> dict[str, Any]:
    return train_and_record(name, ladder_settings(name, seed))


def jobs(seeds: Sequence[int]) -> Iterator[Job]:
    for name in SHIPPED:
        part = f"{FOLDER}/{name}"
        yield json_job(part, f"{part}/shipped.json", partial(_record_shipped, name))
    for name in CHANGES:
        part = f"{FOLDER}/{name.replace(' ', '-')}"
        shipped = records_in(DATA / part, "*.json", FORMAT_VERSION)
        minutes = mean_minutes(each["curve"]["cpu_seconds"][-1] for each in shipped)
        for seed in seeds:
            work = partial(_record_trained, name, seed)
            yield json_job(part, f"{part}/seed-{seed}.json", work, minutes)


def figures(request: Request) -> Iterator[Output]:
    if not request.has(FOLDER):
        return
    rows = recorded_pairs(request.data)
    yield "matched_gaps", (table := gaps(rows))
    yield "matched_gaps", plot_forest(table, request.width)
    yield "gap_contrasts", contrasts(rows)
    if set(rows.agent) >= set(CHANGES):
        yield "ladder", ladder(in_training := recorded_pairs(request.data, in_training=True))
        yield "ladder", plot_ladder(in_training, request.width)
        yield "ladder_controls", controls(rows)
        yield "held_out_words", held_out(rows)
