import numpy as np
import pandas as pd
import pytest
from conftest import compile_latex
from scipy import stats

import sgnutils
from sgnutils.training.records import tabulate


def runs(variant, rates, **more):
    return pd.DataFrame({"variant": variant, "success": rates, "test_episodes": 10**12} | more)


def test_over_seeds_it_is_welchs_interval_and_mann_whitneys_share():
    base, other = [0.5, 0.6, 0.7], [0.6, 0.65, 0.9, 0.8]
    (row,) = sgnutils.differences(pd.concat([runs("b", other), runs("base", base)])).itertuples()
    limits = stats.ttest_ind(other, base, equal_var=False).confidence_interval()
    assert (row.variant, row.difference, row.low, row.high) == pytest.approx(("b", 0.1375, *limits))
    assert row.probability_of_improvement == pytest.approx(9.5 / 12)


def test_the_same_episodes_are_compared_in_pairs(tmp_path):
    """The variant wins 10 of 100 episodes that the base loses, and they agree on the rest."""
    for name, wins in {"a": 50, "b": 60}.items():
        rows = pd.DataFrame({"episode": range(100), "success": np.arange(100) < wins})
        sgnutils.save_results(rows, tmp_path / name / "test-fast.csv")
    table = runs(["a", "b"], [0.5, 0.6], test_episodes=100, tested_on="test")
    apart = sgnutils.differences(table).iloc[0]
    paired = sgnutils.differences(table.assign(folder=[tmp_path / "a", tmp_path / "b"])).iloc[0]
    # Wilson's intervals reach 0.0906 above 0.6, and 0.0962 below 0.5. The correlation is
    # (50 * 40 - 100 / 2) / sqrt(50 * 50 * 60 * 40), with Newcombe's correction.
    assert apart.high == pytest.approx(0.1 + np.hypot(0.0906, 0.0962), abs=1e-4)
    shared = 2 * 0.7961 * 0.0906 * 0.0962
    assert paired.high == pytest.approx(0.1 + (0.0906**2 + 0.0962**2 - shared) ** 0.5, abs=1e-4)


def test_rows_from_elsewhere_are_exported_beside_runs(quickly_tested, tmp_path):
    sgnutils.train(quickly_tested, tmp_path / "run", progress=False)
    ours = {"variant": "base", "superlative": 0.5, "plain": 0.7, "test_episodes": 200}
    ours |= {"folder": tmp_path / "run", "validation": 0.6, "steps": 384, "core_minutes": 1}
    others = [
        {"variant": "SB3 & co", "superlative": 0.3, "plain": 0.3, "test_episodes": 200},
        {"variant": "published", "superlative": 0.83},
    ]
    table = pd.DataFrame([ours, *others])
    for width in ("text", "column"):
        sgnutils.export_ablation(table, tmp_path, name=width, width=width)
    numbers = pd.read_csv(tmp_path / "text.csv").set_index("Variant")
    np.testing.assert_allclose(numbers["Difference"], [np.nan, -30, np.nan])
    np.testing.assert_allclose(numbers["Superlative difference"], [np.nan, -20, 33])
    assert numbers.loc["published", ["Both", "Superlative low"]].isna().all()
    text = (tmp_path / "text.md").read_text()
    assert "nan" not in text and "| +33.0 |" in text and "P(improvement)" in text
    compile_latex([(tmp_path / f"{name}.tex").read_text() for name in ("text", "column")], tmp_path)
    sgnutils.export_ablation(pd.DataFrame(others), tmp_path, name="alone", base="published")


@pytest.mark.parametrize(
    ("rate", "fault"), [(83, "share from 0 to 1"), ("high", "'high'"), (np.nan, "needs a variant")]
)
def test_a_score_that_is_no_share_is_refused(rate, fault):
    with pytest.raises(ValueError, match=fault):
        sgnutils.differences(runs(["a", "b"], [0.5, rate]))


def test_an_interval_needs_a_count_and_always_has_a_width():
    (nothing,) = sgnutils.differences(runs(["a", "b"], [0, 0], test_episodes=20)).itertuples()
    assert (nothing.low, nothing.high) == pytest.approx((-0.1611, 0.1611), abs=1e-4)
    uncounted = sgnutils.differences(runs(["a", "b"], [0.5, 0.6]).drop(columns="test_episodes"))
    assert uncounted[["low", "high"]].isna().all(axis=None)


def test_each_kind_gets_the_interval_of_its_own_episodes(tiny, room, tmp_path):
    test = [room] * 96 + [room | {"instruction": "go to the red box"}] * 4
    sgnutils.train(tiny.replace(total_steps=64), tmp_path / "run", test=test, progress=False)
    sgnutils.export_ablation(tabulate(sgnutils.load_runs(tmp_path / "run")), tmp_path)
    row = pd.read_csv(tmp_path / "ablation.csv").iloc[0]
    # Six steps reach no object. Wilson's upper limit for none of n is 3.84 / (n + 3.84).
    assert [row["Plain high"], row["Superlative high"]] == pytest.approx([49.0, 3.85], abs=0.05)
    assert "With one seed" in (tmp_path / "ablation.md").read_text()


def test_scores_on_other_episodes_are_neither_subtracted_nor_averaged(tmp_path):
    table = runs(["base", "same", "other"], [0.5, 0.6, 0.7], tested_on=["hard", "hard", "easy"])
    with pytest.warns(match="'other' was tested on other episodes"):
        assert sgnutils.differences(table).variant.tolist() == ["same"]
    sgnutils.export_ablation(table, tmp_path, caption="Mine.")
    numbers = pd.read_csv(tmp_path / "ablation.csv")
    assert numbers.Difference.isna().tolist() == [True, False, True]
    assert "different episodes" in (tmp_path / "ablation.md").read_text()
    with pytest.raises(ValueError, match="hard and easy"):
        sgnutils.differences(table.assign(variant="one"))


def test_no_run_counts_twice():
    table = runs(["a", "a", "b", "b"], [0.4, 0.5, 0.6, 0.8], seed=[0, 1] * 2, folder=[*"wxyz"])
    joined = pd.concat([table, table[:2].assign(folder=["./w", "x"])])
    pd.testing.assert_frame_equal(sgnutils.differences(joined), sgnutils.differences(table))
    with pytest.raises(ValueError, match="'a' has seed 0 twice"):
        sgnutils.differences(pd.concat([table, table[:1].assign(folder="copy")]))
