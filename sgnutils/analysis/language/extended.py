"""The extended grammar's results, word by word, and what people say. Rates are in percent."""

from collections.abc import Sequence
from statistics import fmean

import matplotlib as mpl
import pandas as pd

from sgnutils.analysis.display import _print
from sgnutils.analysis.display.style import Picture, legend_below
from sgnutils.analysis.evaluation import load_results
from sgnutils.analysis.results.records import _extended_runs
from sgnutils.analysis.results.tables import each_seed, interval
from sgnutils.files import DATA, PathLike, _path
from sgnutils.task.episode import Episode
from sgnutils.training import _splits

_ALFRED_WORDS = "alfred-superlatives.csv"
_OPPOSITES = (
    ("closest", "farthest"),
    ("tallest", "shortest"),
    ("leftmost", "rightmost"),
    ("largest", "smallest"),
    ("closest_to", "farthest_from"),
)
_WORDS = [word for pair in _OPPOSITES for word in pair]
_GROUPS = {
    **{word.replace("_", " "): [word] for word in _WORDS},
    "one-word superlatives": _WORDS[:-2],
    "with a landmark": _WORDS[-2:],
    "plain": ["plain"],
    "all": [*_WORDS, "plain"],
}


def what_people_say(data: PathLike = DATA) -> pd.Series:
    """How many of ALFRED's training steps have each superlative."""
    counts = load_results(_path(data) / _ALFRED_WORDS, {"word", "steps"})
    return counts.set_index("word").steps


def _rules(episodes: Sequence[Episode]) -> pd.DataFrame:
    """For each episode, the success of two rules that read every word but the superlative."""
    rows = []
    for episode in episodes:
        candidates = episode.instruction.candidates(episode.objects, episode.agent)
        away = {i: episode.objects[i].distance_to(episode.agent) for i in candidates}
        word = str(episode.instruction.superlative or "plain")
        rows.append((word, min(away.values()) == away[episode.target], 1 / len(candidates)))
    return pd.DataFrame(rows, columns=["word", "Nearest candidate", "Random candidate"])


def by_word(data: PathLike = DATA) -> pd.DataFrame:
    """Test success with each word, beside the two rules in the same rooms."""
    seeds = _extended_runs(data)
    ruled, rows = _rules(_splits.test(seeds[0].settings)), []
    for name, words in _GROUPS.items():
        asked = ruled.word.isin(words)
        rates = [run.rows.success[asked].mean() for run in seeds]
        low, high = interval(rates, asked.sum())
        rows.append(
            {
                "Instructions": name,
                "Episodes": str(asked.sum()),
                "Success": 100 * fmean(rates),
                "Low": 100 * low,
                "High": 100 * high,
                "Each seed": each_seed(100 * rate for rate in rates),
                **100 * ruled[asked].drop(columns="word").mean(),
            }
        )
    return pd.DataFrame(rows)


@mpl.rc_context(_print.PRINT)
def plot_words(data: PathLike = DATA, width: float = _print.TEXT) -> Picture:
    """Validation success of each pair of opposites, against training steps."""
    seeds = _extended_runs(data)
    ruled = _rules(_splits.validation(seeds[0].settings))
    colors = _print.RECIPE_COLORS["hindsight"], "black"
    panels = _print.panels(len(_OPPOSITES), width, 1.6, least=1.05, sharey=True)
    for axes, pair in zip(panels, _OPPOSITES, strict=True):
        curves = {"these superlatives": pair, "plain instructions": ["plain"]}
        for (name, words), color in zip(curves.items(), colors, strict=True):
            columns = [f"validation_{word}" for word in words]
            lines = [
                (run.curve.steps / 1e6, 100 * run.curve[columns].mean(axis=1)) for run in seeds
            ]
            _print.draw_seeds(axes, lines, name, color=color)
        chance = 100 * ruled[ruled.word.isin(pair)]["Random candidate"].mean()
        axes.axhline(chance, **_print.CHANCE | {"label": "a random candidate"})
        title = ",\n".join(pair).replace("_", " ")
        axes.set(title=title, xlabel="million steps", xlim=(0, None), ylim=(0, 102))
    panels[0].set_ylabel("validation success (%)")
    legend_below(panels[0].figure)
    return panels[0].figure
