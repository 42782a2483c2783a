"""The original OpenPose body network (Cao et al., 2017), for non-commercial research only."""

import pickle

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from syncdance.errors import SyncdanceError
from syncdance.tasks.pose.decoder import LIMBS, N_HEAT_MAPS
from syncdance.tasks.pose.weights import find_hub_weights

REPOSITORY, FILE = "lllyasviel/Annotators", "body_pose_model.pth"

# Layers bear the names of the authors' Caffe model, which the weights file keeps.
_VGG_BLOCKS = (
    {"conv1_1": 64, "conv1_2": 64},
    {"conv2_1": 128, "conv2_2": 128},
    {"conv3_1": 256, "conv3_2": 256, "conv3_3": 256, "conv3_4": 256},
    {"conv4_1": 512, "conv4_2": 512, "conv4_3_CPM": 256, "conv4_4_CPM": 128},
)
_BRANCHES = {"L1": 2 * len(LIMBS), "L2": N_HEAT_MAPS}
_N_STAGES, _WIDTH = 6, 128


class OriginalOpenPose(nn.ModuleDict):
    def __init__(self) -> None:
        super().__init__()
        width = 3
        for block in _VGG_BLOCKS:
            for name, outputs in block.items():
                self[name], width = nn.Conv2d(width, outputs, 3, padding=1), outputs
        for stage in range(1, _N_STAGES + 1):
            for branch in _BRANCHES:
                width = _WIDTH if stage == 1 else _WIDTH + sum(_BRANCHES.values())
                for name, outputs, kernel in _branch_layers(stage, branch):
                    self[name], width = (
                        nn.Conv2d(width, outputs, kernel, padding=kernel // 2),
                        outputs,
                    )

    def forward(self, images: Tensor) -> Tensor:
        """BGR bytes [batch, height, width, 3] to heat maps, then fields [batch, 57, h, w]."""
        features = images.permute(0, 3, 1, 2) / 256 - 0.5
        for number, block in enumerate(_VGG_BLOCKS):
            features = F.max_pool2d(features, 2) if number else features
            for name in block:
                features = F.relu(self[name](features))
        maps: list[Tensor] = []
        for stage in range(1, _N_STAGES + 1):
            inputs = torch.cat([*maps, features], 1)
            maps = [self._branch(inputs, stage, branch) for branch in _BRANCHES]
        return torch.cat(maps[::-1], 1)

    def _branch(self, features: Tensor, stage: int, branch: str) -> Tensor:
        *hidden, last = (name for name, _, _ in _branch_layers(stage, branch))
        for name in hidden:
            features = F.relu(self[name](features))
        return self[last](features)


def _branch_layers(stage: int, branch: str) -> list[tuple[str, int, int]]:
    """Each layer's name, outputs and kernel size."""
    if stage == 1:
        pattern, shapes = "conv5_{}_CPM_", [(_WIDTH, 3)] * 3 + [(512, 1)]
    else:
        pattern, shapes = f"Mconv{{}}_stage{stage}_", [(_WIDTH, 7)] * 5 + [(_WIDTH, 1)]
    shapes.append((_BRANCHES[branch], 1))
    return [(pattern.format(number) + branch, *shape) for number, shape in enumerate(shapes, 1)]


def original_openpose() -> OriginalOpenPose:
    network, path = OriginalOpenPose(), find_hub_weights(REPOSITORY, FILE)
    try:
        network.load_state_dict(torch.load(path, "cpu", weights_only=True))
    except (pickle.UnpicklingError, RuntimeError, EOFError) as error:
        raise SyncdanceError(f"{path} is not the OpenPose body model; fetch it again") from error
    return network
