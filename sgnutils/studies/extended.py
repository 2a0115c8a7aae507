"""The extended grammar's results, word by word. Rates are in percent."""

from collections.abc import Iterator, Sequence
from statistics import fmean

import matplotlib as mpl
import pandas as pd

from sgnutils.display import style
from sgnutils.display.figures import Request
from sgnutils.display.outputs import Output
from sgnutils.display.style import Picture, legend_below
from sgnutils.display.tables import each_seed
from sgnutils.files import DATA, PathLike, as_path
from sgnutils.intervals import interval
from sgnutils.task.episodes import Episode
from sgnutils.training import splits
from sgnutils.training.records import Run, load_runs

_FOLDER = "runs/hindsight-extended"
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


def _rules(episodes: Sequence[Episode]) -> pd.DataFrame:
    """For each episode, the success of two rules that read every word but the superlative."""
    rows = []
    for episode in episodes:
        candidates = episode.instruction.candidates(episode.objects, episode.agent)
        away = {i: episode.objects[i].distance_to(episode.agent) for i in candidates}
        word = str(episode.instruction.word)
        rows.append((word, min(away.values()) == away[episode.target], 1 / len(candidates)))
    return pd.DataFrame(rows, columns=["word", "Nearest candidate", "Random candidate"])


def _extended_runs(data: PathLike) -> list[Run]:
    return load_runs(as_path(data) / _FOLDER)


def by_word(data: PathLike = DATA) -> pd.DataFrame:
    """Test success with each word, beside the two rules in the same rooms."""
    seeds = _extended_runs(data)
    ruled, rows = _rules(splits.test(seeds[0].settings)), []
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


@mpl.rc_context(style.PRINT)
def plot_words(data: PathLike = DATA, width: float = style.TEXT) -> Picture:
    """Validation success of each pair of opposites, against training steps."""
    seeds = _extended_runs(data)
    ruled = _rules(splits.validation(seeds[0].settings))
    colors = style.RECIPE_COLORS["hindsight"], "black"
    panels = style.panels(len(_OPPOSITES), width, 1.6, least=1.05, sharey=True)
    for axes, pair in zip(panels, _OPPOSITES, strict=True):
        curves = {"these superlatives": pair, "plain instructions": ["plain"]}
        for (name, words), color in zip(curves.items(), colors, strict=True):
            columns = [f"validation_{word}" for word in words]
            lines = [
                (run.curve.steps / 1e6, 100 * run.curve[columns].mean(axis=1)) for run in seeds
            ]
            style.draw_seeds(axes, lines, name, color=color)
        chance = 100 * ruled[ruled.word.isin(pair)]["Random candidate"].mean()
        axes.axhline(chance, **style.CHANCE | {"label": "a random candidate"})
        title = ",\n".join(pair).replace("_", " ")
        axes.set(title=title, xlabel="million steps", xlim=(0, None), ylim=(0, 102))
    panels[0].set_ylabel("validation success (%)")
    legend_below(panels[0].figure)
    return panels[0].figure


def figures(request: Request) -> Iterator[Output]:
    if request.has(_FOLDER):
        yield "extended_words", by_word(request.data)
        yield "extended_words", plot_words(request.data, request.width)
