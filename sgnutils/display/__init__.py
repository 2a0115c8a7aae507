"""Pictures and tables. These names are all that the notebooks need."""

from sgnutils.display.ablations import plot_ablation, summarize_ablation
from sgnutils.display.curves import LiveCurve, plot_curve
from sgnutils.display.network import plot_network
from sgnutils.display.panels import typing_box
from sgnutils.display.playground import Playground
from sgnutils.display.quiz import Quiz
from sgnutils.display.rooms import draw_map, draw_view, first_masks, first_views, show_rooms
from sgnutils.display.style import use_style
from sgnutils.display.tables import as_text

__all__ = [
    "LiveCurve",
    "Playground",
    "Quiz",
    "as_text",
    "draw_map",
    "draw_view",
    "first_masks",
    "first_views",
    "plot_ablation",
    "plot_curve",
    "plot_network",
    "show_rooms",
    "summarize_ablation",
    "typing_box",
    "use_style",
]
