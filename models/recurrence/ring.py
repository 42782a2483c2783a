"""A dancer's layers in a ring: each feeds the next, and the last feeds the next frame's first."""

from dataclasses import dataclass

import torch
from torch import Tensor

from syncdance.models.recurrence.products import adder
from syncdance.models.recurrence.tapes import DenseTape, GruTape


@dataclass(frozen=True)
class Ring:
    free: Tensor  # [frames, batch, 1]: 1 where the ring is closed, 0 where a true pose is fed
    first: DenseTape
    second: DenseTape
    into_encoder: Tensor
    encoder: GruTape
    into_decoder: Tensor
    decoder: GruTape

    def run(self) -> None:
        into_encoder, into_decoder = (
            adder(weight.T, self.free.shape[1]) for weight in (self.into_encoder, self.into_decoder)
        )
        state = self.decoder.states[0]
        views = zip(self.free, self.encoder.gates, self.decoder.gates, strict=True)
        for frame, (free, encoding, decoding) in enumerate(views):
            pose = self.second.step(frame, self.first.step(frame, state * free))
            into_encoder(encoding, pose)
            into_decoder(decoding, self.encoder.step(frame))
            state = self.decoder.step(frame)

    def rewind(self, state_gradients: Tensor) -> None:
        self.decoder.rewind(state_gradients)
        self.encoder.rewind(torch.zeros_like(state_gradients))
        self.second.rewind()
        self.first.rewind()

    def run_back(self) -> None:
        from_decoder = adder(self.into_decoder, self.free.shape[1])
        views = zip(self.free, self.encoder.gradients[1:], self.decoder.gradients[:-1], strict=True)
        for frame, (free, encoded, decoded_before) in reversed(list(enumerate(views))):
            from_decoder(encoded, self.decoder.step_back(frame))
            pose = self.encoder.step_back(frame) @ self.into_encoder
            fed = self.first.step_back(frame, self.second.step_back(frame, pose))
            decoded_before.addcmul_(fed, free)
