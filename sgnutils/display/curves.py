"""Learning curves, still or live."""

import matplotlib as mpl
import pandas as pd
from IPython.display import DisplayHandle
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

from sgnutils.display.style import BLUE, ORANGE, STYLE, Picture

_LOOKS = {"superlative": ("o-", BLUE), "plain": ("s-", ORANGE), "free": ("D-", "black")}


@mpl.rc_context(STYLE)
def plot_curve(curve: pd.DataFrame) -> Picture:
    """Success, entropy and the critic's fit, from the rows of a run's curve.csv."""
    figure = Picture(figsize=(10, 2.9))
    if "validation_superlative" not in curve:
        return _plot_any(curve, figure)
    success, entropy, critic = figure.subplots(1, 3, sharex=True, width_ratios=[1.6, 1, 1])
    for kind, (marks, color) in _LOOKS.items():
        if (scores := curve.get(f"validation_{kind}", pd.Series())).notna().any():
            success.plot(curve.steps, scores, marks, ms=3, color=color, label=f"validation, {kind}")
    success.plot(curve.steps, curve.train_success, ":", color="gray", label="training episodes")
    success.set(title="Success", ylim=(0, 1.02))
    success.yaxis.set_major_formatter(PercentFormatter(1))
    success.legend(loc="best")
    entropy.plot(curve.steps, curve.entropy, ".-", color="black")
    entropy.set(title="Entropy of the actions (nats)", ylim=(0, 1.15))
    critic.plot(curve.steps, curve.explained_variance, ".-", color="black")
    critic.set(
        title="Variance explained by the critic", ylim=(min(0, curve.explained_variance.min()), 1)
    )
    return _against_steps(figure)


def _plot_any(curve: pd.DataFrame, figure: Picture) -> Picture:
    """Another task's: each validation score, and the loss of its values."""
    names = [name for name in curve if name.startswith("validation")]
    names += [name for name in ("td_loss", "value_loss") if name in curve]
    for axes, name in zip(figure.subplots(1, len(names), squeeze=False)[0], names, strict=True):
        axes.plot(curve.steps, curve[name], ".-", color=BLUE)
        axes.set_title(name.replace("_", " ").replace("td ", "TD "))
    return _against_steps(figure)


def _against_steps(figure: Picture) -> Picture:
    for axes in figure.axes:
        axes.set_xlabel("environment steps")
        axes.set_xlim(left=0)
        axes.xaxis.set(major_formatter=EngFormatter(sep=""), major_locator=MaxNLocator(5))
    return figure


class LiveCurve:
    """Pass one as `on_checkpoint` to train(), and a notebook redraws the curve as it grows."""

    def __init__(self) -> None:
        self._handle: DisplayHandle | None = None

    def __call__(self, curve: pd.DataFrame) -> None:
        if self._handle is None:
            self._handle = DisplayHandle()
            self._handle.display(plot_curve(curve))
        else:
            self._handle.update(plot_curve(curve))
