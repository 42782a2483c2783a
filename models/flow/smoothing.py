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
_PARTS = [
    [2 * joint + axis for joint in joints for axis in (0, 1)]
    for joints in (UPPER_BODY, [MID_HIP], LOWER_BODY)
]


def cutoff_of(poses: Tensor) -> Tensor:
    """The frequency above which real `poses` [crops, 30 frames, 30] hardly move."""
    centred = (poses - poses.mean(1, keepdim=True)).mT * torch.blackman_window(FPS)
    power = torch.fft.rfft(centred, 10 * FPS).abs().square().mean((0, 1))
    return ((power > _NEGLIGIBLE * power.max()).sum() / 10).clamp(_LOWEST_HZ, _HIGHEST_HZ)


def smoothed(poses: Tensor, cutoff_hz: float) -> Tensor:
    """[batch, frames, 30] without what is faster than `cutoff_hz`."""
    return poses.new_tensor(_low_pass(poses.shape[1], cutoff_hz)) @ poses


def joined(made: Tensor, given: Tensor, known: Tensor) -> Tensor:
    """`made` [batch, frames, 30], bent to meet `given` wherever a part of the body is `known`."""
    misses, bends = (given - made) * known, []
    for part in _PARTS:
        masks = known[..., part].all(-1).cpu().numpy()
        easings = torch.from_numpy(np.stack([_easing(mask.tobytes()) for mask in masks]))
        bends.append(easings.to(made) @ misses[..., part])
    order = torch.tensor([column for part in _PARTS for column in part], device=made.device)
    return made.index_add(2, order, torch.cat(bends, -1))


@lru_cache(8)
def _low_pass(n_frames: int, cutoff_hz: float) -> np.ndarray:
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
