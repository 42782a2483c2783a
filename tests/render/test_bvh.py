import bvhio
import numpy as np
import pytest

from syncdance.skeleton import ANKLES, JOINTS, L_ELBOW, L_SHOULDER, L_WRIST, MID_HIP
from syncdance.tasks.render.bvh import ANKLE_M, TORSO_M
from tests import fixtures
from tests.render.material import dance_of, in_rows, with_gaps

NAMES = (
    "Head", "Neck", "RightArm", "RightForeArm", "RightHand", "LeftArm", "LeftForeArm", "LeftHand",
    "Hips", "RightUpLeg", "RightLeg", "RightFoot", "LeftUpLeg", "LeftLeg", "LeftFoot",
)  # fmt: skip


def _played(path, frames):
    """World positions [frames, 15, 3], by bvhio's kinematics."""
    root = bvhio.readAsHierarchy(str(path))
    nodes = {node.Name: node for node, *_ in root.layout()}
    poses = []
    for frame in frames:
        root.loadPose(frame)
        poses.append([list(nodes[name].PositionWorld) for name in NAMES])
    return np.array(poses)


def _shape(joints):
    """About the mid-hip, in units of its own spread."""
    about = joints - joints[:, [MID_HIP]]
    return about / about.std((1, 2), keepdims=True)


def test_the_file_plays_the_dance_even_with_a_limb_toward_the_camera(export):
    joints = in_rows(1).joints
    arm = joints[20:40, 0, [L_ELBOW, L_WRIST]] - joints[20:40, 0, [L_SHOULDER]]
    joints[20:40, 0, [L_ELBOW, L_WRIST]] -= 0.8 * arm
    (path,) = export("solo.bvh", dance_of(joints), fps=10)
    motion = bvhio.readAsBvh(str(path))
    assert (motion.FrameCount, motion.FrameTime) == (20, pytest.approx(0.1))
    played = _played(path, range(20))
    np.testing.assert_allclose(played[..., 2], 0, atol=1e-5)
    np.testing.assert_allclose(_shape(played[..., :2] * (1, -1)), _shape(joints[::3, 0]), atol=2e-3)


def test_the_rest_pose_is_a_t_of_human_height(export):
    (path,) = export("solo.bvh", in_rows(1), fps=1)
    root = bvhio.readAsHierarchy(str(path)).loadRestPose()
    rest = {node.Name: node.PositionWorld for node, *_ in root.layout()}
    assert rest["LeftHand"].y == pytest.approx(rest["Neck"].y, abs=1e-3)
    assert rest["LeftHand"].x == pytest.approx(-rest["RightHand"].x, abs=1e-3)
    assert rest["LeftHand"].x > 0.6
    assert rest["LeftFoot"].x == pytest.approx(rest["LeftUpLeg"].x, abs=1e-3)
    assert 1.4 < rest["Head"].y - rest["LeftFoot"].y < 1.6


def test_the_root_travels_and_jumps_and_the_feet_come_back_to_the_floor(export):
    joints = np.repeat(fixtures.dance(1)[:1], 90, 0)
    joints[..., 0] += np.linspace(0, 4 * fixtures.TORSO, 90)[:, None, None]
    joints[40:51, ..., 1] -= np.sin(np.linspace(0, np.pi, 11))[:, None, None] * fixtures.TORSO / 2
    (path,) = export("solo.bvh", dance_of(joints))
    played = _played(path, [0, 20, 45, 70, 89])
    assert np.ptp(played[:, MID_HIP, 0]) == pytest.approx(4 * TORSO_M, rel=0.06)
    soles = played[:, ANKLES, 1].min(-1) - ANKLE_M
    np.testing.assert_allclose(soles, [0, 0, TORSO_M / 2, 0, 0], atol=0.015)


def test_back_rows_are_as_tall_and_further_away(export):
    files = export("team.bvh", in_rows(13), fps=1)
    assert [file.name for file in files] == ["team.bvh"] + [
        f"team.dancer{dancer}.bvh" for dancer in range(1, 13)
    ]
    poses = np.concatenate([_played(file, [0]) for file in files])
    np.testing.assert_allclose(poses[..., 1] - poses[0, :, 1], 0, atol=0.01)
    x, _, z = poses[:, MID_HIP].T
    np.testing.assert_allclose(np.diff(x)[[0, 3, 5, 8, 10]], 3 * TORSO_M, rtol=0.06)
    assert z[4] == pytest.approx(0, abs=1e-3)
    assert z[10] + 0.5 < z[5] < -0.5


def test_gaps_are_bridged(export):
    joints = with_gaps(in_rows(2)).joints
    joints[:, 1, JOINTS.index("mid_hip") :] = np.nan
    for path in export("duet.bvh", dance_of(joints), fps=6):
        played = _played(path, range(12))
        assert (played[..., 1] > ANKLE_M - 1e-3).all()
        assert (np.ptp(played[..., 1], 1) > 1.1).all()
        assert (abs(played - played[:, [MID_HIP]]) < 1.3).all()
