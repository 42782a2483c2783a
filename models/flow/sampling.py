"""From noise to windows of dance."""

from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import torch
from torch import Tensor

from syncdance.models.batches import MusicBatch, Rows
from syncdance.models.flow import windows
from syncdance.models.flow.hook import Return, repeated
from syncdance.models.flow.network import HISTORY, Brief, Cues, Denoiser, music_cues
from syncdance.models.flow.smoothing import joined
from syncdance.models.flow.windows import WINDOW
from syncdance.models.generator import Take
from syncdance.models.normalisation import MusicScale, PoseScale
from syncdance.models.recordings import Music
from syncdance.models.replay import Replayed

# Evenly spaced in the logarithm of signal over noise.
_SIGNALS = torch.linspace(-4, 0.8, 11).sigmoid().tolist()
_GUIDANCE = 0.35


@dataclass(frozen=True)
class _Question(Rows):
    noisy: Tensor  # [batch, frames, 30]
    signal: Tensor  # [batch]
    brief: Brief


@dataclass
class Sampling:
    """One take of one song."""

    denoiser: Denoiser
    pose_scale: PoseScale
    music_scale: MusicScale
    music: Music
    take: Take
    returns: list[Return]

    def __post_init__(self) -> None:
        self._random = torch.Generator().manual_seed(self.take.seed)
        self._guess = Replayed(partial(_guess, self.denoiser))

    def fill(self, poses: Tensor, lead: Tensor | None) -> Tensor:
        """Normalised `poses` [dancers, frames, 30], of partners if a `lead` [frames, 30] is
        given."""

        def make(starts: Tensor, given: Tensor) -> Tensor:
            return self._denoised(self._cues(starts, given, lead), lead is not None)

        poses = windows.fill(poses, make)
        if not (self.returns and len(poses)) or (lead is not None and self.take.unison == 1):
            return poses
        return windows.fill(repeated(poses, self.returns), make)

    def _cues(self, starts: Tensor, given: Tensor, lead: Tensor | None) -> Cues:
        crops = [(self.music, self.take.start + start) for start in starts.tolist()]
        music = self.music_scale(MusicBatch.of(crops, WINDOW, 0).to(given.device))
        frames = (starts[:, None] + torch.arange(-HISTORY, WINDOW).to(starts)).clamp(min=0)
        led = given.new_zeros(*frames.shape, given.shape[-1]) if lead is None else lead[frames]
        follows = torch.full_like(starts, lead is not None and self.take.unison is None).bool()
        mirrored = self.pose_scale.mirrored(led[:, HISTORY:])
        return Cues(
            *music_cues(music), given.nan_to_num(), given.isfinite(), led, mirrored, follows
        )

    def _denoised(self, cues: Cues, is_partner: bool) -> Tensor:
        # The dial: a partner begins as the lead under noise, and is denoised as a dancer alone.
        begun = _signal_for(self.take.unison or 0) if is_partner else 0
        clean, brief = cues.lead[:, HISTORY:], self.denoiser.brief(cues)
        if begun == 1:
            return joined(clean, cues.given, cues.known, brief.easings)
        noisy = torch.randn(clean.shape, generator=self._random).to(clean)
        noisy, before = noisy.lerp(clean, begun), None
        later = (signal for signal in _SIGNALS if signal > begun + 0.01)
        for signal, then in pairwise([begun, *later, 1]):
            clean = self._guess(_Question(noisy, torch.full_like(noisy[:, 0, 0], signal), brief))
            # A second-order step, at no cost: the guess goes on changing as it just did.
            ahead = clean if before is None else clean + (clean - before) / 2
            noisy, before = noisy.lerp(ahead, (then - signal) / (1 - signal)), clean
        return clean


def _guess(denoiser: Denoiser, asked: _Question) -> Tensor:
    # A partner who follows takes the lead's liveliness, and needs no guidance.
    guidance = 0 if len(asked.brief.partners) else _GUIDANCE
    return denoiser(asked.noisy, asked.signal, asked.brief, guidance)


def _signal_for(unison: float) -> float:
    """Poses are so redundant that a little signal already settles most of a move."""
    return 1.0 if unison == 1 else 0.45 * unison**1.5
