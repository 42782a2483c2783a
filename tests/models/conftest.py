import numpy as np
import pytest

from syncdance.clock import FPS
from syncdance.models import posture
from syncdance.models.recordings import Clip, Music, Recording
from syncdance.music_layout import CHROMA, N_FEATURES
from syncdance.tasks.demo.choreography import choreograph
from syncdance.tasks.demo.songs import CHORDS, compose


def recording(seed, tempo, form="VC"):
    """A demo dance with its exact beats, chords and chorus for music."""
    song = compose(seed, tempo, form)
    poses = posture.encode(choreograph(song, 2))
    times_s = np.arange(len(poses)) / FPS
    features = (
        np.random.default_rng(seed).normal(0, 0.1, (len(poses), N_FEATURES)).astype(np.float32)
    )
    chords = np.array([CHORDS[bar.chord] for bar in song.bars])[
        (times_s / song.beat_s / 4).astype(int)
    ]
    np.put_along_axis(features[:, CHROMA], chords % 12, 1, axis=1)
    music = Music(features, song.beats_s, song.is_chorus_at(times_s).astype(float))
    return Recording(f"song {seed}", music, [Clip(0, poses, np.ones(poses.shape[:3], bool))])


@pytest.fixture(scope="session")
def recordings():
    return [recording(seed, tempo) for seed, tempo in enumerate((104, 112, 120, 132))]


@pytest.fixture(scope="session")
def held_out():
    return [recording(9, 117, "VCVC")]
