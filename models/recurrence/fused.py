"""A ring that runs on a GPU as one kernel each way. It needs Triton."""

from collections.abc import Callable
from typing import Any, ClassVar

import torch
from torch import Tensor
from torch.nn import functional as F

from syncdance.models.recurrence import kernel, kernel_back
from syncdance.models.recurrence.mail import ROWS, UNITS, WARPS, empty_mailbox
from syncdance.models.recurrence.ring import Ring
from syncdance.models.recurrence.tapes import DenseTape, GruTape

_WIDTHS = {64, 128, 256, 512}
_SHARED_BYTES = 7 * 16 * 2  # for each input: six gates' weights and a message
_OPTIONS = {
    "num_warps": WARPS.value,
    "num_stages": 1,
    "enable_fp_fusion": True,
    "launch_cooperative_grid": True,  # all programs at once, or an error
}
_AMPERE = 8  # the first with bfloat16


class FusedRing(Ring):
    """States and sums are float32. Only the factors of a product are rounded to 16 bits."""

    # As precise as the TF32 that cuDNN's GRU uses. Gradients need bfloat16's range.
    forward_dtype: ClassVar = torch.float16
    backward_dtype: ClassVar = torch.bfloat16
    frames_a_launch: ClassVar = 4096  # a display's driver ends a kernel that takes seconds

    @staticmethod
    def fits(prenet: int, hidden: int, device: torch.device) -> bool:
        """The programs wait for each other, so each needs a multiprocessor at the same time."""
        gpu = torch.cuda.get_device_properties(device)
        return (
            gpu.major >= _AMPERE
            and {prenet, hidden} <= _WIDTHS
            and _n_programs(prenet, hidden) <= gpu.multi_processor_count
            and _SHARED_BYTES * max(prenet, hidden) <= gpu.shared_memory_per_block_optin
        )

    def run(self) -> None:
        dtype = self.forward_dtype

        def dense(tape: DenseTape) -> kernel.Dense:
            mail = empty_mailbox(tape.outputs, dtype)
            return kernel.Dense(tape.outputs, tape.kept, tape.weight.to(dtype), mail)

        def gru(tape: GruTape, into: Tensor) -> kernel.Gru:
            mail, bias = empty_mailbox(tape.states, dtype), tape.recurrent[0, 0].clone()
            mail[0] = 0
            weights = into.to(dtype).contiguous(), tape.weight.to(dtype)
            return kernel.Gru(tape.gates, tape.recurrent, tape.states, bias, *weights, mail)

        self._launch(kernel.run, dense, gru, order=1)

    def run_back(self) -> None:
        dtype = self.backward_dtype

        def dense(tape: DenseTape) -> kernel_back.Dense:
            mail = empty_mailbox(tape.gradients, dtype)
            return kernel_back.Dense(tape.gradients, tape.weight.to(dtype), mail)

        def gru(tape: GruTape, into: Tensor) -> kernel_back.Gru:
            carried = torch.zeros_like(tape.states[0])
            weights = into.to(dtype).contiguous(), tape.weight.to(dtype)
            mail = empty_mailbox(tape.gates, dtype), empty_mailbox(tape.recurrent, dtype)
            return kernel_back.Gru(
                tape.gates, tape.recurrent, tape.gradients, tape.kept, carried, *weights, *mail
            )

        self._launch(kernel_back.run, dense, gru, order=-1)

    def _launch(
        self,
        run: Any,
        dense: Callable[[DenseTape], tuple[Tensor, ...]],
        gru: Callable[[GruTape, Tensor], tuple[Tensor, ...]],
        order: int,
    ) -> None:
        n_frames, batch, prenet = self.first.outputs.shape
        hidden = self.decoder.states.shape[-1]
        layers = (
            dense(self.first), dense(self.second),
            gru(self.encoder, self.into_encoder), gru(self.decoder, self.into_decoder),
        )  # fmt: skip
        grid = (_n_programs(prenet, hidden),)
        free = F.pad(self.free, (0, 0, 0, 0, 0, 1))  # the last frame asks about the next
        with torch.cuda.device_of(free):
            for row in range(0, batch, ROWS.value):
                for start in range(0, n_frames, self.frames_a_launch)[::order]:
                    span = row, batch, start, min(n_frames, start + self.frames_a_launch)
                    run[grid](*span, free, *layers, prenet, hidden, **_OPTIONS)


def _n_programs(prenet: int, hidden: int) -> int:
    return 2 * (prenet + hidden) // UNITS.value
