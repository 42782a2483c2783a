import cv2
import numpy as np
import pytest

from syncdance.skeleton import MID_HIP
from syncdance.tasks.demo.studio import HEIGHT, WIDTH, Studio
from syncdance.tasks.motion.staging import stage_motion
from syncdance.tasks.motion.tracking import track_people
from syncdance.tasks.pose.choice import SYNTHETIC_FOOTAGE_MARK
from syncdance.tasks.video.encode import write_video
from syncdance.tasks.video.observe import observe_video
from syncdance.tasks.video.probe import probe
from tests.fixtures import ffmpeg


def watch(path):
    observations = observe_video(probe(path), "lightweight")
    return observations, stage_motion(observations, track_people(observations)["track"])[0]


def error_px(motion, joints):
    """Of each row against the nearest true dancer."""
    return np.linalg.norm(motion.pixels[:, None] - joints[motion.frame], axis=-1).mean(-1).min(-1)


def watch_frames(frames, tmp_path):
    write_video(frames, tmp_path / "take.mp4", comment=SYNTHETIC_FOOTAGE_MARK)
    return watch(tmp_path / "take.mp4")


def test_joints_are_found_in_the_videos_own_pixels(duet_video, tmp_path):
    ffmpeg(
        "-i",
        duet_video.path,
        "-t",
        3,
        "-vf",
        "scale=1920:1080",
        "-preset",
        "ultrafast",
        big := tmp_path / "big.mp4",
    )
    observations, motion = watch(big)
    assert (observations.width, observations.height) == (1920, 1080)
    assert len(motion.tracks()) == 2
    assert error_px(motion, 3 * duet_video.joints + 1).mean() < 3 * 2


def test_a_slower_video_does_not_stutter(duet_video, tmp_path):
    times = np.arange(0, 4, 1 / 24) * 30
    flat = duet_video.joints.reshape(len(duet_video.joints), -1)
    slower = np.stack([np.interp(times, np.arange(len(flat)), column) for column in flat.T], 1)
    write_video(
        Studio(0).shoot(slower.reshape(-1, 2, 15, 2)),
        tmp_path / "fast.mp4",
        comment=SYNTHETIC_FOOTAGE_MARK,
    )
    ffmpeg("-r", 24, "-i", tmp_path / "fast.mp4", tmp_path / "film.mp4")
    observations, motion = watch(tmp_path / "film.mp4")
    assert observations.frames.repeat.mean() == pytest.approx(0.2, abs=0.02)
    assert np.percentile(error_px(motion, duet_video.joints), 90) < 2.5


def test_a_pan_and_zoom_is_not_dance_but_a_jump_is(duet_video, tmp_path):
    texture = cv2.resize(
        np.random.default_rng(0).integers(0, 24, (45, 80, 3), np.uint8), (WIDTH, HEIGHT)
    )

    def moving_camera():
        for number, frame in enumerate(Studio(0).shoot(duet_video.joints)):
            zoom, shift = 1.02 + 0.08 * np.sin(number / 25), 45 * np.sin(number / 17)
            view = cv2.getRotationMatrix2D((WIDTH / 2, 0.8 * HEIGHT), 0, zoom) + np.array(
                [[0, 0, shift], [0, 0, 0]]
            )
            yield cv2.warpAffine(
                cv2.add(frame, texture), view, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REFLECT
            )

    _, motion = watch_frames(moving_camera(), tmp_path)
    rows = min(motion.tracks().values(), key=lambda own: motion.pixels[own, MID_HIP, 0].mean())
    true = duet_video.joints[:, 0, MID_HIP] / Studio(0).torso_px
    assert (motion.pixels[rows, MID_HIP] / Studio(0).torso_px - true)[:, 0].std() > 0.4
    assert (motion.stage[rows, MID_HIP] - true).std(0).max() < 0.08
    assert np.ptp(motion.stage[rows, MID_HIP, 1]) == pytest.approx(np.ptp(true[:, 1]), rel=0.25)


def test_cuts_end_tracks_but_flashes_and_insets_do_not(duet_video, tmp_path):
    joints = duet_video.joints
    first = list(Studio(0).shoot(joints[:70]))
    first[20] = cv2.subtract(first[20], (20, 20, 20, 0))
    for frame in first[40:]:
        frame[:70] = 95
    elsewhere, jump_cut = (
        Studio(1).shoot(joints[70:110] + np.array([70, 0])),
        Studio(1).shoot(joints[110:150] - np.array([20, 0])),
    )
    observations, motion = watch_frames([*first, *elsewhere, *jump_cut], tmp_path)
    assert np.flatnonzero(observations.frames.cut).tolist() == [0, 70, 110]
    assert [motion.frame[rows.start] for rows in motion.tracks().values()] == [
        0,
        0,
        70,
        70,
        110,
        110,
    ]


def test_the_real_duo_who_cross_keep_their_identities(data):
    observations, motion = watch(data / "videos/group/black_outfit_duo_crossing.mp4")
    first, second = (motion.pixels[rows, MID_HIP, 0] for rows in motion.tracks().values())
    assert len(first) == len(second) == len(observations.frames)
    assert np.sign(first - second)[0] == -np.sign(first - second)[-1]
    assert abs(np.diff([first, second])).max() < 10
