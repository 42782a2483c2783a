"""How long a dance follows a training dance, or its mirror image, frame for frame."""

from collections.abc import Sequence

import numpy as np
import torch

from syncdance.clock import FPS, runs
from syncdance.models.evaluation.metrics import pose_distance
from syncdance.models.posture import decode
from syncdance.skeleton import MID_HIP, mirrored

_SAME = 0.06  # torsos, in the mean over joints
_PROBE_STRIDE, _PROBE_SPAN = FPS // 2, FPS // 3
_BLOCK = 50_000  # training frames that are compared at once


class Repertoire:
    """All the poses [frames, 15, 2] that a model was trained on."""

    def __init__(self, dances: Sequence[np.ndarray]) -> None:
        apart = np.full_like(dances[0][:1], 1e3)  # no run goes on from one dance into the next
        self._poses = np.concatenate([part for dance in dances for part in (dance, apart)])

    def longest_copy_s(self, poses: np.ndarray) -> float:
        return max(self._longest_run(version) for version in (poses, mirrored(poses))) / FPS

    def _longest_run(self, poses: np.ndarray) -> int:
        """Twice a second the nearest training moment is found, and followed both ways."""
        probes = np.arange(0, len(poses) - _PROBE_SPAN, _PROBE_STRIDE)
        nearest = self._nearest(poses, probes)
        is_near = pose_distance(decode(poses[probes]), decode(self._poses[nearest])) < _SAME
        longest = 0
        for offset in np.unique((nearest - probes)[is_near]):
            first, stop = max(0, -offset), min(len(poses), len(self._poses) - offset)
            pair = poses[first:stop], self._poses[first + offset : stop + offset]
            same = pose_distance(*map(decode, pair)) < _SAME
            longest = max([longest, *(end - start for start, end in runs(same))])
        return longest

    def _nearest(self, poses: np.ndarray, probes: np.ndarray) -> np.ndarray:
        wanted, found = _moments(poses, probes), []
        frames = np.arange(len(self._poses))
        for block in np.split(frames, frames[_BLOCK::_BLOCK]):
            moments = _moments(self._poses, block)
            least, at = torch.addmm(moments.square().sum(1), wanted, moments.T, alpha=-2).min(1)
            found.append((least.numpy(), block[at.numpy()]))
        distances, places = map(np.array, zip(*found, strict=True))
        return places[distances.argmin(0), np.arange(len(probes))]


def _moments(poses: np.ndarray, frames: np.ndarray) -> torch.Tensor:
    """Each of `frames` with a later one, so that direction counts [frames, 60]."""
    pairs = poses.take(frames[:, None] + [0, _PROBE_SPAN], 0, mode="clip")
    pairs[:, :, MID_HIP] = 0
    return torch.from_numpy(pairs).flatten(1)
