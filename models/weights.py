"""A network's weights as bytes that hold no code."""

import safetensors.torch
from torch import nn


def weights_of(network: nn.Module) -> bytes:
    weights = {name: tensor.cpu().contiguous() for name, tensor in network.state_dict().items()}
    return safetensors.torch.save(weights)
