"""Retrain and rescore all that the tables and figures are made from.

python -m benchmarks.reproduce [PART ...] [--seeds 0 1 2] [--record]
"""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path

import pandas as pd
import torch
import tyro

import sgnutils
from benchmarks import _related
from benchmarks.records import destination, list_checksums, machine, peak_megabytes
from sgnutils.analysis.evaluation import save_results
from sgnutils.analysis.language.extended import _ALFRED_WORDS
from sgnutils.analysis.language.free_text import count_successes, similarities
from sgnutils.analysis.results.ablation_records import SIMILARITIES, recorded_sets, variant_folder
from sgnutils.analysis.results.baselines import BASELINES, evaluate_baseline
from sgnutils.analysis.results.records import _NO_MARGIN_ROWS, best_on_validation
from sgnutils.analysis.results.toy_records import VARIANTS, toy_record
from sgnutils.analysis.study import _pair_records, naming
from sgnutils.analysis.study.probing import play_probes
from sgnutils.checked import suggestion
from sgnutils.files import DATA, write_atomically, write_json
from sgnutils.models.pretrained import PretrainedUnavailable
from sgnutils.related._data import DataUnavailable
from sgnutils.related.house.results import _SCRIPTS
from sgnutils.related.text_game._settings import GLOVE
from sgnutils.task.episode_files import load_test_sets
from sgnutils.task.paraphrases import _REPHRASED, ORIGINAL, WORDINGS
from sgnutils.task.render import RENDERERS
from sgnutils.task.render.reference import OpenGLUnavailable
from sgnutils.task.settings import task_settings
from sgnutils.training import _ladder, _splits
from sgnutils.training._scoring import run_mark
from sgnutils.training.ablation_sets import ABLATION_SETS
from sgnutils.training.agent import Agent
from sgnutils.training.presets import PRESETS
from sgnutils.training.settings import Settings
from sgnutils.training.sweep import cache_folder
from sgnutils.training.toys import TOY_PRESETS, ToySettings, examine, train_toy

MODES = ("easy-dense", "hard-dense", "easy-sparse")
_HINDSIGHT = tuple(name for name in PRESETS if name.startswith("hindsight-"))
_FIRST_AGENTS = (*MODES, *(f"paper-{mode}" for mode in MODES))
_AGENTS = (*_HINDSIGHT, *_FIRST_AGENTS, "paper-hard-dense-7m", "paper-easy-sparse-7m")
_TABLES = ("baselines", "toys", "namings", *_AGENTS, "pairs", "similarities", "alfred-words")
_NAMINGS = {
    "seed": naming._record,
    "walking-seed": naming._walking_record,
    "resnet-seed": naming._resnet_record,
}
_PAIRS = {f"pairs/{n.replace(' ', '-')}": n for n in (*_pair_records.SHIPPED, *_ladder.CHANGES)}
SHIPPED = (*_TABLES, *recorded_sets(), *_related.TASKS, "room-glove")
# "language/bag-of-words" is one variant of the set "language".
_VARIANTS = {
    variant_folder(name, variant).relative_to("ablations").as_posix(): settings
    for name, ablation in ABLATION_SETS.items()
    for variant, settings in ablation.variants().items()
}
_TESTED_WORDINGS = {"language": [*WORDINGS], "wordings": [*WORDINGS, *_REPHRASED]}
PARTS = (
    *_TABLES,
    *ABLATION_SETS,
    *_VARIANTS,
    *_PAIRS,
    *_related.TASKS,
    *_related.EXPERIMENTS,
    "room-glove",
)


@dataclass(frozen=True)
class Job:
    result: Path  # within a data folder; written last, so that it marks the job as done
    work: Callable[[Path], None]  # takes the full path of the result
    minutes: float  # of training, as in the shipped runs
    run: object = None  # jobs with the same one share their training


def _baseline(name: str, rooms: str, result: Path) -> None:
    settings = task_settings(difficulty=rooms.partition("-")[0])
    save_results(evaluate_baseline(BASELINES[name], load_test_sets(rooms), settings), result)


def _toy(settings: ToySettings, result: Path) -> None:
    model, curve = train_toy(settings)
    record = toy_record(settings, curve, examine(model, settings))
    write_json(result, record | {"machine": machine()})


def _namings(train: Callable[[int], dict], seed: int, result: Path) -> None:
    write_json(result, train(seed) | {"machine": machine()})


def _pairs(name: str, seed: int, result: Path) -> None:
    if name in _ladder.CHANGES:
        record = _pair_records.train_and_record(name, _ladder.ladder_settings(name, seed))
    else:
        retrained = result.parents[2] / "agents" / f"{name}.pt"
        record = _pair_records.record(
            name, sgnutils.load_agent(retrained if retrained.exists() else name)
        )
    write_json(result, record | {"machine": machine()})


def _similarities(result: Path) -> None:
    save_results(similarities(), result)


def _trained(settings: Settings, folder: Path, out: Path) -> Agent:
    """Train or resume in `folder`, and copy the curve and the cost to `out`."""
    if getattr(settings, "word_vectors", "") == GLOVE and not Path(GLOVE).exists():
        raise DataUnavailable(f"Put {GLOVE}, from nlp.stanford.edu/projects/glove, in this folder.")
    memory = []

    def note_cost(_: pd.DataFrame) -> None:
        memory.append(peak_megabytes())
        cost = {"machine": machine(), "peak_megabytes_at_checkpoints": memory}
        write_json(folder / "cost.json", cost)

    agent = sgnutils.train(settings, folder, on_checkpoint=note_cost)
    for file in ("curve.csv", "cost.json"):
        write_atomically(out / file, (folder / file).read_bytes())
    return agent


def _variant(settings: Settings, wordings: Iterable[str], result: Path) -> None:
    folder = cache_folder(settings, "runs/reproduce/ablations")  # sets may share their base
    agent = _trained(settings, folder, result.parent)
    counts = count_successes(agent, _splits.test(settings), wordings)
    save_results(counts, result.parent / "counts.csv")
    write_atomically(result, (folder / "run.json").read_bytes())


def _agent(name: str, seed: int, result: Path) -> None:
    folder, out = Path("runs") / "reproduce" / name / f"seed-{seed}", result.parent
    settings = sgnutils.preset(name, seed=seed, device="cpu")
    agent = _trained(settings, folder, out)
    episodes = _splits.test(settings)
    for renderer in RENDERERS:
        try:
            rows = sgnutils.evaluate(agent, episodes, renderer=renderer)
        except OpenGLUnavailable as error:
            print(f"Left out: the score under Miniworld. {error}")
            continue
        if not _splits.frozen_rooms(settings):  # there is no set to check these rows against
            rows = rows.assign(run=run_mark(settings, len(rows)))
        save_results(rows, out / f"test-{renderer}.csv")
    if settings.difficulty == "hard":
        save_results(
            sgnutils.evaluate(agent, load_test_sets("hard-margin0")), out / _NO_MARGIN_ROWS
        )
    if name in (*_FIRST_AGENTS, *_pair_records.SHIPPED):
        save_results(play_probes(agent), out / "probes.csv")
    list_checksums(out.parents[2])  # the curves may replace older ones
    if best_on_validation(out.parent) == out:
        checkpoint = (folder / "best.pt").read_bytes()
        write_atomically(out.parents[2] / "agents" / f"{name}.pt", checkpoint)
    write_atomically(result, (folder / "run.json").read_bytes())


def jobs(part: str, seeds: tuple[int, ...]) -> Iterator[Job]:
    if part == "baselines":
        for rooms in ("easy", "medium", "hard", "hard-margin0"):
            for name in BASELINES:
                result = Path("baselines") / f"{rooms}-{name}.csv"
                yield Job(result, partial(_baseline, name, rooms), minutes=0)
    elif part == "toys":
        for dataset, base in TOY_PRESETS.items():
            for variant, changes in VARIANTS.items():
                stem = f"toys/{dataset}-{variant.replace(', ', '-').lower()}"
                minutes = _json_minutes(f"{stem}-seed-*.json")
                for seed in seeds:
                    work = partial(_toy, base.replace(seed=seed, **changes))
                    yield Job(Path(f"{stem}-seed-{seed}.json"), work, minutes)
    elif part == "namings":
        for stem, train in _NAMINGS.items():
            shipped = [json.loads(f.read_text()) for f in DATA.glob(f"namings/{stem}-*.json")]
            costs = [sum(run["curve"]["cpu_seconds"][-1] for run in s["runs"]) for s in shipped]
            for seed in seeds:
                work = partial(_namings, train, seed)
                yield Job(Path(f"namings/{stem}-{seed}.json"), work, _mean_minutes(costs))
    elif part.partition("/")[0] == "pairs":
        for folder in (folder for folder in _PAIRS if part in (folder, "pairs")):
            if (name := _PAIRS[folder]) in _pair_records.SHIPPED:
                yield Job(Path(folder, "shipped.json"), partial(_pairs, name, 0), minutes=0)
                continue
            minutes = _json_minutes(f"{folder}/*.json")
            for seed in seeds:
                yield Job(Path(folder, f"seed-{seed}.json"), partial(_pairs, name, seed), minutes)
    elif part == "similarities":
        yield Job(Path(SIMILARITIES), _similarities, minutes=0)
    elif part == "alfred-words":
        yield Job(Path(_ALFRED_WORDS), _related.alfred_words, minutes=0)
    elif part == "room-glove":
        settings = _VARIANTS["language/word-vectors"].replace(word_vectors=GLOVE, device="cpu")
        for seed in seeds:
            work = partial(_variant, settings.replace(seed=seed), WORDINGS)
            result = Path("text_game", part, f"seed-{seed}", "run.json")
            yield Job(result, work, _recorded_minutes(result))
    elif part.partition("/")[0] in _related.TASKS:
        for name in (n for n in _related.EXPERIMENTS if part in (n, n.partition("/")[0])):
            for seed in seeds:
                result, work = _related.result_of(name, seed), partial(_related.record, name, seed)
                yield Job(result, partial(work, _trained), _recorded_minutes(result))
        for name, split in product(_SCRIPTS, ("seen", "unseen")) if part == "house" else ():
            result = Path(part, "scripts", f"{name.replace(' ', '-')}-{split}.csv")
            yield Job(result, partial(_related.house_script, name, split), minutes=0)
        for task in _related.LILGYM_TASKS if part == "lilgym" else ():
            result = Path(part, "stop-at-once", f"{task}.csv")
            yield Job(result, partial(_related.stop_at_once, task), minutes=0)
    elif (name := part.partition("/")[0]) in ABLATION_SETS:
        wordings = _TESTED_WORDINGS.get(name, [ORIGINAL])
        for path in (path for path in _VARIANTS if part in (path, path.partition("/")[0])):
            for seed in seeds:
                settings = _VARIANTS[path].replace(seed=seed, device="cpu")
                result = Path("ablations", path, f"seed-{seed}", "run.json")
                minutes = _recorded_minutes(result) or ABLATION_SETS[name].minutes
                yield Job(result, partial(_variant, settings, wordings), minutes, settings)
    else:
        for seed in seeds:
            result = Path("runs") / part / f"seed-{seed}" / "run.json"
            yield Job(result, partial(_agent, part, seed), _recorded_minutes(result))


def _wanted(part: str, seeds: tuple[int, ...]) -> list[Job]:
    if seeds:
        return list(jobs(part, seeds))
    recorded = [job for job in jobs(part, tuple(range(10))) if (DATA / job.result).exists()]
    return recorded or list(jobs(part, (0,)))


def _minutes(queue: list[Job]) -> float:
    return sum({job.run or job.result: job.minutes for job in queue}.values())


def _recorded_minutes(result: Path) -> float:
    curves = (DATA / result.parents[1]).glob("seed-*/curve.csv")
    return _mean_minutes([pd.read_csv(file).cpu_seconds.iloc[-1] for file in curves])


def _json_minutes(pattern: str) -> float:
    records = (json.loads(file.read_text()) for file in DATA.glob(pattern))
    return _mean_minutes([record["curve"]["cpu_seconds"][-1] for record in records])


def _mean_minutes(seconds: list[float]) -> float:
    return sum(seconds) / max(len(seconds), 1) / 60


def main(
    parts: tuple[str, ...] = SHIPPED,
    /,
    seeds: tuple[int, ...] = (),
    record: bool = False,
    estimate_only: bool = False,
) -> None:
    """Results go to runs/data/. Finished jobs are skipped, and an interrupted agent resumes.

    Args:
        parts: presets, ablation sets, "toys", "namings", "pairs", "baselines",
            "similarities", "alfred-words", "lilgym", "text_game", "room-glove" or "house".
        seeds: one run for each. The default is the seeds that are recorded in data/, or else 0.
        record: add to the shipped data/ instead. To replace a result, delete it first.
        estimate_only: print the cost, and stop.
    """
    for part in parts:
        if part not in PARTS:
            raise SystemExit(f"unknown part {part!r}: {suggestion(part, PARTS)}")
    data, queue = destination(record), []
    for part in parts:
        left = [job for job in _wanted(part, seeds) if not (data / job.result).exists()]
        print(f"{part:22} {len(left):3} to do, {_minutes(left):4.0f} minutes")
        queue += left
    hours = _minutes(queue) / 60
    print(f"Estimated cost: {hours:.1f} hours of training on one core, as recorded.")
    torch.set_num_threads(1)
    for job in [] if estimate_only else queue:
        print(data / job.result, flush=True)
        try:
            job.work(data / job.result)
        except (PretrainedUnavailable, DataUnavailable) as error:
            print(f"Left out. {error}")
        list_checksums(data)


if __name__ == "__main__":
    tyro.cli(main)
