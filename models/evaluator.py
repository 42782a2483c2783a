"""Scoring a generator on held-out recordings, beside the real dancing."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from syncdance.clock import FPS
from syncdance.models import metrics
from syncdance.models.generator import Generator
from syncdance.models.posture import decode, partner_is_left
from syncdance.models.recordings import Clip, Music, Recording
from syncdance.skeleton import mirrored

MIN_WINDOWS, MIN_BEATS = 8, 10
METRICS = ("FID", "FID floor", "DIV", "BAS", "BAS chance", "Speed ÷ real", "Frozen", "Windows")
_FLOOR_DRAWS = 20

Scores = dict[str, float | None]  # None: not enough data


@dataclass(frozen=True)
class Performance:
    """One dancer during one clip."""

    joints: np.ndarray  # [frames, 15, 2]
    beats_s: np.ndarray  # the music's, from the clip's start

    @classmethod
    def of(cls, poses: np.ndarray, music: Music, clip: Clip) -> "Performance":
        beats_s = music.beats_s - clip.start / FPS
        inside = (beats_s >= 0) & (beats_s < len(clip) / FPS)
        return cls(decode(poses.astype(np.float32)), beats_s[inside])


def evaluate(
    model: Generator, test: Sequence[Recording], training: Sequence[Recording]
) -> dict[str, Scores]:
    """Scores for the real dancers, and for the model's in both of the paper's tasks."""
    real_leads, real_partners = (_real(test, dancer) for dancer in range(2))
    leads, partners, followers, frozen = [], [], [], []
    for recording in test:
        music = recording.music
        # The whole song, as users generate it: a model has all of it in which to freeze.
        duet = model.dance(music)
        frozen.append([metrics.is_frozen(dancer) for dancer in decode(duet).swapaxes(0, 1)])
        for clip in recording.clips:
            during = duet[clip.start : clip.start + len(clip)]
            leads.append(Performance.of(during[:, 0], music, clip))
            if clip.is_duet:
                partners.append(Performance.of(during[:, 1], music, clip))
                followers.append(Performance.of(_follow(model, music, clip), music, clip))

    lead_floor, partner_floor = (
        _floor(_real(training, dancer), real)
        for dancer, real in enumerate((real_leads, real_partners))
    )
    lead_frozen, partner_frozen = np.mean(frozen, 0).tolist() if frozen else (None, None)
    return {
        "Real lead": {**_score(real_leads, real_leads), "FID": lead_floor, "FID floor": lead_floor},
        "GDG lead": {**_score(leads, real_leads), "FID floor": lead_floor, "Frozen": lead_frozen},
        "Real partner": {
            **_score(real_partners, real_partners),
            "FID": partner_floor,
            "FID floor": partner_floor,
        },
        "GDG partner": {
            **_score(partners, real_partners),
            "FID floor": partner_floor,
            "Frozen": partner_frozen,
        },
        "SDG partner": {**_score(followers, real_partners), "FID floor": partner_floor},
    }


def _real(recordings: Sequence[Recording], dancer: int) -> list[Performance]:
    return [
        Performance.of(clip.poses[:, dancer], recording.music, clip)
        for recording in recordings
        for clip in recording.clips
        if dancer < clip.poses.shape[1]
    ]


def _follow(model: Generator, music: Music, clip: Clip) -> np.ndarray:
    """The model's partner [frames, 15, 2] for a real lead, on the real partner's side."""
    turn = mirrored if partner_is_left(clip.poses) else np.asarray
    return turn(model.dance(music, lead=turn(clip.poses[:, 0]), start=clip.start)[:, 1])


def _windows(performances: Sequence[Performance]) -> np.ndarray:
    return metrics.window_features([performance.joints for performance in performances])


def _score(performances: Sequence[Performance], real: Sequence[Performance]) -> Scores:
    scores: Scores = dict.fromkeys(METRICS)
    features, real_features = _windows(performances), _windows(real)
    scores["Windows"] = len(features)
    if not performances:
        return scores
    if len(features) >= MIN_WINDOWS:
        scores["FID"] = metrics.fid(features, real_features)
        scores["DIV"] = metrics.diversity(features, real_features)

    aligned, chance = [], []
    for performance in performances:
        rests_s = metrics.motion_beats(performance.joints)
        aligned.append(metrics.beat_alignments(performance.beats_s, rests_s))
        chance.append(metrics.chance_alignment(rests_s, len(performance.joints) / FPS))
    if sum(map(len, aligned)) >= MIN_BEATS:
        scores["BAS"] = float(np.concatenate(aligned).mean())
        scores["BAS chance"] = float(np.average(chance, weights=list(map(len, aligned))))

    speed, real_speed = (
        np.concatenate([metrics.joint_speed(one.joints) for one in group]).mean()
        for group in (performances, real)
    )
    scores["Speed ÷ real"] = float(speed / real_speed)
    scores["Frozen"] = float(np.mean([metrics.is_frozen(one.joints) for one in performances]))
    return scores


def _floor(others: Sequence[Performance], real: Sequence[Performance]) -> float | None:
    """The FID that other real dancing gets with as many windows: mostly the bias of a small set."""
    pool, features = _windows(others), _windows(real)
    if not MIN_WINDOWS <= len(features) <= len(pool):
        return None
    random = np.random.default_rng(0)
    draws = (random.choice(pool, len(features), replace=False) for _ in range(_FLOOR_DRAWS))
    return float(np.median([metrics.fid(draw, features) for draw in draws]))
