"""A synthetic band that records takes of a song's parts, for pre-training the chorus network.

Unlike the demo's songs, these are meant to be hard: parts may share chords, no two takes are the
same, and a verse differs from the next only in its words and its playing.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.signal import butter, oaconvolve, sosfilt

from syncdance.clock import SAMPLE_RATE

# Riff, verse, pre-chorus, chorus, bridge and solo.
N_TAKES = {"R": 3, "V": 3, "P": 3, "C": 4, "B": 1, "S": 1}
_BARS = {
    "R": (2, 4, 4, 8), "V": (8, 12, 16, 16, 20), "P": (4, 4, 6, 8), "C": (4, 8, 8, 8, 12, 16, 16),
    "B": (8, 8, 12, 16), "S": (4, 8, 8, 16),
}  # fmt: skip
_ENERGY_OVER_VERSE = {"R": 0.1, "V": 0.0, "P": 0.1, "C": 0.25, "B": 0.1, "S": 0.2}
_LAYERS = ("strum", "bass", "kick", "snare", "hat", "pad", "cymbal")
_MAJOR = (0, 2, 4, 5, 7, 9, 11)
_TABLE = 512  # samples in one cycle of a tone
_HARMONICS = np.arange(1, 49)


@dataclass(frozen=True)
class Part:
    """Each array has a value for every half beat."""

    chords: np.ndarray  # the root, as a degree of the scale
    melody: np.ndarray  # a degree of the scale
    holds: np.ndarray  # half beats that the melody's note lasts; 0 where none begins
    words: np.ndarray  # [half beats, 4]: three formants, and the strength of the consonant
    hits: dict[str, np.ndarray]  # whether each layer plays
    energy: float  # decides which layers join in
    is_sung: bool


class Band:
    """One key, tempo, set of instruments and way of playing."""

    def __init__(self, random: np.random.Generator) -> None:
        self._random = random
        self._step_s = 30 / random.uniform(85, 165)
        self._key = int(random.integers(48, 60))
        self._looseness = random.uniform(0, 1)  # from a sequencer to a live band
        self._joins_at = dict(zip(_LAYERS, random.uniform(-0.5, 0.7, len(_LAYERS)), strict=True))
        self._joins_at |= {"strum": -np.inf, "cymbal": random.uniform(0.3, 1.2)}
        self._gains = {layer: random.lognormal(-1, 0.4) for layer in (*_LAYERS, "voice", "lead")}
        self._gains["voice"] *= 2.2
        self._spectra = {
            layer: random.lognormal(0, 0.6, len(_HARMONICS)) / _HARMONICS ** random.uniform(0.7, 2)
            for layer in ("strum", "bass", "pad", "lead")
        }
        self._drums = {
            "kick": self._noise((40, 130), 0.07),
            "snare": self._noise((180, 5000), 0.06),
            "hat": 0.3 * self._noise((4500, 7400), 0.025),
            "cymbal": 0.25 * self._noise((2500, 7400), 0.25),
        }
        self._consonant = self._noise((2500, 7000), 0.03)
        self._room = self._noise((100, 6000), random.uniform(0.03, 0.2))
        self._room *= random.uniform(0.1, 0.7) / np.linalg.norm(self._room)
        self._room[0] = 1
        self._notes: dict[tuple[str, int], np.ndarray] = {}

    def record(self) -> dict[str, list[np.ndarray]]:
        """The takes [samples] of each part of a new song, all equally loud."""
        random = self._random
        verse_energy = random.uniform(0.1, 0.6)
        parts = {name: self._write(name, verse_energy) for name in N_TAKES}
        for name, lender, chance in (("C", "V", 0.25), ("R", "VC", 0.7), ("S", "VC", 0.8)):
            if random.random() < chance:
                chords = parts[random.choice(list(lender))].chords
                parts[name] = replace(parts[name], chords=np.resize(chords, len(parts[name].holds)))

        new_words = {"V": 1.0, "P": random.choice([0, 1]), "C": random.choice([0, 0, 0.15, 0.4])}
        growth = random.uniform(0, 0.2)
        takes: dict[str, list[np.ndarray]] = {name: [] for name in parts}
        for name, part in parts.items():
            for number in range(N_TAKES[name]):
                energy = part.energy + growth * min(number, 2) + random.normal(0, 0.06)
                varied = self._vary(replace(part, energy=energy), new_words.get(name, 0))
                takes[name].append(self._play(varied))
        return takes

    def _write(self, name: str, verse_energy: float) -> Part:
        random = self._random
        bars = random.choice(_BARS[name])
        # Slow songs have fewer bars to a part.
        n_steps = 8 * max(2, round(bars * min(1, 0.24 / self._step_s)))

        def looped(pattern: np.ndarray, lengths: list[int]) -> np.ndarray:
            return np.resize(pattern[: random.choice(lengths)], n_steps)

        chords = np.repeat(random.choice([0, 0, 1, 2, 3, 3, 4, 4, 5], 32), random.choice([4, 8, 8]))
        onsets = np.flatnonzero(random.random(128) < random.uniform(0.35, 0.85))
        holds = np.zeros(128, int)
        holds[onsets] = np.diff(onsets, append=128).clip(max=4)
        holds[np.arange(128) % 16 >= random.integers(11, 17)] = 0  # a breath after each line
        melody = np.cumsum(random.integers(-2, 3, 128)) % 7 + random.integers(3) + (name == "C")
        line = [random.choice([16, 32] if name == "R" else [32, 64, 128])]
        hits = {layer: looped(random.random(8) < 0.6, [8]) for layer in _LAYERS}
        beat = np.arange(n_steps) % 8
        hits |= {"pad": beat % 4 == 0, "snare": beat % 4 == 2, "cymbal": beat % 2 == 0}
        hits["strum"] |= beat == 0
        return Part(
            looped(chords, [16, 32, 32, 64, 128]),
            looped(melody, line),
            looped(holds, line),
            self._words(n_steps),
            hits,
            verse_energy + _ENERGY_OVER_VERSE[name] + random.normal(0, 0.2) * (name != "V"),
            is_sung=name not in "RS",
        )

    def _words(self, n_steps: int) -> np.ndarray:
        return self._random.uniform((280, 850, 2300, -1), (850, 2300, 3200, 1), (n_steps, 4))

    def _vary(self, part: Part, new_words: float) -> Part:
        random, n_steps = self._random, len(part.holds)
        rewritten = np.repeat(random.random(n_steps // 8) < new_words, 8)
        # New words bend the tune too.
        strays = random.random(n_steps) < 0.1 * self._looseness + 0.2 * rewritten
        return replace(
            part,
            words=np.where(rewritten[:, None], self._words(n_steps), part.words),
            melody=part.melody + strays * random.integers(-2, 3, n_steps),
            holds=np.where(strays, random.integers(0, 3, n_steps), part.holds),
            hits={
                layer: hits ^ (random.random(n_steps) < 0.08 * self._looseness)
                for layer, hits in part.hits.items()
            },
        )

    def _play(self, part: Part) -> np.ndarray:
        random = self._random
        step_s = self._step_s * (1 + random.normal(0, 0.008) * self._looseness)
        mix = np.zeros(round(len(part.holds) * step_s * SAMPLE_RATE), np.float32)

        def add(sound: np.ndarray, step: int, layer: str) -> None:
            late, force = random.normal(0, self._looseness, 2).tolist()
            start = max(0, round((step * step_s + 0.012 * late) * SAMPLE_RATE))
            stretch = mix[start:][: len(sound)]
            stretch += sound[: len(stretch)] * (self._gains[layer] * 1.25**force)

        for layer, hits in part.hits.items():
            if part.energy > self._joins_at[layer]:
                for step in np.flatnonzero(hits).tolist():
                    add(self._backing(layer, int(part.chords[step])), step, layer)
        for step in np.flatnonzero(part.holds).tolist():
            hertz, seconds = self._hertz(part.melody[step]), part.holds[step] * step_s
            if part.is_sung:
                add(self._syllable(hertz, seconds, part.words[step]), step, "voice")
            else:
                add(_tone(2 * hertz, seconds, self._spectra["lead"], 2), step, "lead")
        mix = oaconvolve(mix, self._room)[: len(mix)]
        return 0.07 * mix / mix.std()

    def _backing(self, layer: str, chord: int) -> np.ndarray:
        if layer in self._drums:
            return self._drums[layer]
        if (layer, chord) not in self._notes:
            degrees, steps, decay = {
                "bass": ((-7,), 1.5, 3), "strum": ((0, 2, 4), 3, 4), "pad": ((4, 7, 9), 4, 0),
            }[layer]  # fmt: skip
            tones = [
                _tone(self._hertz(chord + up), steps * self._step_s, self._spectra[layer], decay)
                for up in degrees
            ]
            self._notes[layer, chord] = np.mean(tones, 0)
        return self._notes[layer, chord]

    def _syllable(self, hertz: float, seconds: float, word: np.ndarray) -> np.ndarray:
        hertz *= 1 + self._random.normal(0, 0.01) * self._looseness
        formants = word[:3] * self._random.normal(1, 0.01 + 0.04 * self._looseness, 3)
        resonance = 1 / (1 + ((hertz * _HARMONICS[:, None] - formants) / 110) ** 2)
        sound = _tone(hertz, seconds, resonance.sum(1) / _HARMONICS**0.6, 1)
        sound[: len(self._consonant)] += max(0, word[3]) * self._consonant[: len(sound)]
        return sound

    def _hertz(self, degree: int) -> float:
        octave, place = divmod(int(degree), len(_MAJOR))
        return 440 * 2 ** ((self._key + _MAJOR[place] - 69) / 12 + octave)

    def _noise(self, band_hz: tuple[float, float], decay_s: float) -> np.ndarray:
        time = np.arange(round(4 * decay_s * SAMPLE_RATE)) / SAMPLE_RATE
        band = butter(2, band_hz, "bandpass", fs=SAMPLE_RATE, output="sos")
        noise = sosfilt(band, self._random.normal(size=len(time)))
        return (noise / noise.std() * np.exp(-time / decay_s)).astype(np.float32)


def _tone(hertz: float, seconds: float, spectrum: np.ndarray, decay: float) -> np.ndarray:
    """A note whose harmonics have the strengths in `spectrum`, fading by `decay` a second."""
    cycle = np.fft.irfft(np.r_[0, 1j * spectrum[hertz * _HARMONICS < SAMPLE_RATE / 2]], _TABLE)
    time = np.arange(round(seconds * SAMPLE_RATE), dtype=np.float32) / SAMPLE_RATE
    wave = (cycle / cycle.std()).astype(np.float32)[(time * (hertz * _TABLE)).astype(int) % _TABLE]
    return wave * np.minimum(np.minimum(time, time[::-1]) * 60, 1) * np.exp(-decay * time)
