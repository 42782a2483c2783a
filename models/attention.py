"""Sliding-window attention with the chorus as its global frames, as in Longformer."""

import torch
from torch import Tensor
from torch.nn import functional as F


class ChorusWindow:
    """Who attends to whom, for a sequence of a crop's frames followed by its song's chorus frames.

    A frame attends to the frames within `reach` and to the chorus; a chorus frame attends to all.
    The cost is the length times the window plus the chorus, never the square of the length.
    """

    def __init__(self, n_frames: int, reach: int, chorus_at: Tensor, chorus_valid: Tensor) -> None:
        """`chorus_at` and `chorus_valid` are [batch, chorus frames], as in `MusicBatch`."""
        self._n_frames, self._reach = n_frames, reach
        self._padding = -n_frames % reach
        batch, n_chorus = chorus_at.shape

        # A chorus frame inside the crop is there twice. Only its copy in the chorus counts.
        inside = chorus_valid & (chorus_at >= 0) & (chorus_at < n_frames)
        source = torch.arange(n_frames + 1, device=inside.device).expand(batch, -1)
        copies = n_frames + torch.arange(n_chorus, device=inside.device).expand(batch, -1)
        self._source = source.scatter(1, chorus_at.where(inside, n_frames), copies)[:, :n_frames]
        counts = self._source < n_frames
        self._chorus_mask = torch.cat([counts, chorus_valid], 1)[:, None, None]

        # Blocks of `reach` frames look at their own block and at both neighbours.
        keys = torch.arange(3 * reach, device=inside.device) - reach
        near = (keys - torch.arange(reach, device=inside.device)[:, None]).abs() <= reach
        local = self._with_neighbours(counts[..., None])[:, :, None, :, 0] & near
        chorus = chorus_valid[:, None, None].expand(*local.shape[:3], -1)
        self._block_mask = torch.cat([local, chorus], -1).flatten(0, 1)[:, None]

    def attend(self, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        """Each is [batch, heads, frames + chorus frames, width], and so is the result."""
        n_frames, batch = self._n_frames, len(query)
        blocks = F.pad(query[:, :, :n_frames], (0, 0, 0, self._padding))
        blocks = _blocks_as_batch(blocks.unflatten(2, (-1, self._reach)))
        mixed = F.scaled_dot_product_attention(
            blocks, self._seen_by_blocks(key), self._seen_by_blocks(value), self._block_mask
        )
        mixed = mixed.unflatten(0, (batch, -1)).transpose(1, 2).flatten(2, 3)[:, :, :n_frames]
        if query.shape[2] == n_frames:
            return mixed
        chorus = F.scaled_dot_product_attention(
            query[:, :, n_frames:], key, value, self._chorus_mask
        )
        return torch.cat([mixed, chorus], 2)

    def frames_of(self, sequence: Tensor) -> Tensor:
        """[batch, frames + chorus frames, width] to the crop's own [batch, frames, width]."""
        return sequence.gather(1, self._source[..., None].expand(-1, -1, sequence.shape[-1]))

    def _seen_by_blocks(self, sequence: Tensor) -> Tensor:
        local = self._with_neighbours(sequence[:, :, : self._n_frames])
        chorus = sequence[:, :, None, self._n_frames :].expand(-1, -1, local.shape[2], -1, -1)
        return _blocks_as_batch(torch.cat([local, chorus], 3))

    def _with_neighbours(self, frames: Tensor) -> Tensor:
        """[..., frames, width] to [..., blocks, 3 × reach, width]."""
        padded = F.pad(frames, (0, 0, self._reach, self._padding + self._reach))
        blocks = padded.unflatten(-2, (-1, self._reach))
        return torch.cat(
            [blocks[..., :-2, :, :], blocks[..., 1:-1, :, :], blocks[..., 2:, :, :]], -2
        )


def _blocks_as_batch(blocks: Tensor) -> Tensor:
    """[batch, heads, blocks, frames, width] to [batch × blocks, heads, frames, width]."""
    return blocks.transpose(1, 2).flatten(0, 1)
