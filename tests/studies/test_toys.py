import numpy as np
import pandas as pd
import pytest
import torch

from sgnutils.studies.toys import (
    TOY_PRESETS,
    ToyCNN,
    examine,
    table1,
    toy_record,
    train_toy,
    with_coordinates,
)
from sgnutils.task.toys import Lines, Shapes, margins


def test_the_lines_in_the_pixels_have_the_stated_heights():
    lines = Lines.generate(300, np.random.default_rng(0))
    lit = lines.images(np.arange(300))[..., 0] == 255
    heights = lit.reshape(300, 24, 4, 6).sum(axis=(1, 3))
    assert (heights == lines.size).all()
    assert (lit.any(axis=1).sum(axis=1) == 4).all()
    assert all(len(set(row)) == 4 for row in heights.tolist())
    assert (heights[np.arange(300), lines.control] == 12).all()


def test_the_shapes_in_the_pixels_have_the_stated_areas():
    shapes = Shapes.generate(100, np.random.default_rng(0))
    lit = shapes.images(np.arange(100)).any(axis=3)
    pixels = lit.reshape(100, 224, 4, 56).sum(axis=(1, 3))
    # Snapping to whole pixels may change a radius by up to one.
    assert (abs(np.sqrt(pixels / shapes.area) - 1) * shapes.size < 1.2).all()
    assert shapes.area[shapes.sides == 4] == pytest.approx(2 * shapes.size[shapes.sides == 4] ** 2)
    assert ((shapes.sides == 3).sum(axis=1) == 1).all()
    assert set(shapes.sides.flat) == {0, 3, 4, 5, 6}


@pytest.mark.parametrize("toy", [Lines, Shapes])
def test_every_place_is_as_likely_and_every_winner_leads(toy):
    data = toy.generate(4000, np.random.default_rng(1))
    for answers in (data.size.argmax(axis=1), data.control):
        assert np.bincount(answers) / 4000 == pytest.approx([0.25] * 4, abs=0.03)
    assert margins(data.size).min() >= 1
    assert margins(np.array([[3, 9, 7, 1]])).tolist() == [2]


def test_coordconv_adds_rows_and_columns():
    maps = with_coordinates(torch.full((1, 1, 2, 3), 7.0))[0].tolist()
    assert maps == [[[7] * 3] * 2, [[-1] * 3, [1] * 3], [[-1, 0, 1]] * 2]
    assert ToyCNN(224, 3, coordconv=True)(torch.zeros(2, 224, 224, 3).byte()).shape == (2, 4)


def test_a_short_run_learns_lines_and_repeats_exactly():
    settings = TOY_PRESETS["lines"].replace(
        train_images=4000, validation_images=200, test_images=200, epochs=2
    )
    first, again = (examine(train_toy(settings)[0], settings) for _ in range(2))
    assert first.correct.mean() > 0.8
    assert first.equals(again)


def test_a_record_counts_by_margin_and_by_rule():
    rows = pd.DataFrame(
        {
            "pick": [0, 1, 2, 3],
            "answer": [0, 0, 2, 3],
            "correct": [True, False, True, True],
            "margin": [1.2, 1.9, 8.0, 15.0],
            "largest_area": [1, 1, 0, 3],
        }
    )
    record = toy_record(TOY_PRESETS["shapes"], pd.DataFrame(), rows)
    assert record["by_margin"] == {"margin": [1, 8], "images": [2, 2], "correct": [1, 2]}
    assert record["where_radius_and_area_disagree"] == {"images": 3, "radius": 2, "area": 1}


def test_table1_from_counts():
    def record(correct, accuracies):
        return {
            "settings": {"dataset": "shapes", "question": "superlative", "coordconv": False},
            "curve": {"accuracy": accuracies},
            "by_margin": {"margin": [1, 2], "images": [10, 30], "correct": correct},
        }

    table = table1([record([6, 30], [0.95, 0.96, 0.94]), record([2, 30], [0.5, 0.6])])
    assert table.iloc[-1].tolist() == ["Shapes", "superlative", 85, "90.00 / 80.00", "2 / over 2"]
