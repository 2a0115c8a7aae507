import json
from random import Random

import numpy as np
import pandas as pd
import pytest

from sgnutils.studies import naming
from sgnutils.studies.naming import (
    NETWORKS,
    WORDS,
    Chooser,
    NamingSettings,
    draw_episode,
    draw_rooms,
    first_frames,
    train_naming,
    train_walking,
    walking_settings,
)
from sgnutils.task import world
from sgnutils.task.episodes import Episode


def rooms(name, count=300):
    drawn, meant = draw_rooms(name, np.random.default_rng(0), count)
    return drawn.things[:, :4], meant


MEANINGS = {
    "shortest": lambda heights, _: heights == heights.min(axis=1, keepdims=True),
    "tallest": lambda heights, _: heights == heights.max(axis=1, keepdims=True),
    "short": lambda heights, _: heights < 1,
    "tall": lambda heights, _: heights > 1.75,
    "0.875 m": lambda heights, _: heights == 0.875,
    "1.875 m": lambda heights, _: heights == 1.875,
    "red": lambda _, colors: (colors == (1, 0, 0)).all(axis=2),
    "green": lambda _, colors: (colors == (0, 1, 0)).all(axis=2),
}


@pytest.mark.parametrize("name", WORDS)
def test_each_word_fits_its_target_and_nothing_else(name):
    things, meant = rooms(name)
    for word, places in zip(WORDS[name], meant.T, strict=True):
        fits = MEANINGS[word](things[..., world.HEIGHT], things[..., world.RED :])
        assert (fits == np.eye(4, dtype=bool)[places]).all()
        assert np.bincount(places).min() > 50


def test_the_namings_differ_in_heights_alone_and_have_equal_margins():
    def margins(name):
        things, meant = rooms(name)
        heights = things[..., world.HEIGHT]
        apart = abs(np.take_along_axis(heights, meant, 1)[:, :, None] - heights[:, None])
        return np.sort(apart)[..., 1]

    for name in WORDS:
        others = [np.delete(rooms(each)[0], world.HEIGHT, axis=2) for each in (name, "band")]
        assert np.array_equal(*others)
    assert margins("band").min() >= 0.25 and margins("band").max() <= 0.5
    for name in ("superlative", "exact height"):
        assert margins(name) == pytest.approx(margins("band"))


def test_no_fixed_threshold_finds_the_tallest():
    heights = rooms("superlative")[0][..., world.HEIGHT]
    alone_above = [((heights > cut).sum(axis=1) == 1).mean() for cut in np.arange(0, 2.5, 0.02)]
    assert max(alone_above) < 0.5


def test_places_count_from_the_left_of_the_image():
    drawn, meant = draw_rooms("colour", np.random.default_rng(0), 40)
    for image, (red, green) in zip(first_frames(drawn).astype(int), meant, strict=True):
        columns = [(2 * image[..., hue] - image.sum(2)).max(0).argmax() for hue in (0, 1)]
        assert (columns[0] < columns[1]) == (red < green)


@pytest.mark.parametrize("name", ["band", "superlative"])
def test_the_rooms_to_walk_in_pass_the_checks_of_an_episode_file(name):
    rng = Random(0)
    episodes = [draw_episode(name, rng) for _ in range(100)]
    assert [Episode.from_dict(episode.to_dict()) for episode in episodes] == episodes
    assert 35 < sum(episode.instruction.superlative == "tallest" for episode in episodes) < 65


def test_the_networks_are_equal_in_size():
    sizes = [sum(w.numel() for w in Chooser(name, 48, 64).parameters()) for name in NETWORKS]
    assert max(sizes) < 1.01 * min(sizes)


def test_a_run_learns_stops_and_repeats():
    first, second = (train_naming(NamingSettings(naming="colour", blocks=20)) for _ in range(2))
    assert first.red[0] < 0.6 and len(first) < 20 and first[["red", "green"]].max().min() >= 0.9
    assert first.red.tolist() == second.red.tolist()


def test_a_walk_that_does_not_learn_ends_at_its_limit():
    short = {"total_steps": 512, "checkpoint_steps": 256, "num_envs": 32, "validation_episodes": 20}
    assert train_walking("band", walking_settings(0).replace(**short)).steps.tolist() == [256, 512]


def test_a_word_counts_at_its_first_block_of_90_percent_or_at_the_limit(tmp_path):
    curve = {"episodes": [10, 20, 30], "short": [0.89, 0.9, 0.5], "tall": [0.1, 0.2, 0.3]}
    run = {"network": "gate", "naming": "band", "curve": curve}
    with pytest.raises(FileNotFoundError, match="there is no record seed-"):
        naming.recorded_namings(tmp_path)
    (tmp_path / "namings").mkdir()
    record = {"version": 1, "settings": {"seed": 7}, "runs": [run]}
    (tmp_path / "namings/seed-7.json").write_text(json.dumps(record))
    assert naming.recorded_namings(tmp_path).values.tolist() == [
        [7, "gate", "band", "short", 20, True],
        [7, "gate", "band", "tall", 30, False],
    ]


def test_a_contrast_is_the_geometric_mean_of_each_seeds_ratio():
    rows = pd.DataFrame(
        {"seed": seed, "network": network, "naming": name, "episodes": episodes}
        for seed, factor in enumerate([2, 8])
        for network in NETWORKS
        for name in WORDS
        for episodes in ([factor, 100 * factor] if name == "superlative" else [10, 10])
    )
    rows.loc[(rows.network == "self-attention") & (rows.naming == "band"), "episodes"] = 20
    walks = pd.DataFrame({"seed": [0, 0], "naming": ["band", "superlative"], "steps": [10, 30]})
    table = naming.naming_contrasts(rows, walks).set_index(["Contrast", "Network"]).T
    assert table["superlative / band", "gate"].tolist() == pytest.approx([4, 2, 8])
    assert table["superlative / band, over the gate's", "self-attention"].Ratio == pytest.approx(
        0.5
    )
    assert table["superlative / band, walking", "hindsight"].Ratio == pytest.approx(3)
