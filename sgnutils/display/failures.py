"""The episodes that an agent lost: as a contact sheet, as animations, and as an episode file."""

import math
import re
from collections.abc import Sequence
from pathlib import Path

import matplotlib as mpl
import pandas as pd

from sgnutils.display import style
from sgnutils.display.replays import Replay, watch
from sgnutils.display.rooms import draw_view
from sgnutils.display.style import Picture
from sgnutils.files import write_atomically
from sgnutils.task.episodes import Episode, save_episodes
from sgnutils.training.room_agent import RoomAgent

_SHOWN = 8


def some_failures(rows: pd.DataFrame, count: int = _SHOWN) -> pd.DataFrame:
    """The first lost episodes of each reason, in equal numbers as far as they go."""
    lost = rows[~rows.success]
    turn = lost.groupby("reason").cumcount().sort_values(kind="stable")
    return lost.loc[turn.index[:count]].sort_values("reason", kind="stable")


@mpl.rc_context(style.PRINT)
def contact_sheet(replays: Sequence[Replay], titles: Sequence[str]) -> Picture:
    """Each episode's last view above its whole path."""
    across = min(len(replays), 4)
    down = math.ceil(len(replays) / across)
    figure = style.sheet(2.5 * across, 4.8 * down)
    grid = figure.add_gridspec(2 * down, across, height_ratios=[3, 4] * down)
    for place, (played, title) in enumerate(zip(replays, titles, strict=True)):
        row, column = divmod(place, across)
        above, below = (figure.add_subplot(grid[2 * row + i, column]) for i in range(2))
        sentence = style.wrapped(str(played.episode.instruction), 36)
        draw_view(above, played.images[-2], f"{title}\n{sentence}")
        played.draw_floor(below, len(played.actions))
    return figure


def save_failures(
    agent: RoomAgent, episodes: Sequence[Episode], rows: pd.DataFrame, folder: Path, renderer: str
) -> None:
    """`rows` are what `evaluate` gave for these episodes. At least one must be lost."""
    save_episodes(
        (episodes[number] for number in rows.episode[~rows.success]), folder / "lost.jsonl"
    )
    shown = some_failures(rows)
    replays = [watch(agent, episodes[number], renderer) for number in shown.episode]
    titles = [f"{row.reason}, episode {row.episode}" for row in shown.itertuples()]
    style.save_figure(contact_sheet(replays, titles), folder, "contact-sheet")
    for played, title in zip(replays, titles, strict=True):
        write_atomically(folder / f"{re.sub('[, ]+', '-', title)}.gif", played.gif(odds=True))
