"""The stages from a video or keypoints file to its refined motion."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from syncdance.errors import UnusableSource
from syncdance.storage.artifacts import Artifact, InputFile
from syncdance.tasks.dataset.corrections import Correction, check_tracks, correct_motion
from syncdance.tasks.gpu import gpu_turn
from syncdance.tasks.motion import tracking
from syncdance.tasks.motion.observations import Observer
from syncdance.tasks.motion.parts import StoredMotion, observations_in_parts
from syncdance.tasks.motion.staging import stage_motion
from syncdance.tasks.pose.choice import pose_device
from syncdance.tasks.pose.settings import PoseModel
from syncdance.tasks.sources.keypoints import observe
from syncdance.tasks.sources.npz import open_npz
from syncdance.tasks.sources.openpose_json import open_openpose
from syncdance.tasks.stages.steps import stage
from syncdance.tasks.video.observe import watch_video
from syncdance.tasks.video.probe import probe


@stage("poses", version=3)
def detect_poses(out: Artifact, video: InputFile, network: PoseModel) -> None:
    with video.local() as path, gpu_turn(pose_device()):
        _write(out, partial(watch_video, probe(path), network))


@stage("poses", version=2)
def import_npz(out: Artifact, file: InputFile) -> None:
    with file.local() as path:
        _write(out, partial(observe, open_npz(path)))


@stage("poses", version=2)
def import_openpose(out: Artifact, folder: InputFile, fps: float) -> None:
    with folder.local() as path:
        _write(out, partial(observe, open_openpose(path, fps)))


@stage("tracks", version=2)
def track_people(out: Artifact, poses: Artifact) -> None:
    used = {"box_track": 0, "track": 0}
    with out.writing() as table:
        for part in observations_in_parts(poses):
            columns = tracking.track_people(part)
            for name, numbers in columns.items():
                numbers[numbers >= 0] += used[name]
                used[name] = max(used[name], numbers.max() + 1)
            table.add(columns)
        if not used["track"]:
            raise UnusableSource("nobody is in view")


@stage("motion", version=2)
def refine_motion(out: Artifact, poses: Artifact, tracks: Artifact) -> None:
    left, n_tracks = tracks.read(["track"])["track"], 0
    given_leads: list[int] = []
    with out.writing() as table:
        for part in observations_in_parts(poses):
            track_of_pose, left = np.split(left, [len(part.poses.frame)])
            if track_of_pose.max() >= 0:
                motion, leads = stage_motion(part, track_of_pose, first_track=n_tracks)
                table.add(vars(motion))
                n_tracks, given_leads = int(motion.track[-1]) + 1, given_leads + leads
                del motion  # before the next is made
        table.notes.update(poses.notes(), n_frames=len(part.frames), given_leads=given_leads)


@stage("motion", version=2)
def apply_corrections(out: Artifact, motion: Artifact, corrections: Sequence[Correction]) -> None:
    notes, numbers = motion.notes(), motion.read(["track", "shot"])
    for correction in corrections:
        correction.check_within(notes["n_frames"])
        check_tracks(correction, numbers["track"], numbers["shot"])
    leads = [correction.track for correction in corrections if correction.action == "lead"]
    with out.writing() as table:
        for part in StoredMotion(motion):
            own = [one for one in corrections if one.track in part.tracks()]
            table.add(vars(correct_motion(part, own)))
        table.notes.update(notes, given_leads=leads or notes["given_leads"])


def _write(poses: Artifact, observer: Observer) -> None:
    # The poses appear last: they are what marks the stage as done.
    with poses.writing() as table:
        frames, width, height = observer(lambda part: table.add(vars(part)))
        table.notes.update(width=width, height=height)
        poses.sibling("frames").write(vars(frames))
