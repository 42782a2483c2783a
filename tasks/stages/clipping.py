"""The stages in which a source's motion meets its music."""

import itertools
from collections.abc import Sequence

import numpy as np

from syncdance.clock import FPS, long_runs
from syncdance.storage.artifacts import Artifact, InputFile
from syncdance.tasks.dataset import clips
from syncdance.tasks.dataset.aspect import measure_proportions
from syncdance.tasks.dataset.corrections import Correction
from syncdance.tasks.motion.casting import DANCER
from syncdance.tasks.motion.gaps import MAX_BODY_GAP
from syncdance.tasks.motion.parts import StoredMotion
from syncdance.tasks.render.review import draw_review, pictures_for
from syncdance.tasks.stages.sound import music_offset, read_alignment
from syncdance.tasks.stages.steps import stage
from syncdance.tasks.video.probe import probe

_MAX_OVERHANG_S = 0.5
_MAX_POSES = 1_000_000  # that proportions are measured in
_MAX_DRAWN_FRAMES = 20_000


@stage("clips", version=2)
def cut_clips(
    out: Artifact,
    video: InputFile | None,
    poses: Artifact,
    motion: Artifact,
    music: Artifact,
    alignment: Artifact | None,
    excluded: Sequence[Correction],
    rule: clips.ClipRule,
) -> None:
    repeat = poses.sibling("frames").read(["repeat"])["repeat"]
    frames = np.arange(len(repeat))
    for correction in excluded:
        correction.check_within(len(frames))
    barred = {"excluded": np.any([frames < 0, *(one.covers(frames) for one in excluded)], axis=0)}
    offset = 0
    if alignment:
        match = read_alignment(alignment)
        offset = music_offset(match)
        barred["outside the music track"] = (frames < match.start_s * FPS) | (
            frames > match.stop_s * FPS
        )
    is_music = music.read(["is_music"])["is_music"]
    barred["no music"] = ~np.isin(frames + offset, np.flatnonzero(is_music))
    barred["still picture"] = long_runs(repeat, MAX_BODY_GAP)

    tracks = StoredMotion(motion)
    columns, lost_s = clips.cut_clips(
        tracks, barred, rule, frozenset(motion.notes()["given_leads"])
    )
    seconds = len(frames) / FPS
    if video:
        with video.local() as path:
            # The file is cut off, or its sound runs on.
            if (stated_s := probe(path).duration_s) > seconds + _MAX_OVERHANG_S:
                seconds, lost_s["no picture"] = stated_s, stated_s - seconds
    cues = measure_proportions(tracks, every=len(motion.read(["shot"])["shot"]) // _MAX_POSES + 1)
    out.write(
        columns,
        seconds=seconds,
        lost_s=lost_s,
        music_offset=offset,
        proportions=[None if np.isnan(cue) else cue for cue in cues.tolist()],
        observed_share=_observed_share(motion),
    )


@stage("review", version=1)
def picture_for_review(
    out: Artifact,
    video: InputFile | None,
    motion: Artifact,
    music: Artifact,
    chorus: Artifact,
    cut: Artifact,
) -> None:
    notes = motion.notes()
    pictures = pictures_for(video, notes["n_frames"], notes["width"], notes["height"])
    offset = cut.notes()["music_offset"]
    picture = draw_review(
        pictures,
        StoredMotion(motion),
        notes,
        cut.read(),
        music.read(["is_music", "beat_s"]),
        _features_to_draw(music, offset, notes["n_frames"]),
        chorus.read(),
        offset,
    )
    out.write_bytes(picture)


def _observed_share(motion: Artifact) -> float:
    """Of the dancers' joints."""
    n_observed = n_joints = 0
    for part in motion.parts(["role", "observed"]):
        dancing = part["observed"][part["role"] == DANCER]
        n_observed, n_joints = n_observed + int(dancing.sum()), n_joints + dancing.size
    return n_observed / max(n_joints, 1)


def _features_to_draw(music: Artifact, offset: int, n_frames: int) -> np.ndarray:
    """[rows, 437], evenly through the video: every frame of a song, and fewer of a concert."""
    every = n_frames // _MAX_DRAWN_FRAMES + 1
    parts = music.parts(["features"], itertools.count(1000 * every, 1000 * every))
    features = np.concatenate([part["features"][::every].copy() for part in parts])
    return features[
        (np.arange(offset, offset + n_frames, every) // every).clip(max=len(features) - 1)
    ]
