"""Synthetic pop songs whose beats, chords and choruses are known exactly."""

from dataclasses import dataclass

import numpy as np
from scipy.signal import butter, sosfilt

RATE = 44_100
BEATS_PER_BAR = 4
# Triads of C major as MIDI notes: C, F, G and A minor.
CHORDS = ((60, 64, 67), (53, 57, 60), (55, 59, 62), (57, 60, 64))
_BARS_IN = {"V": 6, "C": 4}


@dataclass(frozen=True)
class Bar:
    chord: int
    is_chorus: bool
    melody: tuple[int, ...]  # a MIDI note for each half beat; 0 rests


@dataclass(frozen=True)
class Song:
    seed: int
    tempo: float
    bars: tuple[Bar, ...]

    @property
    def beat_s(self) -> float:
        return 60 / self.tempo

    @property
    def beats_s(self) -> np.ndarray:
        return np.arange(len(self.bars) * BEATS_PER_BAR) * self.beat_s

    @property
    def duration_s(self) -> float:
        return len(self.bars) * BEATS_PER_BAR * self.beat_s

    def is_chorus_at(self, times_s: np.ndarray) -> np.ndarray:
        bars = (times_s / (BEATS_PER_BAR * self.beat_s)).astype(int).clip(max=len(self.bars) - 1)
        return np.array([bar.is_chorus for bar in self.bars])[bars]


def compose(seed: int, tempo: float, form: str = "VCVC") -> Song:
    """A song with a new verse for each V of `form`, and its one chorus for each C."""
    random = np.random.default_rng(seed)

    def section(kind: str) -> list[Bar]:
        bars = []
        for chord in np.resize(random.permutation(len(CHORDS)), _BARS_IN[kind]).tolist():
            notes = random.choice(CHORDS[chord], 2 * BEATS_PER_BAR) + 12
            sung = random.random(len(notes)) < (0.85 if kind == "C" else 0.45)
            bars.append(Bar(chord, kind == "C", tuple((notes * sung).tolist())))
        return bars

    chorus = section("C")
    bars = [bar for kind in form for bar in (chorus if kind == "C" else section(kind))]
    return Song(seed, tempo, tuple(bars))


def synthesise(song: Song) -> np.ndarray:
    """Mono audio [samples] at `RATE`, peaking at 0.9."""
    random = np.random.default_rng(song.seed)
    mellowness = random.uniform(1.2, 2.0)
    kick, snare, hat = _drums(random)
    mix = np.zeros(round(song.duration_s * RATE), np.float32)

    def play(sound: np.ndarray, beat: float, gain: float) -> None:
        stretch = mix[round(beat * song.beat_s * RATE) :][: len(sound)]
        stretch += gain * sound[: len(stretch)]

    for number, bar in enumerate(song.bars):
        first = number * BEATS_PER_BAR
        level = 1.0 if bar.is_chorus else 0.5
        for note in CHORDS[bar.chord]:
            play(_tone(note, BEATS_PER_BAR * song.beat_s, mellowness), first, 0.16 * level)
        for beat in range(first, first + BEATS_PER_BAR):
            play(kick, beat, 0.75 * level)
            play(snare, beat, 0.4 * level * (beat % 2))
            play(hat, beat, 0.12 * level)
            play(hat, beat + 0.5, 0.05 * bar.is_chorus)
            play(_tone(CHORDS[bar.chord][0] - 24, 0.9 * song.beat_s, 1.6), beat, 0.3 * level)
        for half, note in enumerate(bar.melody):
            if note:
                brightness = 1.0 if bar.is_chorus else 2.5
                play(_tone(note, 0.5 * song.beat_s, brightness), first + half / 2, 0.13 * level)
    return 0.9 * mix / np.abs(mix).max()


def _tone(note: int, seconds: float, mellowness: float) -> np.ndarray:
    time = np.arange(round(seconds * RATE), dtype=np.float32) / RATE
    phase = 2 * np.pi * 440 * 2 ** ((note - 69) / 12) * time
    wave = sum(np.sin(harmonic * phase) / harmonic**mellowness for harmonic in range(1, 6))
    ramps = np.minimum(np.minimum(time / 0.01, (seconds - time) / 0.03), 1)
    return wave * ramps * np.exp(-1.2 * time / seconds)


def _drums(random: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    time = np.arange(RATE // 4) / RATE
    kick = np.sin(2 * np.pi * (48 * time + 3 * (1 - np.exp(-35 * time)))) * np.exp(-18 * time)

    def burst(lowest_hz: float, decay: float) -> np.ndarray:
        high_pass = butter(2, lowest_hz, "highpass", fs=RATE, output="sos")
        return sosfilt(high_pass, random.uniform(-1, 1, len(time))) * np.exp(-decay * time)

    return kick, burst(900, 24), burst(5000, 70)
