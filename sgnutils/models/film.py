"""Feature-wise linear modulation, which serves as a fusion and within the image encoder."""

from torch import Tensor, nn


class FiLM(nn.Linear):
    """The sentence scales and shifts each feature map, by any amount (Perez et al., 2018)."""

    def __init__(self, sentence_size: int, channels: int) -> None:
        super().__init__(sentence_size, 2 * channels)

    def forward(self, maps: Tensor, sentence: Tensor) -> Tensor:  # type: ignore[override]
        scale, shift = super().forward(sentence)[:, :, None, None].chunk(2, dim=1)
        return (maps * (1 + scale)).add_(shift).relu_()
