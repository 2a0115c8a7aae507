"""Learning to compare, and to tell shapes apart, from first frames."""

import time
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.jobs.common import Job, json_job, shipped_minutes
from sgnutils.studies.comparing import (
    ATTRIBUTES,
    BATCH,
    BLOCK,
    CONDITIONS,
    FOLDER,
    FORMAT_VERSION,
    IMAGE,
    KEYS,
    NETWORKS,
    RATE,
    Gated,
    Pool,
    draw_pool,
    draw_words,
    furnished,
    learn,
)
from sgnutils.task.generator import LINE_X, START_X
from sgnutils.task.room import RADIUS, SHAPES
from sgnutils.training.presets import preset


def draw_shapes(count: int, rng: np.random.Generator) -> Pool:
    """Easy's line, with one object of each shape. The word names a shape."""
    shapes = rng.permuted(np.tile(np.arange(len(SHAPES)), (count, 1)), axis=1)
    heights, words = rng.integers(2, 9, shapes.shape) / 4, np.arange(count) % len(SHAPES)
    radii = np.array([*RADIUS.values()])[shapes] * heights
    rooms = furnished(shapes, heights, radii, LINE_X - START_X, rng)
    return Pool(rooms, words, {"shape": (shapes == words[:, None]).argmax(axis=1)})


def _run(labels: tuple[str, str, str], *arguments: Any) -> dict[str, Any]:
    started, curves = time.process_time(), learn(*arguments)
    cost = {"cpu_seconds": round(time.process_time() - started, 1)}
    return dict(zip(KEYS, labels, strict=True)) | cost | {"curves": curves}


def _of_each_network(pools: dict[tuple[str, str], Any], seed: int) -> dict[str, Any]:
    runs = [
        _run((*pool, name), pools[pool], NETWORKS[name], seed)
        for pool, name in product(pools, NETWORKS)
    ]
    settings = {"seed": seed, "batch": BATCH, "block": BLOCK, "rate": RATE, "image": IMAGE}
    return {"version": FORMAT_VERSION, "settings": settings, "runs": runs}


def _record(seed: int, _: Path) -> dict[str, Any]:
    pools = product(ATTRIBUTES, CONDITIONS)
    return _of_each_network({pool: partial(draw_pool, *pool) for pool in pools}, seed)


def _word_record(seed: int, _: Path) -> dict[str, Any]:
    return _of_each_network({("height", "four shapes"): partial(draw_words, seed)}, seed)


_FULL_SIZE_RATE, _SHAPE_ROOMS = 1e-3, 16_384


def _shape_record(seed: int, _: Path) -> dict[str, Any]:
    paper = preset("paper-224")
    image, rate = (paper.obs_width, paper.obs_height), _FULL_SIZE_RATE
    full_size = partial(Gated, attend=False, sizes=paper, image=image)
    runs = [
        _run(("shape", "Easy", "gate"), draw_shapes, NETWORKS["gate"], seed, _SHAPE_ROOMS),
        _run(
            ("shape", "Easy", "paper-224"), draw_shapes, full_size, seed, _SHAPE_ROOMS, rate, image
        ),
    ]
    rates = {"gate": RATE, "paper-224": rate}
    settings = {"seed": seed, "batch": BATCH, "block": BLOCK, "rate": rates}
    return {"version": FORMAT_VERSION, "settings": settings, "runs": runs}


def jobs(seeds: Sequence[int]) -> Iterator[Job]:
    for part, stem, make in (
        (FOLDER, "seed", _record),
        ("words", "words", _word_record),
        ("shapes", "shapes", _shape_record),
    ):
        minutes = shipped_minutes(
            FOLDER, f"{stem}-*.json", lambda each: sum(run["cpu_seconds"] for run in each["runs"])
        )
        for seed in seeds:
            yield json_job(part, f"{FOLDER}/{stem}-{seed}.json", partial(make, seed), minutes)
