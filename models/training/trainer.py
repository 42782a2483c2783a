"""The one training loop."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from time import monotonic

import numpy as np
import torch

from syncdance.errors import require
from syncdance.models.batches import Sampler
from syncdance.models.evaluation.evaluator import validation_fid
from syncdance.models.generator import Generator, Recipe
from syncdance.models.recordings import Recording
from syncdance.models.registry import GENERATORS
from syncdance.models.settings import TrainSettings
from syncdance.models.training.checkpoint import Checkpoint, Step, best_step, copied
from syncdance.models.training.learner import Learner
from syncdance.models.training.team import joined

_VALIDATIONS, _MIN_STEPS_BETWEEN = 5, 100
_FINE_TUNING_RATE = 1 / 3
_DIVERGED = 100  # times the first step's loss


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
        learner = Learner(model, recipe, settings, team, is_fine_tuning=bool(start))
        if team.rank:
            validation, watcher = [], Watcher()
        return _finish(learner, training, validation, settings, watcher, resume)


def _finish(
    learner: Learner,
    training: Sequence[Recording],
    validation: Sequence[Recording],
    settings: TrainSettings,
    watcher: Watcher,
    saved: Checkpoint,
) -> Trained:
    model, recipe, optimiser = learner.model, learner.recipe, learner.optimiser
    if saved.steps:
        model.load_state_dict(saved.weights)
        optimiser.restore(saved.optimiser)
    steps, best, good, diverged_at = list(saved.steps), saved.best, Checkpoint(), None
    last = steps[-1] if steps else Step(0, 0, 0, math.inf)
    began, saved_at = monotonic() - last.seconds, last.seconds
    max_steps = settings.steps or (math.inf if settings.minutes else recipe.steps)
    max_seconds = 60 * (settings.minutes or math.inf)
    sampler = model.sampler(training, recipe.crop_frames)
    batches = sampler.steps(recipe.batch_size, settings.seed, last.step)

    while last.progress < 1:
        step, (batch, chance) = last.step + 1, next(batches)
        torch.manual_seed(chance)
        loss = learner.learn(batch, last.progress)
        if not loss < _DIVERGED * (steps[0].loss if steps else math.inf):
            diverged_at = step
            break
        good = saved  # only now have its weights been tried
        seconds = learner.team.as_the_first_has_it(monotonic() - began)
        last = Step(step, seconds, min(1, max(step / max_steps, seconds / max_seconds)), loss)
        if validation and _is_validation_due(last, steps):
            last = _validated(last, learner, validation, sampler.n_frames)
            if best_step([*steps, last]) is last:
                best = copied(model.state_dict())
        steps.append(last)
        if seconds - saved_at >= watcher.checkpoint_every_s or last.progress == 1:
            weights, state = copied(model.state_dict()), copied(optimiser.state())
            saved, saved_at = Checkpoint(list(steps), weights, state, best), seconds
            watcher.on_checkpoint(saved)
        watcher.on_step(last)

    final = good if diverged_at else saved
    require(final.steps, f"training diverged at step {diverged_at}; lower the learning rate")
    kept = best_step(final.steps) or final.steps[-1]
    model.load_state_dict(final.best or final.weights)
    return Trained(model.eval(), recipe, steps, kept.step, learner.mixed, diverged_at)


def _is_validation_due(step: Step, earlier: list[Step]) -> bool:
    if step.progress == 1 or not earlier:
        return step.progress == 1
    has_crossed = int(step.progress * _VALIDATIONS) > int(earlier[-1].progress * _VALIDATIONS)
    return has_crossed and step.step >= _MIN_STEPS_BETWEEN * step.progress * _VALIDATIONS


def _validated(
    step: Step, learner: Learner, validation: Sequence[Recording], n_frames: int
) -> Step:
    torch.manual_seed(0)
    # As long as the training's, so that the losses compare.
    sampler = Sampler(validation, n_frames, learner.model.chorus_limit)
    batch = sampler.draw(learner.recipe.batch_size, np.random.default_rng(0))
    loss, fid = learner.loss_on(batch, step.progress), validation_fid(learner.model, validation)
    return replace(step, validation_loss=loss, validation_fid=fid)
