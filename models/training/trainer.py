"""The one training loop."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from time import monotonic

import numpy as np
import torch

from syncdance.errors import require
from syncdance.models.batches import Batch
from syncdance.models.evaluation.evaluator import validation_fid
from syncdance.models.generator import Generator, Recipe
from syncdance.models.recordings import Recording
from syncdance.models.registry import GENERATORS
from syncdance.models.settings import TrainSettings
from syncdance.models.training.checkpoint import Checkpoint, Step, best_step, copied
from syncdance.models.training.optimiser import Optimiser
from syncdance.models.training.team import Team, joined

_VALIDATIONS, _MIN_STEPS_BETWEEN = 5, 100
_FINE_TUNING_RATE = 1 / 3
_DIVERGED = 1000  # times the first step's loss


@dataclass(frozen=True)
class Watcher:
    """Under torchrun, only the first process's is called."""

    on_step: Callable[[Step], None] = lambda _: None
    on_checkpoint: Callable[[Checkpoint], None] = lambda _: None
    checkpoint_every_s: float = 30


@dataclass(frozen=True)
class Trained:
    model: Generator
    recipe: Recipe
    steps: list[Step]
    kept_step: int  # whose weights the model has
    mixed_precision: bool
    diverged_at: int | None


def train(
    training: Sequence[Recording],
    validation: Sequence[Recording],
    settings: TrainSettings,
    watcher: Watcher = Watcher(),
    start: Generator | None = None,
    resume: Checkpoint = Checkpoint(),
) -> Trained:
    """Train a new model, or go on with `start`, which keeps its normalisation."""
    config, recipe = GENERATORS[settings.model].presets[settings.preset]
    usual_rate = recipe.learning_rate * (_FINE_TUNING_RATE if start else 1)
    recipe = replace(
        recipe,
        batch_size=settings.batch_size or recipe.batch_size,
        learning_rate=settings.learning_rate or usual_rate,
    )
    torch.manual_seed(settings.seed)
    model = start or GENERATORS[settings.model](
        replace(config, **dict.fromkeys(settings.switched_off, False))
    )
    model.check(training)
    if not start:
        model.fit(training, np.random.default_rng(settings.seed))
    with joined(settings.device) as team:
        require(
            recipe.batch_size >= team.size, f"{team.size} processes need a batch of as many crops"
        )
        run = _Run(model.to(team.device), recipe, settings, team, is_fine_tuning=bool(start))
        return run.finish(training, validation, watcher if team.rank == 0 else Watcher(), resume)


class _Run:
    def __init__(
        self,
        model: Generator,
        recipe: Recipe,
        settings: TrainSettings,
        team: Team,
        is_fine_tuning: bool,
    ) -> None:
        self.model, self.recipe, self.settings, self.team = model, recipe, settings, team
        self.is_fine_tuning = is_fine_tuning
        self.mixed = _uses_bfloat16(settings, recipe, team.device)
        self.optimiser = Optimiser(model, recipe, self.mixed)
        self.shared = team.share(model)

    def finish(
        self,
        training: Sequence[Recording],
        validation: Sequence[Recording],
        watcher: Watcher,
        saved: Checkpoint,
    ) -> Trained:
        if saved.steps:
            self.model.load_state_dict(saved.weights)
            self.optimiser.restore(saved.optimiser)
        steps, best, diverged_at = list(saved.steps), saved.best, None
        last = steps[-1] if steps else Step(0, 0, 0, math.inf)
        began, saved_at = monotonic() - last.seconds, last.seconds
        sampler = self.model.sampler(training, self.recipe.crop_frames)
        while last.progress < 1:
            random = np.random.default_rng([self.settings.seed, last.step])
            torch.manual_seed(random.integers(2**63))
            loss = self._learn(sampler.draw(self.recipe.batch_size, random), last.progress)
            if not loss < _DIVERGED * (steps[0].loss if steps else math.inf):
                diverged_at = last.step + 1
                break
            seconds = self.team.as_the_first_has_it(monotonic() - began)
            last = Step(last.step + 1, seconds, self._progress(last.step + 1, seconds), loss)
            if validation and self.team.rank == 0 and _is_validation_due(last, steps):
                last = self._validated(last, validation)
                if best_step([*steps, last]) is last:
                    best = copied(self.model.state_dict())
            steps.append(last)
            if seconds - saved_at >= watcher.checkpoint_every_s or last.progress == 1:
                weights, state = copied(self.model.state_dict()), copied(self.optimiser.state())
                saved, saved_at = Checkpoint(list(steps), weights, state, best), seconds
                watcher.on_checkpoint(saved)
            watcher.on_step(last)

        kept = best_step(steps) or (saved.steps[-1] if saved.steps else None)
        require(kept, f"training diverged at step {diverged_at}; lower the learning rate")
        assert kept
        self.model.load_state_dict(best or saved.weights)
        return Trained(self.model.eval(), self.recipe, steps, kept.step, self.mixed, diverged_at)

    def _learn(self, batch: Batch, progress: float) -> float:
        """Take one step, and give its loss."""
        self.model.train()
        stage = self._stage(progress)
        total = torch.zeros((), device=self.team.device)
        for piece in self._pieces(batch):
            lesson = self.model.lesson(piece, stage)
            with torch.autocast(self.team.device.type, torch.bfloat16, self.mixed):
                made = self.team.run(self.shared, lesson)
            loss = self.model.loss(made, lesson, stage) * len(piece) / len(batch)
            loss.backward()
            total += loss.detach()
        limit = self.recipe.max_gradient_norm or math.inf
        norm = torch.nn.utils.clip_grad_norm_(self.model.parameters(), limit, foreach=True)
        if not norm.isfinite():
            return math.nan
        self.optimiser.step(progress)
        return total.item()

    def _pieces(self, batch: Batch) -> list[Batch]:
        n_rows = self.recipe.rows_on_cpu if self.team.device.type == "cpu" else None
        n_pieces = max(1, len(batch) // (n_rows * self.team.size)) if n_rows else 1
        edges = np.linspace(0, len(batch), n_pieces + 1).round().astype(int).tolist()
        return [batch[start:stop].to(self.team.device) for start, stop in pairwise(edges)]

    def _stage(self, progress: float) -> float:
        """How far on the curriculum is. A trained model has been through it."""
        return 1.0 if self.is_fine_tuning else progress

    def _progress(self, step: int, seconds: float) -> float:
        minutes = self.settings.minutes
        steps = self.settings.steps or (math.inf if minutes else self.recipe.steps)
        return min(1, max(step / steps, seconds / 60 / (minutes or math.inf)))

    @torch.no_grad()
    def _validated(self, step: Step, validation: Sequence[Recording]) -> Step:
        self.model.eval()
        torch.manual_seed(0)
        sampler = self.model.sampler(validation, self.recipe.crop_frames)
        stage, losses = self._stage(step.progress), []
        for piece in self._pieces(sampler.draw(self.recipe.batch_size, np.random.default_rng(0))):
            lesson = self.model.lesson(piece, stage)
            losses.append(self.model.loss(self.model(lesson), lesson, stage).item())
        fid = validation_fid(self.model, validation)
        return replace(step, validation_loss=float(np.mean(losses)), validation_fid=fid)


def _is_validation_due(step: Step, earlier: list[Step]) -> bool:
    if step.progress == 1 or not earlier:
        return step.progress == 1
    has_crossed = int(step.progress * _VALIDATIONS) > int(earlier[-1].progress * _VALIDATIONS)
    return has_crossed and step.step >= _MIN_STEPS_BETWEEN * step.progress * _VALIDATIONS


def _uses_bfloat16(settings: TrainSettings, recipe: Recipe, device: torch.device) -> bool:
    if settings.precision != "auto":
        return settings.precision == "mixed"
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and recipe.mixed_on_cpu and torch.cpu._is_avx512_bf16_supported()
