import json
import os
import zipfile
from dataclasses import asdict

import numpy as np
import pytest

from syncdance.errors import UnusableSource
from syncdance.tasks.motion.observations import gathered
from syncdance.tasks.pose.layouts import OUR_JOINTS_IN
from syncdance.tasks.sources.keypoints import observations_of, observe
from syncdance.tasks.sources.local import locate
from syncdance.tasks.sources.npz import open_npz
from syncdance.tasks.sources.openpose_json import open_openpose
from syncdance.tasks.sources.source import Source
from tests.fixtures import dance, ffmpeg

DUET = dance(2)[:60]
SURE = np.concatenate([DUET, np.ones_like(DUET[..., :1])], -1)


def observe_whole(keypoints):
    return gathered(lambda keep: observe(keypoints, keep))


def read(tmp_path, **arrays):
    np.savez(tmp_path / "dance.npz", **{"fps": 30, **arrays})
    return observe_whole(open_npz(tmp_path / "dance.npz")).poses


@pytest.mark.parametrize("n_joints", [15, 17, 18, 25])
def test_every_skeleton_gives_the_same_joints(tmp_path, n_joints):
    places = np.array(OUR_JOINTS_IN[n_joints])
    theirs = np.zeros((60, 2, n_joints, 3))
    theirs[:, :, places[places >= 0]] = SURE[:, :, places >= 0]
    np.testing.assert_allclose(
        read(tmp_path, keypoints=theirs).keypoints, SURE.reshape(-1, 15, 3), atol=0.01
    )


@pytest.mark.parametrize("unseen", [(0, 0), (np.nan, np.nan), (0, 0, 0), (410, 220, 0)])
def test_every_way_of_writing_unseen_is_unseen(tmp_path, unseen):
    keypoints = SURE[..., : len(unseen)].copy()
    keypoints[0, 0, 4] = unseen
    assert np.argwhere(
        np.isnan(read(tmp_path, keypoints=keypoints).keypoints[..., 0])
    ).tolist() == [[0, 4]]


def test_many_absent_people_written_as_minus_one_are_absent(tmp_path):
    keypoints = np.concatenate([DUET, np.full_like(DUET, -1)], 1)
    assert set(read(tmp_path, keypoints=keypoints).slot) == {0, 1}


@pytest.mark.parametrize(("fps", "order"), [(24, "C"), (30, "F"), (240, "C")])
def test_a_file_read_in_blocks_gives_the_same(tmp_path, monkeypatch, fps, order):
    keypoints = np.concatenate([DUET[:40], DUET[40:] + np.float32([0, 900])])
    np.savez_compressed(path := tmp_path / "cut.npz", keypoints=keypoints.copy(order), fps=fps)
    monkeypatch.setattr("syncdance.tasks.sources.npz.BLOCK_POSES", 10)
    whole, in_blocks = observations_of(keypoints, fps, True), observe_whole(open_npz(path))
    assert whole.frames.cut.sum() == 2
    np.testing.assert_equal(asdict(in_blocks), asdict(whole))


def spinning_in_3d():
    flat = (DUET[:1, :1] - (750, 300)) / 1000
    angle = np.arange(60)[:, None, None] / 5
    return np.stack(
        [
            0.5 + flat[..., 0] * np.cos(angle),
            flat[..., 1] + 0 * angle,
            0.5 + flat[..., 0] * np.sin(angle),
        ],
        -1,
    )


@pytest.mark.parametrize(
    ("arrays", "reason"),
    [
        ({"poses": DUET}, "no array named keypoints"),
        ({"keypoints": DUET[:, :, :14]}, r"shape \[60, 2, 14, 2\]"),
        ({"keypoints": DUET, "fps": 0}, "fps is 0"),
        ({"keypoints": DUET, "fps": [30, 30]}, "fps is not one number"),
        ({"keypoints": DUET * (1, -1)}, "upside down"),
        ({"keypoints": SURE * (1, 1, 250)}, "depths"),
        ({"keypoints": spinning_in_3d()}, "depths"),
        ({"keypoints": DUET * np.nan}, "nobody"),
        ({"keypoints": np.array([{"pickled": True}])}, "plain numbers"),
    ],
)
def test_unusable_keypoints_are_rejected_with_the_cause(tmp_path, arrays, reason):
    with pytest.raises(UnusableSource, match=reason):
        read(tmp_path, **arrays)


@pytest.mark.parametrize(
    ("frames", "people", "fps", "reason"),
    [
        (10**12, 2, 30, "longer than 4 hours"),
        (60, 101, 30, "101 people a frame"),
        (14_000, 100, 1, "over 10,000,000 frames × people"),
    ],
)
def test_keypoints_past_a_limit_are_refused_by_their_header(tmp_path, frames, people, fps, reason):
    np.savez(path := tmp_path / "vast.npz", fps=fps)
    header = {"descr": "<f4", "fortran_order": False, "shape": (frames, people, 15, 3)}
    with zipfile.ZipFile(path, "a") as archive, archive.open("keypoints.npy", "w") as file:
        np.lib.format.write_array_header_1_0(file, header)
    with pytest.raises(UnusableSource, match=reason):
        open_npz(path)


def test_huge_files_past_a_limit_are_refused_before_they_are_read_through(workspace, tmp_path):
    ffmpeg("-f", "lavfi", "-i", "color=s=64x64:r=0.001:d=16000", video := tmp_path / "long.mkv")
    os.truncate(video, 10**9)  # sparse
    np.savez(crowd := tmp_path / "crowd.npz", keypoints=np.zeros((1, 101, 15, 2)), fps=30)
    (folder := tmp_path / "take").mkdir()
    (folder / "take_500000_keypoints.json").touch()
    for path, reason in ((video, "4 hours"), (crowd, "101 people"), (folder, "4 hours")):
        with pytest.raises(UnusableSource, match=reason):
            locate(workspace, Source(str(path)), fps=30)
    assert not workspace.machine_folder("digests").exists()


def test_openpose_files_are_placed_by_their_numbers(tmp_path, monkeypatch):
    monkeypatch.setattr("syncdance.tasks.sources.openpose_json.BLOCK_POSES", 100)
    for frame in set(range(12)) - {4}:
        people = [{"pose_keypoints_2d": person.ravel().tolist()} for person in SURE[frame]]
        (tmp_path / f"take_{frame}_keypoints.json").write_text(json.dumps({"people": people}))
    poses = observe_whole(open_openpose(tmp_path, fps=30)).poses
    assert poses.frame[::2].tolist() == [0, 1, 2, 3, 5, 6, 7, 8, 9, 10, 11]
    np.testing.assert_allclose(poses.keypoints[-2:], SURE[11])


def test_real_openpose_output_is_read_at_its_rate(data):
    found = observe_whole(open_openpose(data / "openpose_json/badminton", fps=25))
    assert len(found.frames) == 90
    assert set(np.bincount(found.poses.frame)) <= set(range(8, 13))
