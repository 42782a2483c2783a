"""Running a pose network that is written in torch on the CPU."""

import numpy as np
import torch
from torch import nn

from syncdance.tasks.pose.decoder import N_HEAT_MAPS, Maps
from syncdance.tasks.pose.network import PoseNetwork


class TorchPose(PoseNetwork):
    """`network` takes BGR bytes [batch, height, width, 3] to maps [batch, 19 + 38, h, w]."""

    parallel_frames = 1  # torch spreads each frame over the cores itself

    def __init__(self, network: nn.Module, input_area: int) -> None:
        self.input_area = input_area
        self._network = network.eval()

    @torch.inference_mode()
    def __call__(self, image: np.ndarray) -> Maps:
        maps = self._network(torch.tensor(image)[None])[0].contiguous().numpy()
        return maps[:N_HEAT_MAPS], maps[N_HEAT_MAPS:]
