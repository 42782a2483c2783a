"""Training a detector on labelled songs, and scoring it on artists that it has not heard."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch

from syncdance.models.chorus.metrics import artist_folds
from syncdance.models.chorus.network import PRESETS, ChorusNetwork
from syncdance.models.chorus.settings import ChorusSettings
from syncdance.models.chorus.training import ChorusRecipe, Example, fit
from syncdance.models.registry import choose_device
from syncdance.tasks.chorus import rule
from syncdance.tasks.chorus.cues import chorus_cues
from syncdance.tasks.chorus.curves import Decision, adaptive_threshold, mean_power
from syncdance.tasks.chorus.detector import decide, pretrained

_RECIPES = {
    # Gentle, since a few songs could soon undo what thousands of synthetic ones taught.
    "default": ChorusRecipe(steps=100, batch_size=4, learning_rate=5e-4, input_noise=0.3),
    "paper": ChorusRecipe(steps=2000, batch_size=2, learning_rate=2e-4),
}
_MIN_PASSES = 10  # over the songs, however many there are


@dataclass(frozen=True)
class Validated:
    network: ChorusNetwork  # trained on every song
    recipe: ChorusRecipe
    losses: list[float]
    n_folds: int
    held_out: dict[int, Decision]  # for each song, by a network that never heard its artist


def cross_validate(
    examples: Sequence[Example],
    artists: Sequence[str],
    settings: ChorusSettings,
    on_progress: Callable[[float], None],
) -> Validated:
    device, recipe = choose_device(settings.device), _RECIPES[settings.preset]
    enough = max(recipe.steps, _MIN_PASSES * len(examples) // recipe.batch_size)
    recipe = replace(recipe, steps=settings.steps or enough)
    folds = artist_folds(artists, settings.folds)
    held_out: dict[int, Decision] = {}
    for number, fold in enumerate([*folds, []]):

        def show(share: float, done: int = number) -> None:
            on_progress((done + share) / (len(folds) + 1))

        torch.manual_seed(settings.seed)
        network = pretrained() if settings.preset == "default" else ChorusNetwork(PRESETS["paper"])
        training = [example for song, example in enumerate(examples) if song not in fold]
        losses = fit(network.to(device), training, recipe, settings.seed, show)
        held_out |= {song: decide(network, examples[song].inputs) for song in fold}
    return Validated(network, recipe, losses, len(folds), held_out)


def untrained_decisions(features: np.ndarray, level_db: np.ndarray) -> dict[str, Decision]:
    """What each method that needs no labels makes of one song's music table."""
    power = mean_power(level_db)
    return {
        "sa-conv": decide(pretrained(), chorus_cues(features, level_db)),
        "repetition": rule.detect_chorus(features, level_db),
        "loudness": adaptive_threshold(power, min_range=0),
        "everything": {"score": np.ones(len(power)), "is_chorus": np.ones(len(power), bool)},
    }
