from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import example, given
from hypothesis import strategies as st

from syncdance.clock import FPS
from syncdance.models import posture
from syncdance.models.evaluation import metrics
from syncdance.models.flow import windows
from syncdance.models.flow.hook import chorus_returns
from syncdance.models.flow.smoothing import easings_for, joined
from syncdance.skeleton import LOWER_BODY, MID_HIP, R_WRIST, UPPER_BODY, mirrored
from syncdance.tasks.dancing.editing import edited
from syncdance.tasks.dancing.formation import MIN_GAP, in_formation
from syncdance.tasks.dancing.settings import DanceSettings
from syncdance.tasks.render.dance import Dance, fitted
from tests.models.material import recording, trained


@pytest.fixture(scope="module")
def model(recordings):
    """Its partners mirror the lead in half of the verses, and dance in unison in the others."""
    alike = [np.stack([one.clips[0].poses[:, 0]] * 2, 1) for one in recordings]
    alike = [
        replace(one, clips=[replace(one.clips[0], poses=posture.moved(poses, np.array([0, 3])))])
        for one, poses in zip(recordings, alike, strict=True)
    ]
    return trained("flow", recordings + alike, steps=200, batch_size=16)


@pytest.fixture(scope="module")
def music(held_out):
    return held_out[0].music


@pytest.fixture(scope="module")
def trio(model, music):
    joints = fitted(in_formation(model.dance(music, posture.blank(12 * FPS, 3)), "landscape"))
    return Dance(joints, np.ones(joints.shape[:3], np.float32))


def distance(poses, other):
    return metrics.pose_distance(posture.decode(poses), posture.decode(other)).mean()


def acceleration(joints):
    return np.linalg.norm(np.diff(joints, 2, axis=0), axis=-1).mean(-1)


def test_it_dances_a_new_song_on_the_beat_to_its_end(model, music):
    for joints in posture.decode(model.dance(music)).swapaxes(0, 1):
        assert not metrics.is_frozen(joints)
        assert metrics.beat_alignments(music.beats_s, metrics.motion_beats(joints)).mean() > 0.6


@example(n_frames=900, start=151, n_known=400)
@example(n_frames=900, start=199, n_known=400)
@given(st.integers(1, 1500), st.integers(0, 1500), st.integers(0, 400))
def test_windows_that_disagree_join_smoothly_and_keep_what_is_known(n_frames, start, n_known):
    poses = torch.full((1, windows.padded_length(n_frames), 30), torch.nan)
    poses[:, start : start + n_known] = 0.5
    made = []

    def make(starts, given):
        made.extend(starts.tolist())
        level = (starts / 120 % 2)[:, None, None].expand_as(given)
        return joined(level, given.nan_to_num(), given.isfinite(), easings_for(given.isfinite()))

    filled = windows.fill(poses, make)
    assert filled.isfinite().all()
    assert (filled[:, start : start + n_known] == 0.5).all()
    assert len(made) == len(set(made)) <= 1 + n_frames / 120
    assert filled.diff(dim=1).abs().max() < 0.15


def test_the_dial_runs_from_independent_to_identical(model, music):
    apart = [
        distance(*model.dance(music, posture.blank(20 * FPS, 2), unison=unison).swapaxes(0, 1))
        for unison in (0, 0.5, 0.9, 1)
    ]
    assert apart == sorted(apart, reverse=True)
    assert apart[-1] < 1e-5 < 0.02 < apart[0]


@pytest.mark.parametrize("turn", [np.asarray, mirrored])
def test_a_partner_goes_on_as_their_first_second_began(model, held_out, turn):
    lead = held_out[0].clips[0].poses[: 4 * FPS, 0]
    known = np.stack([lead, posture.moved(turn(lead), 3)], 1)
    known[FPS:, 1] = np.nan
    partner = model.dance(held_out[0].music, known)[:, 1]
    other = mirrored(turn(lead))
    assert distance(partner, turn(lead)) < distance(partner, other) / 2


def test_the_chorus_returns_beat_for_beat(model, music):
    music = replace(music, features=music.features.round())  # the chords without their noise
    (found,) = chorus_returns(music)
    lags_s = (np.arange(found.frames.start, found.frames.stop) - found.source) / FPS
    np.testing.assert_allclose(lags_s, 40 * 60 / 117, atol=0.01)  # ten bars
    assert len(found.source) > 0.9 * (music.chorus > 0).sum() / 2
    hooked, free = (model.dance(music, hook=hook) for hook in (True, False))
    for dancer in range(2):
        earlier = found.source.round().astype(int)
        same, other = (
            distance(one[found.frames, dancer], one[earlier, dancer]) for one in (hooked, free)
        )
        assert same < min(0.03, other / 2)
    assert not chorus_returns(recording(9, 117, "VCV").music)


@pytest.mark.parametrize("layout", ["landscape", "portrait"])
@pytest.mark.parametrize("n_dancers", [1, 2, 3, 6, 13])
def test_dancers_keep_their_places_and_out_of_each_other(held_out, n_dancers, layout):
    poses = held_out[0].clips[0].poses[:, :1].repeat(n_dancers, 1)
    swing = 1.5 * np.sin(np.arange(len(poses))[:, None] / 15 + 2 * np.arange(n_dancers))
    poses = posture.moved(poses, swing + 2.5 * np.arange(n_dancers))
    joints = in_formation(poses, layout)
    np.testing.assert_allclose(joints[:, 0], posture.decode(poses[:, 0]), atol=1e-4)
    across, down = np.moveaxis(
        abs(joints[:, :, None, MID_HIP] - joints[:, None, :, MID_HIP]), -1, 0
    )
    is_clear = (across > 0.55 * MIN_GAP) | (down.mean(0) > 0.4) | np.eye(n_dancers, dtype=bool)
    assert is_clear.all()
    early, late = (half[..., MID_HIP, :].mean(0) for half in np.array_split(joints, 2))
    np.testing.assert_allclose(early, late, atol=0.4)


@pytest.mark.parametrize(
    ("options", "part"),
    [
        ({"redo": "0:04-0:08"}, np.s_[4 * FPS : 8 * FPS]),
        ({"redo": "9-"}, np.s_[9 * FPS :]),
        ({"redo_dancer": 0}, np.s_[:, 0]),
        ({"redo_dancer": 2, "redo": "2-5"}, np.s_[2 * FPS : 5 * FPS, 2]),
        ({"redo_body": "upper"}, np.s_[:, :, UPPER_BODY]),
        ({"redo_body": "lower", "redo": "3-9"}, np.s_[3 * FPS : 9 * FPS, :, LOWER_BODY]),
    ],
)
def test_an_edit_redoes_its_part_smoothly_and_keeps_the_rest_exactly(
    model, music, trio, options, part
):
    joints = edited(model, music, trio, DanceSettings(edit="x", seed=5, **options)).joints
    expected = np.zeros(joints.shape[:3], bool)
    expected[part] = True
    np.testing.assert_array_equal((joints != trio.joints).any(-1), expected)
    assert acceleration(joints).max() < 1.5 * acceleration(trio.joints).max()
    np.testing.assert_allclose(
        *(one[..., MID_HIP, :].mean(0) for one in (joints, trio.joints)), atol=30
    )


def test_an_edit_of_real_footage_heeds_cuts_absences_and_hidden_limbs(model, music, trio):
    joints = trio.joints.copy()
    joints[5 * FPS :] = joints[5 * FPS :] * 0.6 + np.float32([900, 0])
    joints[2 * FPS :, 2] = joints[9 * FPS : 11 * FPS, 0, R_WRIST] = np.nan
    settings = DanceSettings(edit="x", redo="5-10", seed=5)
    after = edited(model, music, Dance(joints, trio.confidence), settings).joints
    assert np.isnan(after[2 * FPS :, 2]).all()
    assert abs(after - joints)[:, :2, MID_HIP].max() < 40
    speed = np.nanmax(abs(np.diff(after[5 * FPS :, 0], axis=0)), (1, 2))
    assert speed[5 * FPS - 1] < 1.2 * np.delete(speed, 5 * FPS - 1).max()


def test_a_partner_in_full_unison_still_joins_what_is_kept(model, music, trio):
    settings = DanceSettings(edit="x", redo="5-10", redo_dancer=1, unison=1)
    joints = trio.joints.copy()
    joints[:, 1, R_WRIST] -= 60
    after = edited(model, music, Dance(joints, trio.confidence), settings).joints
    assert abs(np.diff(after, axis=0)).max() < 30


def test_it_leaves_a_given_pose_without_a_jump(model, music, recordings):
    known = posture.blank(5 * FPS, 1)
    known[0] = recordings[0].clips[0].poses[-70, 0]
    speed = metrics.joint_speed(posture.decode(model.dance(music, known)[:, 0]))
    assert speed[0] <= speed[1:].max()


def test_a_model_of_solos_dances_a_group_in_unison(recordings, music):
    clip = recordings[0].clips[0]
    solo = replace(clip, poses=clip.poses[:, :1], observed=clip.observed[:, :1])
    model = trained("flow", [replace(recordings[0], clips=[solo])], steps=2, batch_size=2)
    poses = model.dance(music, posture.blank(60, 3))
    assert distance(poses[:, 0], poses[:, 2]) < 1e-5
