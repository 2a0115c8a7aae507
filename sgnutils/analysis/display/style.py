"""One look for every picture."""

import io
from typing import Any

import matplotlib as mpl
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

# Use these, not "C0": Matplotlib looks such a name up as it draws, when the style may be off.
PALETTE = sns.color_palette("colorblind")
BLUE, ORANGE = PALETTE[:2]
STYLE = {
    **sns.axes_style("ticks"),
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "figure.constrained_layout.use": True,
    "font.size": 9,
    "image.cmap": "viridis",
    "image.interpolation": "nearest",
    "legend.frameon": False,
    "pdf.fonttype": 42,  # TrueType, which publishers ask for
}


def use_style() -> None:
    """Apply the style to all later plots, as a notebook does in its first cell."""
    mpl.rcParams.update(STYLE)


class Picture(Figure):
    """A figure that a notebook shows once, whether or not pyplot has been started."""

    def _repr_png_(self) -> bytes:
        buffer = io.BytesIO()
        self.savefig(buffer, format="png")
        return buffer.getvalue()


def legend_below(figure: Picture) -> None:
    """One legend for all the panels, with each label once."""
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        entries |= {
            name: line for line, name in zip(*axes.get_legend_handles_labels(), strict=True)
        }
    place: Any = "outside lower center"  # missing from Matplotlib's type hints
    longest = max(len(line) for name in entries for line in name.splitlines())
    columns = max(int(figure.get_figwidth() / (0.052 * longest + 0.4)), 1)  # inches, at 7 points
    figure.legend(entries.values(), entries, loc=place, ncols=columns, columnspacing=1)


def literal(name: str) -> str:
    """Matplotlib reads dollars as mathematics, and hides a label that starts with _."""
    return " " * name.startswith("_") + name.replace("$", r"\$")


def name_rows(axes: Axes, names: list[str]) -> None:
    """Label the heights 0, 1, 2, ..., from the top down."""
    axes.set_yticks(range(len(names)), [literal(name) for name in names])
    axes.set_ylim(len(names) - 0.5, -0.5)
