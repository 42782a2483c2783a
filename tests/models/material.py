"""Demo dances with their exact beats, chords and chorus for music, and models for them."""

import itertools
from dataclasses import replace

import numpy as np
import torch

from syncdance.clock import FPS, HOP
from syncdance.models import posture
from syncdance.models.recordings import Clip, Music, Recording
from syncdance.models.registry import GENERATORS
from syncdance.models.settings import TrainSettings
from syncdance.models.training.optimiser import Optimiser
from syncdance.models.training.trainer import train
from syncdance.music_layout import CHROMA, N_FEATURES
from syncdance.tasks.demo.choreography import choreograph
from syncdance.tasks.demo.songs import CHORDS, compose


def recording(seed, tempo, form="VC"):
    song = compose(seed, tempo, form)
    poses = posture.encode(choreograph(song, 2))
    times_s = np.arange(len(poses)) / FPS
    features = np.random.default_rng(seed).normal(0, 0.1, (len(poses), N_FEATURES))
    chords = np.array([CHORDS[bar.chord] for bar in song.bars])
    np.put_along_axis(
        features[:, CHROMA], chords[(times_s / song.beat_s / 4).astype(int)] % 12, 1, 1
    )
    music = Music.of(features.astype(np.float32), song.beats_s, song.is_chorus_at(times_s) * 1.0)
    clip = Clip(0, poses, np.ones(poses.shape[:3], bool))
    return Recording(f"take {seed}", f"song {seed}", music, [clip])


def for_kind(kind, recordings):
    """For a model that hears samples, the music is a burst of noise on each beat."""
    if GENERATORS[kind].hearing == "features":
        return recordings
    heard = []
    for one in recordings:
        times_s = np.arange(len(one.music) * HOP) / HOP / FPS
        since_s = (
            times_s - one.music.beats_s[np.searchsorted(one.music.beats_s, times_s, "right") - 1]
        )
        sound = 6000 * np.exp(-12 * since_s) * np.random.default_rng(0).normal(size=len(times_s))
        samples = sound.astype(np.int16).reshape(-1, HOP)
        heard.append(replace(one, music=replace(one.music, features=samples)))
    return heard


def untrained(kind, recordings, preset="default", **changes):
    torch.manual_seed(0)
    model = GENERATORS[kind](replace(GENERATORS[kind].presets[preset][0], **changes))
    model.fit(for_kind(kind, recordings), np.random.default_rng(0))
    return model.eval()


def explode_at(monkeypatch, n_steps):
    """The optimiser's step after so many, and only that one, throws the weights far off."""
    step, count = Optimiser.step, itertools.count()

    def wild(optimiser, progress):
        step(optimiser, -1e6 if next(count) == n_steps else progress)

    monkeypatch.setattr(Optimiser, "step", wild)


def trained(kind, recordings, **settings):
    return train(for_kind(kind, recordings), [], TrainSettings(kind, **settings)).model
