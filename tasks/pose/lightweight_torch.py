"""Lightweight OpenPose in torch: Intel's weights, without the quantisers between its layers."""

from collections.abc import Callable
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional as F

# Layers bear the names of Intel's file. MobileNet's blocks, each with its stride and dilation:
_BACKBONE = {
    "2_1": (1, 1), "2_2": (2, 1), "3_1": (1, 1), "3_2": (2, 1), "4_1": (1, 1), "4_2": (1, 1),
    "5_1": (1, 2), "5_2": (1, 1), "5_3": (1, 1), "5_4": (1, 1), "5_5": (1, 1),
}  # fmt: skip
_TRUNK = ("red", "dw1", "dw1/1x1", "dw2", "dw2/1x1", "dw3", "inc")
_FIELDS, _HEAT = "L1", "L2"


class LightweightNetwork(nn.Module):
    def __init__(self, converted: Path) -> None:
        super().__init__()
        self.weights = nn.ParameterDict(load_file(converted))

    def forward(self, images: Tensor) -> Tensor:
        """BGR [batch, height, width, 3] in 0..255 to heat maps, then fields [batch, 57, h, w]."""
        features = self._layer("conv1", (images.permute(0, 3, 1, 2) - 128.0) / 255, stride=2)
        for block, (stride, dilation) in _BACKBONE.items():
            features = self._layer(f"conv{block}/dw", features, stride=stride, dilation=dilation)
            features = self._layer(f"conv{block}/sep", features)

        aligned = features = self._layer("conv4_3_CPM/al", features, F.elu_)
        for name in _TRUNK:
            features = self._layer(f"conv4_3_CPM/{name}", features, F.elu_)
        shared = features = self._layer("conv4_4_CPM", aligned + features)
        for number in (1, 2, 3):
            features = self._layer(f"conv5_{number}_CPM_L1", features)
        drafts = [self._head(f"conv5_{{}}_CPM_{kind}", 4, features) for kind in (_FIELDS, _HEAT)]

        features = torch.cat([*drafts, shared], 1)
        for number in range(1, 6):
            name = f"Mconv{number}_stage2_L1"
            squeezed = self._layer(f"{name}/sq", features)
            features = self._layer(f"{name}/3x3", squeezed)
            features = squeezed + self._layer(f"{name}/3x3/2", features, dilation=2)
        maps = [self._head(f"Mconv{{}}_stage2_{kind}", 6, features) for kind in (_HEAT, _FIELDS)]
        return torch.cat(maps, 1)

    def _head(self, pattern: str, first: int, features: Tensor) -> Tensor:
        hidden = self._layer(pattern.format(first), features)
        return self._layer(pattern.format(first + 1), hidden, activation=None)

    def _layer(
        self,
        name: str,
        inputs: Tensor,
        activation: Callable[[Tensor], Tensor] | None = F.relu_,
        stride: int = 1,
        dilation: int = 1,
    ) -> Tensor:
        weight, bias = self.weights[f"{name}/weight"], self.weights[f"{name}/bias"]
        padding, groups = dilation * (weight.shape[-1] // 2), inputs.shape[1] // weight.shape[1]
        outputs = F.conv2d(inputs, weight, bias, stride, padding, dilation, groups)
        return activation(outputs) if activation else outputs
