"""The stages in which a source's motion meets its music."""

from collections.abc import Sequence

import numpy as np

from syncdance.clock import FPS, long_runs
from syncdance.storage.artifacts import Artifact, InputFile
from syncdance.tasks.dataset import clips
from syncdance.tasks.dataset.aspect import measure_proportions
from syncdance.tasks.dataset.corrections import Correction
from syncdance.tasks.motion.casting import DANCER
from syncdance.tasks.motion.gaps import MAX_BODY_GAP
from syncdance.tasks.motion.staging import Motion
from syncdance.tasks.render.review import draw_review, pictures_for
from syncdance.tasks.stages.sound import music_offset, read_alignment
from syncdance.tasks.stages.steps import stage
from syncdance.tasks.video.probe import probe

_MAX_OVERHANG_S = 0.5


@stage("clips", version=1)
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

    tracks = Motion(**motion.read())
    columns, lost_s = clips.cut_clips(
        tracks, barred, rule, frozenset(motion.notes()["given_leads"])
    )
    seconds = len(frames) / FPS
    if video:
        with video.local() as path:
            # The file is cut off, or its sound runs on.
            if (stated_s := probe(path).duration_s) > seconds + _MAX_OVERHANG_S:
                seconds, lost_s["no picture"] = stated_s, stated_s - seconds
    dancing = tracks.observed[tracks.role == DANCER]
    out.write(
        columns,
        seconds=seconds,
        lost_s=lost_s,
        music_offset=offset,
        proportions=[
            None if np.isnan(cue) else cue for cue in measure_proportions(tracks).tolist()
        ],
        observed_share=float(dancing.mean()) if dancing.size else 0.0,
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
    picture = draw_review(
        pictures,
        Motion(**motion.read()),
        notes,
        cut.read(),
        music.read(),
        chorus.read(),
        cut.notes()["music_offset"],
    )
    out.write_bytes(picture)
