"""What becomes of the gap when one thing in a room changes. See docs/study.md. In percent."""

import functools
from collections.abc import Iterator, Sequence

import matplotlib as mpl
import numpy as np
import pandas as pd

from sgnutils.display import style
from sgnutils.display.figures import Request
from sgnutils.display.outputs import Output
from sgnutils.display.replays import SideBySide, watch
from sgnutils.display.style import Picture
from sgnutils.intervals import Gap
from sgnutils.studies import observers
from sgnutils.studies.twins import best_thresholds, pass_threshold
from sgnutils.studies.varied_rooms import CLEAR_LEAD, CONDITIONS, RIVAL, plain_twin, rooms_in
from sgnutils.task.episodes import Episode
from sgnutils.training.agent import load_agent

NAME = "interventions"
KEYS = ["quality", "change", "lead"]
IN_VIEW, _SMALL_LEAD = "in one view", {"height": 0.1, "distance": 0.25}


@functools.cache
def design() -> pd.DataFrame:
    tables = (
        observers.with_twins(rooms_in(condition), **dict(zip(KEYS, key, strict=True)))
        for key, condition in CONDITIONS.items()
    )
    return pd.concat(tables, ignore_index=True)


def gap_in(rows: pd.DataFrame) -> Gap:
    """Of one agent in one condition."""
    wins = rows.pivot(index="room", columns="kind", values="success")
    return Gap.of(wins.plain, wins.superlative)


def threshold_score(episodes: Sequence[Episode]) -> float:
    """The success of the best fixed threshold for these very rooms."""
    best = best_thresholds(episodes)
    return 100 * np.mean([pass_threshold(e, best[e.instruction.superlative]) for e in episodes])


def scores(rows: pd.DataFrame) -> pd.DataFrame:
    """`At a rival` is the share of the superlatives that end by touching another candidate."""
    table = []
    for (quality, change, lead), everyone in rows.groupby(KEYS, sort=False):
        labels = {"Compared": quality, "Change": change, "Lead (m)": lead}
        threshold = threshold_score(everyone.episode[everyone.kind != "plain"].unique())
        for agent, own in everyone.groupby("agent", sort=False):
            asked = own[own.kind != "plain"]
            at_a_rival = [
                touched in e.instruction.candidates(e.objects, e.agent)[1:]
                for e, touched in zip(asked.episode, asked.touched, strict=True)
            ]
            row = labels | {"Agent": agent, "Rooms": str(len(asked))} | gap_in(own).cells()
            table.append(row | {"At a rival": 100 * np.mean(at_a_rival), "Threshold": threshold})
    return pd.DataFrame(table)


def contrasts(rows: pd.DataFrame) -> pd.DataFrame:
    """Hypotheses 3 to 6: how much larger the gap is in one condition, in the same base rooms."""
    planned = {}
    for quality, clear in CLEAR_LEAD.items():
        base, opposite = (quality, IN_VIEW, clear), (quality, "opposite sides", clear)
        planned[quality, "a small lead"] = (quality, IN_VIEW, _SMALL_LEAD[quality]), base
        planned[quality, "four candidates"] = (quality, "four candidates", clear), base
        planned[quality, "a hidden target"] = (quality, "target hidden", clear), opposite
    planned["distance", "not height"] = base, ("height", IN_VIEW, CLEAR_LEAD["height"])
    table, cells = [], rows.groupby(["agent", *KEYS])
    for (quality, name), pair in planned.items():
        for agent in rows.agent.unique():
            changed, usual = (cells.get_group((agent, *key)) for key in pair)
            more = gap_in(changed).beyond(gap_in(usual[usual.room.isin(changed.room)]))
            table.append({"Compared": quality, "Change": name, "Agent": agent} | more)
    return pd.DataFrame(table)


@mpl.rc_context(style.PRINT)
def plot_scores(scores: pd.DataFrame, width: float = style.TEXT) -> Picture:
    """Success against the lead, for each quality; and the gap under the other changes."""
    if style.is_narrow(width):
        figure = style.sheet(width, 7.4)
        *curves, bars = figure.subplots(3, 1, height_ratios=[1, 1, 2.6])
    else:
        figure = style.sheet(width, 3.4)
        *curves, bars = figure.subplots(1, 3, width_ratios=[1, 1, 1.15])
    looks = observers.looks(scores.Agent.unique())
    for axes, quality in zip(curves, CLEAR_LEAD, strict=True):
        shown = scores[(scores.Compared == quality) & (scores.Change == IN_VIEW)]
        for agent, own in shown.groupby("Agent", sort=False):
            axes.plot(own["Lead (m)"], own.Superlative, label=style.literal(agent), **looks[agent])
        by_lead = shown.groupby("Lead (m)")
        plain = by_lead.Plain.min(), by_lead.Plain.max()
        axes.fill_between(plain[0].index, *plain, color="silver", lw=1, label="their plain twins")
        axes.plot(by_lead.Threshold.first(), "k:", lw=1, label="the best fixed threshold")
        axes.set(xlabel=f"lead in {quality} (m)", ylabel="success (%)", ylim=(35, 101), xlim=0)
    clear = scores[scores["Lead (m)"] == scores.Compared.map(CLEAR_LEAD)]
    for place, (agent, own) in enumerate(clear.groupby("Agent", sort=False)):
        heights = np.arange(len(own)) + 0.7 * ((place + 0.5) / len(looks) - 0.5)
        bars.hlines(heights, own.Low, own.High, color=looks[agent]["color"], lw=0.8)
        bars.plot(own.Gap, heights, **looks[agent] | {"linestyle": "none"})
    style.name_rows(bars, [*own.Change + ",\n" + own.Compared])
    bars.axvline(0, color="gray", lw=0.8, zorder=0)
    bars.set_xlabel("gap with a clear lead (points)")
    style.legend_below(figure)
    return figure


def side_by_side(agent: str, episode: Episode) -> SideBySide:
    player = load_agent(agent)
    return SideBySide(watch(player, plain_twin(episode)), watch(player, episode))


def typical_room(rows: pd.DataFrame) -> Episode:
    """The first hidden target that most agents find plainly, and pass over for its rival."""
    hidden = rows[(rows.change == "target hidden") & (rows.quality == "height")]
    as_told = hidden.success.where(hidden.kind == "plain", hidden.touched == RIVAL)
    return hidden.episode[hidden.room == as_told.groupby(hidden.room).sum().idxmax()].iloc[0]


def figures(request: Request) -> Iterator[Output]:
    if request.has(observers.FOLDER, f"{NAME}-*.json"):
        yield NAME, (table := scores(rows := observers.recorded(NAME, design(), request.data)))
        yield NAME, plot_scores(table, request.width)
        yield "intervention_contrasts", contrasts(rows)
        yield "hidden_target", side_by_side(observers.SHIPPED[0], typical_room(rows))
