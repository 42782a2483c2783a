import numpy as np
import pytest
from scipy.linalg import sqrtm

from syncdance.clock import FPS
from syncdance.models import metrics
from syncdance.models.duet_gru import DuetGru
from syncdance.models.evaluator import evaluate
from syncdance.models.posture import decode

TIMES_S = np.arange(10 * FPS) / FPS


def moving(x, y):
    return np.stack([x, y], -1)[:, None].repeat(15, 1)


def test_kinetic_features_of_steady_and_accelerating_motion():
    across, down, acceleration = metrics.kinetic_features(
        moving(3 * TIMES_S + 50, TIMES_S**2)
    ).reshape(3, 15)
    np.testing.assert_allclose(across, 9)
    np.testing.assert_allclose(down, np.mean((2 * TIMES_S[2:-3] + 1 / FPS) ** 2))
    np.testing.assert_allclose(acceleration, 2)


def test_fid_is_the_frechet_distance():
    random = np.random.default_rng(0)
    real, made = (random.normal(size=(200, 5)) @ random.normal(size=(5, 5)) for _ in range(2))
    first, second = (metrics.z_scored(part, real) for part in (made, real))
    a, b = np.cov(first.T), np.cov(second.T)
    expected = np.square(first.mean(0)).sum() + np.trace(a + b - 2 * sqrtm(a @ b).real)
    assert metrics.fid(made, real) == pytest.approx(expected)


def test_fid_is_exact_with_fewer_windows_than_features():
    real = np.random.default_rng(0).normal(size=(10, 45))
    assert metrics.fid(real, real) == pytest.approx(0, abs=1e-8)
    assert metrics.fid(real + 2 * real.std(0), real) == pytest.approx(4 * 45)


def test_diversity_is_the_mean_distance_in_the_real_sets_units():
    assert metrics.diversity(
        np.array([[0.0], [6.0], [12.0]]), np.array([[-2.0], [2.0]])
    ) == pytest.approx(4)


def test_a_bounce_on_the_beat_scores_one_and_off_it_nothing():
    beats_s = np.arange(1, 19) / 2 + 0.5 / FPS
    rests_s = metrics.motion_beats(moving(0 * TIMES_S, np.cos(2 * np.pi * (TIMES_S - 0.5 / FPS))))
    assert metrics.beat_alignments(beats_s, rests_s).mean() == pytest.approx(1)
    assert metrics.beat_alignments(beats_s + 0.05, rests_s).mean() == pytest.approx(np.exp(-0.5))
    assert metrics.beat_alignments(beats_s + 0.25, rests_s).mean() < 0.001
    assert metrics.beat_alignments(beats_s, np.array([])).mean() == 0


@pytest.mark.parametrize("duration_s", [10, 200])
def test_chance_is_the_share_of_time_near_a_motion_beat(duration_s):
    beats_s = np.arange(0, duration_s, 0.5)
    expected = 0.05 * np.sqrt(2 * np.pi) / 0.5
    assert metrics.chance_alignment(beats_s, duration_s) == pytest.approx(expected, rel=0.03)


def test_a_dance_that_stops_is_frozen(recordings):
    joints = decode(recordings[0].clips[0].poses[:, 0])
    assert not metrics.is_frozen(joints)
    assert metrics.is_frozen(np.concatenate([joints, joints[-1:].repeat(10 * FPS, 0)]))


def test_real_dance_stands_beside_its_floor_and_too_little_data_gives_no_number(
    recordings, held_out
):
    model, _ = DuetGru.preset("default")
    scores = evaluate(model, held_out, recordings)
    assert scores["Real lead"]["BAS"] > 0.9 > 0.35 > scores["Real lead"]["BAS chance"]
    assert scores["GDG lead"]["FID"] > 3 * scores["GDG lead"]["FID floor"] > 0
    assert evaluate(model, recordings[3:], recordings[:3])["GDG lead"]["FID"] is None
    assert evaluate(model, [], recordings)["GDG lead"]["BAS"] is None
