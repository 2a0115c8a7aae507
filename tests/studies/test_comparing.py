from functools import partial

import numpy as np
import pandas as pd
import pytest

from benchmarks.jobs import comparing as recording
from sgnutils.files import write_json
from sgnutils.studies import comparing
from sgnutils.task import world


def measured(pool, attribute):
    things = pool.rooms.things[:, : pool.rooms.count[0]]
    offsets = things[..., :2] - pool.rooms.pose[:, None, :2]
    return things[..., world.HEIGHT] if attribute == "height" else np.hypot(*offsets.T).T


@pytest.mark.parametrize("attribute", comparing.ATTRIBUTES)
@pytest.mark.parametrize("condition", comparing.CONDITIONS)
def test_the_labellings_have_equal_margins_exposure_and_spread(attribute, condition):
    pool = comparing.draw_pool(attribute, condition, 4000, np.random.default_rng(0))
    values, rooms = measured(pool, attribute), np.arange(4000)
    best, banded = (values[rooms, pool.answers[name]] for name in comparing.LABELLINGS)
    assert pool.words.mean() == 0.5 and (best != banded).all()
    assert (best == np.where(pool.words, values.min(axis=1), values.max(axis=1))).all()
    for word in (0, 1):
        band, own = banded[pool.words == word], values[pool.words == word]
        assert (((own >= band.min()) & (own <= band.max())).sum(axis=1) == 1).all()
    margins = [np.sort(abs(values - each[:, None]))[:, 1] for each in (best, banded)]
    assert margins[0] == pytest.approx(margins[1]) and margins[0].min() > 0.119
    assert np.sort(best) == pytest.approx(np.sort(banded), abs=0.05)
    assert np.bincount(pool.answers["superlative"]).min() > 0.85 * 4000 / values.shape[1]


def test_each_word_names_one_colour_and_one_shape_and_the_seeds_differ():
    named = set()
    for seed in range(4):
        pool = comparing.draw_words(seed, 200, np.random.default_rng(0))
        things, rooms = pool.rooms.things[:, :4], np.arange(200)
        looks = {
            "shape": things[..., world.SHAPE],
            "colour": things[..., world.RED :] @ [1, 2, 4.5],
        }
        for labelling, look in looks.items():
            meant = look[rooms, pool.answers[labelling]]
            assert ((look == meant[:, None]).sum(axis=1) == 1).all()
            assert len({*zip(pool.words, meant, strict=True)}) == len({*meant}) == 2
            named.add((labelling, *meant[:2]))
    assert len(named) > 4


def test_a_threshold_solves_only_the_narrow_range():
    assert comparing.best_threshold("narrow range") == 100
    assert comparing.best_threshold("wide range") < 90


@pytest.mark.parametrize("network", comparing.NETWORKS)
def test_each_network_learns_and_repeats_itself(network):
    draw = partial(comparing.draw_pool, "height", "narrow range")
    run = partial(comparing.learn, draw, comparing.NETWORKS[network], 0)
    curves = run(384 if network == "reader" else 5120)
    assert all(curve[-1] > 50 for curve in curves.values())
    assert run(128) == {name: curve[:1] for name, curve in curves.items()}


def test_ratios_against_curves_worked_out_by_hand(tmp_path):
    # The blocks' middles are at 50, 150 and 250 rooms.
    curves = {"superlative": [25, 50, 100], "band": [50, 100, 100]}
    labels = {"attribute": "height", "condition": "wide range", "network": "gate"}
    for seed in (0, 1):
        record = {"version": 1, "settings": {"seed": seed, "block": 100}}
        record["runs"] = [labels | {"curves": curves}]
        write_json(tmp_path / f"comparing/seed-{seed}.json", record)
    table = comparing.ratios(comparing.recorded_curves(tmp_path))
    assert table.Ratio.tolist() == pytest.approx([150 / 50, 200 / 100, 230 / 130])
    pd.testing.assert_series_equal(table.Ratio, table["High ratio"], check_names=False)


def test_the_shape_test_is_recorded_and_read(tmp_path, monkeypatch):
    pool = recording.draw_shapes(8, np.random.default_rng(0))
    shapes = pool.rooms.things[np.arange(8), pool.answers["shape"], world.SHAPE]
    assert shapes.tolist() == pool.words.tolist() == [0, 1, 2, 3] * 2
    monkeypatch.setattr(recording, "_SHAPE_ROOMS", 128)
    (job,) = (job for job in recording.jobs([0]) if job.part == "shapes")
    job.work(tmp_path, tmp_path / job.result)
    table = comparing.shapes(tmp_path)
    assert table.Network.tolist() == ["gate", "paper-224"] and table.Right.between(10, 45).all()


def test_the_records_are_of_this_code():
    recorded = comparing.recorded_curves().query(
        "seed == 3 and attribute == 'distance' and condition == 'six objects'"
        " and network == 'reader'"
    )
    draw = partial(comparing.draw_pool, "distance", "six objects")
    for labelling, curve in comparing.learn(draw, comparing.Reading, 3, 128).items():
        first = recorded[recorded.labelling == labelling].right.iloc[0]
        assert curve == pytest.approx([first], abs=3)
