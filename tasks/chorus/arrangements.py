"""Songs of many forms, cut together from the features of a band's takes.

Describing sound is the slow part, so each recording is described once and arranged many times.
"""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from syncdance.clock import FPS, HOP
from syncdance.music_layout import CHROMA
from syncdance.tasks.chorus.band import Band
from syncdance.tasks.music.features import paper_features

# The band's parts. A small letter may be left out.
_FORMS = (
    "rVpCrVpCbsCcr", "rVpCrVpCbsCcr", "rVpCrVpCsVpCcr", "rVpCVpCBvCr", "rVVpCrVpCbsCr",
    "rCrVpCVpCbsCr", "rVpCrVpCbsr", "rVpCrVpCrVpCsc", "RVpCRVpCsBr", "rVpVpCsbCc",
)  # fmt: skip
_FORMS_WITHOUT_CHORUS = ("rVVbsVr", "rVpBS", "RVSb", "loop", "loop")
_DB_OVER_VERSE = {"R": 0.0, "V": 0.0, "P": 0.7, "C": 1.8, "B": 0.5, "S": 0.8}
_SHARE_WITHOUT_CHORUS, _SHARE_OF_EXCERPTS = 0.12, 0.15

# Each take is [frames, 53]: the music features up to the chroma's end, then the level in dB.
Takes = dict[str, list[np.ndarray]]


@dataclass(frozen=True)
class Arrangement:
    features: np.ndarray  # [frames, 52]: the first columns of the music features
    level_db: np.ndarray  # [frames]
    is_chorus: np.ndarray  # [seconds]


def record_takes(seed: int) -> Takes:
    played = Band(np.random.default_rng(seed)).record()
    sounds = [take[: len(take) // HOP * HOP] for takes in played.values() for take in takes]
    samples = np.concatenate(sounds)
    level_db = 20 * np.log10(samples.reshape(-1, HOP).std(1) + 1e-6)
    frames = np.c_[paper_features(samples)[: len(level_db), : CHROMA.stop], level_db]
    described = iter(np.split(frames, np.cumsum([len(sound) // HOP for sound in sounds])))
    return {name: [next(described) for _ in takes] for name, takes in played.items()}


def arrange(takes: Takes, random: np.random.Generator) -> Arrangement:
    has_chorus = random.random() > _SHARE_WITHOUT_CHORUS
    form = str(random.choice(_FORMS if has_chorus else _FORMS_WITHOUT_CHORUS))
    sections = _loop(takes, random) if form == "loop" else _sections(takes, form, random)
    frames = np.concatenate([section for _, section in sections])
    is_chorus = np.concatenate([np.full(len(section), name == "C") for name, section in sections])
    _roughen(frames, random)

    shown = np.arange(0, len(frames) - 1, random.uniform(0.85, 1.15)).astype(int)  # another tempo
    if random.random() < _SHARE_OF_EXCERPTS:
        length = min(len(shown), round(random.uniform(8, 90) * FPS))
        shown = shown[random.integers(len(shown) - length + 1) :][:length]
    middles = np.minimum(np.arange(0, len(shown), FPS) + FPS // 2, len(shown) - 1)
    return Arrangement(frames[shown, :-1], frames[shown, -1], is_chorus[shown[middles]])


def _sections(takes: Takes, form: str, random: np.random.Generator) -> list[tuple[str, np.ndarray]]:
    with_pre_chorus = random.random() < 0.55
    names = [
        letter.upper()
        for letter in form
        if letter.isupper() or (with_pre_chorus if letter == "p" else random.random() < 0.6)
    ]
    dynamics = random.lognormal(0, 0.5)  # mastering flattens some songs
    gains_db = {name: random.normal(db, 1.6 * (name != "V")) for name, db in _DB_OVER_VERSE.items()}
    growth_db = random.uniform(0, 3) / len(names)
    unused = {name: list(takes[name]) for name in takes}
    sections = []
    for place, name in enumerate(names):
        if not unused[name]:
            continue
        section = unused[name].pop(0).copy()
        if name != "C" and random.random() < 0.2:  # a second verse is often half as long
            section = section[len(section) // 2 :]
        gain_db = dynamics * (gains_db[name] + place * growth_db + random.normal(0, 0.6))
        _amplify(section, gain_db - random.exponential(3) * (place == 0))
        if name == "C" and place > 0.75 * len(names) and random.random() < 0.1:
            section[:, CHROMA] = np.roll(section[:, CHROMA], 2, 1)  # a last chorus in a higher key
        sections.append((name, section))
    if random.random() < 0.7:
        ending = takes[random.choice(list("RBS"))][-1][-random.integers(2 * FPS, 9 * FPS) :].copy()
        _amplify(ending, np.linspace(0, -random.uniform(15, 50), len(ending)))
        sections.append(("ending", ending))
    return sections


def _loop(takes: Takes, random: np.random.Generator) -> list[tuple[str, np.ndarray]]:
    bars = takes[random.choice(list(takes))][0][: random.integers(2 * FPS, 10 * FPS)]
    return [("loop", bars)] * (random.integers(30, 200) * FPS // len(bars))


def _amplify(frames: np.ndarray, gain_db: float | np.ndarray) -> None:
    frames[:, -1] += gain_db
    frames[:, 0] += gain_db * np.sqrt(128)  # the first MFCC is the sum of 128 bands over that root


def _roughen(frames: np.ndarray, random: np.random.Generator) -> None:
    """Add what never repeats, quick and slow: real repeats can be less exact than the band's."""
    spread = np.subtract(*np.percentile(frames[::10], [84, 16], axis=0)) / 2
    for hold, most in ((4, 0.8), (3 * FPS, 0.35)):
        noise = random.standard_normal((len(frames) // hold + 1, frames.shape[1]), np.float32)
        noise = 1.4 * gaussian_filter1d(noise, 0.6, axis=0) * spread * random.uniform(0, most)
        frames += np.repeat(noise, hold, 0)[: len(frames)]
