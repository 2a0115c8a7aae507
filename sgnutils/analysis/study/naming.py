"""The records of the naming experiment, and its preregistered contrasts. See docs/study.md."""

from collections.abc import Iterator
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.ticker import LogLocator, NullLocator
from scipy import stats

from sgnutils.analysis.display import _print
from sgnutils.analysis.display.style import Picture, legend_below, name_rows
from sgnutils.files import DATA, PathLike, _path, read_json
from sgnutils.models._chooser import NETWORKS
from sgnutils.task._naming_rooms import WORDS, draw_rooms, first_frames
from sgnutils.training._naming_walk import WALKED, train_walking, walking_settings
from sgnutils.training.naming import _HEIGHT, _LEVEL, _WIDTH, NamingSettings, train_naming

_FORMAT_VERSION = 1
_FOLDER = "namings"
_RESAMPLES = 10_000
_RESNET_RATE = 1e-3


def _record(seed: int) -> dict[str, Any]:
    """Train every naming with every network."""
    settings, runs = NamingSettings(seed=seed), []
    for network in NETWORKS:
        for naming in WORDS:
            curve = train_naming(settings.replace(naming=naming, network=network))
            runs.append({"network": network, "naming": naming, "curve": _stored(curve)})
    shared = {name: value for name, value in settings.to_dict().items() if name not in runs[0]}
    return {"version": _FORMAT_VERSION, "settings": shared, "runs": runs}


def _resnet_record(seed: int) -> dict[str, Any]:
    settings = NamingSettings(seed=seed, encoder="resnet18", learning_rate=_RESNET_RATE)
    runs = [{"naming": settings.naming, "curve": _stored(train_naming(settings))}]
    return {"version": _FORMAT_VERSION, "settings": settings.to_dict(), "runs": runs}


def _walking_record(seed: int) -> dict[str, Any]:
    settings = walking_settings(seed)
    runs = [{"naming": each, "curve": _stored(train_walking(each, settings))} for each in WALKED]
    return {"version": _FORMAT_VERSION, "settings": settings.to_dict(), "runs": runs}


def _stored(curve: pd.DataFrame) -> dict[Any, Any]:
    return curve.round(5).to_dict("list")


def _runs(data: PathLike, pattern: str) -> Iterator[tuple[int, dict[str, Any], pd.DataFrame]]:
    files = sorted((_path(data) / _FOLDER).glob(pattern))
    if not files:
        raise FileNotFoundError(f"there is no {pattern} in {_path(data) / _FOLDER}")
    for record in (read_json(file, _FORMAT_VERSION) for file in files):
        for run in record["runs"]:
            yield record["settings"]["seed"], run, pd.DataFrame(run["curve"])


def _until_learned(spent: pd.Series, score: pd.Series) -> tuple[int, bool]:
    passed = spent[score >= _LEVEL]
    return min(passed, default=spent.max()), len(passed) > 0


def recorded_namings(data: PathLike = DATA) -> pd.DataFrame:
    """Episodes to 90%, for each seed, network and word. If not `learned`, they are the limit."""
    rows = [
        (seed, run["network"], run["naming"], word, *_until_learned(curve.episodes, curve[word]))
        for seed, run, curve in _runs(data, "seed-*.json")
        for word in WORDS[run["naming"]]
    ]
    return pd.DataFrame(rows, columns=["seed", "network", "naming", "word", "episodes", "learned"])


def recorded_walks(data: PathLike = DATA) -> pd.DataFrame:
    """Steps to 90%, for each seed and naming. If not `learned`, they are the limit."""
    rows = [
        (seed, run["naming"], *_until_learned(curve.steps, curve.validation_success))
        for seed, run, curve in _runs(data, "walking-seed-*.json")
    ]
    return pd.DataFrame(rows, columns=["seed", "naming", "steps", "learned"])


def example_frames(naming: str, count: int = 4, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Images as the networks get them, and the place [image, word] that each word means."""
    NamingSettings().replace(naming=naming, seed=seed)  # refuses an unknown naming
    rooms, meant = draw_rooms(naming, np.random.default_rng(seed), count)
    return first_frames(rooms, _WIDTH, _HEIGHT), meant


def _geometric_mean(logs: Any) -> tuple[float, float, float]:
    """From one logarithm a seed, with a 95% percentile bootstrap over the seeds."""
    low = high = np.nan
    if len(logs) > 1:
        low, high = stats.bootstrap(
            [logs], np.mean, n_resamples=_RESAMPLES, method="percentile", random_state=0
        ).confidence_interval
    return np.exp(logs.mean()), np.exp(low), np.exp(high)


def naming_contrasts(rows: pd.DataFrame, walks: pd.DataFrame) -> pd.DataFrame:
    """How many times as many episodes the superlative needs as each other naming does.

    Two rows divide a network's ratio of superlative to band by the gate's. The last counts steps.
    """
    logs = rows.assign(log=np.log(rows.episodes)).pivot_table("log", "seed", ["network", "naming"])
    ratios = {
        (f"superlative / {naming}", network): logs[network, "superlative"] - logs[network, naming]
        for naming in ("band", "exact height", "colour")
        for network in NETWORKS
    }
    for network in ("column attention", "self-attention"):
        against_gate = ratios["superlative / band", network] - ratios["superlative / band", "gate"]
        ratios["superlative / band, over the gate's", network] = against_gate
    steps = walks.pivot(index="seed", columns="naming", values="steps")
    ratios["superlative / band, walking", "hindsight"] = np.log(steps.superlative / steps.band)
    return pd.DataFrame(
        [(*labels, *_geometric_mean(logs)) for labels, logs in ratios.items()],
        columns=["Contrast", "Network", "Ratio", "Low ratio", "High ratio"],
    )


def resnet_contrast(data: PathLike = DATA) -> pd.DataFrame:
    """Thousands of episodes to learn the superlatives with a gate, behind each image encoder."""
    rows = [
        (encoder, seed, curve.cpu_seconds.iloc[-1], *_until_learned(curve.episodes, curve[word]))
        for encoder, pattern in {"CNN": "seed-*.json", "ResNet-18": "resnet-seed-*.json"}.items()
        for seed, run, curve in _runs(data, pattern)
        if (run.get("network", "gate"), run["naming"]) == ("gate", "superlative")
        for word in WORDS["superlative"]
    ]
    words = pd.DataFrame(rows, columns=["encoder", "seed", "seconds", "episodes", "learned"])
    logs = words.assign(log=np.log(words.episodes)).pivot_table("log", "seed", "encoder").dropna()
    table = []
    for encoder, own in words[words.seed.isin(logs.index)].groupby("encoder"):
        row = {"Encoder": encoder, "Words learned": f"{own.learned.sum()} of {len(own)}"}
        row["Thousand episodes"] = np.exp(logs[encoder].mean()) / 1000
        ratio = _geometric_mean(logs[encoder] - logs.CNN) if encoder != "CNN" else [np.nan] * 3
        row |= dict(zip(("Ratio", "Low ratio", "High ratio"), ratio, strict=True))
        table.append(row | {"Core-seconds": own.seconds.mean()})
    return pd.DataFrame(table)


@mpl.rc_context(_print.PRINT)
def plot_namings(rows: pd.DataFrame, width: float = _print.TEXT) -> Picture:
    """Episodes to 90% for each word, with a panel for each network."""
    words = [word for pair in WORDS.values() for word in pair]
    rows = rows.assign(place=rows.word.map(words.index), thousands=rows.episodes / 1000)
    colors = dict(zip(WORDS, _print.OTHER_COLORS, strict=False))
    panels = _print.panels(len(NETWORKS), width, 1.9, least=1.3, sharex=True, sharey=True)
    for axes, network in zip(panels, NETWORKS, strict=True):
        own = rows[rows.network == network]
        for (place, naming), seeds in own.groupby(["place", "naming"]):
            mean, low, high = _geometric_mean(np.log(seeds.thousands))
            axes.plot([low, high], [place, place], color=colors[naming], lw=1)
            axes.plot(mean, place, "o", color=colors[naming], ms=3.5, label=naming)
        for learned, seeds in own.groupby("learned"):
            mark, label = ("|", "one seed") if learned else (">", "not learned by then")
            axes.plot(seeds.thousands, seeds.place + 0.35, mark, color="gray", ms=3, label=label)
        axes.set(title=network, xscale="log")
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_locator(NullLocator())
    name_rows(panels[0], words)
    for axes in panels:
        if axes.get_subplotspec().is_last_row():
            axes.set_xlabel("episodes to 90%\n(thousands)")
    legend_below(panels[0].figure)
    return panels[0].figure
