"""A dancer's layers in a ring: each feeds the next, and the last feeds the next frame's first."""

from dataclasses import dataclass

import torch
from torch import Tensor

from syncdance.models.recurrence.products import adder
from syncdance.models.recurrence.tapes import DenseTape, GruTape, by_frame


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
        for free, encoding, decoding in by_frame(self.free, self.encoder.gates, self.decoder.gates):
            pose = self.second.step(self.first.step(state * free))
            into_encoder(encoding, pose)
            into_decoder(decoding, self.encoder.step())
            state = self.decoder.step()

    def rewind(self, state_gradients: Tensor) -> None:
        self.decoder.rewind(state_gradients)
        self.encoder.rewind(torch.zeros_like(state_gradients))
        self.second.rewind()
        self.first.rewind()

    def run_back(self) -> None:
        from_decoder = adder(self.into_decoder, self.free.shape[1])
        views = self.free, self.encoder.gradients[1:], self.decoder.gradients[:-1]
        for free, encoded, decoded_before in by_frame(*views, backwards=True):
            from_decoder(encoded, self.decoder.step_back())
            pose = self.encoder.step_back() @ self.into_encoder
            fed = self.first.step_back(self.second.step_back(pose))
            decoded_before.addcmul_(fed, free)
