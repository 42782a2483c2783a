"""Every metric of one subject's performances, with its bootstrap draws."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from syncdance.clock import FPS
from syncdance.models.evaluation import metrics
from syncdance.models.evaluation.bootstrap import Bootstrap, Draws, Samples, no_draws
from syncdance.models.evaluation.copying import Repertoire
from syncdance.models.evaluation.performances import Performance
from syncdance.models.posture import decode, partner_is_left
from syncdance.skeleton import mirrored

MIN_WINDOWS, _MIN_BEATS, _MIN_FRAMES = 8, 10, 5 * FPS

# A performance's samples: the frame of its clip at which each stands, and their values.
Measure = Callable[[Performance], tuple[Sequence[float] | np.ndarray, Sequence | np.ndarray]]


class Scorer:
    def __init__(self, performances: Sequence[Performance], bootstrap: Bootstrap) -> None:
        self._performances, self._bootstrap = performances, bootstrap

    @cached_property
    def real(self) -> "Scorer":
        return Scorer([one.real for one in self._performances], self._bootstrap)

    @cached_property
    def kinetic(self) -> Samples:
        return self._samples(kinetic_windows)

    @cached_property
    def paired(self) -> Samples:
        return self._samples(pair_windows)

    def every_metric(self, repertoire: Repertoire) -> dict[str, Draws]:
        aligned, chance = self._mean(_alignments, _MIN_BEATS), self._mean(_chance, _MIN_FRAMES)
        scores = {
            "FID": self.fid(),
            "DIV": self._diversity(),
            "BAS": aligned,
            "BAS by chance": chance,
            "BAS over chance": aligned - chance,
            **self.yaltas_metrics(),
            "Distance to real": self._by_frame(
                lambda one: metrics.pose_distance(one.joints, one.real.joints)
            ),
            "Frozen": self.frozen(),
            "Speed ÷ real": self._over_real(metrics.joint_speed),
            "Jitter ÷ real": self.jitter(),
            "Bone error": self._bone_error(),
            "Foot sliding": self._by_frame(lambda one: metrics.foot_sliding(one.joints)),
            "Longest copy": self._longest_copy(repertoire),
            "Section likeness": self._mean(_section_likeness),
        }
        if any(one.lead is not None for one in self._performances):
            scores["Pair FID"] = self._distance(self.paired, self.real.paired)
            scores["Beat echo"] = self._mean(_echoes, _MIN_BEATS)
        return scores

    def yaltas_metrics(self) -> dict[str, Draws]:
        return {
            "SMAPE": self._by_frame(_smape),
            "Beat F-score": self._mean(_beat_hits, 2 * _MIN_BEATS),
        }

    def fid(self) -> Draws:
        return self._distance(self.kinetic, self.real.kinetic)

    def frozen(self) -> Draws:
        """A dance to a whole song counts once, however many clips the song has."""
        dances = {
            id(one) if one.whole is None else (one.recording.name, one.lead is None): one
            for one in self._performances
        }
        return Scorer(list(dances.values()), self._bootstrap)._mean(_frozen)

    def jitter(self) -> Draws:
        return self._over_real(metrics.jerk)

    def _diversity(self) -> Draws:
        made, real = self.kinetic, self.real.kinetic
        return self._bootstrap.each(
            lambda drawn: metrics.diversity(made.values[drawn], real.values), made, MIN_WINDOWS
        )

    def _bone_error(self) -> Draws:
        if not len(self.kinetic):
            return no_draws()
        return metrics.bone_error(self._mean(_bones), self.real._mean(_bones))

    def _longest_copy(self, repertoire: Repertoire) -> Draws:
        copies_s = repertoire.longest_copies_s([one.poses for one in self._performances])
        clips = self._samples(lambda _: ([0], [0]))
        return self._bootstrap.each(lambda drawn: copies_s[drawn].max(), clips, 1)

    def _distance(self, made: Samples, real: Samples) -> Draws:
        return self._bootstrap.each(
            lambda drawn: metrics.fid(made.values[drawn], real.values[drawn]), made, MIN_WINDOWS
        )

    def _over_real(self, metric: Callable[[np.ndarray], np.ndarray]) -> Draws:
        made, real = (side._by_frame(lambda one: metric(one.joints)) for side in (self, self.real))
        return made / np.where(real > 0, real, np.nan)

    def _by_frame(self, metric: Callable[[Performance], np.ndarray]) -> Draws:
        def measure(one: Performance) -> tuple[np.ndarray, np.ndarray]:
            values = metric(one)
            frames = np.flatnonzero(np.isfinite(values))
            return frames, values[frames]

        return self._mean(measure, _MIN_FRAMES)

    def _mean(self, measure: Measure, least: int = 1) -> Draws:
        return self._bootstrap.mean(self._samples(measure), least)

    def _samples(self, measure: Measure) -> Samples:
        units, values = [np.zeros(0, int)], []
        for one in self._performances:
            frames, measured = measure(one)
            if len(frames):
                units.append(
                    self._bootstrap.units(one.recording, one.clip.start + np.array(frames))
                )
                values.append(np.asarray(measured, float))
        return Samples(np.concatenate(units), np.concatenate(values or [np.zeros(0)]))


def kinetic_windows(one: Performance) -> tuple[list[float], list[np.ndarray]]:
    return _in_windows(one, lambda part: metrics.kinetic_features(one.joints[part]))


def pair_windows(one: Performance) -> tuple[list[float], list[np.ndarray]]:
    """With the partner on the right: which side they take is no part of dancing together."""
    assert one.lead is not None
    pair = np.stack([one.lead, one.poses], 1)
    joints = decode(mirrored(pair) if partner_is_left(pair) else pair)
    return _in_windows(one, lambda part: metrics.pair_features(*joints[part].swapaxes(0, 1)))


def _in_windows(
    one: Performance, features: Callable[[slice], np.ndarray]
) -> tuple[list[float], list[np.ndarray]]:
    parts = metrics.windows(len(one.clip))
    return [(part.start + part.stop) / 2 for part in parts], list(map(features, parts))


def _bones(one: Performance) -> tuple[list[float], list[np.ndarray]]:
    return _in_windows(one, lambda part: metrics.bone_shortness(one.joints[part]))


def _alignments(one: Performance) -> tuple[np.ndarray, np.ndarray]:
    return one.beats_s * FPS, metrics.beat_alignments(one.beats_s, metrics.motion_beats(one.joints))


def _chance(one: Performance) -> tuple[np.ndarray, np.ndarray]:
    scores = metrics.chance_alignments(metrics.motion_beats(one.joints), len(one.clip))
    return np.arange(len(scores)), scores


def _echoes(one: Performance) -> tuple[np.ndarray, np.ndarray]:
    assert one.lead is not None
    led_s = metrics.motion_beats(decode(one.lead))
    return led_s * FPS, metrics.beat_alignments(led_s, metrics.motion_beats(one.joints))


def _beat_hits(one: Performance) -> tuple[np.ndarray, np.ndarray]:
    both = [
        beats[beats >= metrics.SETTLING_S]
        for beats in (one.beats_s, metrics.motion_beats(one.joints))
    ]
    return np.concatenate(both) * FPS, metrics.beat_hits(*both)


def _frozen(one: Performance) -> tuple[list[int], list[bool]]:
    return [0], [metrics.is_frozen(one.joints if one.whole is None else decode(one.whole))]


def _smape(one: Performance) -> np.ndarray:
    if one.opening is None:
        return np.zeros(0)
    return metrics.smape(one.opening, one.real.poses[: len(one.opening)])


def _section_likeness(one: Performance) -> tuple[list[int], list[float]]:
    is_chorus = one.recording.music.chorus[one.clip.frames] > 0
    likeness = metrics.section_likeness(one.joints, np.resize(is_chorus, len(one.clip)))
    return ([], []) if likeness is None else ([0], [likeness])
