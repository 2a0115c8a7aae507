"""Tables on withheld sentences, paraphrases and pretrained spaces. Rates are in percent."""

import functools

import numpy as np
import pandas as pd
from scipy import stats

from sgnutils.analysis._intervals import over_seeds
from sgnutils.analysis.results.ablation_records import success_rates
from sgnutils.analysis.results.records import read_curve
from sgnutils.analysis.results.tables import KINDS, Row, each_seed, interval
from sgnutils.analysis.study.tables import LEVELS, millions_to
from sgnutils.task.paraphrases import ORIGINAL, paraphrase
from sgnutils.task.parser import parse

OPPOSITES = (("tallest", "shortest"), ("closest", "farthest"))


def unseen_combinations(counts: pd.DataFrame) -> pd.DataFrame:
    """Success on the withheld fifth and on the rest. The gap's interval is the wider of two."""
    rows = []
    for variant in counts.variant.unique():
        for kind in KINDS:
            own = counts[(counts.variant == variant) & (counts.kind == kind)]
            rates = success_rates(own, ["seed", "withheld"]).unstack()
            gaps, means = rates[False] - rates[True], rates.mean()
            episodes = own.groupby("withheld").episodes.sum() / len(rates)
            padded = (means * episodes + 1) / (episodes + 2)  # Agresti and Caffo's interval
            error = np.sqrt((padded * (1 - padded) / (episodes + 2)).sum())
            low, high = over_seeds(gaps.tolist(), *[stats.norm.ppf(0.975) * error] * 2)
            rows.append(
                {
                    "Trained on": variant,
                    "Instructions": kind,
                    "The rest": 100 * means[False],
                    "The fifth": 100 * means[True],
                    "Gap": 100 * gaps.mean(),
                    "Low": 100 * low,
                    "High": 100 * high,
                    "Each seed": each_seed(100 * gaps),
                }
            )
    return pd.DataFrame(rows)


def paraphrases(counts: pd.DataFrame, parser: bool = False) -> pd.DataFrame:
    """Success of each encoder under each wording. `parser` adds the first behind the parser."""
    counts = pd.concat([counts, _behind_the_parser(counts)]) if parser else counts
    rows = []
    for wording, worded in counts.groupby("wording", sort=False):
        for variant, own in worded.groupby("variant", sort=False):
            rates = success_rates(own, ["seed"])
            low, high = interval(rates.tolist(), own.episodes.sum() // len(rates))
            row: Row = {"Wording": wording, "Encoder": variant, "Success": 100 * rates.mean()}
            rows.append(
                row | {"Low": 100 * low, "High": 100 * high, "Each seed": each_seed(100 * rates)}
            )
    return pd.DataFrame(rows)


def _behind_the_parser(counts: pd.DataFrame) -> pd.DataFrame:
    """A text that the parser reads does as the original did, and a refusal is a failure."""
    first = counts[counts.variant == counts.variant.iloc[0]]
    keys = ["seed", "instruction"]
    as_trained = first.loc[first.wording == ORIGINAL, [*keys, "successes"]]
    parsed = first.drop(columns="successes").merge(as_trained, on=keys)
    parsed["successes"] *= list(map(_is_read, parsed.instruction, parsed.wording))
    return parsed.assign(variant="the parser")


@functools.cache
def _is_read(text: str, wording: str) -> bool:
    instruction = parse(text)
    try:
        return parse(paraphrase(instruction, wording)) == instruction
    except ValueError:
        return False


def encoder_speed(table: pd.DataFrame) -> pd.DataFrame:
    """Millions of steps until validation success reached each level, for each seed."""
    rows = []
    for variant, seeds in table.groupby("variant", sort=False):
        curves = [read_curve(folder) for folder in seeds.folder]
        steps = {f"Million steps to {n}%": millions_to(curves, "success", n) for n in LEVELS}
        rows.append({"Encoder": variant} | steps)
    return pd.DataFrame(rows)


def opposites(similarities: pd.DataFrame) -> pd.DataFrame:
    """Each superlative's cosine with its opposite, beside that with its own other wordings."""
    rows = []
    for space, own in similarities.groupby("space", sort=False):
        for word, opposite in (pair[::way] for pair in OPPOSITES for way in (1, -1)):
            near = own[own.other == word].set_index("word")
            synonyms = near.cosine[near.means == word]
            rows.append(
                {
                    "Space": space,
                    "Word": word,
                    "Opposite": f"{opposite} {near.cosine[opposite]:.2f}",
                    "Synonyms": ", ".join(f"{new} {value:.2f}" for new, value in synonyms.items()),
                    "Nearest": pd.concat([synonyms, near.cosine[[opposite]]]).idxmax(),
                }
            )
    return pd.DataFrame(rows)
