"""What a user chooses about training. Imports no torch, so that the command line starts fast."""

import math
from dataclasses import dataclass
from typing import Literal

from syncdance.errors import require

ModelKind = Literal["flow", "duet-gru", "duet-transformer", "cldnn", "cldnn-skip"]
Preset = Literal["default", "paper", "large"]
Precision = Literal["auto", "mixed", "full"]
DEMO_MINUTES = 1.5
MAX_DANCERS = 13
SWITCHES = ("multi_step", "postnet", "chorus_attention")


@dataclass(frozen=True)
class TrainSettings:
    """How to train.

    Parameters
    ----------
    model
        The kind of model.
    preset
        `default` suits a laptop. `paper` has a paper's sizes and recipe; `large` is `flow` for a
        GPU.
    minutes
        Train for this long. With `steps` too, whichever ends first.
    steps
        Train for this many steps. With neither, the preset's own number.
    start_from
        Fine-tune this model, NAME or NAME@VERSION, whose kind, preset and switches then apply.
    batch_size
        Crops in a step, over all processes. By default the preset's.
    learning_rate
        By default the preset's, or a third of it when fine-tuning.
    multi_step
        Duets: feed the partner their own output in training.
    postnet
        Duets: refine each pose with a postnet.
    chorus_attention
        Duets: let all of the music attend to the chorus.
    precision
        `auto` mixes in bfloat16 where the device and the model gain by it.
    seed
        Seeds the weights and the order of the data.
    device
        A torch device such as `cpu` or `cuda:1`. By default, CUDA when present.
    """

    model: ModelKind = "flow"
    preset: Preset = "default"
    minutes: float | None = None
    steps: int | None = None
    start_from: str | None = None
    batch_size: int | None = None
    learning_rate: float | None = None
    multi_step: bool = True
    postnet: bool = True
    chorus_attention: bool = True
    precision: Precision = "auto"
    seed: int = 0
    device: str | None = None

    def __post_init__(self) -> None:
        for name in ("minutes", "steps", "batch_size", "learning_rate"):
            value = getattr(self, name)
            require(
                value is None or 0 < value < math.inf, f"{name.replace('_', ' ')} must be above 0"
            )
        require(self.seed >= 0, "the seed must be 0 or more")
        if self.start_from:
            return
        other = "large" if self.model == "flow" else "paper"
        require(
            self.preset in ("default", other), f"{self.model} has the presets default and {other}"
        )
        require(
            self.model.startswith("duet") or not self.switched_off,
            f"only the duet models can do without {', '.join(self.switched_off)}",
        )

    @property
    def switched_off(self) -> list[str]:
        return [switch for switch in SWITCHES if not getattr(self, switch)]
