"""Stored artifacts as the objects that `models` works with."""

import io
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import soundfile

from syncdance.clock import FPS, HOP
from syncdance.models import posture
from syncdance.models.generator import Generator
from syncdance.models.recordings import Clip, Hearing, Music, Recording
from syncdance.models.registry import rebuild
from syncdance.storage.artifacts import Artifact
from syncdance.storage.datasets import Row, StoredDataset
from syncdance.storage.models import StoredModel
from syncdance.tasks.dataset.clips import SOLO
from syncdance.tasks.motion.staging import Motion


def load_music(artifact: Callable[[str], Artifact], hearing: Hearing | None = "features") -> Music:
    """From a song's `artifact` of each kind. Without `hearing`, only its beats and chorus."""
    columns, seconds = artifact("music").read(["features", "beat_s"]), artifact("chorus").read()
    beats_s = columns["beat_s"][np.isfinite(columns["beat_s"])]
    # Between the middles of the seconds, so that the highest frames gather round the peaks.
    times_s = np.arange(len(columns["beat_s"])) / FPS
    score = np.interp(times_s, np.arange(len(seconds["score"])) + 0.5, seconds["score"])
    chorus = (score * seconds["is_chorus"][times_s.astype(int)]).astype(np.float32)
    # Half precision holds the paper's 15.8 hours in 1.5 GB.
    music = Music.of(columns["features"].astype(np.float16), beats_s, chorus)
    if hearing == "features":
        return music
    samples = np.zeros((len(music), HOP if hearing else 0), np.int16)
    if hearing:
        sound = io.BytesIO(artifact("audio").read_bytes())
        soundfile.read(sound, dtype="int16", out=samples.reshape(-1))
    return replace(music, features=samples)


def clip_joints(motion: Motion, source: Row, clip: Row) -> tuple[np.ndarray, np.ndarray]:
    """A clip's unstretched joints [frames, dancers, 15, 2], and which were observed."""
    tracks = [track for track in (clip["lead"], clip["partner"]) if track != SOLO]
    rows = [motion.rows_of(track, clip["start_frame"], clip["n_frames"]) for track in tracks]
    joints = np.stack([motion.stage[own] for own in rows], 1) / np.array(
        [source["stretch"], 1], np.float32
    )
    return joints, np.stack([motion.observed[own] for own in rows], 1)


def load_recordings(
    dataset: StoredDataset,
    split: str,
    hearing: Hearing | None = "features",
    most: int | None = None,
) -> list[Recording]:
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
            music = load_music(partial(dataset.artifact, source), hearing)
            recordings.append(
                Recording(source["source"], source["song"], music, clips, source["genre"])
            )
    return recordings


def load_model(stored: StoredModel) -> Generator:
    """On the CPU. Whoever moves it to a GPU must wait for their turn there."""
    return rebuild(stored.manifest["kind"], stored.manifest["architecture"], stored.weights())
