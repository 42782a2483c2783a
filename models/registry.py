"""The kinds of generator, and how a stored one is put together again."""

from typing import Any

import safetensors.torch
import torch

from syncdance.errors import SyncdanceError, require
from syncdance.models.cldnn import Cldnn, CldnnSkip
from syncdance.models.duet_gru import DuetGru
from syncdance.models.duet_transformer import DuetTransformer
from syncdance.models.flow.model import Flow
from syncdance.models.generator import Generator

GENERATORS: dict[str, type[Generator]] = {
    "flow": Flow,
    "duet-gru": DuetGru,
    "duet-transformer": DuetTransformer,
    "cldnn": Cldnn,
    "cldnn-skip": CldnnSkip,
}


def choose_device(name: str | None = None) -> torch.device:
    try:
        device = torch.device(name or ("cuda" if torch.cuda.is_available() else "cpu"))
        torch.empty(0, device=device)
    except (RuntimeError, AssertionError) as error:
        raise SyncdanceError(f"this machine has no device {name}; try cpu") from error
    return device


def rebuild(kind: str, settings: dict[str, Any], weights: bytes) -> Generator:
    require(kind in GENERATORS, f"this version knows no {kind} models; upgrade syncdance")
    model = GENERATORS[kind].from_settings(settings)
    model.load_state_dict(safetensors.torch.load(weights))
    return model.eval()
