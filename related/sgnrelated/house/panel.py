"""CHALET's standalone mode, as a panel: walk by hand, save the walk, and replay and score it."""

import html
import io
import itertools

import ipywidgets as widgets

from sgnrelated.house.display import draw, film
from sgnrelated.house.generator import Task
from sgnrelated.house.goals import conditions
from sgnrelated.house.metrics import manipulation_f1, navigation_error
from sgnrelated.house.recordings import replay, save_recording
from sgnrelated.house.rules import House, StepSizes
from sgnutils.display.panels import Panel
from sgnutils.files import PathLike, as_path

_KEYS = (
    ("strafe-left", "move-forward", "strafe-right", "look-up", "interact"),
    ("look-left", "move-back", "look-right", "look-down"),
)


class WalkPanel(Panel):
    """Show it in a notebook. `house` is the one that you walk in, from the task's start."""

    def __init__(self, task: Task, folder: PathLike, **step_sizes: float) -> None:
        self.task, self.folder, self._sizes = (
            task,
            as_path(folder),
            StepSizes().replace(**step_sizes),
        )
        self.picture, self.message = widgets.Image(), widgets.HTML()
        self.file = widgets.Dropdown(options=self._saved(), description="Saved")
        others = "start again", "save", "replay and score"
        self.buttons = {
            key: widgets.Button(description=key) for key in itertools.chain(*_KEYS, others)
        }
        for button in self.buttons.values():
            button.on_click(lambda pressed: self._press(pressed.description))
        rows = [[self.buttons[key] for key in row] for row in (*_KEYS, others)]
        rows[-1].insert(2, self.file)
        goal = widgets.HTML(f"Your task: <b>{html.escape(task.sentence)}</b>")
        self.panel = widgets.VBox([goal, self.picture, *map(widgets.HBox, rows), self.message])
        self._press("start again")

    def _saved(self) -> list[str]:
        return sorted(file.name for file in self.folder.glob("*.json"))

    def _press(self, key: str) -> None:
        others = {"start again": self._start, "save": self._save, "replay and score": self._replay}
        try:
            said = others[key]() if key in others else self._act(key)
        except (ValueError, OSError) as error:
            said = str(error)
        self.message.value = html.escape(said)

    def _show(self) -> None:
        held = self.house.things.get(self.house.holding) or self.house.things.get(
            self.house.pulling
        )
        draw(self.house, f"In hand: {held.kind if held else 'nothing'}").save(
            png := io.BytesIO(), "PNG"
        )
        self.picture.format, self.picture.value = "png", png.getvalue()

    def _start(self) -> str:
        self.house: House = self.task.start.copy()
        self.house.sizes = self._sizes
        self._show()
        return "Ready."

    def _act(self, action: str) -> str:
        said = f"{action}." if self.house.act(action) else f"{action} failed: {self.house.failure}."
        self._show()
        if door := self.house.things.get(self.house.pulling):
            said += f" You hold the {door.kind}'s door: look-down opens it, look-up closes it,"
            said += " and interact lets go."
        if all(conditions(self.task.goal, self.house)):
            said += " The task is done: every goal condition holds."
        return said

    def _save(self) -> str:
        names = (self.folder / f"walk-{number}.json" for number in itertools.count(1))
        save_recording(self.house, path := next(name for name in names if not name.exists()))
        self.file.options, self.file.value = self._saved(), path.name
        return f"Saved as {path}"

    def _replay(self) -> str:
        if not self.file.value:
            raise ValueError(f"Nothing is saved in {self.folder} yet.")
        *_, end = states = list(replay(self.folder / self.file.value))
        start, shown = self.task.start, self.task.end
        # The calls that furnish the house come first, and are no part of the walk.
        walk = states[next((i for i, call in enumerate(end.log) if call[0] == "act"), -1) :]
        self.picture.format, self.picture.value = "gif", film(walk, self.file.value, frames=30).data
        if (walk[0].layout.text, walk[0].state()) != (start.layout.text, start.state()):
            return "This walk was saved in another house or task, so it has no score here."
        met = conditions(self.task.goal, end)
        return (
            f"{len(walk) - 1} steps, and {sum(met)} of {len(met)} goal conditions met. "
            f"Navigation error: {navigation_error(end, shown):.2f} m. "
            f"Manipulation F1: {manipulation_f1(end.interactions, shown.interactions):.2f}."
        )
