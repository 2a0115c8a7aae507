"""What is checked before a run starts, so that a mistake gets one message and leaves no files."""

from typing import Any

import torch
from torch import nn

from sgnutils import parts
from sgnutils.rl.rollout import _named, _tensor


def usable_device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        return torch.empty(0, device=name).device
    except (AssertionError, ImportError, RuntimeError) as error:
        raise ValueError(
            f"device {name!r} cannot be used here: {str(error).splitlines()[0]}"
        ) from None


@torch.no_grad()
def try_model(model: Any, observation: Any, actions: int) -> None:
    """The model must answer in the right shapes for 2 environments over 5 steps."""
    expected = (
        "a network is a torch module with blank_memory(n) and forward(observation, first, memory), "
        "which returns Outputs(logits [B, T, actions], value [B, T], memory [B, width])"
    )
    with parts._expecting(expected):
        if not isinstance(model, nn.Module) or not list(model.parameters()):
            raise TypeError(f"{type(model).__name__} is no module with weights")
        model.eval()  # dropout or batch statistics would make PPO's first ratio differ from 1
        for module in model.modules():
            if isinstance(module, nn.RNNBase):  # cuDNN has its gradient in training mode only
                module.train().dropout = 0.0
        device, blank_memory = next(model.parameters()).device, model.blank_memory
        one = {name: _tensor(part, device)[0] for name, part in _named(observation).items()}
        observation = {name: part.repeat(2, 5, *[1] * part.ndim) for name, part in one.items()}
        memory = blank_memory(2).to(device)  # type: ignore[operator]
        outputs = model(observation, torch.ones(2, 5, dtype=torch.bool, device=device), memory)
        for name, shape in dict(logits=(2, 5, actions), value=(2, 5), memory=memory.shape).items():
            if (got := getattr(outputs, name).shape) != shape:
                raise TypeError(f"its {name} had shape {list(got)} in place of {list(shape)}")
