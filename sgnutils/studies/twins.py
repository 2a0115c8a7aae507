"""Does an agent compare at all? Twin rooms, beside rules that do not. Rates are in percent.

The two probe sets hold pairs of episodes that differ in one thing: episodes 2i and 2i + 1.
"""

import functools
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.ticker import PercentFormatter

from sgnutils import migrations, parts, storage
from sgnutils.display import style
from sgnutils.display.figures import Request
from sgnutils.display.outputs import Output
from sgnutils.display.rooms import first_masks
from sgnutils.display.style import Picture, legend_below, name_rows
from sgnutils.display.tables import each_seed
from sgnutils.studies.replication import plain_name, recorded_runs
from sgnutils.task.episodes import FROZEN_SETS, Episode, load_episodes
from sgnutils.task.grammar import SUPERLATIVES
from sgnutils.training.agent import load_agent
from sgnutils.training.evaluate import load_results
from sgnutils.training.play import play
from sgnutils.training.records import Run
from sgnutils.training.room_agent import RoomAgent

PROBES = ("matched", "twins")


@functools.cache
def probe_set(difficulty: str, probe: str) -> tuple[Episode, ...]:
    return tuple(load_episodes(f"{difficulty}-{probe}"))


def play_probes(agent: RoomAgent, pairs: int = 1000) -> pd.DataFrame:
    """One row for each episode of the first pairs of each probe set."""
    rows = []
    for probe in PROBES:
        attempts = play(agent, probe_set(agent.settings.difficulty, probe)[: 2 * pairs])
        rows += [(probe, i, attempt.touched) for i, attempt in enumerate(attempts)]
    return pd.DataFrame(rows, columns=["probe", "episode", "touched"])


def probe_results(runs: Sequence[Run]) -> pd.DataFrame:
    """Every probe episode of every run. A run with no saved rows plays the probes now."""
    tables = []
    for run in runs:
        if (rows := _saved_or_played(run)) is not None:
            facts = with_facts(rows, run.settings.difficulty)
            tables.append(facts.assign(run=run.name, seed=run.settings.seed))
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()


def _saved_or_played(run: Run) -> pd.DataFrame | None:
    """None for a run that has no probe rows, or whose network needs code that is not here."""
    if storage.exists(path := run.folder / "probes.csv"):
        rows = migrations.upgraded_probes(load_results(path, {"probe", "episode", "touched"}))
        sizes = rows.groupby("probe").episode.agg(["size", "max"])
        whole = len(sizes) == len(PROBES) and sizes["size"].nunique() == 1
        known = rows.probe.isin(PROBES) & rows.touched.between(-1, 5) & (rows.episode < 2000)
        if not whole or not known.all() or (sizes["size"] != sizes["max"] + 1).any():
            raise ValueError(f"{path} has rows missing or damaged: delete it to play them again")
        return rows.astype({"episode": int, "touched": int})
    if run.recorded:  # the study does not cover it
        return None
    try:
        if f"{run.settings.difficulty}-matched" in FROZEN_SETS and run.settings.grammar == "paper":
            return play_probes(load_agent(run.folder))
    except parts.CodeMissing:
        pass
    print(
        f"{run.name} is left out of the probes: "
        "they need Easy or Hard, the paper's grammar, and its network's code."
    )
    return None


def with_facts(rows: pd.DataFrame, difficulty: str) -> pd.DataFrame:
    """Rows from `play_probes`, with each episode's facts and its success."""
    judged = rows.merge(facts(difficulty), on=["probe", "episode"])
    return judged.assign(success=judged.touched == judged.target)


@functools.cache
def facts(difficulty: str) -> pd.DataFrame:
    """What is known of each probe episode. A plain one takes the quality of its partner."""
    rows = []
    for probe in PROBES:
        for index, episode in enumerate(episodes := probe_set(difficulty, probe)):
            quality = "height" if episodes[index - index % 2].instruction.by_height else "distance"
            rows.append(
                (probe, index, index // 2, episode.instruction.kind, quality, episode.target)
            )
    columns = ["probe", "episode", "pair", "kind", "quality", "target"]
    return pd.DataFrame(rows, columns=columns).assign(difficulty=difficulty)


# Shortcuts pick an object without making the comparison. Each is told the true colours and
# shapes, and walks perfectly, so it scores no less than an agent that followed it.


def _candidates(episode: Episode) -> list[int]:
    return episode.instruction.candidates(episode.objects, episode.agent)


def _scores(episode: Episode) -> list[float]:
    """Of the candidates, the target's first."""
    score = episode.instruction.score
    return [score(episode.objects[i], episode.agent) for i in _candidates(episode)]


def ignore_superlative(episode: Episode) -> float:
    """The chance of success, for a random pick among the candidates."""
    return 1 / len(_candidates(episode))


def pass_threshold(episode: Episode, threshold: float) -> float:
    """The same, among those that score above a threshold; among all, if none does."""
    return float(_chances(_scores(episode), np.array([threshold]))[0])


def _chances(scores: list[float], thresholds: np.ndarray) -> np.ndarray:
    passing = (np.array(scores)[:, None] > thresholds).sum(axis=0)
    return 1 / np.where(passing > 0, passing, len(scores))


def best_thresholds(episodes: Sequence[Episode]) -> dict[str | None, float]:
    """For each superlative, the threshold that solves most of these episodes."""
    best: dict[str | None, float] = {None: 0.0}  # a plain sentence has one candidate anyway
    for word in SUPERLATIVES:
        rooms = [_scores(e) for e in episodes if e.instruction.superlative == word]
        if rooms:
            values = np.unique(np.concatenate(rooms))
            between = (values[1:] + values[:-1]) / 2
            best[word] = between[np.sum([_chances(s, between) for s in rooms], axis=0).argmax()]
    return best


def count_pixels(episode: Episode) -> float:
    """Face each candidate from the start, and pick the one with the most pixels.

    Shortest and farthest pick the one with the fewest.
    """
    start, candidates = episode.agent, _candidates(episode)
    things = [episode.objects[i] for i in candidates]
    headings = [math.degrees(math.atan2(start.z - t.z, t.x - start.x)) for t in things]
    masks = first_masks([replace(episode, agent=replace(start, heading=h)) for h in headings])
    sizes = (masks == np.array(candidates)[:, None, None]).sum(axis=(1, 2))
    wanted = (
        sizes.max() if episode.instruction.superlative in ("tallest", "closest") else sizes.min()
    )
    return float((sizes[0] == wanted) / (sizes == wanted).sum())


@functools.cache
def shortcut_results(difficulty: str) -> pd.DataFrame:
    """Each rule's chance of success in each probe episode. Thresholds are fitted on validation."""
    thresholds = best_thresholds(load_episodes(f"{difficulty}-validation"))
    rules = {
        "ignore the superlative": ignore_superlative,
        "best fixed threshold": lambda e: pass_threshold(e, thresholds[e.instruction.superlative]),
        "largest in pixels": count_pixels,
    }
    episodes = [episode for probe in PROBES for episode in probe_set(difficulty, probe)]
    tables = [
        facts(difficulty).assign(run=name, success=[rule(episode) for episode in episodes])
        for name, rule in rules.items()
    ]
    return pd.concat(tables, ignore_index=True)


def with_shortcuts(results: pd.DataFrame) -> pd.DataFrame:
    """The agents' rows and then the rules', each under a name in the column `agent`."""
    played = results.sort_values("run", kind="stable").assign(agent=results.run)
    rules = pd.concat(map(shortcut_results, results.difficulty.unique()))
    rules = rules.assign(agent=rules.run, seed=0)
    return pd.concat([played.astype({"success": float}), rules], ignore_index=True)


def both_twins(rows: pd.DataFrame) -> pd.DataFrame:
    """The share of pairs with both twins solved: one row a seed, one column a quality."""
    pairs = rows[rows.probe == "twins"].groupby(["seed", "quality", "pair"]).success.prod()
    return pairs.groupby(["seed", "quality"]).mean().unstack()


def twins_and_shortcuts(results: pd.DataFrame) -> pd.DataFrame:
    """Success on the matched superlatives, and how often both twins are solved."""
    table = []
    for difficulty, group in with_shortcuts(results).groupby("difficulty"):
        for agent, rows in group.groupby("agent", sort=False):
            superlatives = rows[(rows.probe == "matched") & (rows.kind == "superlative")]
            row = {"Rooms": str(difficulty).title(), "Agent": agent}
            row["Superlatives"] = 100 * superlatives.success.mean()
            for quality, seeds in (100 * both_twins(rows)[["height", "distance"]]).items():
                row[f"{str(quality).title()} twins"] = seeds.mean()
                row[f"Each seed ({quality})"] = each_seed(seeds) if len(seeds) > 1 else ""
            table.append(row)
    return pd.DataFrame(table)


def _within(rooms: str, name: str) -> str:
    """A run's name, in a panel whose title already says Easy or Hard."""
    return style.wrapped(name.removesuffix(f", {rooms}").replace(f", {rooms}-", ", "))


@mpl.rc_context(style.PRINT)
def plot_twins(results: pd.DataFrame, width: float = style.TEXT) -> Picture:
    """How often both twins are solved. Bars are means, and ticks are seeds."""
    results = results.assign(run=results.run.map({n: plain_name(n) for n in results.run.unique()}))
    colors = {name: look["color"] for name, look in style.looks(sorted({*results.run})).items()}
    groups = with_shortcuts(results).groupby("difficulty")
    sizes = groups.agent.nunique()
    figure = style.sheet(width, 0.6 + 0.17 * (sizes + 3).sum())
    grid = figure.subplots(len(sizes), 2, sharey="row", squeeze=False, height_ratios=sizes)
    for panels, (difficulty, own) in zip(grid, groups, strict=True):
        agents, rooms = dict(list(own.groupby("agent", sort=False))), str(difficulty).title()
        for axes, quality in zip(panels, ("height", "distance"), strict=True):
            for place, (name, played) in enumerate(agents.items()):
                seeds, is_rule = both_twins(played)[quality], name not in colors
                label = "a fixed rule" if is_rule else None
                axes.barh(place, seeds.mean(), color=colors.get(name, "silver"), label=label)
                if not is_rule:
                    axes.plot(seeds, [place] * len(seeds), "k|", clip_on=False, label="one seed")
            chance = both_twins(agents["ignore the superlative"])[quality].mean()
            axes.axvline(chance, **style.CHANCE)
            axes.set(xlim=(0, 1), xticks=[0, 0.5, 1], title=f"{rooms}, {quality}")
            axes.xaxis.set_major_formatter(PercentFormatter(1, symbol=""))
        name_rows(panels[0], [_within(rooms, name) for name in agents])
    for axes in grid[-1]:
        axes.set_xlabel("both twins\nsolved (%)")
    legend_below(figure)
    return figure


def figures(request: Request) -> Iterator[Output]:
    results = probe_results(recorded_runs(request.data) + request.runs_of("room"))
    if not results.empty:
        yield "twins", plot_twins(results, request.width)
        named = results.assign(
            run=results.run.map({n: plain_name(n) for n in results.run.unique()})
        )
        yield "twins_and_shortcuts", twins_and_shortcuts(named)
