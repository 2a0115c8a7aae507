import numpy as np
import pandas as pd
import pytest
from conftest import compile_latex
from scipy import stats

import sgnutils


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
    assert apart.high == pytest.approx(0.1 + 1.96 * 0.07, abs=1e-4)
    assert paired.high == pytest.approx(0.1 + 1.96 * (0.09 / 99) ** 0.5, abs=1e-4)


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
