"""How `make reproduce` makes the records of the related tasks."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import pandas as pd

from benchmarks.jobs.ablations import counting_job
from benchmarks.jobs.common import Job, rows_job, ship_if_best, training_job
from sgnrelated import DATA
from sgnrelated.doom.task import Doom
from sgnrelated.house import alfred_words
from sgnrelated.house.alfred import annotations
from sgnrelated.house.generator import TASK_COUNTS
from sgnrelated.house.results import FILM, SCRIPTS, SPLITS, TYPED, script_file
from sgnrelated.house.scoring import play_script
from sgnrelated.house.task import HouseTask
from sgnrelated.house.understanding import understand
from sgnrelated.lilgym.settings import PRESETS, TASKS
from sgnrelated.lilgym.task import LilGym
from sgnrelated.task import RelatedTask
from sgnrelated.text_game.results import ROOM_GLOVE
from sgnrelated.text_game.task import TextGame
from sgnutils.models.word_vectors import GLOVE
from sgnutils.studies.ablations import ABLATION_SETS
from sgnutils.task.wordings import WORDINGS
from sgnutils.training.evaluate import evaluate, save_results


def _test(task: RelatedTask, ships: str, agent: Any, data: Path, out: Path) -> None:
    for split in task.recorded_splits(agent.settings):
        save_results(task.evaluate(agent, split), out / f"{split}.csv")
    if ships:
        ship_if_best(agent, out, data / task.agents_folder / f"{ships}.pt")


def _experiment_jobs(task: RelatedTask, seeds: Sequence[int]) -> Iterator[Job]:
    for each, seed in product(task.experiments, seeds):
        part, folder = f"{task.name}/{each.path}", f"{task.name}/runs/{each.path}"
        work = partial(_test, task, each.ships)
        yield training_job(part, folder, each.settings.replace(seed=seed), work, shipped=DATA)


def _stop_at_once(task: str) -> pd.DataFrame:
    stopper = SimpleNamespace(
        settings=PRESETS[f"lilgym-{task}"], act_batch=lambda seen: 0 * seen["target"]
    )
    return LilGym().play(stopper, "test")


def _is_taken(sentence: str) -> bool:
    try:
        understand(sentence)
    except ValueError:
        return False
    return True


def typed_rows() -> pd.DataFrame:
    impossible = (DATA / "house/impossible_goals.txt").read_text("utf-8").splitlines()[1:]
    goals = {"impossible goals": impossible} | {
        split: annotations(split).sentence.tolist() for split in FILM
    }
    rows = [(name, len(each), sum(map(_is_taken, each))) for name, each in goals.items()]
    return pd.DataFrame(rows, columns=["goals", "sentences", "taken"])


def jobs(seeds: Sequence[int]) -> Iterator[Job]:
    for task in (LilGym(), TextGame(), HouseTask(), Doom()):
        yield from _experiment_jobs(task, seeds)
    for name in map(str.lower, TASKS):
        yield rows_job(
            "lilgym", f"lilgym/stop-at-once/{name}.csv", partial(_stop_at_once, name), DATA
        )
    settings = ABLATION_SETS["language"].variants()["word vectors"].replace(word_vectors=GLOVE)
    for seed in seeds:
        yield counting_job("room-glove", ROOM_GLOVE, settings.replace(seed=seed), WORDINGS, DATA)
    for name, split in product(SCRIPTS, SPLITS):
        rows = partial(play_script, name, split, TASK_COUNTS[split])
        yield rows_job("house", script_file(name, split), rows, DATA)
    for each in Doom.experiments:
        rows = partial(evaluate, each.ships, "comparing")
        yield rows_job("doom/comparing", f"doom/comparing/{each.ships}.csv", rows, DATA)
    yield rows_job("house/typed-goals", TYPED, typed_rows, DATA)
    # Notebook 11 shows this one, so sgnutils ships it.
    yield rows_job("alfred-words", alfred_words.RECORD, alfred_words.count_in_train)
