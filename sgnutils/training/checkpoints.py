"""Checkpoint files: versioned, written atomically, and read without running any code."""

import io
from pathlib import Path
from typing import Any

import torch

from sgnutils.files import write_atomically
from sgnutils.models.alfred import AnyPolicy
from sgnutils.training.settings import Settings

FORMAT = "sgnutils-checkpoint"
FORMAT_VERSION = 1


def save_checkpoint(path: Path, settings: Settings, policy: AnyPolicy, **more: Any) -> None:
    header = {"format": FORMAT, "version": FORMAT_VERSION, "settings": settings.to_dict()}
    buffer = io.BytesIO()
    torch.save(header | {"policy": policy.state_dict()} | more, buffer)
    write_atomically(path, buffer.getvalue())


def load_checkpoint(path: Path) -> dict[str, Any]:
    """The saved dictionary, with its "settings" as a Settings."""
    content = io.BytesIO(path.read_bytes())
    try:
        checkpoint = torch.load(content, map_location="cpu", weights_only=True)
    except Exception:  # torch reports a damaged file in many different ways
        raise ValueError(f"{path} is cut short, damaged or not a checkpoint") from None
    if not isinstance(checkpoint, dict) or checkpoint.get("format") != FORMAT:
        raise ValueError(f"{path} is not an sgnutils checkpoint")
    if checkpoint.get("version") != FORMAT_VERSION:
        raise ValueError(
            f"{path} has checkpoint format {checkpoint.get('version')!r}, but this release "
            f"reads format {FORMAT_VERSION}: upgrade sgnutils"
        )
    if missing := {"settings", "policy"} - set(checkpoint):
        raise ValueError(f"{path} lacks its {missing.pop()}")
    if not isinstance(checkpoint["policy"], dict):
        raise ValueError(f"{path}: its weights do not fit its settings")
    try:
        return checkpoint | {"settings": Settings().replace(**checkpoint["settings"])}
    except (TypeError, ValueError) as error:
        raise ValueError(f"{path}: {error}") from None
