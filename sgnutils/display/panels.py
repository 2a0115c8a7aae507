"""What the notebooks' panels share."""

import asyncio
from collections.abc import Callable
from typing import Any

import ipywidgets as widgets

_WAIT = 0.25  # seconds


class Panel:
    """A picture goes with the widgets, for viewers that cannot run them."""

    panel: widgets.Widget
    picture: widgets.Image

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        still = {"image/png": bytes(self.picture.value), "text/plain": type(self).__name__}
        return self.panel._repr_mimebundle_(**options) | still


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
