import numpy as np
import pytest

from benchmarks import scenes
from syncdance.clock import FPS
from syncdance.skeleton import MID_HIP, MIRROR, R_KNEE, mirrored
from syncdance.tasks.motion.tracking import track_people
from syncdance.tasks.sources.keypoints import observations_of
from tests.fixtures import TORSO, dance, motion_of


def shares_on_right_track(truth, random):
    scene = scenes.detect(truth, random)
    observations = observations_of(scene.detections, FPS, ordered=True)
    tracks, poses = track_people(observations), observations.poses
    dancers = scene.who[poses.frame, poses.slot]
    return [scenes.share_on_right_track(dancers, tracks[name]) for name in ("box_track", "track")]


def roles(*people):
    motion = motion_of(np.stack(people, 1), ordered=True)
    return [motion.role[rows.start] for rows in motion.tracks().values()]


def moved(joints, scale=1.0, x=0.0, y=0.0):
    """Scaled about the floor under them, then shifted by torsos."""
    spot = np.array([joints[:, MID_HIP, 0].mean(), 700])
    return (joints - spot) * scale + spot + np.array([x, y]) * TORSO


def test_joints_hold_identities_that_boxes_lose():
    random = np.random.default_rng(0)
    boxes, repaired = shares_on_right_track(
        scenes.trading_places(dance(1, "VC")[:, 0], 4, random), random
    )
    assert repaired >= 0.97 > boxes


@pytest.mark.parametrize("take", ["salsa_01", "salsa_07"])
def test_a_real_couple_keeps_its_identities(data, take):
    truth = np.load(data / f"salsa/{take}.npz")["keypoints"][:600] * 0.7
    assert shares_on_right_track(truth, np.random.default_rng(0))[1] >= 0.97


def test_a_dancer_who_vanishes_for_seconds_returns_to_their_track_with_a_gap():
    joints = dance(3, "V")
    joints[100:220, 2] = np.nan
    motion = motion_of(joints)
    gaps = [np.isnan(motion.pixels[rows]).all((1, 2)).sum() for rows in motion.tracks().values()]
    assert sorted(gaps) == [0, 0, 120]


def test_a_swap_in_a_keypoints_file_is_undone():
    joints = dance(2)
    swapped = np.concatenate([joints[:100], joints[100:, ::-1]])
    motion = motion_of(swapped, ordered=True)
    assert [
        np.ptp(motion.pixels[rows, MID_HIP, 0]) < TORSO for rows in motion.tracks().values()
    ] == [True, True]


def test_the_lead_is_the_files_first_person_or_else_the_central_one():
    joints = dance(3)[:, ::-1]
    for ordered, lead in ((True, 0), (False, 2)):
        motion = motion_of(joints, ordered=ordered)
        np.testing.assert_allclose(motion.pixels[motion.tracks()[0]], joints[:, lead], atol=5)


def test_the_files_first_person_leads_even_if_they_come_late():
    joints = dance(2)
    joints[:150, 0] = np.nan
    assert motion_of(joints, ordered=True).frame[0] == 150


def test_keypoints_on_every_second_frame_and_without_a_face_are_a_whole_dancer():
    joints = dance(1)
    joints[1:-1:2] = joints[:, :, 0] = np.nan
    assert np.isfinite(motion_of(joints).pixels).all()


def test_onlookers_insets_and_close_ups_are_not_dancers():
    lead = dance(1)[:, 0]
    onlooker = moved(lead[:1].repeat(len(lead), 0), x=3) + np.random.default_rng(0).normal(
        0, 2, lead.shape
    )
    close_up = moved(lead, x=-3)
    close_up[:, R_KNEE:] = np.nan
    assert roles(lead, onlooker, moved(lead, 0.7, y=-3.8), moved(lead, 0.35, x=5), close_up) == [
        "dancer", "onlooker", "distant or inset", "distant or inset", "partly in view",
    ]  # fmt: skip


def test_a_reflection_stays_out_but_a_mirroring_partner_and_a_back_row_stay_in():
    lead = dance(1, "V")[:, 0]
    mirror_image = mirrored(lead) + np.array([1800, 0])
    assert roles(lead, moved(lead[:, MIRROR], 0.7, 2.5, -0.5)) == ["dancer", "reflection"]
    assert roles(lead, moved(mirror_image, 0.75, 3, -0.5)) == ["dancer", "reflection"]
    assert roles(lead, moved(mirror_image, x=3)) == ["dancer", "dancer"]
    assert roles(lead, moved(lead, 0.7, 2.5, -0.5)) == ["dancer", "dancer"]
