"""The runs whose test episodes are counted by instruction, and the words' similarities."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import product
from pathlib import Path

import pandas as pd

from benchmarks.jobs.common import Job, rows_job, training_job
from sgnutils.files import DATA
from sgnutils.studies import language, learning_order
from sgnutils.studies.ablations import ABLATION_SETS, variant_folder
from sgnutils.task.episodes import Episode
from sgnutils.task.wordings import ORIGINAL, paraphrase
from sgnutils.training import splits
from sgnutils.training.evaluate import save_results
from sgnutils.training.play import play
from sgnutils.training.room_agent import RoomAgent, reworded
from sgnutils.training.settings import Settings


def count_successes(
    agent: RoomAgent, episodes: Sequence[Episode], wordings: Iterable[str] = (ORIGINAL,)
) -> pd.DataFrame:
    """Totals for each wording and instruction. A wording plays the sentences that it changes."""
    rows = []
    for wording in wordings:
        player, played = agent, episodes
        if wording != ORIGINAL:
            say = partial(paraphrase, wording=wording)
            player = reworded(agent, say)
            played = [e for e in episodes if say(e.instruction) != str(e.instruction)]
        for episode, attempt in zip(played, play(player, played), strict=True):
            ending = attempt.outcome == "success", len(attempt.actions), attempt.nav_error
            rows.append((wording, str(episode.instruction), 1, *ending))
    keys, totals = ["wording", "instruction"], ["episodes", "successes", "steps", "nav_error"]
    table = pd.DataFrame(rows, columns=[*keys, *totals])
    return table.groupby(keys, sort=False).sum().reset_index()


def counting_job(
    part: str,
    folder: str,
    settings: Settings,
    wordings: Iterable[str] = (ORIGINAL,),
    shipped: Path = DATA,
) -> Job:
    def count(agent: RoomAgent, _: Path, out: Path) -> None:
        save_results(count_successes(agent, splits.test(settings), wordings), out / "counts.csv")

    return training_job(part, folder, settings, count, shipped=shipped)


def jobs(seeds: Sequence[int]) -> Iterator[Job]:
    for name, ablation in ABLATION_SETS.items():
        for (variant, settings), seed in product(ablation.variants().items(), seeds):
            part = (folder := variant_folder(name, variant)).removeprefix("ablations/")
            yield counting_job(part, folder, settings.replace(seed=seed), ablation.wordings)
    for seed in seeds:
        settings = learning_order.CPU_VERSION.replace(seed=seed)
        yield counting_job("learning-order", learning_order.FOLDER, settings)
    yield rows_job("similarities", language.SIMILARITIES, language.similarities)
