"""The one training loop."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch

from syncdance.errors import require
from syncdance.models.batches import Sampler
from syncdance.models.generator import Generator, Recipe
from syncdance.models.recordings import Recording
from syncdance.models.registry import GENERATORS, choose_device
from syncdance.models.settings import TrainSettings

_WARM_UP = 0.03  # share of the budget


@dataclass(frozen=True)
class Step:
    step: int
    seconds: float
    progress: float  # share of the budget that is spent
    loss: float


def train(
    recordings: Sequence[Recording], settings: TrainSettings, on_step: Callable[[Step], None]
) -> tuple[Generator, Recipe]:
    require(
        any(clip.is_duet for recording in recordings for clip in recording.clips),
        "no training clip shows two dancers, so there is no partner to learn; add group videos",
    )
    device = choose_device(settings.device)
    torch.manual_seed(settings.seed)
    random = np.random.default_rng(settings.seed)
    model, recipe = GENERATORS[settings.model].preset(settings.preset)
    model.normalisation.fit(recordings, random)
    model.to(device).train()
    sampler = Sampler(recordings, recipe.crop_frames, model.chorus_limit)
    optimiser = torch.optim.Adam(model.parameters(), recipe.learning_rate, fused=True)

    max_steps = settings.steps or (math.inf if settings.minutes else recipe.steps)
    max_seconds = 60 * (settings.minutes or math.inf)
    began, step, progress = time.monotonic(), 0, 0.0
    while progress < 1:
        optimiser.param_groups[0]["lr"] = _learning_rate(recipe, progress)
        batch = model.normalisation.batch(sampler.draw(recipe.batch_size, random).to(device))
        loss = model.loss(batch, progress)
        require(loss.isfinite(), f"training diverged at step {step}; try another seed")
        optimiser.zero_grad()
        loss.backward()
        if recipe.max_gradient_norm:
            torch.nn.utils.clip_grad_norm_(model.parameters(), recipe.max_gradient_norm)
        optimiser.step()

        step, seconds = step + 1, time.monotonic() - began
        progress = min(1, max(step / max_steps, seconds / max_seconds))
        on_step(Step(step, seconds, progress, loss.item()))
    return model.eval(), recipe


def _learning_rate(recipe: Recipe, progress: float) -> float:
    if not recipe.anneal:
        return recipe.learning_rate
    warmth = min(1, 0.1 + progress / _WARM_UP)
    return recipe.learning_rate * warmth * min(1, 2.5 * (1 - progress))
