"""One step of training."""

import math
from itertools import pairwise

import numpy as np
import torch

from syncdance.models.batches import Batch
from syncdance.models.generator import Generator, Recipe
from syncdance.models.settings import TrainSettings
from syncdance.models.training.optimiser import Optimiser
from syncdance.models.training.team import Team


class Learner:
    def __init__(
        self,
        model: Generator,
        recipe: Recipe,
        settings: TrainSettings,
        team: Team,
        is_fine_tuning: bool = False,
    ) -> None:
        self.model, self.recipe, self.team = model.to(team.device), recipe, team
        self.mixed = _uses_bfloat16(settings, recipe, team.device)
        self.optimiser = Optimiser(model, recipe, self.mixed)
        self._shared, self._is_fine_tuning = team.share(model), is_fine_tuning

    def learn(self, batch: Batch, progress: float) -> float:
        """Take one step, and give its loss."""
        self.model.train()
        stage = self._stage(progress)
        total = torch.zeros((), device=self.team.device)
        for piece in self._pieces(batch):
            lesson = self.model.lesson(piece, stage)
            with torch.autocast(self.team.device.type, torch.bfloat16, self.mixed):
                made = self.team.run(self._shared, lesson)
            loss = self.model.loss(made, lesson, stage) * len(piece) / len(batch)
            loss.backward()
            total += loss.detach()
        limit = self.recipe.max_gradient_norm or math.inf
        norm = torch.nn.utils.clip_grad_norm_(self.model.parameters(), limit, foreach=True)
        if not norm.isfinite():
            return math.nan
        self.optimiser.step(progress)
        return total.item()

    @torch.no_grad()
    def loss_on(self, batch: Batch, progress: float) -> float:
        self.model.eval()
        stage = self._stage(progress)
        lessons = (self.model.lesson(piece, stage) for piece in self._pieces(batch))
        losses = [self.model.loss(self.model(lesson), lesson, stage) for lesson in lessons]
        return torch.stack(losses).mean().item()

    def _pieces(self, batch: Batch) -> list[Batch]:
        n_rows = self.recipe.rows_on_cpu if self.team.device.type == "cpu" else None
        n_pieces = max(1, len(batch) // (n_rows * self.team.size)) if n_rows else 1
        edges = np.linspace(0, len(batch), n_pieces + 1).round().astype(int).tolist()
        return [batch[start:stop].to(self.team.device) for start, stop in pairwise(edges)]

    def _stage(self, progress: float) -> float:
        """How far on the curriculum is. A trained model has been through it."""
        return 1.0 if self._is_fine_tuning else progress


def _uses_bfloat16(settings: TrainSettings, recipe: Recipe, device: torch.device) -> bool:
    if settings.precision != "auto":
        return settings.precision == "mixed"
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and recipe.mixed_on_cpu and torch.cpu._is_avx512_bf16_supported()
