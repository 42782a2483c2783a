"""Training the chorus network on songs with a label for every second."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from syncdance.errors import require
from syncdance.models.chorus.network import ChorusNetwork

_WARM_UP = 0.05  # share of the steps
_MAX_CROP_S = 300


@dataclass(frozen=True)
class Example:
    inputs: np.ndarray  # [seconds * rows a second, inputs]
    is_chorus: np.ndarray  # [seconds]


@dataclass(frozen=True)
class ChorusRecipe:
    steps: int
    batch_size: int
    learning_rate: float
    input_noise: float = 0.0
    weight_decay: float = 0.05


def fit(
    network: ChorusNetwork,
    examples: Sequence[Example],
    recipe: ChorusRecipe,
    seed: int,
    on_progress: Callable[[float], None] = lambda share: None,
) -> list[float]:
    """Train `network` where it lies, and return each step's loss."""
    torch.manual_seed(seed)
    device, rate = network.narrow.weight.device, network.config.rows_per_second
    batches = _batches(examples, recipe.batch_size, rate, np.random.default_rng(seed))
    optimiser = torch.optim.AdamW(
        network.parameters(), weight_decay=recipe.weight_decay, fused=True
    )
    network.train()
    losses = []
    for step in range(recipe.steps):
        done = (step + 0.5) / recipe.steps
        schedule = min(1, done / _WARM_UP) * (1 + math.cos(math.pi * done)) / 2
        optimiser.param_groups[0]["lr"] = recipe.learning_rate * schedule
        inputs, labels = (part.to(device) for part in next(batches))
        logits = network(inputs + recipe.input_noise * torch.randn_like(inputs))
        loss = F.binary_cross_entropy_with_logits(logits, labels)
        require(loss.isfinite(), f"training diverged at step {step}; try another seed")
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
        losses.append(loss.item())
        on_progress((step + 1) / recipe.steps)
    network.eval()
    return losses


def _batches(
    examples: Sequence[Example], size: int, rate: int, random: np.random.Generator
) -> Iterator[tuple[Tensor, Tensor]]:
    """Inputs [batch, seconds * rate, inputs] and labels [batch, seconds], for ever.

    Songs of about one length go together and are cropped to the shortest, so none is padded.
    """
    lengths = np.array([len(example.is_chorus) for example in examples])
    while True:
        by_length = np.argsort(lengths * random.uniform(0.9, 1.1, len(lengths)))
        groups = np.array_split(by_length, math.ceil(len(examples) / size))
        for number in random.permutation(len(groups)):
            seconds = min(lengths[groups[number]].min(), _MAX_CROP_S)
            inputs, labels = [], []
            for song in groups[number]:
                start = random.integers(lengths[song] - seconds + 1)
                inputs.append(examples[song].inputs[start * rate :][: seconds * rate])
                labels.append(examples[song].is_chorus[start:][:seconds])
            yield torch.from_numpy(np.stack(inputs)), torch.from_numpy(np.stack(labels)).float()
