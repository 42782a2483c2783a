"""The models' speed beside their baselines, with random weights and music.

python benchmarks/model_speed.py [cpu|cuda] [BATCH]    (by default 2 on a CPU and 16 on a GPU)

It needs only torch, numpy, scipy and safetensors. Nothing else should be running.
"""

import sys

import numpy as np
import plain_duet
import torch

from syncdance.clock import FPS, HOP
from syncdance.models.cldnn import LiveDancer
from syncdance.models.recordings import Clip, Music, Recording
from syncdance.models.registry import GENERATORS
from syncdance.models.settings import TrainSettings
from syncdance.models.training.learner import Learner
from syncdance.models.training.team import joined
from syncdance.music_layout import N_FEATURES

FRAMES = 1800
random = np.random.default_rng(0)


def song(n_frames: int) -> Music:
    """A tenth of it is chorus, as in the baseline."""
    chorus = np.zeros(n_frames)
    chorus[n_frames // 2 :][: n_frames // 10] = 1
    features = random.normal(size=(n_frames, N_FEATURES)).astype(np.float16)
    return Music.of(features, np.arange(0, n_frames / FPS, 0.5), chorus)


def row(work: str, baseline_s: float, seconds: float) -> None:
    print(f"| {work} | {baseline_s:.3g} s | {seconds:.3g} s | {baseline_s / seconds:.1f}× |")


def new(kind: str, preset: str, device: str):
    return GENERATORS[kind](GENERATORS[kind].presets[preset][0]).to(device)


def duet(device: str, batch_size: int) -> None:
    baseline = plain_duet.measure(device, batch_size, FRAMES)
    poses = random.normal(size=(FRAMES + 1, 2, 15, 2)).astype(np.float32)
    clip, music = Clip(0, poses, np.ones(poses.shape[:3], bool)), song(FRAMES)
    model = new("duet-gru", "paper", device)
    sampler = model.sampler([Recording("", "", music, [clip])], FRAMES)

    def report(work: str, name: str, ours) -> float:
        seconds = plain_duet.seconds(ours, device, 3)
        row(work, baseline[name], seconds)
        return seconds

    with joined(device) as team:
        batches = sampler.steps(batch_size, seed=0)
        for precision in ("auto", "full"):
            settings = TrainSettings("duet-gru", "paper", precision=precision)
            learner = Learner(model, model.presets["paper"][1], settings, team)
            for name, progress in (("forced_step_s", 0), ("multi_step_s", 0.9)):
                seconds = report(
                    f"{name}, batch {batch_size}, {'mixed' if learner.mixed else 'full'} precision",
                    name,
                    lambda one=learner, at=progress: one.learn(next(batches)[0], at),
                )
                print(f"|   an epoch of 900 clips | | {seconds * 900 / batch_size:.1f} s | |")
    report("generating 60 s", "generate_s", lambda: model.dance(music))


def main(device: str, batch_size: int) -> None:
    duet(device, batch_size)
    flow, music = new("flow", "default", device), song(180 * FPS)
    flow.has_partners.fill_(True)
    seconds = plain_duet.seconds(lambda: flow.dance(music), device, 3)
    row("flow, two dancers for 180 s", 180, seconds)
    live, sound = LiveDancer(new("cldnn-skip", "paper", device)), random.normal(0, 0.1, HOP)
    seconds = plain_duet.seconds(lambda: live.feed(sound), device, 300)
    row("cldnn-skip, one streamed frame", 0.012, seconds)


if __name__ == "__main__":
    name = sys.argv[1] if sys.argv[1:] else "cuda" if torch.cuda.is_available() else "cpu"
    main(name, int(sys.argv[2]) if sys.argv[2:] else 2 if name == "cpu" else 16)
