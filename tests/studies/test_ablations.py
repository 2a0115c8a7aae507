from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from benchmarks import reproduce
from sgnutils.studies.ablations import (
    ABLATION_SETS,
    recorded_ablation,
    recorded_counts,
    recorded_sets,
    variant_folder,
)
from sgnutils.studies.language import paraphrases, recorded_similarities, similarities
from sgnutils.task.episodes import as_episode
from sgnutils.task.grammar import INSTRUCTIONS
from sgnutils.task.wordings import WORDINGS, paraphrase
from sgnutils.training.agent import recorded_settings


@pytest.mark.parametrize("name", recorded_sets())
def test_every_record_has_the_settings_of_its_variant_and_the_whole_test_set(name):
    variants, counts = ABLATION_SETS[name].variants(), recorded_counts(name)
    for run in recorded_ablation(name).itertuples():
        (wanted,) = (variants[v] for v in variants if variant_folder(name, v) + "/" in run.folder)
        saved = recorded_settings(Path(run.folder, "run.json"))
        assert saved == wanted.replace(seed=run.seed, device="cpu")
    played = counts[counts.wording == "original"].groupby(["variant", "seed", "kind"]).episodes
    assert set(played.sum()) == {1000}


@pytest.mark.parametrize("name", ABLATION_SETS)
def test_the_variants_of_a_set_differ_and_have_folders_of_their_own(name):
    variants = ABLATION_SETS[name].variants()
    folders = {variant_folder(name, variant) for variant in variants}
    assert len(set(variants.values())) == len(folders) == len(variants)
    assert len(variants) > 1 or name == "one-object"  # a check, and no comparison


def test_one_variant_is_retrained_and_read_back(tmp_path, tiny, room, monkeypatch):
    monkeypatch.chdir(tmp_path)
    episodes = [as_episode(room), as_episode(room).with_instruction("red box")]
    small = replace(ABLATION_SETS["language"], base=tiny.replace(test=episodes))
    monkeypatch.setitem(ABLATION_SETS, "language", small)
    reproduce.main(("language/bag-of-words",), seeds=(5,))
    table = recorded_ablation("language", "runs/data")
    assert table[["variant", "seed", "steps", "plain"]].values.tolist() == [
        ["bag of words", 5, 384, 0]
    ]
    assert set(recorded_counts("language", "runs/data").wording) == set(WORDINGS)
    with pytest.raises(ValueError, match="did you mean 'language'"):
        recorded_ablation("langauge", "runs/data")


def test_rates_count_episodes_and_not_sentences():
    rows = [(0, 90, 90), (0, 10, 0), (0, 50, 30), (1, 100, 90), (1, 50, 35)]
    counts = pd.DataFrame(rows, columns=["seed", "episodes", "successes"])
    counts = counts.assign(variant="mine", wording="original")
    assert paraphrases(counts)["Each seed"][0] == "80.0 / 83.3"


def test_the_recorded_similarities_are_what_minilm_gives(hub):
    pd.testing.assert_frame_equal(similarities(), recorded_similarities(), atol=0.002)


def test_behind_the_parser_a_refusal_fails_and_a_reading_does_as_the_original():
    read, refused = (
        next(str(i) for i in INSTRUCTIONS if word in paraphrase(i, "new color"))
        for word in ("grey", "ashen")
    )
    rows = [("original", read, 10, 9), ("original", refused, 30, 30)]
    rows += [("new color", read, 10, 2), ("new color", refused, 30, 2)]
    counts = pd.DataFrame(rows, columns=["wording", "instruction", "episodes", "successes"])
    table = paraphrases(counts.assign(variant="mine", seed=0), parser=True)
    assert table.Success.tolist() == pytest.approx([97.5, 97.5, 10, 22.5])
