"""Losses on poses [batch, frames, dancers, 30], each with weights of the same shape.

Unsure of the next move, a regression averages them all: it stands still, with shrunken limbs.
The terms of `lively_loss` make it pay for that, without asking for any one move.
"""

import torch
from torch import Tensor

from syncdance.models.generator import Feeding
from syncdance.models.normalisation import PoseScale
from syncdance.models.recordings import BEAT_PHASE
from syncdance.skeleton import CHILDREN, MID_HIP, N_JOINTS, PARENTS

_LAGS = (1, 4, 12, 36)  # frames
_MOMENT_STRIDE = 3  # frames between the poses of a moment, and between moments
_COVERAGE = 2  # how much more a real moment left out costs than an unreal one put in
_LIVELY_FROM, _LIVELY_RAMP = 0.35, 0.2  # shares of the budget


def weighted_mean(errors: Tensor, weights: Tensor) -> Tensor:
    return (errors * weights).sum() / weights.sum().clamp(min=1e-6)


def squared_error(made: Tensor, batch: Feeding) -> Tensor:
    """The papers' loss, summed over the outputs of `made` [batch, frames, outputs, dancers, 30]."""
    return weighted_mean((made - batch.poses[:, 1:, None]).square().sum(2), batch.weights[:, 1:])


def lively_loss(made: Tensor, batch: Feeding, scale: PoseScale, progress: float) -> Tensor:
    """Ours, for `made` [batch, frames, outputs, dancers, 30]."""
    # In torsos, where a hand's wide travel counts for more than a hip's wobble.
    made, true = scale.restored(made), scale.restored(batch.poses[:, 1:])
    poses, weights = made[:, :, -1], batch.weights[:, 1:]
    moving = torch.minimum(weights[:, 1:], weights[:, :-1])
    fidelity = 3 * weighted_mean((made - true[:, :, None]).abs().mean(2), weights)
    fidelity += 4 * weighted_mean((poses - true).diff(dim=1).abs(), moving)
    # First comes whatever the music does decide: any one lively loop would satisfy the rest.
    share = min(1, (progress - _LIVELY_FROM) / _LIVELY_RAMP)
    if share <= 0:
        return fidelity

    # The first frames coast on the true start, and would hide a dance that then dies down.
    frames = slice(true.shape[1] // 6, true.shape[1])
    late = poses[:, frames], true[:, frames], weights[:, frames]
    return fidelity + share * (
        2 * pace_loss(*late)
        + 3 * pulse_loss(*late, batch.music.rhythm[:, frames, BEAT_PHASE])
        + 10 * likeness_loss(*late)
        + 4 * bone_loss(*late)
    )


def pace_loss(poses: Tensor, true: Tensor, weights: Tensor) -> Tensor:
    """Each crop should move as smoothly, as fast and as far as the real one, in any direction."""
    tracks = torch.stack([poses, true])
    lags = [lag for lag in _LAGS if lag < poses.shape[1]]
    changes = [(tracks[:, :, lag:] - tracks[:, :, :-lag], lag) for lag in lags]
    losses = []
    for (made, real), lag in [(tracks.diff(n=2, dim=2), 2), *changes]:
        counted = torch.minimum(weights[:, lag:], weights[:, :-lag])
        surplus = ((made.abs() - real.abs()) * counted).sum(1)
        # Summed over a crop's joints, and over a joint's crops: neither cancels the other's misses.
        miss = surplus.sum(-1).abs().sum() + surplus.sum(0).abs().sum()
        losses.append(miss / (real.abs() * counted).sum().clamp(min=1e-6))
    return torch.stack(losses).mean()


def pulse_loss(poses: Tensor, true: Tensor, weights: Tensor, phase: Tensor) -> Tensor:
    """Speed should rise and fall within the beat as it really does, or the other losses are as
    happy with a dance that is half a beat late. `phase` is [batch, frames, 2]."""
    speeds = (torch.stack([poses, true]).diff(dim=2).abs() * weights[:, 1:]).sum(-1)
    shares = speeds / speeds.sum((1, 2), keepdim=True).clamp(min=1e-6)
    made, real = torch.einsum("sbtd,btp->sdp", shares, phase[:, 1:])
    return (made - real).abs().sum(-1).mean()


def likeness_loss(poses: Tensor, true: Tensor, weights: Tensor) -> Tensor:
    """Each generated moment should resemble some real one in the batch, and each real one some
    generated one (a Chamfer distance). The lead is judged alone, and the duet as one."""
    loss = poses.new_zeros(())
    for dancers in (slice(1), slice(2)):
        present = _moments(weights[:, :, dancers]).amin(-1) > 0
        if present.any():
            made, real = (
                _moments(poses[:, :, dancers])[present],
                _moments(true[:, :, dancers])[present],
            )
            distances = torch.cdist(made.detach(), real)
            unreal = made - real.index_select(0, distances.argmin(1))
            left_out = real - made.index_select(0, distances.argmin(0))
            loss = loss + unreal.abs().mean() + _COVERAGE * left_out.abs().mean()
    return loss


def bone_loss(poses: Tensor, true: Tensor, weights: Tensor) -> Tensor:
    """Each bone should have each length as often as it really has."""
    present = weights[:, ::_MOMENT_STRIDE, :, 0] > 0
    made, real = (_bone_lengths(one[:, ::_MOMENT_STRIDE][present]) for one in (poses, true))
    return (made.sort(0).values - real.sort(0).values).abs().mean()


def _moments(poses: Tensor) -> Tensor:
    """[batch, frames, dancers, 30] to runs of three poses [moments, dancers × 90]."""
    return poses[:, ::_MOMENT_STRIDE].unfold(1, 3, 1).flatten(2).flatten(0, 1)


def _bone_lengths(poses: Tensor) -> Tensor:
    """[poses, 30] to [poses, 14]."""
    joints = poses.unflatten(-1, (N_JOINTS, 2)).clone()
    joints[:, MID_HIP] = 0  # that place holds the root
    children, parents = (torch.tensor(ends, device=poses.device) for ends in (CHILDREN, PARENTS))
    bones = joints.index_select(1, children) - joints.index_select(1, parents)
    return bones.square().sum(-1).add(1e-6).sqrt()
