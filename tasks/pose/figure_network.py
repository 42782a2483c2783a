"""A very small OpenPose-style network that knows only the demo's rendered figures."""

from pathlib import Path

from safetensors.torch import load_file
from torch import Tensor, nn

from syncdance.tasks.pose.decoder import LIMBS, N_HEAT_MAPS
from syncdance.tasks.pose.torch_pose import TorchPose

WEIGHTS = Path(__file__).with_name("figure_network.safetensors")
_WIDTH = 48


class FigureNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(
            _block(3, 12, stride=2), _block(12, 24, stride=2), _block(24, _WIDTH, stride=2)
        )
        self.context = nn.ModuleList(_block(_WIDTH, _WIDTH, dilation=d) for d in (1, 2, 3, 1, 1))
        self.head = nn.Conv2d(_WIDTH, N_HEAT_MAPS + 2 * len(LIMBS), 1)

    def forward(self, images: Tensor) -> Tensor:
        """BGR bytes [batch, height, width, 3] to heat maps, then fields [batch, 57, h, w]."""
        features = self.stem(images.permute(0, 3, 1, 2) / 128 - 1)
        for block in self.context:
            features = features + block(features)
        return self.head(features)


def _block(inputs: int, outputs: int, stride: int = 1, dilation: int = 1) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, 3, stride, dilation, dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def figure_pose() -> TorchPose:
    network = FigureNetwork()
    network.load_state_dict(load_file(WEIGHTS))
    return TorchPose(network, input_area=176 * 320)
