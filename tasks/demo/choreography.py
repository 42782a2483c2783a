"""Dances that follow a synthetic song by rule: a move for each chord, a pose on each beat."""

import numpy as np

from syncdance.clock import FPS, to_frames
from syncdance.tasks.demo.puppet import Stance, pose_puppet
from syncdance.tasks.demo.songs import BEATS_PER_BAR, Song

SPACING = 3.0  # torsos between neighbours
_JUMP = 0.35


def _arms(right: tuple[float, float], left: tuple[float, float], **others: float) -> Stance:
    return Stance(
        right_arm=right[0], right_forearm=right[1], left_arm=left[0], left_forearm=left[1], **others
    )


def _both_sides(first: Stance, second: Stance) -> tuple[Stance, ...]:
    return first, second, first.other_side(), second.other_side()


_ON_HIP, _DOWN, _OUT, _UP, _FLEXED = (45, -35), (15, 10), (88, 92), (150, 165), (85, 170)
_WIDE = {"right_step": 0.55, "left_step": 0.55}
_VERSE_MOVES = (
    _both_sides(
        _arms(_OUT, _ON_HIP, sway=-0.3, lean=-6, right_step=0.7),
        _arms(_ON_HIP, _ON_HIP, crouch=0.2),
    ),
    _both_sides(_arms(_FLEXED, _DOWN, sway=-0.2, lean=8), _arms(_DOWN, _DOWN, crouch=0.22)),
    _both_sides(
        _arms((60, 120), (30, 60), sway=0.15, right_lift=0.45),
        _arms((30, 40), (30, 40), crouch=0.15),
    ),
    _both_sides(
        _arms((70, 20), (40, 100), sway=-0.35, lean=10, crouch=0.15, **_WIDE),
        _arms((50, 70), (50, 70), crouch=0.25, **_WIDE),
    ),
)
_CHORUS_MOVES = (
    _both_sides(
        _arms(_UP, _ON_HIP, sway=-0.3, lean=-10, **_WIDE),
        _arms(_FLEXED, _FLEXED, crouch=0.35, **_WIDE),
    ),
    _both_sides(_arms(_UP, _UP, sway=-0.25, lean=12), _arms(_OUT, _OUT, crouch=0.3)),
    _both_sides(
        _arms((130, 135), (50, 45), sway=0.2, lean=10, right_step=0.9, right_lift=0.4),
        _arms(_FLEXED, _FLEXED, crouch=0.25),
    ),
    _both_sides(_arms(_UP, _UP, crouch=0.12, **_WIDE), _arms((35, 45), (35, 45), crouch=0.35)),
)
_JUMPING_MOVE = _CHORUS_MOVES[3]


def choreograph(song: Song, n_dancers: int) -> np.ndarray:
    """Joints [frames, dancers, 15, 2] in torsos, lead first.

    The others mirror the lead through the verses and join them in unison for the chorus.
    """
    beats = np.arange(to_frames(song.duration_s)) / FPS / song.beat_s
    moves = [(_CHORUS_MOVES if bar.is_chorus else _VERSE_MOVES)[bar.chord] for bar in song.bars]
    lead = pose_puppet(_controls(moves, beats))
    answers = [
        move if bar.is_chorus else tuple(stance.other_side() for stance in move)
        for move, bar in zip(moves, song.bars, strict=True)
    ]
    other = pose_puppet(_controls(answers, beats))

    places = np.array([0, 1, -1, 2, -2][:n_dancers]) * SPACING
    dancers = np.stack([lead] + [other] * (n_dancers - 1), 1)
    dancers[..., 0] += (places - places.mean())[:, None]
    return dancers


def _controls(moves: list[tuple[Stance, ...]], beats: np.ndarray) -> np.ndarray:
    """`Stance` values [frames, 12] at `beats` [frames], at rest on every whole beat."""
    stances = np.array([stance for move in moves for stance in move] + [Stance()])
    beat, phase = beats.astype(int), beats % 1
    eased = (phase**2 * (3 - 2 * phase))[:, None]
    controls = (1 - eased) * stances[beat] + eased * stances[beat + 1]
    jumps = np.array([move == _JUMPING_MOVE for move in moves])[beat // BEATS_PER_BAR]
    controls[:, Stance._fields.index("jump")] = (
        _JUMP * np.sin(np.pi * phase) ** 2 * jumps * (beat % 2)
    )
    return controls
