"""The dancing that is scored: the real one, trivial baselines, a model's, and anyone's files."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from syncdance.clock import FPS
from syncdance.models.generator import Generator
from syncdance.models.posture import blank, decode, moved, partner_is_left
from syncdance.models.recordings import Clip, Recording
from syncdance.skeleton import mirrored

OPENING_FRAMES = 10 * FPS


@dataclass(frozen=True)
class Performance:
    """One dancer in the place of a real one, during one clip. Poses are [frames, 15, 2]."""

    recording: Recording
    clip: Clip
    poses: np.ndarray
    lead: np.ndarray | None = None  # whom a partner dances with
    opening: np.ndarray | None = None  # the clip's first seconds, danced from the true first pose
    whole: np.ndarray | None = None  # the dance to the whole song, if there is one

    @cached_property
    def joints(self) -> np.ndarray:
        return decode(self.poses)

    @property
    def beats_s(self) -> np.ndarray:
        """The music's, from the clip's start."""
        beats_s = self.recording.music.beats_s - self.clip.start / FPS
        return beats_s[(beats_s >= 0) & (beats_s < len(self.clip) / FPS)]

    @cached_property
    def real(self) -> "Performance":
        if self.lead is None:
            return _as_it_is(self.recording, self.clip, self.clip.poses[:, 0])
        return _as_it_is(self.recording, self.clip, self.clip.poses[:, 1], self.clip.poses[:, 0])


Subjects = dict[str, list[Performance]]


def of_real_dancers(recordings: Sequence[Recording]) -> Subjects:
    clips = [(recording, clip) for recording in recordings for clip in recording.clips]
    return {
        "Real lead": [_as_it_is(one, clip, clip.poses[:, 0]) for one, clip in clips],
        "Real partner": [
            _as_it_is(one, clip, clip.poses[:, 1], clip.poses[:, 0])
            for one, clip in clips
            if clip.is_duet
        ],
    }


def of_baselines(test: Sequence[Recording], training: Sequence[Recording]) -> Subjects:
    """What scores well on some metric without dancing to the music at all."""
    clips = [clip for recording in training for clip in recording.clips]
    shares = np.array([len(clip) * clip.weight for clip in clips])
    spacings = [clip.spacing for clip in clips if clip.is_duet]
    random, real = np.random.default_rng(0), of_real_dancers(test)

    def replayed(n_frames: int) -> np.ndarray:
        poses = clips[random.choice(len(clips), p=shares / shares.sum())].poses[:, 0]
        poses = poses[random.integers(1 + max(0, len(poses) - n_frames)) :][:n_frames]
        # A short one goes back and forth, since a jump to another would count as motion.
        return np.pad(poses, [(0, n_frames - len(poses)), (0, 0), (0, 0)], "reflect")

    def copied(clip: Clip) -> np.ndarray:
        side = -1 if partner_is_left(clip.poses) else 1
        return moved(clip.poses[:, 0], side * float(np.median(spacings or [2.5])))

    leads, partners = real["Real lead"], real["Real partner"]
    return {
        "Still pose": [_instead(one, one.poses[:1].repeat(len(one.clip), 0)) for one in leads],
        "Replayed dance": [_instead(one, replayed(len(one.clip))) for one in leads],
        "Copy the lead": [_instead(one, copied(one.clip)) for one in partners],
    }


def of_whole_songs(test: Sequence[Recording], dances: Mapping[str, np.ndarray]) -> Subjects:
    """`dances` [frames, dancers, 15, 2] by recording, each from its song's start."""
    subjects: Subjects = defaultdict(list, {"GDG lead": []})
    for recording in test:
        dance = dances[recording.name]
        for clip in recording.clips:
            lead, *others = dance[clip.frames].swapaxes(0, 1)
            subjects["GDG lead"].append(Performance(recording, clip, lead, whole=dance[:, 0]))
            if others and clip.is_duet:
                partner = Performance(recording, clip, others[0], lead, whole=dance[:, 1])
                subjects["GDG partner"].append(partner)
    return dict(subjects)


def whole_songs(model: Generator, test: Sequence[Recording]) -> dict[str, np.ndarray]:
    return {one.name: model.dance(one.music, seed=seed) for seed, one in enumerate(test)}


def of_model(model: Generator, test: Sequence[Recording]) -> Subjects:
    """Both of the paper's tasks. Songs are danced whole, so a model has time in which to freeze."""
    subjects = of_whole_songs(test, whole_songs(model, test))
    if "GDG partner" in subjects:
        partners = of_real_dancers(test)["Real partner"]
        subjects["SDG partner"] = [
            replace(one, poses=danced(model, one, len(one.clip), seed=seed)[:, 1])
            for seed, one in enumerate(partners)
        ]
    return {
        name: [replace(one, opening=_opening(model, one, name)) for one in performances]
        for name, performances in subjects.items()
    }


def danced(
    model: Generator,
    like: Performance,
    n_frames: int,
    with_lead: bool = True,
    n_given: int = 0,
    seed: int = 0,
) -> np.ndarray:
    """The start of `like`'s clip [frames, dancers, 15, 2], from its first `n_given` real frames.

    Models put the partner on the right, so a duet that stands the other way is mirrored for them.
    """
    real = like.clip.poses[:n_frames, : 1 if like.lead is None else 2]
    turn = mirrored if like.lead is not None and partner_is_left(like.clip.poses) else np.asarray
    known = blank(*real.shape[:2])
    known[:n_given] = real[:n_given]
    if with_lead:
        known[:, 0] = real[:, 0]
    return turn(model.dance(like.recording.music, turn(known), seed, like.clip.start))


def _opening(model: Generator, like: Performance, subject: str) -> np.ndarray:
    return danced(model, like, OPENING_FRAMES, subject == "SDG partner", n_given=1)[:, -1]


def _as_it_is(
    recording: Recording, clip: Clip, poses: np.ndarray, lead: np.ndarray | None = None
) -> Performance:
    return Performance(recording, clip, poses, lead, opening=poses[:OPENING_FRAMES])


def _instead(real: Performance, poses: np.ndarray) -> Performance:
    return _as_it_is(real.recording, real.clip, poses, real.lead)
