"""Losses on poses [batch, frames, dancers, 30], each with weights of the same shape."""

import torch
from torch import Tensor
from torch.nn import functional as F

from syncdance.skeleton import CHILDREN, MID_HIP, N_JOINTS, PARENTS

W = dict(recall=1)
_N_DIRECTIONS = 128
_LAGS = (1, 4, 12, 36)  # frames
_MOMENT_STRIDE = 3  # frames between the poses of a moment, and between moments


def weighted_mean(errors: Tensor, weights: Tensor) -> Tensor:
    return (errors * weights).sum() / weights.sum().clamp(min=1e-6)


def pace_loss(poses: Tensor, true: Tensor, weights: Tensor) -> Tensor:
    """Each crop should move as smoothly, as fast and as far as the real one, in any direction.

    Unsure of the next move, a regression averages them all and stands still. This makes it pay.
    """
    tracks = torch.stack([poses, true])
    lags = [lag for lag in _LAGS if lag < poses.shape[1]]
    changes = [(tracks[:, :, lag:] - tracks[:, :, :-lag], lag) for lag in lags]
    losses = []
    for (made, real), lag in [(tracks.diff(n=2, dim=2), 2), *changes]:
        counted = torch.minimum(weights[:, lag:], weights[:, :-lag])
        surplus = ((made.abs() - real.abs()) * counted).sum(1)
        # Crop by crop and joint by joint, the typical pace would win; the batch's mean is higher.
        miss = surplus.sum(-1).abs().sum() + surplus.sum(0).abs().sum()
        losses.append(miss / (real.abs() * counted).sum().clamp(min=1e-6))
    return torch.stack(losses).mean()


def likeness_loss(poses: Tensor, true: Tensor, weights: Tensor) -> Tensor:
    """Each generated moment should resemble some real one in the batch, and each real one some
    generated one (a Chamfer distance). The mean of many poses resembles none of them.

    `poses` may have fewer rows than `true`. The lead is judged alone, and the duet as one.
    """
    loss = poses.new_zeros(())
    for dancers in (slice(1), slice(2)):
        present = _moments(weights[:, :, dancers]).amin(-1) > 0
        if present.any():
            made, real = _moments(poses[:, :, dancers]), _moments(true[:, :, dancers])[present]
            with torch.no_grad():
                distances = torch.cdist(made, real)
            loss = loss + (made - real[distances.argmin(1)]).abs().mean()
            loss = loss + W["recall"] * (made[distances.argmin(0)] - real).abs().mean()
    return loss / 4


def spread_loss(poses: Tensor, true: Tensor, weights: Tensor) -> Tensor:
    """Along any direction, generated moments should be distributed as the batch's real ones are,
    out to the boldest (a sliced Wasserstein distance). `poses` may have fewer rows than `true`."""
    losses = []
    for dancers in (slice(1), slice(1, 2), slice(2)):
        present = _moments(weights[:, :, dancers]).amin(-1) > 0
        if present.any():
            made, real = _moments(poses[:, :, dancers]), _moments(true[:, :, dancers])[present]
            # Directions between real moments are those in which dance varies.
            first, second = real[torch.randint(len(real), (2, _N_DIRECTIONS), device=real.device)]
            directions = F.normalize(first - second, dim=-1)
            made, real = directions @ made.T, directions @ real.T
            losses.append(_sorted_differences(made, real).square().mean() / real.var(1).mean().clamp(min=1e-3))
    return torch.stack(losses).mean().add(1e-6).sqrt() if losses else poses.new_zeros(())


def bone_loss(poses: Tensor, true: Tensor, weights: Tensor) -> Tensor:
    """On poses in torsos: limbs should not shrink as moves are averaged."""
    weights = weights[..., ::2]
    both_ends = torch.minimum(weights[..., PARENTS], weights[..., CHILDREN])
    return weighted_mean((_bone_lengths(poses) - _bone_lengths(true)).abs(), both_ends)


def build_loss(poses: Tensor, true: Tensor, weights: Tensor) -> Tensor:
    """On poses in torsos: each bone should be as long, as often, as it really is."""
    real = _bone_lengths(true)[weights[..., 0] > 0]
    return _sorted_differences(_bone_lengths(poses).flatten(0, 2).T, real.T).abs().mean()


def beat_loss(poses: Tensor, true: Tensor, weights: Tensor, phase: Tensor) -> Tensor:
    """Speed should rise and fall within the beat as it really does; `phase` is [batch, frames, 2]."""

    def pulse(dance: Tensor) -> Tensor:
        counted = weights[: len(dance), 1:, 0]
        speed = (dance[:, :, 0].diff(dim=1).abs() * counted).sum(-1, keepdim=True)
        return (speed * phase[: len(dance), 1:]).sum((0, 1)) / speed.sum().clamp(min=1e-6)

    return (pulse(poses) - pulse(true)).abs().sum()


def _sorted_differences(made: Tensor, real: Tensor) -> Tensor:
    """Between like quantiles of each row of `made` [rows, n] and `real` [rows, m]."""
    ranks = (torch.arange(made.shape[1], device=made.device) + 0.5) * real.shape[1] / made.shape[1]
    return made.sort().values - real.sort().values[:, ranks.long()]


def _moments(poses: Tensor) -> Tensor:
    """[batch, frames, dancers, 30] to runs of three poses [moments, dancers × 90]."""
    return poses[:, ::_MOMENT_STRIDE].unfold(1, 3, 1).flatten(2).flatten(0, 1)


def _bone_lengths(poses: Tensor) -> Tensor:
    joints = poses.unflatten(-1, (N_JOINTS, 2)).clone()
    joints[..., MID_HIP, :] = 0  # that place holds the root
    return (joints[..., CHILDREN, :] - joints[..., PARENTS, :]).square().sum(-1).add(1e-6).sqrt()
