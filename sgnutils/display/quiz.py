"""The panel in which a reader takes the first-frame test."""

import asyncio
import contextlib
import html
import io
import random

import ipywidgets as widgets
import pandas as pd
from PIL import Image

from sgnutils.checked import checked_number
from sgnutils.display.panels import Panel
from sgnutils.display.tables import as_text
from sgnutils.task.episodes import load_episodes
from sgnutils.task.grammar import KINDS
from sgnutils.training.choices import judged, numbered

_PAUSE = 0.6  # seconds, which is longer than a double click


class Quiz(Panel):
    """Show it in a notebook. No answer is revealed before the last trial.

    Then your row joins the table `beside`, which has the columns Chooser, Superlative and Plain,
    and `rows` holds what `evaluate_choices` would return.
    """

    def __init__(self, beside: pd.DataFrame, trials: int = 20, seed: int | None = None) -> None:
        test, rng = load_episodes("choices-test"), random.Random(seed)
        count = checked_number("trials", trials, int, 2, len(test) // 2)
        # Trials 2i and 2i + 1 share a picture, which a reader should see only once.
        rooms = rng.sample(range(len(test) // 2), count)
        self.trials = rng.sample([test[2 * room + i % 2] for i, room in enumerate(rooms)], count)
        self.rows: pd.DataFrame | None = None
        self._beside, self._answers = beside, list[int]()
        self.text, self.picture = widgets.HTML(), widgets.Image(width=480)
        self.buttons, self._answer_row = list[widgets.Button](), widgets.HBox()
        self.panel = widgets.VBox([self.text, self.picture, self._answer_row])
        self._ask()

    def _new_buttons(self, count: int) -> None:
        """A second click on an old button counts for nothing, and the new ones wake up late."""
        old = self.buttons
        self.buttons = [
            widgets.Button(description=str(number), layout={"width": "116px"})
            for number in range(1, count + 1)
        ]
        for button in self.buttons:
            button.on_click(self._answer)
            with contextlib.suppress(RuntimeError):  # outside a notebook, nobody can click
                asyncio.get_running_loop().call_later(_PAUSE, setattr, button, "disabled", False)
                button.disabled = True
        self._answer_row.children = self.buttons
        for button in old:
            button.close()

    def _ask(self) -> None:
        trial, png = self.trials[len(self._answers)], io.BytesIO()
        Image.fromarray(numbered(trial)).save(png, "png")
        self.picture.value = png.getvalue()
        self._new_buttons(len(trial.objects))
        place = f"{len(self._answers) + 1} of {len(self.trials)}"
        self.text.value = f"{place}: <b>{html.escape(str(trial.instruction))}</b>"

    def _answer(self, button: widgets.Button) -> None:
        if self.rows is not None or button not in self.buttons:  # a click that was on its way
            return
        self._answers.append(int(button.description))
        if len(self._answers) < len(self.trials):
            return self._ask()
        self.rows = judged(self.trials, self._answers)
        success = 100 * self.rows.groupby("kind").success.mean()
        you = {"Chooser": f"you, in {len(self.trials)} trials"}
        you |= {kind.title(): success[kind] for kind in KINDS}
        table = pd.concat([self._beside[list(you)], pd.DataFrame([you])])
        shown = as_text(table).to_html(index=False, border=0, col_space=200)
        # A panel would set the headings on the right, and the cells on the left.
        self.text.value = shown.replace("<td>", '<td style="text-align: right">')
        self.panel.children = [self.text]
