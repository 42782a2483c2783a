"""Stored artifacts as the objects that `models` works with."""

import numpy as np

from syncdance.clock import FPS
from syncdance.models import posture
from syncdance.models.generator import Generator
from syncdance.models.recordings import Clip, Music, Recording
from syncdance.models.registry import choose_device, rebuild
from syncdance.storage.artifacts import Artifact
from syncdance.storage.datasets import Row, StoredDataset
from syncdance.storage.models import StoredModel
from syncdance.tasks.dataset.clips import SOLO
from syncdance.tasks.motion.staging import Motion


def load_music(music: Artifact, chorus: Artifact) -> Music:
    columns, seconds = music.read(["features", "beat_s"]), chorus.read()
    beats_s = columns["beat_s"][np.isfinite(columns["beat_s"])]
    # Between the middles of the seconds, so that the highest frames gather round the peaks.
    times_s = np.arange(len(columns["beat_s"])) / FPS
    score = np.interp(times_s, np.arange(len(seconds["score"])) + 0.5, seconds["score"])
    # Half precision holds the paper's 15.8 hours in 1.5 GB.
    features = columns["features"].astype(np.float16)
    return Music(features, beats_s, score * seconds["is_chorus"][times_s.astype(int)])


def clip_joints(motion: Motion, source: Row, clip: Row) -> tuple[np.ndarray, np.ndarray]:
    """A clip's unstretched joints [frames, dancers, 15, 2], and which were observed."""
    tracks = [track for track in (clip["lead"], clip["partner"]) if track != SOLO]
    rows = [motion.rows_of(track, clip["start_frame"], clip["n_frames"]) for track in tracks]
    joints = np.stack([motion.stage[own] for own in rows], 1) / np.array(
        [source["stretch"], 1], np.float32
    )
    return joints, np.stack([motion.observed[own] for own in rows], 1)


def load_recordings(dataset: StoredDataset, split: str, most: int | None = None) -> list[Recording]:
    clips_of: dict[str, list[Row]] = {}
    for clip in dataset.rows("clips"):
        if clip["split"] == split:
            clips_of.setdefault(clip["source"], []).append(clip)

    recordings: list[Recording] = []
    for source in dataset.rows("sources"):
        if source["source"] in clips_of and len(recordings) != most:
            motion = Motion(**dataset.artifact(source, "motion").read())
            clips = []
            for clip in clips_of[source["source"]]:
                joints, observed = clip_joints(motion, source, clip)
                start = clip["start_frame"] + source["music_offset"]
                clips.append(Clip(start, posture.encode(joints), observed, clip["weight"]))
            music = load_music(
                dataset.artifact(source, "music"), dataset.artifact(source, "chorus")
            )
            recordings.append(Recording(source["source"], music, clips))
    return recordings


def load_model(stored: StoredModel) -> Generator:
    model = rebuild(stored.manifest["kind"], stored.manifest["architecture"], stored.weights())
    return model.to(choose_device())
