"""The models that each experiment compares."""

from collections.abc import Sequence
from dataclasses import asdict, replace

from syncdance.models.registry import GENERATORS
from syncdance.models.settings import TrainSettings
from syncdance.tasks.experiments.settings import Budget, Experiment

_SHORT = 1 / 3  # Yalta compares 5 epochs with 15


def variants(experiments: Sequence[Experiment], budget: Budget) -> dict[str, TrainSettings]:
    """By label. Experiments share the models that they have in common."""
    gru = TrainSettings("duet-gru", **asdict(budget))
    plain, skip = replace(gru, model="cldnn"), replace(gru, model="cldnn-skip")
    needed = {
        "duet": {
            "gru": gru,
            "gru-no-multi-step": replace(gru, multi_step=False),
            "transformer": replace(gru, model="duet-transformer"),
        },
        "chorus": {"gru": gru, "gru-no-chorus": replace(gru, chorus_attention=False)},
        "skip": {
            "cldnn-short": _shortened(plain),
            "cldnn": plain,
            "cldnn-skip-short": _shortened(skip),
            "cldnn-skip": skip,
        },
    }
    return {label: one for name in experiments for label, one in needed[name].items()}


def _shortened(settings: TrainSettings) -> TrainSettings:
    steps, minutes = settings.steps, settings.minutes
    if not (steps or minutes):
        _, recipe = GENERATORS[settings.model].presets[settings.preset]
        steps = recipe.steps
    return replace(
        settings,
        steps=max(1, round(steps * _SHORT)) if steps else None,
        minutes=minutes * _SHORT if minutes else None,
    )
