"""Losses on poses [batch, frames, dancers, 30], each with weights of the same shape."""

import torch
from torch import Tensor

from syncdance.skeleton import CHILDREN, MID_HIP, N_JOINTS, PARENTS

_MOMENT_STRIDE = 3  # frames between the poses of a moment, and between moments


def weighted_mean(errors: Tensor, weights: Tensor) -> Tensor:
    return (errors * weights).sum() / weights.sum().clamp(min=1e-6)


def pace_loss(poses: Tensor, true: Tensor, weights: Tensor) -> Tensor:
    """Each crop should move as fast and as smoothly as the real one, in whatever direction.

    Unsure of the next move, a regression averages them all and stands still. This makes it pay.
    """
    loss = poses.new_zeros(())
    for _ in ("velocity", "acceleration"):
        poses, true = poses.diff(dim=1), true.diff(dim=1)
        weights = torch.minimum(weights[:, 1:], weights[:, :-1])
        surplus = ((poses.abs() - true.abs()) * weights).sum(1).abs().sum()
        loss = loss + surplus / (true.abs() * weights).sum().clamp(min=1e-6)
    return loss


def likeness_loss(poses: Tensor, true: Tensor, weights: Tensor) -> Tensor:
    """Each generated moment should resemble some real one in the batch, and each real one some
    generated one (a Chamfer distance). The mean of many poses resembles none of them."""
    loss = poses.new_zeros(())
    for dancer in range(poses.shape[2]):
        present = _moments(weights[:, :, dancer]).amin(-1) > 0
        if present.any():
            made, real = (
                _moments(poses[:, :, dancer])[present],
                _moments(true[:, :, dancer])[present],
            )
            with torch.no_grad():
                distances = torch.cdist(made, real)
            loss = loss + (made - real[distances.argmin(1)]).abs().mean()
            loss = loss + (made[distances.argmin(0)] - real).abs().mean()
    return loss / poses.shape[2] / 2


def bone_loss(poses: Tensor, true: Tensor, weights: Tensor) -> Tensor:
    """On poses in torsos: limbs should not shrink as moves are averaged."""
    weights = weights[..., ::2]
    both_ends = torch.minimum(weights[..., PARENTS], weights[..., CHILDREN])
    return weighted_mean((_bone_lengths(poses) - _bone_lengths(true)).abs(), both_ends)


def _moments(poses: Tensor) -> Tensor:
    """[batch, frames, 30] to runs of three poses [moments, 90]."""
    return poses[:, ::_MOMENT_STRIDE].unfold(1, 3, 1).flatten(2).flatten(0, 1)


def _bone_lengths(poses: Tensor) -> Tensor:
    joints = poses.unflatten(-1, (N_JOINTS, 2)).clone()
    joints[..., MID_HIP, :] = 0  # that place holds the root
    return (joints[..., CHILDREN, :] - joints[..., PARENTS, :]).square().sum(-1).add(1e-6).sqrt()
