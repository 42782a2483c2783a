"""The GPU's kernels: on a GPU if there is one, and otherwise in Triton's interpreter."""

from dataclasses import replace

import pytest
import torch

from syncdance.models.duet import PAPER
from syncdance.models.duet_gru import _Dancer
from syncdance.models.recurrence import passes
from syncdance.models.recurrence.choice import tried
from syncdance.models.recurrence.ring import Ring

ON_GPU = torch.cuda.is_available()
DEVICE = torch.device("cuda" if ON_GPU else "cpu")
# Prenet, hidden, batch, frames, and the share of them that is forced.
CASES = [(64, 128, 4, 3, 0.5)]
if ON_GPU:
    CASES += [(64, 128, 35, 120, 0.1), (256, 512, 16, 300, 1), (256, 512, 1, 5000, 0)]


@pytest.fixture
def fused_ring(monkeypatch):
    pytest.importorskip("triton", reason="Triton comes with torch only on Linux")
    from syncdance.models.recurrence.fused import FusedRing

    if not ON_GPU:
        # The interpreter has no bfloat16, and runs one program to its end before the next.
        monkeypatch.setattr(FusedRing, "backward_dtype", torch.float16)
        monkeypatch.setattr(FusedRing, "frames_a_launch", 1)
    return FusedRing


@pytest.mark.parametrize(("prenet", "hidden", "batch", "n_frames", "share_forced"), CASES)
def test_the_kernels_give_the_loops_outputs_and_gradients(
    fused_ring, monkeypatch, prenet, hidden, batch, n_frames, share_forced
):
    torch.manual_seed(0)
    with DEVICE:
        dancer = _Dancer(replace(PAPER, prenet=prenet, hidden=hidden), context=8)
        previous, wanted = torch.randn(2, batch, n_frames, 30)
        context = torch.randn(batch, n_frames, 8, requires_grad=True)
        forced = torch.rand(batch, n_frames) < share_forced
    dancer.head.weight.data *= 10  # so that what is fed back matters
    parts = dancer.prenet, dancer.encoder, dancer.decoder, dancer.head

    def results(ring):
        monkeypatch.setattr(passes, "ring_for", lambda _: ring)
        torch.manual_seed(1)
        poses = dancer.head(passes.self_fed(*parts, previous, forced, context))
        weights = [weight for part in parts for weight in part.parameters()]
        return [poses, *torch.autograd.grad((poses - wanted).square().sum(), [context, *weights])]

    pairs = zip(results(fused_ring), results(Ring), strict=True)
    of_poses, *of_gradients = (
        ((ours - plain).norm() / plain.norm()).item() for ours, plain in pairs
    )
    assert of_poses < 1e-3
    assert all(error < 0.05 for error in of_gradients), of_gradients


def test_a_kernel_is_used_only_where_it_runs_and_is_right(fused_ring):
    class Wrong(Ring):
        def run_back(self):
            self.decoder.kept.zero_()
            super().run_back()

    class Uncompiled(Ring):
        def run(self):
            raise RuntimeError("Failed to find C compiler")

    assert tried(fused_ring, 64, 64, DEVICE) is fused_ring
    for kind, cause in ((Wrong, "results differ"), (Uncompiled, "C compiler")):
        with pytest.warns(match=cause):
            assert tried(kind, 64, 64, DEVICE) is Ring
