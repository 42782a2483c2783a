"""Yalta's sequence-to-sequence model for one dancer, with and without delayed skip connections."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from syncdance.clock import HOP
from syncdance.models import losses
from syncdance.models.batches import Batch, MusicBatch
from syncdance.models.generator import Autoregressive, Feeding, Recipe
from syncdance.models.normalisation import MIN_POSE_SPREAD, PoseScale
from syncdance.models.posture import POSE_SIZE
from syncdance.skeleton import N_JOINTS

FULL_SCALE = 2**15  # of 16-bit samples
_WINDOW, _STRIDE, _FFT = 160, 80, 256
_FLOOR_DB, _CEILING_DB, _RANGE = -120, 5, 0.9
_BLOCK_FRAMES = 900  # bounds the convolutions' memory on a whole song

State = tuple[Tensor, Tensor]  # an LSTM layer's hidden and cell state, each [batch, width]


@dataclass(frozen=True)
class CldnnConfig:
    pooled_bins: int = 4  # of the spectrogram's 129, how many are averaged into one
    kernel: int = 9
    channels: tuple[int, ...] = (8, 8, 16, 32)
    layers: int = 2
    hidden: int = 96
    # Ours: the loss asks for lively, lifelike motion, and the music comes at many levels.
    lively: bool = True


@dataclass(frozen=True)
class Memory:
    """All that one frame hands to the next."""

    encoder: list[State]
    decoder: list[State]
    pose: Tensor  # [batch, 30]


class Cldnn(Autoregressive):
    presets: ClassVar = {
        "default": (CldnnConfig(), Recipe(1500, 12, 120, 4e-3)),
        "paper": (
            CldnnConfig(1, 33, (16, 32, 64, 65), layers=3, hidden=500, lively=False),
            Recipe(
                20_000,
                50,
                150,
                2e-4,
                anneal=False,
                max_gradient_norm=10,
                betas=(0.5, 0.999),
                rows_on_cpu=10,
            ),
        ),
    }
    hearing = "samples"
    max_dancers = 1
    delayed_skip = False
    config: CldnnConfig

    def __init__(self, config: CldnnConfig) -> None:
        super().__init__(config)
        self.pose_scale = PoseScale(1)
        self.convolutions = nn.Sequential()
        for inputs, outputs in pairwise((1, *config.channels)):
            convolution = nn.Conv2d(inputs, outputs, (config.kernel, 2))
            self.convolutions.extend([convolution, nn.BatchNorm2d(outputs), nn.ELU()])
        width, hidden = config.channels[-1], [config.hidden] * config.layers
        self.encoder = nn.ModuleList(nn.LSTMCell(*sizes) for sizes in pairwise([width, *hidden]))
        self.bridge = nn.Linear(config.hidden, width)
        self.decoder = nn.ModuleList(
            nn.LSTMCell(*sizes) for sizes in pairwise([width + POSE_SIZE, *hidden])
        )
        self.head = nn.Linear(config.hidden, POSE_SIZE)

    def fit_more(self, sample: Batch) -> None:
        """Poses go to ±0.9, since the ELU at the end cannot go under -1."""
        low, high = sample.poses[:, :, :1].flatten(0, 1).aminmax(dim=0)
        self.pose_scale.mean = (high + low) / 2
        self.pose_scale.spread = ((high - low) / 2 / _RANGE).clamp(min=MIN_POSE_SPREAD)

    def heard(self, music: MusicBatch) -> MusicBatch:
        return replace(music, features=music.features / FULL_SCALE)

    def lesson(self, batch: Batch, progress: float) -> Feeding:
        samples = self.heard(batch.music).features
        if self.training:
            # Every other row has white noise as loud as the music.
            noisy = samples[1::2]
            noisy += torch.randn_like(noisy) * noisy.std((1, 2), keepdim=True)
            if self.config.lively:
                samples *= 10 ** (1.2 * torch.rand_like(samples[:, :1, :1]) - 0.5)
        poses, weights = self.pose_scale(batch.poses[:, :, :1]), batch.weights[:, :, :1]
        never = torch.zeros_like(weights[:, 1:, :, 0], dtype=torch.bool)
        return Feeding(replace(batch.music, features=samples), poses, weights, never)

    def loss(self, made: Tensor, lesson: Feeding, progress: float) -> Tensor:
        if self.config.lively:
            return losses.lively_loss(made, lesson, self.pose_scale, progress)
        return losses.squared_error(made, lesson)

    def forward(self, lesson: Feeding) -> Tensor:
        previous, forced = lesson.poses[:, :-1, 0], lesson.forced
        memory, poses = self.start(previous[:, 0]), []
        blocks = (
            part.split(_BLOCK_FRAMES, 1) for part in (lesson.music.features, previous, forced)
        )
        for samples, true, is_forced in zip(*blocks, strict=True):
            sounds = self.listen(samples).float()
            # A GPU would round the cell states to bfloat16 at every frame.
            with torch.autocast(sounds.device.type, enabled=False):
                for frame, sound in enumerate(sounds.unbind(1)):
                    fed = true[:, frame].where(is_forced[:, frame], memory.pose)
                    memory = self.step(sound, replace(memory, pose=fed))
                    poses.append(memory.pose)
        return torch.stack(poses, 1)[:, :, None, None]

    def start(self, pose: Tensor) -> Memory:
        zeros = pose.new_zeros(len(pose), self.config.hidden)
        at_rest = [(zeros, zeros)] * self.config.layers
        return Memory(at_rest, at_rest, pose)

    def listen(self, samples: Tensor) -> Tensor:
        """[batch, frames, 512] to [batch, frames, channels], each frame from its own samples."""
        window = torch.hann_window(_WINDOW, device=samples.device)
        spectra = torch.fft.rfft(samples.unfold(-1, _WINDOW, _STRIDE) * window, _FFT)
        power = (spectra.real.square() + spectra.imag.square()).flatten(0, 1)  # [frames, 5, 129]
        power = F.avg_pool1d(power, self.config.pooled_bins, ceil_mode=True)
        level = (10 * (power + 1e-20).log10() - _FLOOR_DB) / (_CEILING_DB - _FLOOR_DB)
        pictures = _RANGE * (2 * level.clamp(min=0) - 1).mT[:, None]
        return self.convolutions(pictures).reshape(*samples.shape[:2], -1)

    def step(self, sound: Tensor, memory: Memory) -> Memory:
        decoder = memory.decoder
        if self.delayed_skip:
            # The encoder's states of the step before, in mirrored order.
            pairs = zip(decoder, reversed(memory.encoder), strict=True)
            decoder = [(hidden + skipped, cell) for (hidden, cell), (skipped, _) in pairs]
        encoder = _stacked(self.encoder, sound, memory.encoder)
        joined = torch.cat([self.bridge(encoder[-1][0]), memory.pose], -1)
        decoder = _stacked(self.decoder, joined, decoder)
        return Memory(encoder, decoder, F.elu(self.head(decoder[-1][0])))


class CldnnSkip(Cldnn):
    delayed_skip = True


def _stacked(layers: nn.ModuleList, inputs: Tensor, states: list[State]) -> list[State]:
    after = []
    for layer, state in zip(layers, states, strict=True):
        after.append(layer(inputs, state))
        inputs = after[-1][0]
    return after


class LiveDancer:
    """Dances to sound as it arrives, with the poses that the whole song would give."""

    def __init__(self, model: Cldnn, seed: int = 0) -> None:
        self._model = model.eval()
        self._memory = model.start(model.pose_scale(model.pose_scale.opening(seed)))
        self._waiting = np.zeros(0, np.float32)

    @torch.inference_mode()
    def feed(self, samples: np.ndarray) -> np.ndarray:
        """Poses [frames, 15, 2] for the frames that these `samples`, from -1 to 1, complete."""
        sound = np.concatenate([self._waiting, samples], dtype=np.float32)
        whole, self._waiting = np.split(sound, [len(sound) // HOP * HOP])
        poses = np.empty((len(whole) // HOP, N_JOINTS, 2), np.float32)
        for pose, frame in zip(poses, torch.from_numpy(whole).view(-1, 1, 1, HOP), strict=True):
            heard = self._model.listen(frame.to(self._model.device))[:, 0]
            self._memory = self._model.step(heard, self._memory)
            pose[:] = self._model.pose_scale.restored(self._memory.pose).view(-1, 2).cpu().numpy()
        return poses
