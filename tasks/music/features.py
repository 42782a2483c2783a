"""The paper's 437 music features and the beats, one row for each frame of the clock."""

import warnings
from typing import Any

import numpy as np
from librosa import power_to_db
from librosa.beat import beat_track
from librosa.feature import chroma_cqt, delta, melspectrogram, mfcc, rms, tempogram
from librosa.onset import onset_strength

from syncdance.clock import FPS, HOP, SAMPLE_RATE, frame_count
from syncdance.music_layout import N_MFCC, N_TEMPO_LAGS, ONSET
from syncdance.tasks.music.presence import music_present

# Beats are tracked four times finer than the clock, on which 120 and 129 BPM are neighbours.
_BEAT_HOP = HOP // 4

# Short clips underfill the lowest octaves' windows, and drums alone have no tuning.
warnings.filterwarnings("ignore", "n_fft=|Trying to estimate tuning", module="librosa")


def describe_music(samples: np.ndarray) -> dict[str, np.ndarray]:
    """The columns of the music table for loudness-normalised `samples`."""
    n_frames = frame_count(len(samples))
    features = paper_features(samples)[:n_frames]
    level = rms(y=samples, frame_length=HOP, hop_length=HOP)[0, :n_frames]
    level_db = 20 * np.log10(level + 1e-6)

    beats_s = beat_times(samples)
    beat_s = np.full(n_frames, np.nan)
    beat_s[np.rint(beats_s * FPS).astype(int).clip(max=n_frames - 1)] = beats_s
    is_music = music_present(level_db, features[:, ONSET])
    return {"features": features, "level_db": level_db, "is_music": is_music, "beat_s": beat_s}


def paper_features(samples: np.ndarray) -> np.ndarray:
    """[frames, 437], in the order of `music_layout`."""
    mel = melspectrogram(y=samples, sr=SAMPLE_RATE, hop_length=HOP)
    mel_db = power_to_db(mel)
    timbre = mfcc(S=mel_db, n_mfcc=N_MFCC)
    onset = onset_strength(S=mel_db, sr=SAMPLE_RATE, hop_length=HOP)
    chroma = chroma_cqt(y=samples, sr=SAMPLE_RATE, hop_length=HOP)
    tempi = tempogram(onset_envelope=onset, sr=SAMPLE_RATE, hop_length=HOP, win_length=N_TEMPO_LAGS)
    rows = [timbre, delta(timbre), chroma, tempi, onset[None]]
    return np.concatenate(rows, dtype=np.float32).T


def beat_times(samples: np.ndarray) -> np.ndarray:
    clock: dict[str, Any] = {"sr": SAMPLE_RATE, "hop_length": _BEAT_HOP}
    onset = onset_strength(y=samples, n_fft=HOP, n_mels=48, **clock)
    _, beats_s = beat_track(onset_envelope=onset, trim=False, units="time", **clock)
    return beats_s
