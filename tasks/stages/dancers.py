"""The stages from a video or keypoints file to its refined motion."""

from collections.abc import Sequence

from syncdance.storage.artifacts import Artifact, InputFile
from syncdance.tasks.dataset.corrections import Correction, correct_motion
from syncdance.tasks.motion import tracking
from syncdance.tasks.motion.observations import Frames, Observations, Poses
from syncdance.tasks.motion.staging import Motion, stage_motion
from syncdance.tasks.pose.settings import PoseModel
from syncdance.tasks.sources.keypoints import observe_whole
from syncdance.tasks.sources.npz import open_npz
from syncdance.tasks.sources.openpose_json import open_openpose
from syncdance.tasks.stages.steps import stage
from syncdance.tasks.video.observe import observe_video
from syncdance.tasks.video.probe import probe


@stage("poses", version=2)
def detect_poses(out: Artifact, video: InputFile, network: PoseModel) -> None:
    with video.local() as path:
        _write(out, observe_video(probe(path), network))


@stage("poses", version=2)
def import_npz(out: Artifact, file: InputFile) -> None:
    with file.local() as path:
        _write(out, observe_whole(open_npz(path)))


@stage("poses", version=2)
def import_openpose(out: Artifact, folder: InputFile, fps: float) -> None:
    with folder.local() as path:
        _write(out, observe_whole(open_openpose(path, fps)))


@stage("tracks", version=1)
def track_people(out: Artifact, poses: Artifact) -> None:
    out.write(tracking.track_people(read_observations(poses)))


@stage("motion", version=1)
def refine_motion(out: Artifact, poses: Artifact, tracks: Artifact) -> None:
    observations = read_observations(poses)
    motion, given_leads = stage_motion(observations, tracks.read()["track"])
    n_frames, width, height = len(observations.frames), observations.width, observations.height
    del observations  # hundreds of megabytes for a long video, and writing is the peak
    out.write(vars(motion), n_frames=n_frames, given_leads=given_leads, width=width, height=height)


@stage("motion", version=2)
def apply_corrections(out: Artifact, motion: Artifact, corrections: Sequence[Correction]) -> None:
    notes = motion.notes()
    for correction in corrections:
        correction.check_within(notes["n_frames"])
    leads = [correction.track for correction in corrections if correction.action == "lead"]
    corrected = correct_motion(Motion(**motion.read()), corrections)
    out.write(vars(corrected), **{**notes, "given_leads": leads or notes["given_leads"]})


def read_observations(poses: Artifact) -> Observations:
    frames = Frames(**poses.sibling("frames").read())
    return Observations(frames, Poses(**poses.read()), **poses.notes())


def _write(poses: Artifact, observations: Observations) -> None:
    # The poses go last: they are what marks the stage as done.
    poses.sibling("frames").write(vars(observations.frames))
    poses.write(vars(observations.poses), width=observations.width, height=observations.height)
