"""The paper's 437 music features and the beats, one row for each frame of the clock."""

import warnings
from collections.abc import Iterator

import numpy as np
from librosa import piptrack, pitch_tuning, power_to_db
from librosa.feature import chroma_cqt, delta, mfcc, rms
from librosa.filters import mel
from librosa.onset import onset_strength

from syncdance.clock import FPS, HOP, SAMPLE_RATE, frame_count
from syncdance.music_layout import N_MFCC, N_TEMPO_LAGS, ONSET
from syncdance.tasks.music.pieces import Samples, pieces
from syncdance.tasks.music.presence import music_present
from syncdance.tasks.music.rhythm import find_beats, tempogram
from syncdance.tasks.music.spectra import magnitudes

_FFT = 2048
_MARGIN = 15 * SAMPLE_RATE  # heard on each side of a piece, so that no join shows
# Beats are tracked four times finer than the clock, on which 120 and 129 BPM are neighbours.
_BEAT_HOP = HOP // 4

# Short clips underfill the lowest octaves' windows, and drums alone have no tuning.
warnings.filterwarnings("ignore", "n_fft=|Trying to estimate tuning")


def describe_pieces(samples: Samples) -> Iterator[dict[str, np.ndarray]]:
    """The music table, piece by piece. Each has its own tuning and tempo, as a mix's songs do."""
    for piece in pieces(samples):
        start = max(piece.start - _MARGIN, 0)
        columns = describe_music(samples[start : piece.stop + _MARGIN])
        columns["beat_s"] += start / SAMPLE_RATE
        own = slice(frame_count(piece.start - start), frame_count(piece.stop - start))
        yield {name: column[own] for name, column in columns.items()}


def describe_music(samples: np.ndarray) -> dict[str, np.ndarray]:
    """The columns of the music table for loudness-normalised `samples`."""
    n_frames = frame_count(len(samples))
    features = paper_features(samples)[:n_frames]
    level = rms(y=samples, frame_length=HOP, hop_length=HOP)[0, :n_frames]
    level_db = 20 * np.log10(level + 1e-6)

    beats_s = _beat_times(samples)
    beat_s = np.full(n_frames, np.nan)
    beat_s[np.rint(beats_s * FPS).astype(int).clip(max=n_frames - 1)] = beats_s
    is_music = music_present(level_db, features[:, ONSET])
    return {"features": features, "level_db": level_db, "is_music": is_music, "beat_s": beat_s}


def paper_features(samples: np.ndarray) -> np.ndarray:
    """[frames, 437], in the order of `music_layout`."""
    bands = mel(sr=SAMPLE_RATE, n_fft=_FFT, n_mels=128)
    heard = [(bands @ block**2, _partials(block)) for block in magnitudes(samples, _FFT, HOP)]
    power, (hertz, heights) = (np.hstack(blocks) for blocks in zip(*heard, strict=True))
    mel_db = power_to_db(power)
    timbre = mfcc(S=mel_db, n_mfcc=N_MFCC)
    onset = onset_strength(S=mel_db, sr=SAMPLE_RATE, hop_length=HOP)
    strong = hertz[heights >= np.median(heights)] if len(hertz) else hertz
    tuning = pitch_tuning(strong, bins_per_octave=36)
    chroma = chroma_cqt(y=samples, sr=SAMPLE_RATE, hop_length=HOP, tuning=tuning)
    rows = [timbre, delta(timbre), chroma, tempogram(onset, N_TEMPO_LAGS), onset[None]]
    return np.concatenate(rows, dtype=np.float32).T


def _partials(magnitude: np.ndarray) -> np.ndarray:
    """The frequencies and heights [2, peaks] of the peaks in `magnitude` [bins, frames]."""
    hertz, heights = piptrack(S=magnitude, sr=SAMPLE_RATE)
    return np.stack([hertz[hertz > 0], heights[hertz > 0]])


def _beat_times(samples: np.ndarray) -> np.ndarray:
    bands = mel(sr=SAMPLE_RATE, n_fft=HOP, n_mels=48)
    power = np.hstack([bands @ block**2 for block in magnitudes(samples, HOP, _BEAT_HOP)])
    onset = onset_strength(S=power_to_db(power), sr=SAMPLE_RATE, n_fft=HOP, hop_length=_BEAT_HOP)
    return find_beats(onset, _BEAT_HOP) * _BEAT_HOP / SAMPLE_RATE
