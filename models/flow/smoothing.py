"""The last, fixed layers of the denoiser: no trembling, and no step where known poses end."""

import math
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor

from syncdance.clock import FPS
from syncdance.skeleton import LOWER_BODY, MID_HIP, UPPER_BODY

_ORDER = 5
_LOWEST_HZ, _HIGHEST_HZ, _NEGLIGIBLE = 3.0, 7.0, 5e-4  # of the strongest motion's power
_SLOPE_COST, _LEVEL_COST = 1e-2, 1e-4  # beside jerk: a miss dies away in half a second
_PARTS = [2 * len(joints) for joints in (UPPER_BODY, [MID_HIP], LOWER_BODY)]  # columns, in order


def cutoff_of(poses: Tensor) -> Tensor:
    """The frequency above which real `poses` [crops, 30 frames, 30] hardly move."""
    centred = (poses - poses.mean(1, keepdim=True)).mT * torch.blackman_window(FPS)
    power = torch.fft.rfft(centred, 10 * FPS).abs().square().mean((0, 1))
    return ((power > _NEGLIGIBLE * power.max()).sum() / 10).clamp(_LOWEST_HZ, _HIGHEST_HZ)


def easings_for(known: Tensor) -> Tensor:
    """What `joined` needs [batch, parts, frames, frames] for `known` [batch, frames, 30]."""
    masks = torch.stack([part.all(-1) for part in known.split(_PARTS, -1)], 1).cpu().numpy()
    # Most are alike, and only the others need travel to a GPU.
    places: dict[bytes, int] = {}
    which = [[places.setdefault(mask.tobytes(), len(places)) for mask in row] for row in masks]
    easings = torch.from_numpy(np.stack(list(map(_easing, places)))).to(known.device)
    return easings[torch.tensor(which, device=known.device)]


def joined(made: Tensor, given: Tensor, known: Tensor, easings: Tensor) -> Tensor:
    """`made` [batch, frames, 30], bent to meet `given` wherever a part of the body is `known`."""
    parts = zip(easings.unbind(1), ((given - made) * known).split(_PARTS, -1), strict=True)
    return made + torch.cat([easing @ misses for easing, misses in parts], -1)


@lru_cache(8)
def low_pass(n_frames: int, cutoff_hz: float) -> np.ndarray:
    """A Whittaker smoother [frames, frames], which needs no frames beyond the window's ends."""
    identity = np.eye(n_frames)
    at_cutoff = (2 * math.sin(math.pi * cutoff_hz / FPS)) ** _ORDER
    roughness = np.diff(identity, _ORDER, axis=0) / at_cutoff
    return np.linalg.inv(identity + roughness.T @ roughness).astype(np.float32)


@lru_cache(512)
def _easing(mask: bytes) -> np.ndarray:
    """Carries a miss at the known frames smoothly on into the others [frames, frames]."""
    known = np.frombuffer(mask, bool)
    cost, easing = _bending_cost(len(known)), np.diag(known).astype(np.float32)
    # In torch: the idle threads of numpy's solver would spin, and take the cores from training.
    free, held = (torch.from_numpy(cost[~known][:, part]) for part in (~known, known))
    easing[np.ix_(~known, known)] = -torch.linalg.solve(free, held).numpy()
    return easing


@lru_cache(8)
def _bending_cost(n_frames: int) -> np.ndarray:
    identity = np.eye(n_frames)
    slope, jerk = (np.diff(identity, order, axis=0) for order in (1, 3))
    return jerk.T @ jerk + _SLOPE_COST * slope.T @ slope + _LEVEL_COST * identity
