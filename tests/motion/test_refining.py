import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from syncdance import skeleton as joint
from syncdance.body import apparent_size, floor_height
from syncdance.clock import FPS, long_runs
from syncdance.skeleton import bone_lengths
from syncdance.tasks.motion.gaps import MAX_BODY_GAP, fill_gaps
from syncdance.tasks.motion.observations import STILL_CAMERA, Frames
from syncdance.tasks.motion.refining import refine
from tests.fixtures import TORSO, dance, motion_of

SOLO = dance(1)[:, 0]
RANDOM = np.random.default_rng


def refined(joints, **options):
    return motion_of(joints[:, None], ordered=True, **options).pixels


def refine_alone(joints):
    frames, never = np.arange(len(joints)), np.zeros(len(joints), bool)
    clock = Frames(frames / FPS, never, never, np.tile(STILL_CAMERA, (len(joints), 1)))
    return refine(clock, frames, np.concatenate([joints, 0 * joints[..., :1] + 1], -1))


def error(joints, truth=SOLO):
    return np.linalg.norm(joints - truth, axis=-1)


def test_clean_motion_passes_through():
    assert error(refined(SOLO)).max() < 0.02 * TORSO


@given(st.integers(5, 200), st.integers(1, 25), st.sampled_from([3, 4, 6, 7, 10, 11, 13, 14]))
def test_a_filled_limb_keeps_its_length_and_measured_joints_stay(start, length, hidden):
    joints = SOLO.copy()
    joints[start : start + length, hidden] = np.nan
    filled = fill_gaps(joints)
    np.testing.assert_allclose(bone_lengths(filled), bone_lengths(SOLO), rtol=0.1)
    np.testing.assert_array_equal(filled[np.isfinite(joints)], joints[np.isfinite(joints)])


def spoilt(seed):
    """The solo with jitter, lost joints, stray ones and two gaps."""
    random = RANDOM(seed)
    joints = SOLO[:120] + random.normal(0, 2, SOLO[:120].shape)
    joints[random.random(joints.shape[:2]) < 0.01] += 150
    joints[random.random(joints.shape[:2]) < 0.1] = np.nan
    for start, length in random.integers(1, (90, 25), (2, 2)):
        joints[start : start + length] = np.nan
    return joints


@given(st.integers(0, 10**6))
def test_refining_comes_nearer_the_truth_and_never_calls_a_guess_observed(seed):
    joints = spoilt(seed)
    track = refine_alone(joints)
    measured = np.isfinite(joints[..., 0])
    assert np.mean(error(track.joints, SOLO[:120])[measured]) < np.nanmean(
        error(joints, SOLO[:120])
    )
    assert not (track.observed & ~measured).any()
    absent = long_runs(~measured.any(1), MAX_BODY_GAP + 1)
    assert np.isnan(track.joints[absent]).all()
    assert np.isfinite(track.joints[track.observed]).all()


@given(st.integers(0, 10**6), st.floats(0.25, 4), st.floats(-500, 500))
def test_refining_does_not_depend_on_the_pictures_size_or_origin(seed, scale, shift):
    joints = spoilt(seed)
    moved = (refine_alone(joints * scale + shift).joints - shift) / scale
    np.testing.assert_allclose(moved, refine_alone(joints).joints, atol=0.01 * TORSO)


def test_short_gaps_are_filled_and_marked_while_long_ones_stay():
    joints = SOLO.copy()
    joints[30:36] = joints[100:160] = np.nan
    motion = motion_of(joints[:, None], ordered=True)
    assert np.flatnonzero(np.isnan(motion.pixels).any((1, 2))).tolist() == list(range(100, 160))
    assert (motion.observed == np.isfinite(joints[..., 0])).all()
    np.testing.assert_allclose(
        bone_lengths(motion.pixels[30:36]), bone_lengths(SOLO[30:36]), rtol=0.2
    )


def test_stray_joints_are_taken_out():
    joints = SOLO.copy()
    joints[50, joint.R_WRIST] += 180
    joints[120:122, joint.L_KNEE] -= 90
    assert error(refined(joints)).max() < 0.15 * TORSO


@pytest.mark.parametrize("order", [joint.MIRROR, [*range(9), *joint.LEFT_LEG, *joint.RIGHT_LEG]])
def test_left_and_right_are_put_back(order):
    joints = SOLO.copy()
    joints[60:68] = joints[60:68, order]
    assert error(refined(joints)).max() < 0.02 * TORSO


def test_a_fast_spin_is_not_taken_for_a_flip():
    spin = SOLO[:1].repeat(90, 0)
    centre = spin[0, joint.MID_HIP, 0]
    spin[..., 0] = centre + (spin[..., 0] - centre) * np.cos(np.arange(90) * 0.37)[:, None]
    assert error(refined(spin), spin).max() < 0.05 * TORSO


def test_jitter_goes_and_a_sharp_hit_stays():
    truth = SOLO[:1].repeat(150, 0)
    truth[:, joint.R_WRIST, 0] -= np.interp(np.arange(150), [70, 72, 80, 82], [0, 40, 40, 0])
    noisy = truth + RANDOM(0).normal(0, 3, truth.shape)
    result = refined(noisy)
    assert error(result, truth).mean() < 0.5 * error(noisy, truth).mean()
    punch = result[70, joint.R_WRIST, 0] - result[72, joint.R_WRIST, 0]
    assert punch > 0.75 * 40


@pytest.mark.parametrize("fps", [23.976, 25, 50, 60])
def test_keypoints_at_any_rate_land_on_the_clock(fps):
    def walk(times_s):
        return SOLO[:1] + np.stack([200 * np.sin(3 * times_s), 0 * times_s], -1)[:, None]

    result = refined(walk(np.arange(round(6 * fps)) / fps), fps=fps)
    assert error(result[2:170], walk(np.arange(2, 170) / 30)).max() < 1.5


def test_size_and_floor_ignore_crouches_and_jumps():
    np.testing.assert_allclose(apparent_size(SOLO), TORSO, rtol=0.01)
    assert SOLO[:, joint.ANKLES, 1].max(-1).min() < 700 - 0.3 * TORSO
    np.testing.assert_allclose(floor_height(SOLO), 700, atol=0.06 * TORSO)
