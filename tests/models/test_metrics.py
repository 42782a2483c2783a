import mir_eval
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import sqrtm

from syncdance import skeleton
from syncdance.clock import FPS
from syncdance.models.evaluation import metrics
from syncdance.models.evaluation.copying import Repertoire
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


def test_a_feature_that_real_dancing_never_varies_is_left_out():
    real = np.random.default_rng(0).normal(size=(50, 3)) * [1, 1, 0]
    assert metrics.fid(real + np.array([0, 0, 0.001]), real) == pytest.approx(0, abs=1e-8)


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
    assert metrics.chance_alignments(beats_s, duration_s * FPS).mean() == pytest.approx(
        expected, rel=0.03
    )


def test_a_dance_that_stops_is_frozen(recordings):
    joints = decode(recordings[0].clips[0].poses[:, 0])
    assert not metrics.is_frozen(joints)
    assert metrics.is_frozen(np.concatenate([joints, joints[-1:].repeat(10 * FPS, 0)]))


TIMES = st.sets(st.integers(0, 300), min_size=1).map(lambda ticks: np.sort([*ticks]) * 0.03)


@given(TIMES, TIMES)
def test_the_beat_f_score_is_mir_evals(music_s, motion_s):
    expected = mir_eval.beat.f_measure(music_s, motion_s)
    assert metrics.beat_hits(music_s, motion_s).mean() == pytest.approx(expected)


def test_smape_of_three_times_the_truth_is_a_half():
    true = moving(1 + TIMES_S, -1 - TIMES_S)
    np.testing.assert_allclose(metrics.smape(3 * true, true), 50)
    np.testing.assert_allclose(metrics.smape(0 * true, 0 * true), 0)


def test_pair_features_are_the_distances_between_the_dancers():
    lead = moving(TIMES_S, 0 * TIMES_S)
    np.testing.assert_allclose(metrics.pair_features(lead, lead + np.array([3, 4])), [5] * 100)


def test_pose_distance_ignores_where_a_dancer_stands():
    joints = moving(TIMES_S, 0 * TIMES_S)
    other = joints + 7
    other[:, skeleton.NOSE, 0] += 1.5
    np.testing.assert_allclose(metrics.pose_distance(joints, other), 0.1)


def test_jerk_of_a_cubic_and_speed_of_a_line():
    np.testing.assert_allclose(metrics.jerk(moving(TIMES_S**3, TIMES_S**2)), 6, rtol=1e-6)
    np.testing.assert_allclose(metrics.joint_speed(moving(3 * TIMES_S, 4 * TIMES_S)), 5)


def test_a_step_does_not_slide_a_glide_does_and_a_leap_does_not_count():
    glide = moving(2 * TIMES_S, 0 * TIMES_S)
    step = glide.copy()
    step[:, skeleton.L_ANKLE] = 0
    np.testing.assert_allclose(metrics.foot_sliding(glide), 2)
    np.testing.assert_allclose(metrics.foot_sliding(step), 0)
    assert np.isnan(metrics.foot_sliding(glide - [0, 0.5])).all()


def test_bones_a_tenth_too_long_have_an_error_of_ten_per_cent(recordings):
    joints = decode(recordings[0].clips[0].poses[:, 0])
    error = metrics.bone_error(*map(metrics.bone_shortness, (1.1 * joints, joints)))
    assert error == pytest.approx(10, abs=0.3)


def test_a_chorus_twice_as_wide_is_a_third_alike():
    sway = np.sin(2 * np.pi * np.arange(20 * FPS) / FPS)
    is_chorus = np.arange(len(sway)) >= 10 * FPS
    assert metrics.section_likeness(moving(sway, sway), is_chorus) == pytest.approx(1)
    wider = sway * (1 + is_chorus)
    expected = (1 / 4 + 1 / 4 + 1 / 2) / 3  # two squared speeds and an acceleration
    assert metrics.section_likeness(moving(wider, wider), is_chorus) == pytest.approx(expected)
    assert metrics.section_likeness(moving(sway, sway), is_chorus & False) is None


@pytest.mark.parametrize("turn", [np.asarray, skeleton.mirrored])
def test_a_copied_run_is_found_to_the_frame(turn):
    first, second, dance = np.random.default_rng(0).normal(size=(3, 400, 15, 2)).astype(np.float32)
    repertoire = Repertoire([first, second])
    assert repertoire.longest_copies_s([dance]) == 0
    dance[7:52], dance[100:190] = first[:45], turn(second[211:301]) + 0.01
    assert repertoire.longest_copies_s([dance]) == 3
