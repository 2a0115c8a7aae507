"""The assignment of teaching.md. Copy this file, edit it, and run `sgn grade YOUR_FILE.py`."""

from typing import Any

from torch import Tensor

from sgnutils import rl


class MyLoss(rl.ExtraLoss):
    """An auxiliary loss. extending.md describes each method."""

    def __init__(self, model: Any, envs: Any, settings: Any) -> None:
        """Make any layers of your own here. The rules do not let you use `envs`."""
        super().__init__()

    def forward(self, outputs: Any, batch: dict[str, Tensor]) -> dict[str, Tensor]:
        """Return your terms by name, such as {"my_loss": a number with a gradient}.

        `batch` has image, instruction, odometry, first, action, reward and done, each as
        [environments, steps, ...]. `outputs.focus` has the column attention's scores, as
        [environments * steps, columns + 1]; the last one stands for "nothing here fits".
        """
        return {}


CHANGES = {"extra_loss": MyLoss}
