"""The paper's proposal to start the image encoder on the toy shapes."""

from collections.abc import Iterator

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn
from torch.nn import functional as F

from sgnutils.task.toys import ITEMS, Shapes
from sgnutils.training.settings import Settings

_BATCH, _LEARNING_RATE = 32, 1e-3


def toy_batches(settings: Settings) -> Iterator[tuple[Tensor, Tensor]]:
    """Images at the agent's size, and the places of their largest shape and their triangle."""
    count, size = settings.toy_pretraining, (settings.obs_width, settings.obs_height)
    shapes = Shapes.generate(count, np.random.default_rng([settings.seed, count]))
    answers = np.column_stack([shapes.size.argmax(axis=1), shapes.control])
    for batch in np.array_split(np.arange(count), max(1, count // _BATCH)):
        views = np.stack([_shrunk(image, size) for image in shapes.images(batch)])
        yield torch.from_numpy(views), torch.from_numpy(answers[batch]).long()


def _shrunk(image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Only empty rows are cut, so that the shapes keep their proportions."""
    side = len(image)
    half_height = side / 2 * min(1, size[1] / size[0])
    box = 0, side / 2 - half_height, side, side / 2 + half_height
    return np.asarray(Image.fromarray(image).resize(size, Image.Resampling.BOX, box))


def pretrain_on_shapes(vision: nn.Module, settings: Settings, device: torch.device) -> list[float]:
    """One pass, through a head that is then dropped. Returns each batch's accuracy."""
    head: nn.Module = nn.Sequential(nn.Flatten(), nn.LazyLinear(2 * ITEMS)).to(device)
    optimizer = torch.optim.Adam([*vision.parameters(), *head.parameters()], _LEARNING_RATE)
    accuracies = []
    for images, answers in toy_batches(settings):
        images, answers = images.to(device), answers.to(device)
        silence = torch.zeros(len(images), settings.sentence_size, device=device)
        scores = head(vision(images, silence)).view(-1, ITEMS, 2)
        optimizer.zero_grad()
        F.cross_entropy(scores, answers).backward()
        optimizer.step()
        accuracies.append((scores.argmax(dim=1) == answers).float().mean().item())
    return accuracies
