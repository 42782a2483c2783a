"""The two built-in detectors, and what they hear."""

import functools

import numpy as np
import pytest

from syncdance.clock import FPS, SAMPLE_RATE, runs
from syncdance.models.chorus.metrics import auc, f1
from syncdance.tasks.chorus import cues
from syncdance.tasks.chorus.arrangements import arrange, record_takes
from syncdance.tasks.chorus.curves import adaptive_threshold, mean_power
from syncdance.tasks.chorus.detector import decide, pretrained
from syncdance.tasks.chorus.rule import detect_chorus
from syncdance.tasks.demo.songs import compose
from syncdance.tasks.music.features import describe_music
from syncdance.tasks.music.loudness import normalised
from tests.fixtures import on_the_clock, tune

POP_SONG = compose(7, 118, "VCVVCVC")
SOUNDS = {
    "pop song": lambda: on_the_clock(POP_SONG),
    "even song": lambda: np.concatenate([tune(1), tune(0, 14), tune(2), tune(0, 14), tune(3)]),
    "loop": lambda: np.tile(tune(0, 2), 20),
    "nothing returns": lambda: np.concatenate([tune(1), tune(2), tune(3)]),
    "15 s": lambda: tune(0)[: 15 * SAMPLE_RATE],
    "1 s": lambda: tune(0)[: SAMPLE_RATE + 1],
}


@functools.cache
def music(sound):
    columns = describe_music(*normalised(SOUNDS[sound]()))
    return columns["features"], columns["level_db"]


def by_network(features, level_db):
    return decide(pretrained(), cues.chorus_cues(features, level_db))


each_detector = pytest.mark.parametrize("detect", [by_network, detect_chorus])


@pytest.fixture(scope="module")
def unheard_songs():
    """By bands that the shipped network was not trained on."""
    random = np.random.default_rng(0)
    return [arrange(takes, random) for takes in map(record_takes, (1000, 1001)) for _ in range(20)]


@each_detector
def test_the_chorus_is_found(detect):
    found = detect(*music("pop song"))["is_chorus"]
    assert (found == POP_SONG.is_chorus_at(np.arange(len(found)) + 0.5)).mean() > 0.9


@each_detector
def test_repetition_finds_a_chorus_that_is_no_louder(detect):
    truth = np.repeat([False, True, False, True, False], [20, 14, 20, 14, 20])
    assert (detect(*music("even song"))["is_chorus"] == truth).mean() > 0.85


@each_detector
@pytest.mark.parametrize(
    ("sound", "seconds"), [("loop", 40), ("nothing returns", 60), ("15 s", 15), ("1 s", 2)]
)
def test_steady_music_has_no_chorus(detect, sound, seconds):
    found = detect(*music(sound))
    assert found["is_chorus"].tolist() == [False] * seconds
    assert ((found["score"] >= 0) & (found["score"] <= 1)).all()


def test_the_threshold_adapts_to_the_song_but_does_not_stretch_a_flat_curve():
    bump = np.repeat([0.0, 1, 0], 20)
    assert runs(adaptive_threshold(0.05 + 0.4 * bump, 0.6)["is_chorus"]) == [(22, 38)]
    assert runs(adaptive_threshold(0.3 + 0.7 * bump, 0.6)["is_chorus"]) == [(20, 40)]
    assert runs(adaptive_threshold(0.6 + 0.1 * bump, 0.6)["is_chorus"]) == []
    assert runs(adaptive_threshold(0.6 + 0.1 * bump, 0)["is_chorus"]) == [(20, 40)]


def test_cues_do_not_depend_on_how_a_long_song_is_cut_into_chunks(monkeypatch):
    whole = cues.chorus_cues(*music("even song"))
    monkeypatch.setattr(cues, "_CHUNK_S", 25)
    assert cues.chorus_cues(*music("even song")) == pytest.approx(whole, abs=1e-3)


def test_a_repeat_is_heard_at_a_lag_that_is_no_whole_second():
    features = np.random.default_rng(0).normal(size=(90 * FPS, 52))
    features[1512:2112] = features[300:900]
    best_repeat_of_the_words = cues.chorus_cues(features, np.zeros(len(features)))[:, 21]
    found = runs(best_repeat_of_the_words > 0)
    assert found == [pytest.approx((10, 30), abs=1), pytest.approx((50, 70), abs=1)]


def test_arranged_choruses_are_not_always_there_nor_always_loudest(unheard_songs):
    louder = [auc(song.is_chorus, mean_power(song.level_db)) for song in unheard_songs]
    known = [value for value in louder if value is not None]
    assert min(known) < 0.5 < np.mean(known)
    assert any(not song.is_chorus.any() and len(song.is_chorus) > 90 for song in unheard_songs)


def test_the_shipped_network_beats_the_rule_on_unheard_bands(unheard_songs):
    songs = [song for song in unheard_songs if song.is_chorus.any()]
    network, rule = (
        np.mean([f1(s.is_chorus, detect(s.features, s.level_db)["is_chorus"]) for s in songs])
        for detect in (by_network, detect_chorus)
    )
    assert network > max(rule, 0.7)
