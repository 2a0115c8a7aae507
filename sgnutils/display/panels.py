"""What the notebooks' panels share."""

import asyncio
from collections.abc import Callable
from typing import Any

import ipywidgets as widgets

_WAIT = 0.25  # seconds


class Panel:
    """Some widgets. Viewers that cannot run them, such as GitHub, show one of them as a still."""

    def __init__(self, panel: widgets.Widget, picture: widgets.Image | widgets.HTML) -> None:
        self.panel, self.picture = panel, picture

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        shown = self.picture.value
        still = {"text/html": shown} if isinstance(shown, str) else {"image/png": bytes(shown)}
        return self.panel._repr_mimebundle_(**options) | still | {"text/plain": type(self).__name__}


def typing_box(on_enter: Callable[[str], object], **options: Any) -> widgets.Text:
    """A text box that acts on Enter alone. A plain one also acts on a click elsewhere.

    The browser sends the key first, and then the text, but only if that has changed.
    """
    box, pressed = widgets.Text(continuous_update=False, **options), list[asyncio.TimerHandle]()

    def enter(_: object = None) -> None:
        if pressed:
            pressed.pop().cancel()
            on_enter(box.value)

    def note_key(_: object, message: dict[str, Any], buffers: object) -> None:
        if message.get("event") == "submit" and not pressed:
            pressed.append(asyncio.get_running_loop().call_later(_WAIT, enter))

    box.on_msg(note_key)
    box.observe(enter, "value")
    return box
