import json
from pathlib import Path

import pandas as pd
import pytest

from benchmarks import reproduce
from sgnutils.analysis.language import tables as language_tables
from sgnutils.analysis.language.free_text import similarities
from sgnutils.analysis.results import ablation_records as records
from sgnutils.task.episode import as_episode
from sgnutils.task.grammar import INSTRUCTIONS
from sgnutils.task.paraphrases import WORDINGS, paraphrase
from sgnutils.training.ablation_sets import ABLATION_SETS
from sgnutils.training.settings import Settings


@pytest.mark.parametrize("name", records.recorded_sets())
def test_every_record_has_the_settings_of_its_variant_and_the_whole_test_set(name):
    variants, counts = ABLATION_SETS[name].variants(), records.recorded_counts(name)
    for run in records.recorded_ablation(name).itertuples():
        saved = json.loads(Path(run.folder, "run.json").read_text())["settings"]
        assert Settings(**saved) == variants[run.variant].replace(seed=run.seed, device="cpu")
    played = counts[counts.wording == "original"].groupby(["variant", "seed", "kind"]).episodes
    assert set(played.sum()) == {1000}


@pytest.mark.parametrize("name", ABLATION_SETS)
def test_the_variants_of_a_set_differ_and_have_folders_of_their_own(name):
    variants = ABLATION_SETS[name].variants()
    folders = {records.variant_folder(name, variant) for variant in variants}
    assert len(set(variants.values())) == len(folders) == len(variants)
    assert len(variants) > 1 or name == "one-object"  # a check, and no comparison


def test_one_variant_is_retrained_and_read_back(tmp_path, tiny, room, monkeypatch):
    monkeypatch.chdir(tmp_path)
    episodes = [as_episode(room), as_episode(room).with_instruction("red box")]
    monkeypatch.setitem(reproduce._VARIANTS, "language/bag-of-words", tiny.replace(language="bag"))
    monkeypatch.setattr(reproduce._splits, "load_test_sets", lambda _: episodes)
    reproduce.main(("language/bag-of-words",), seeds=(5,))
    table = records.recorded_ablation("language", "runs/data")
    assert table[["variant", "seed", "steps", "plain"]].values.tolist() == [
        ["bag of words", 5, 384, 0]
    ]
    assert set(records.recorded_counts("language", "runs/data").wording) == set(WORDINGS)
    with pytest.raises(ValueError, match="did you mean 'language'"):
        records.recorded_ablation("langauge", "runs/data")


def test_rates_count_episodes_and_not_sentences():
    rows = [
        ("mine", seed, kind, withheld, episodes, successes)
        for seed in (0, 1)
        for kind in ("superlative", "plain")
        for withheld, episodes, successes in [
            (False, 90, 90),
            (False, 10, 0),
            (True, 50, 30 + 5 * seed),
        ]
    ]
    columns = ["variant", "seed", "kind", "withheld", "episodes", "successes"]
    counts = pd.DataFrame(rows, columns=columns).assign(wording="original")
    row = language_tables.unseen_combinations(counts).iloc[0]
    expected = [90, 65, 25, "30.0 / 20.0"]
    assert row[["The rest", "The fifth", "Gap", "Each seed"]].tolist() == pytest.approx(expected)
    assert row.High == pytest.approx(25 + 12.706 * 5, abs=0.01)  # Student's, with two seeds
    alone = language_tables.unseen_combinations(counts[counts.seed == 0]).iloc[0]
    variance = 91 * 11 / 102**3 + 31 * 21 / 52**3
    assert alone.High == pytest.approx(30 + 196 * variance**0.5, abs=0.01)
    assert language_tables.paraphrases(counts)["Each seed"][0] == "80.0 / 83.3"


def test_the_recorded_similarities_are_what_minilm_gives(hub):
    pd.testing.assert_frame_equal(similarities(), records.recorded_similarities(), atol=0.002)


def test_behind_the_parser_a_refusal_fails_and_a_reading_does_as_the_original():
    read, refused = (
        next(str(i) for i in INSTRUCTIONS if word in paraphrase(i, "new color"))
        for word in ("grey", "ashen")
    )
    rows = [("original", read, 10, 9), ("original", refused, 30, 30)]
    rows += [("new color", read, 10, 2), ("new color", refused, 30, 2)]
    counts = pd.DataFrame(rows, columns=["wording", "instruction", "episodes", "successes"])
    table = language_tables.paraphrases(counts.assign(variant="mine", seed=0), parser=True)
    assert table.Success.tolist() == pytest.approx([97.5, 97.5, 10, 22.5])
