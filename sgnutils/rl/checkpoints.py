"""Checkpoint files: versioned, written atomically, and read without running any code."""

import io
import zipfile
from pathlib import Path
from typing import Any

import torch

from sgnutils import migrations
from sgnutils.checked import Checked
from sgnutils.files import write_atomically

FORMAT = "sgnutils-checkpoint"
FORMAT_VERSION = 1


def save_checkpoint(path: Path, settings: Checked, policy: Any, **more: Any) -> None:
    header = {"format": FORMAT, "version": FORMAT_VERSION, "settings": settings.to_dict()}
    buffer = io.BytesIO()
    torch.save(header | {"policy": policy.state_dict()} | more, buffer)
    write_atomically(path, buffer.getvalue())


def read_checkpoint(path: Path) -> dict[str, Any]:
    content = path.read_bytes()
    try:
        if zipfile.ZipFile(io.BytesIO(content)).testzip():  # torch checks no checksum
            raise zipfile.BadZipFile
        checkpoint = torch.load(io.BytesIO(content), map_location="cpu", weights_only=True)
    except Exception:  # torch reports a damaged file in many different ways
        raise ValueError(f"{path} is cut short, damaged or not a checkpoint") from None
    if not isinstance(checkpoint, dict) or checkpoint.get("format") != FORMAT:
        raise ValueError(f"{path} is not an sgnutils checkpoint")
    if checkpoint.get("version") != FORMAT_VERSION:
        raise ValueError(
            f"{path} has checkpoint format {checkpoint.get('version')!r}, but this release "
            f"reads format {FORMAT_VERSION}: upgrade sgnutils"
        )
    for key in ("settings", "policy"):
        if not isinstance(checkpoint.get(key), dict):
            raise ValueError(f"{path} lacks its {key}")
    return migrations.upgraded(checkpoint)


def load_weights(model: Any, checkpoint: dict[str, Any], path: Path) -> None:
    try:
        model.load_state_dict(checkpoint["policy"])
    except RuntimeError as error:
        raise ValueError(f"{path}: its weights do not fit its settings") from error
    if not all(weight.isfinite().all() for weight in model.parameters()):
        raise ValueError(f"{path} is damaged: some of its weights are not finite")
