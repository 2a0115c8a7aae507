"""Where the gap comes from, in the paper's Hard. Part 2 of docs/study.md. Rates are in percent."""

import functools
import math
from collections.abc import Iterator, Sequence
from random import Random

import matplotlib as mpl
import numpy as np
import pandas as pd

from sgnutils.display import style
from sgnutils.display.figures import Request
from sgnutils.display.outputs import Output
from sgnutils.display.style import Picture, legend_below, name_rows
from sgnutils.files import DATA, PathLike, as_path
from sgnutils.intervals import Mean
from sgnutils.studies import remedy
from sgnutils.studies.records import records_in
from sgnutils.studies.replication import plain_name
from sgnutils.task.episodes import Episode, chance_level, load_episodes
from sgnutils.task.generator import least_margin
from sgnutils.task.grammar import KINDS
from sgnutils.task.room import CAMERA_HEIGHT, Pose, Thing, focal_length
from sgnutils.task.settings import TaskSettings
from sgnutils.task.world import World
from sgnutils.training.evaluate import score
from sgnutils.training.play import Attempt, play
from sgnutils.training.room_agent import RoomAgent

CAUSES = ("never seen", "near-tie", "clear rival", "filter misread", "collision", "time-out")
WON, IDEAL = "won", "ideal observer"
ENDINGS = (WON, *CAUSES)  # a record has each episode's place in this


@functools.cache
def rooms_for(kind: str) -> list[Episode]:
    """The test episodes of a kind of sentence: superlative, plain or control."""
    if kind in KINDS:
        return load_episodes(f"hard-margin0-test-{kind}")
    rng = Random("control")
    return [remedy.control_episode(rng) for _ in rooms_for("plain")]


def _choice(episode: Episode, chosen: int) -> str:
    """What it means to choose this object, having seen the target."""
    sentence, things, start = episode.instruction, episode.objects, episode.agent
    if chosen == episode.target:
        return WON
    if chosen not in sentence.candidates(things, start):
        return "filter misread"
    lead = sentence.score(things[episode.target], start) - sentence.score(things[chosen], start)
    return "near-tie" if lead < least_margin(sentence, "hard") - 1e-9 else "clear rival"


def _off_course(thing: Thing, pose: Pose) -> float:
    bearing = math.degrees(math.atan2(pose.z - thing.z, thing.x - pose.x))
    return abs((bearing - pose.heading + 180) % 360 - 180)


def ending(episode: Episode, attempt: Attempt, target_seen: bool, settings: TaskSettings) -> str:
    """ "won", or the first cause that applies."""
    if attempt.outcome == "success":
        return WON
    if not target_seen:
        return "never seen"
    if attempt.outcome == "timeout":
        return "time-out"
    world = World.of(settings, [episode])
    for action in attempt.actions:
        world.advance(np.array([0]), np.array([action]))
    last, things = Pose(*world.pose[0]), episode.objects
    if _off_course(things[episode.target], last) < _off_course(things[attempt.touched], last):
        return "collision"
    return _choice(episode, attempt.touched)


def endings(agent: RoomAgent, episodes: Sequence[Episode]) -> list[str]:
    attempts = list(play(agent, episodes))
    seen = score(episodes, attempts, agent.settings).target_seen
    return [ending(*each, agent.settings) for each in zip(episodes, attempts, seen, strict=True)]


def ideal_choice(episode: Episode, rng: Random, rows: int = 72) -> int:
    """Face each candidate from the start, and read its top and its foot to the nearest pixel."""
    sentence, start, focal = episode.instruction, episode.agent, focal_length(rows)

    def measured(index: int) -> float:
        thing = episode.objects[index]
        scale = focal / thing.distance_to(start)
        foot, top = (round(scale * (CAMERA_HEIGHT - y)) for y in (0, thing.height))
        far, height = focal * CAMERA_HEIGHT / foot, CAMERA_HEIGHT * (1 - top / foot)
        return sentence.score(Thing(thing.shape, thing.color, height, far, 0), Pose(0, 0))

    candidates = sentence.candidates(episode.objects, start)
    return max(rng.sample(candidates, len(candidates)), key=measured)  # a tie goes to either


FOLDER, FORMAT_VERSION = "causes", 1
SHIPPED = (
    *("paper-hard-dense", "hard-dense", "hindsight-hard-dense", "hindsight-hard-sparse"),
    *("objects-hard-dense", "objects-hard-sparse"),
)


def _rows(agent: str, seed: int, kind: str, ended: list[str]) -> pd.DataFrame:
    facts = {"agent": agent, "seed": seed, "kind": kind, "room": range(len(ended))}
    return pd.DataFrame(facts | {"ending": ended})


def play_endings(agent: RoomAgent, name: str = "mine", rooms: int = 1000) -> pd.DataFrame:
    """As `recorded_endings`, for an agent of your own."""
    played = (_rows(name, 0, kind, endings(agent, rooms_for(kind)[:rooms])) for kind in KINDS)
    return pd.concat(played, ignore_index=True)


def recorded_endings(data: PathLike = DATA) -> pd.DataFrame:
    """One row an episode. Sentences whose words a seed never met together are left out."""
    rng, order = Random(0), [*SHIPPED, *remedy.AGENTS]
    tables = [
        _rows(IDEAL, 0, kind, [_choice(e, ideal_choice(e, rng)) for e in rooms_for(kind)])
        for kind in KINDS
    ]
    records = records_in(as_path(data) / FOLDER, "*.json", FORMAT_VERSION)
    for record in sorted(records, key=lambda each: order.index(each["agent"])):
        name, seed = record["agent"], record["settings"]["seed"]
        for kind, digits in record["endings"].items():
            rows = _rows(plain_name(name), seed, kind, [ENDINGS[int(digit)] for digit in digits])
            if name in remedy.AGENTS:
                known = [not remedy.is_new(each.instruction, seed) for each in rooms_for(kind)]
                rows = rows[known].assign(agent=f"{name}, short")
            tables.append(rows)
    return pd.concat(tables, ignore_index=True)


def _share(rows: pd.DataFrame, kind: str, *ended: str) -> Mean:
    own = rows[rows.kind == kind]
    grid = own.assign(it=100 * own.ending.isin(ended)).pivot(
        index="seed", columns="room", values="it"
    )
    return Mean.of(grid, kind)


def _excess(rows: pd.DataFrame, kind: str, *causes: str) -> Mean:
    return _share(rows, kind, *causes) - _share(rows, "plain", *causes)


def gaps(rows: pd.DataFrame) -> pd.DataFrame:
    """How far each kind of sentence falls behind the plain ones, and each cause's share of that."""
    table = []
    for agent, own in rows.groupby("agent", sort=False):
        for kind in own.kind[own.kind != "plain"].unique():
            row = {"Agent": agent, "Seeds": str(own.seed.nunique()), "Sentence": kind}
            row["Chance"] = 100 * chance_level(rooms_for(kind))
            row |= {
                "Success": _share(own, kind, WON).value,
                "Plain": _share(own, "plain", WON).value,
            }
            row |= _excess(own, kind, *CAUSES).cells("Gap")
            table.append(row | {cause: _excess(own, kind, cause).value for cause in CAUSES})
    return pd.DataFrame(table)


def contrasts(rows: pd.DataFrame) -> pd.DataFrame:
    """Hypotheses 5 to 7, in points."""
    table = []
    for agent, own in rows.groupby("agent", sort=False):
        found = {
            "searching": _excess(own, "superlative", "never seen"),
            "comparing": _excess(own, "superlative", "near-tie", "clear rival"),
        }
        if (own.kind == "control").any():
            superlative, plain, control = (_share(own, k, WON) for k in (*KINDS, "control"))
            found |= {
                "plain minus control": plain - control,
                "control minus superlative": control - superlative,
            }
        table += [{"Agent": agent, "Part": k} | v.cells("Points") for k, v in found.items()]
    return pd.DataFrame(table)


_COLORS = ("#332288", "#DDCC77", "#CC6677", "#88CCEE", "#999999", "#DDDDDD")


@mpl.rc_context(style.PRINT)
def plot_gaps(gaps: pd.DataFrame, width: float = style.TEXT) -> Picture:
    """The table of `gaps`, as stacked bars. A cause that favours the sentence lies left of zero."""
    axes = (figure := style.sheet(width, 1.0 + 0.2 * len(gaps))).subplots()
    places, left, right = np.arange(len(gaps)), np.zeros(len(gaps)), np.zeros(len(gaps))
    for cause, color in zip(CAUSES, _COLORS, strict=True):
        share = gaps[cause].to_numpy()
        axes.barh(places, share, 0.7, np.where(share < 0, left, right), color=color, label=cause)
        left, right = left + share.clip(max=0), right + share.clip(min=0)
    limits = [gaps.Gap - gaps.Low, gaps.High - gaps.Gap]
    axes.errorbar(gaps.Gap, places, xerr=limits, fmt="ko", ms=3, lw=1, label="the whole gap")
    axes.axvline(0, color="gray", lw=1)
    axes.use_sticky_edges = False
    names = gaps.Agent.where(gaps.Sentence == "superlative", "the same, control sentence")
    name_rows(axes, [*names])
    axes.set_xlabel("points behind plain sentences")
    legend_below(figure)
    return figure


def figures(request: Request) -> Iterator[Output]:
    if request.has(FOLDER):
        yield "causes", (table := gaps(rows := recorded_endings(request.data)))
        yield "causes", plot_gaps(table, request.width)
        yield "cause_contrasts", contrasts(rows)
