"""A source that is worked on in parts gives what it gives whole, but for the cuts between them."""

import numpy as np
import pytest

from syncdance.clock import FPS
from syncdance.music_layout import CHROMA
from syncdance.storage.workspace import Workspace
from syncdance.tasks.dataset.corrections import Correction
from syncdance.tasks.dataset.settings import DatasetSettings
from syncdance.tasks.motion.observations import Poses
from syncdance.tasks.sources.local import locate
from syncdance.tasks.sources.source import Source
from syncdance.tasks.stages.plan import plan_source
from syncdance.tasks.stages.sound import read_audio
from syncdance.tasks.stages.steps import complete
from syncdance.tasks.video.pose_log import PoseLog
from tests.fixtures import TORSO, dance, keypoints_source, tune

DUET = dance(2, "V")


@pytest.fixture
def built(tmp_path):
    def build(home, joints, samples=None, corrections=()):
        workspace = Workspace(str(tmp_path / home))
        source = Source(str(keypoints_source(tmp_path / "take.npz", joints, samples)))
        settings = DatasetSettings(detector="repetition")
        plan = plan_source(workspace, locate(workspace, source, FPS), corrections, settings, FPS)
        complete(plan.steps)
        return plan

    return build


def test_whole_shots_in_parts_give_the_same(built, monkeypatch):
    joints = DUET.copy()
    joints[120:240, ..., 1] += 5 * TORSO
    corrections = [Correction("swap", 2, 3, start_s=6), Correction("exclude", 5)]
    whole = built("whole", joints, corrections=corrections)
    monkeypatch.setattr("syncdance.tasks.motion.parts.PART_ROWS", 250)
    monkeypatch.setattr("syncdance.storage.tables._BATCH_ROWS", 70)
    monkeypatch.setattr("syncdance.storage.chunks._CHUNK", 1000)
    in_parts = built("parts", joints, corrections=corrections)
    assert set(whole["motion"].read()["shot"]) == {0, 1, 2}
    for kind in ("tracks", "motion", "clips"):
        np.testing.assert_equal(in_parts[kind].read(), whole[kind].read())
        assert in_parts[kind].notes() == whole[kind].notes()
    assert in_parts["review"].read_bytes() == whole["review"].read_bytes()


def test_a_shot_too_large_for_a_part_is_cut_and_loses_nothing(built, monkeypatch):
    monkeypatch.setattr("syncdance.tasks.motion.parts.PART_ROWS", 300)
    plan = built("parts", DUET)
    motion, clips = plan["motion"].read(), plan["clips"].read()
    truth = DUET[motion["frame"], motion["track"] % 2]
    np.testing.assert_allclose(motion["pixels"], truth, atol=0.03 * TORSO)
    assert clips["n_frames"].tolist() == [120, 120, 120]
    assert clips["lead"].tolist() == [0, 2, 4]


def test_a_sound_in_pieces_gives_the_same(built, monkeypatch):
    samples = tune(0, 36) * np.linspace(1, 0.2, len(tune(0, 36)))
    whole = built("whole", DUET[:100], samples)
    monkeypatch.setattr("syncdance.tasks.music.pieces._MAX_FRAMES", 20 * FPS)
    in_pieces = built("pieces", DUET[:100], samples)
    np.testing.assert_allclose(
        read_audio(in_pieces["audio"]), read_audio(whole["audio"]), atol=5e-3
    )
    ours, theirs = (plan["music"].read() for plan in (in_pieces, whole))
    np.testing.assert_allclose(ours["beat_s"], theirs["beat_s"])
    # Each piece has its own tuning, and the first MFCC is the loudness.
    ours, theirs = (np.delete(one["features"], np.r_[0, CHROMA], 1) for one in (ours, theirs))
    assert abs(ours - theirs).mean() < 0.01


def test_a_videos_poses_are_passed_on_in_blocks_with_their_repeats(monkeypatch):
    monkeypatch.setattr("syncdance.tasks.video.pose_log._BLOCK_FRAMES", 2)
    parts: list[Poses] = []
    log = PoseLog(parts.append)
    for frame, n_people in ((0, 2), (1, 0), (2, 1), (5, 2)):
        log.add(frame, np.full((n_people, 15, 3), frame, float), np.zeros((n_people, 2, 3)))
    log.flush(stop=6)
    assert [part.frame.tolist() for part in parts] == [[0, 0], [2, 3], [4, 5, 5]]
    assert np.concatenate([part.keypoints[:, 0, 0] for part in parts]).tolist() == [
        0,
        0,
        2,
        2,
        2,
        5,
        5,
    ]
    assert np.hstack(log.moves).shape == (3, 4)
