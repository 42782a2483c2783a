"""Whole frames in batches, for a GPU. Tested on the CPU alone: it has never run on a GPU."""

import itertools
from collections.abc import Iterable, Iterator

import numpy as np
import torch
from torch import nn

from syncdance.tasks.pose.decoder import N_HEAT_MAPS, Candidates, find_candidates, group_people
from syncdance.tasks.pose.layouts import to_our_skeleton
from syncdance.tasks.pose.network import WHOLE_FRAME_AREA, input_size, rescale, resized
from syncdance.tasks.pose.threads import map_in_order

_BATCHES_AT_ONCE = 4  # so that the device has work while the others are resized and grouped


class BatchedFinder:
    """`network` takes BGR [batch, height, width, 3] in 0..255 to maps [batch, 19 + 38, h, w]."""

    def __init__(
        self,
        network: nn.Module,
        device: str,
        precision: torch.dtype = torch.float16,
        batch_size: int = 32,
        input_area: int = WHOLE_FRAME_AREA,
    ) -> None:
        self._device, self._precision = torch.device(device), precision
        self._batch_size, self.frame_area = batch_size, input_area
        self._network = network.eval().to(self._device, precision)
        for weights in self._network.parameters():
            if weights.ndim == 4:
                weights.data = weights.data.contiguous(memory_format=torch.channels_last)

    def people_in_each(self, frames: Iterable[tuple[np.ndarray, bool]]) -> Iterator[np.ndarray]:
        pictures = (frame for frame, _ in frames)
        batches = iter(lambda: list(itertools.islice(pictures, self._batch_size)), [])
        found = map_in_order(self._people_in, batches, _BATCHES_AT_ONCE)
        return itertools.chain.from_iterable(found)

    @torch.inference_mode()
    def _people_in(self, frames: list[np.ndarray]) -> list[np.ndarray]:
        height, width = frames[0].shape[:2]
        size = input_size(width, height, self.frame_area)
        pinned = self._device.type == "cuda"
        images = torch.empty((len(frames), *size[::-1], 3), dtype=torch.uint8, pin_memory=pinned)
        for image, frame in zip(images.numpy(), frames, strict=True):
            image[:] = resized(frame, size)

        maps = self._network(images.to(self._device, non_blocking=True).to(self._precision)).float()
        found = find_candidates(torch, maps[:, :N_HEAT_MAPS], maps[:, N_HEAT_MAPS:])
        on_host = Candidates(*(values.cpu().numpy() for values in vars(found).values()))
        keypoints, _, picture = group_people(on_host)
        keypoints = to_our_skeleton(rescale(keypoints, np.divide((width, height), size)))
        return np.split(keypoints, np.searchsorted(picture, np.arange(1, len(frames))))
