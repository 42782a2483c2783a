import librosa
import numpy as np
import pyloudnorm
import pytest
import soxr

from syncdance.clock import FPS, SAMPLE_RATE, frame_count, runs
from syncdance.errors import UnusableSource
from syncdance.music_layout import CHROMA, ONSET
from syncdance.tasks.demo.songs import compose
from syncdance.tasks.music.features import describe_music, paper_features
from syncdance.tasks.music.fingerprint import fingerprint
from syncdance.tasks.music.loudness import TARGET_LUFS, normalised
from syncdance.tasks.music.matching import Library
from syncdance.tasks.music.rhythm import find_beats
from tests.fixtures import on_the_clock, tune


def normalise(samples):
    return np.concatenate([*normalised(samples)])


def described(samples):
    return describe_music(normalise(samples))


@pytest.mark.parametrize("gain", [0.01, 1.0])
def test_any_recording_comes_to_one_loudness(gain):
    loudness = pyloudnorm.Meter(SAMPLE_RATE).integrated_loudness(normalise(gain * tune(0)))
    assert loudness == pytest.approx(TARGET_LUFS, abs=0.1)


@pytest.mark.parametrize(
    ("samples", "reason"),
    [
        (np.zeros(3 * SAMPLE_RATE), "silent"),
        (tune(0)[:3000], "shorter than 1 s"),
        (np.append(tune(0), np.nan), "not numbers"),
    ],
)
def test_silence_and_scraps_are_rejected(samples, reason):
    with pytest.raises(UnusableSource, match=reason):
        normalise(samples)


@pytest.mark.parametrize("n_samples", [SAMPLE_RATE, 2 * SAMPLE_RATE + 1, 3 * SAMPLE_RATE - 1])
def test_every_frame_has_437_features(n_samples):
    music = described(tune(0)[:n_samples])
    assert music["features"].shape == (frame_count(n_samples), 437)
    assert np.isfinite(music["features"]).all()
    assert {len(column) for column in music.values()} == {frame_count(n_samples)}


def test_features_taken_in_blocks_are_those_of_librosa_on_the_whole(monkeypatch):
    monkeypatch.setattr("syncdance.tasks.music.spectra._BLOCK", 3 * SAMPLE_RATE)
    monkeypatch.setattr("syncdance.tasks.music.rhythm._BLOCK_WINDOWS", 100)
    sound = {"y": tune(0, 9), "sr": SAMPLE_RATE}
    timbre = librosa.feature.mfcc(**sound)
    whole = [
        timbre,
        librosa.feature.delta(timbre),
        librosa.feature.chroma_cqt(**sound),
        librosa.feature.tempogram(**sound),
        librosa.onset.onset_strength(**sound),
    ]
    np.testing.assert_allclose(paper_features(sound["y"]), np.vstack(whole).T, atol=1e-3)


@pytest.mark.parametrize(("seed", "period"), [(0, 43), (1, 60), (2, 77)])
def test_beats_are_those_of_librosa(seed, period):
    random = np.random.default_rng(seed)
    onset = random.exponential(0.3, 2400)
    onset[np.cumsum(random.integers(period - 2, period + 3, 2400 // (period + 3)))] += 4
    onset[:200] = onset[-150:] = 0
    clock = {"sr": SAMPLE_RATE, "hop_length": 128}
    _, beats = librosa.beat.beat_track(onset_envelope=onset, trim=False, **clock)
    np.testing.assert_array_equal(find_beats(onset, 128), beats)


def test_a_note_shows_at_its_time_and_pitch():
    time = np.arange(4 * SAMPLE_RATE) / SAMPLE_RATE
    features = described((np.sin(2 * np.pi * 440 * time) * (time >= 2)).astype(np.float32))[
        "features"
    ]
    assert abs(features[:, ONSET].argmax() - 2 * FPS) <= 1
    assert features[3 * FPS, CHROMA].argmax() == 9


@pytest.mark.parametrize("tempo", [97, 124, 141])
def test_beats_are_found_to_within_a_frame(tempo):
    song = compose(3, tempo, "VC")
    found = described(on_the_clock(song))["beat_s"]
    misses = np.nanmin(abs(found - song.beats_s[1:, None]), axis=1)
    assert misses.max() < 1 / FPS
    assert np.isfinite(found).sum() <= len(song.beats_s) + 1


def test_a_silence_has_no_music_but_a_rest_has():
    samples = tune(0).copy()
    samples[3 * SAMPLE_RATE : 4 * SAMPLE_RATE] = samples[10 * SAMPLE_RATE : 14 * SAMPLE_RATE] = 0
    assert runs(~described(samples)["is_music"]) == [pytest.approx((10 * FPS, 14 * FPS), abs=1)]


def test_halting_sound_is_music_only_with_a_pulse():
    random = np.random.default_rng(0)

    def bursts(lengths_s):
        gate = np.concatenate(
            [np.full(round(s * SAMPLE_RATE), n % 2) for n, s in enumerate(lengths_s)]
        )
        return (random.normal(0, 0.1, len(gate)) * (gate + 0.01)).astype(np.float32)

    assert described(bursts(random.uniform(0.08, 0.5, 60)))["is_music"].mean() < 0.2
    assert described(bursts([0.35, 0.15] * 30))["is_music"].all()


@pytest.mark.parametrize("speed", [1.0, 1.25, 0.85])
def test_an_excerpt_is_placed_in_its_song_at_any_speed(speed):
    library = Library([fingerprint(tune(seed, 40)) for seed in range(3)])
    excerpt = soxr.resample(tune(1, 40)[round(12.34 * SAMPLE_RATE) :][: 15 * SAMPLE_RATE], speed, 1)
    noise = np.random.default_rng(0).normal(0, 0.02, len(excerpt))
    ((song, match),) = library.matches(fingerprint(excerpt + noise)).items()
    assert song == 1
    assert match.speed == pytest.approx(speed, abs=0.002)
    assert match.offset_s == pytest.approx(12.34, abs=0.5 / FPS)


def test_other_music_and_silence_match_nothing():
    library = Library([fingerprint(tune(0)), fingerprint(np.zeros(SAMPLE_RATE))])
    assert library.matches(fingerprint(tune(9))) == {}
    assert library.matches(fingerprint(np.zeros(SAMPLE_RATE))) == {}
