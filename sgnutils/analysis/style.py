"""One look for every picture."""

import io

import matplotlib as mpl
import seaborn as sns
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

BLUE, ORANGE, GREEN, RED = sns.color_palette("colorblind", 4)
STYLE = {
    **sns.axes_style("ticks"),
    "axes.prop_cycle": cycler(color=sns.color_palette("colorblind")),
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
