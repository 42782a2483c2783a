"""The chorus network as a detector: what it hears, its weights, and its decisions."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.torch
from torch.overrides import TorchFunctionMode

from syncdance.clock import FPS, HOP, SAMPLE_RATE
from syncdance.errors import require
from syncdance.models.chorus.network import PRESETS, ChorusConfig, ChorusNetwork
from syncdance.tasks.chorus.cues import chorus_cues
from syncdance.tasks.chorus.curves import Decision, adaptive_threshold
from syncdance.tasks.music.pieces import Samples
from syncdance.tasks.music.spectra import magnitudes

PRETRAINED = Path(__file__).with_name("network.safetensors")
# Raise it, and remake the pre-trained weights, whenever what a network hears changes.
_HEARING = 1
_FFT = 2048


def pretrained() -> ChorusNetwork:
    """The small network, trained on synthetic songs alone."""
    return rebuild(architecture_of(PRESETS["default"]), PRETRAINED.read_bytes())


def architecture_of(config: ChorusConfig) -> dict[str, Any]:
    return {"hearing": _HEARING, **asdict(config)}


def rebuild(architecture: dict[str, Any], weights: bytes) -> ChorusNetwork:
    settings = {**architecture, "branch_widths": tuple(architecture["branch_widths"])}
    require(
        settings.pop("hearing") == _HEARING,
        "this detector was trained by another version of syncdance; train it again",
    )
    with _Uninitialised():
        network = ChorusNetwork(ChorusConfig(**settings))
    network.load_state_dict(safetensors.torch.load(weights))
    return network.eval()


def inputs_for(
    config: ChorusConfig, music: dict[str, np.ndarray], samples: Callable[[], Samples]
) -> np.ndarray:
    """[seconds * rows a second, inputs], from the music table or else from the `samples`."""
    if config.hears == "cues":
        return chorus_cues(music["features"], music["level_db"])
    from librosa.filters import mel  # slow to import

    n_frames = len(music["level_db"])
    bands = mel(sr=SAMPLE_RATE, n_fft=_FFT, n_mels=config.n_inputs)
    power = np.hstack([bands @ block**2 for block in magnitudes(samples(), _FFT, HOP)])
    # Audio comes at one loudness, so one scale brings any song's bands to about -2 to 2.
    scaled = (10 * np.log10(power.T[:n_frames] + 1e-8) + 25) / 20
    return np.pad(scaled, ((0, -n_frames % FPS), (0, 0)), "edge").astype(np.float32)


def decide(network: ChorusNetwork, inputs: np.ndarray) -> Decision:
    return adaptive_threshold(network.probabilities(inputs), network.config.min_range)


class _Uninitialised(TorchFunctionMode):
    """Layers made in it draw no random numbers, so a seeded run in another thread is unchanged.

    The meta device would do the same, but takes longer to load than a song takes to judge.
    """

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if getattr(func, "__module__", None) != "torch.nn.init":
            return func(*args, **(kwargs or {}))
        return None
