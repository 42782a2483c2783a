"""The paper's 437 music features and the beats, one row for each frame of the clock."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from librosa import estimate_tuning, power_to_db
from librosa.beat import beat_track
from librosa.feature import chroma_cqt, delta, melspectrogram, mfcc, rms, tempo, tempogram
from librosa.onset import onset_strength

from syncdance.clock import FPS, HOP, SAMPLE_RATE, frame_count
from syncdance.music_layout import N_MFCC, N_TEMPO_LAGS, ONSET
from syncdance.tasks.music.presence import music_present

# Beats are tracked four times finer than the clock, on which 120 and 129 BPM are neighbours.
_BEAT_HOP = HOP // 4
_TEMPO_LAGS = 8 * SAMPLE_RATE // _BEAT_HOP
# Spectra and tempograms are taken in blocks: whole, they take 19 GB an hour.
_BLOCK_SAMPLES, _BLOCK_FRAMES = 15 * 60 * SAMPLE_RATE, 8192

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
    mel_db = _mel_db(samples, n_fft=2048, hop=HOP, n_mels=128)
    timbre = mfcc(S=mel_db, n_mfcc=N_MFCC)
    onset = onset_strength(S=mel_db, sr=SAMPLE_RATE, hop_length=HOP)
    tuning = estimate_tuning(y=samples[:_BLOCK_SAMPLES], sr=SAMPLE_RATE, bins_per_octave=36)
    chroma = chroma_cqt(y=samples, sr=SAMPLE_RATE, hop_length=HOP, tuning=tuning)
    tempi = np.hstack([block.astype(np.float32) for block in _tempogram(onset, N_TEMPO_LAGS)])
    rows = [timbre, delta(timbre), chroma, tempi, onset[None]]
    return np.concatenate(rows, dtype=np.float32).T


def beat_times(samples: np.ndarray) -> np.ndarray:
    clock: dict[str, Any] = {"sr": SAMPLE_RATE, "hop_length": _BEAT_HOP}
    onset = onset_strength(S=_mel_db(samples, HOP, _BEAT_HOP, n_mels=48), n_fft=HOP, **clock)
    total = np.sum([block.sum(1) for block in _tempogram(onset, _TEMPO_LAGS)], axis=0)
    bpm = tempo(tg=total[:, None] / len(onset), **clock)
    _, beats_s = beat_track(onset_envelope=onset, bpm=bpm, trim=False, units="time", **clock)
    return beats_s


def _mel_db(samples: np.ndarray, n_fft: int, hop: int, n_mels: int) -> np.ndarray:
    padded = np.pad(samples, n_fft // 2)
    options: dict[str, Any] = {"n_fft": n_fft, "hop_length": hop, "n_mels": n_mels, "center": False}
    blocks = (
        padded[start : start + _BLOCK_SAMPLES - hop + n_fft]
        for start in range(0, len(samples) + 1, _BLOCK_SAMPLES)
    )
    return power_to_db(
        np.hstack([melspectrogram(y=block, sr=SAMPLE_RATE, **options) for block in blocks])
    )


def _tempogram(onset: np.ndarray, n_lags: int) -> Iterator[np.ndarray]:
    """Blocks [lags, frames] of librosa's centred tempogram."""
    padded = np.pad(onset, n_lags // 2, "linear_ramp")[:-1]
    for start in range(0, len(onset), _BLOCK_FRAMES):
        block = padded[start : start + _BLOCK_FRAMES + n_lags - 1]
        yield tempogram(onset_envelope=block, win_length=n_lags, center=False)
