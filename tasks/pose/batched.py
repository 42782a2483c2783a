"""Whole frames in batches, for a GPU. Tested on the CPU alone."""

import itertools
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch
from torch import Tensor, nn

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
        # cuDNN plans anew for each thread and each shape, so one thread runs batches of one size.
        self._launcher = ThreadPoolExecutor(1)
        # Finding peaks waits for the device again and again, and must not queue behind the network.
        self._is_cuda = self._device.type == "cuda"
        self._peak_stream = torch.cuda.Stream(self._device, priority=-1) if self._is_cuda else None

    def people_in_each(self, frames: Iterable[tuple[np.ndarray, bool]]) -> Iterator[np.ndarray]:
        pictures = (frame for frame, _ in frames)
        batches = iter(lambda: list(itertools.islice(pictures, self._batch_size)), [])
        found = map_in_order(self._people_in, batches, _BATCHES_AT_ONCE)
        return itertools.chain.from_iterable(found)

    @torch.inference_mode()
    def _people_in(self, frames: list[np.ndarray]) -> list[np.ndarray]:
        height, width = frames[0].shape[:2]
        size = input_size(width, height, self.frame_area)
        shape = self._batch_size, *size[::-1], 3
        images = torch.empty(shape, dtype=torch.uint8, pin_memory=self._is_cuda)
        for image, frame in zip(images.numpy(), frames, strict=False):
            image[:] = resized(frame, size)

        maps, done = self._launcher.submit(self._launch, images).result()
        if done:
            done.synchronize()
        with torch.cuda.stream(self._peak_stream):
            heat, affinity = maps[: len(frames)].float().tensor_split([N_HEAT_MAPS], 1)
            found = find_candidates(torch, heat, affinity)
            on_host = Candidates(*(values.cpu().numpy() for values in vars(found).values()))
        keypoints, _, picture = group_people(on_host)
        keypoints = to_our_skeleton(rescale(keypoints, np.divide((width, height), size)))
        return np.split(keypoints, np.searchsorted(picture, np.arange(1, len(frames))))

    @torch.inference_mode()
    def _launch(self, images: Tensor) -> tuple[Tensor, torch.cuda.Event | None]:
        """The maps, and the event after which they are there."""
        maps = self._network(images.to(self._device, non_blocking=True).to(self._precision))
        return maps, torch.cuda.current_stream(maps.device).record_event() if maps.is_cuda else None
