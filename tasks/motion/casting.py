"""Who among a shot's people is dancing, and who leads."""

import numpy as np
from scipy.ndimage import gaussian_filter1d, uniform_filter1d

from syncdance import skeleton as joint
from syncdance.body import interpolate_gaps
from syncdance.clock import FPS
from syncdance.tasks.motion.refining import Track

DANCER = "dancer"
# Mean joint speed about the hips, in torsos a second. Standing and gesturing stay below it.
MIN_LIVELINESS = 0.2
_MIN_SHARE_OF_LIVELIEST = 0.35
_MIN_SHARE_OF_SIZE, _MAX_INSET_SHARE = 0.5, 0.72
_MIN_SHARED_FRAMES = FPS


def is_whole(joints: np.ndarray) -> np.ndarray:
    """[..., 15, 2] to [...]."""
    return np.isfinite(joints).all((-1, -2))


def liveliness(joints: np.ndarray, size: np.ndarray) -> np.ndarray:
    """Mean joint speed about the hips over the 3 s round each frame of [frames, 15, 2]."""
    if len(joints) < 2:
        return np.zeros(len(joints))
    shape = np.nan_to_num(interpolate_gaps(shape_of(joints, size)))
    velocity = np.gradient(gaussian_filter1d(shape, 1.5, axis=0, mode="nearest"), axis=0) * FPS
    return uniform_filter1d(np.linalg.norm(velocity, axis=-1).mean(-1), 3 * FPS, mode="reflect")


def cast(tracks: list[Track]) -> list[str]:
    """Each track's role: a dancer, or the reason that it stays out of training."""
    whole = [is_whole(track.joints) for track in tracks]
    lively = [
        float(np.mean(liveliness(track.joints, track.size)[seen])) if seen.any() else 0.0
        for track, seen in zip(tracks, whole, strict=True)
    ]
    # The shot is about whoever dances largest, longest and most.
    presence = [
        seen.sum() * np.median(track.size) ** 2 * pace
        for track, seen, pace in zip(tracks, whole, lively, strict=True)
    ]
    main = int(np.argmax(presence))
    starts, stops = np.array([(track.start, track.stop) for track in tracks]).T

    def role(index: int) -> str:
        if not whole[index].any():
            return "partly in view"
        if _is_far_or_inset(tracks[index], tracks[main]):
            return "distant or inset"
        if lively[index] < _MIN_SHARE_OF_LIVELIEST * lively[main]:
            return "onlooker"
        shared = np.minimum(stops, stops[index]) - np.maximum(starts, starts[index])
        needed = max(_MIN_SHARED_FRAMES, whole[index].sum() / 2)
        beside = (tracks[other] for other in np.flatnonzero(shared >= needed) if other != index)
        if any(_reflects(tracks[index], other, needed) for other in beside):
            return "reflection"
        return DANCER

    return [role(index) for index in range(len(tracks))]


def prominence(tracks: list[Track]) -> list[np.ndarray]:
    """How central, near and well seen each dancer is in their own frames, from 0 to 1.

    Track by track: a table of all tracks in all frames grows with the square of the length.
    """
    first = min(track.start for track in tracks)
    spans = [slice(track.start - first, track.stop - first) for track in tracks]
    left, right, largest = np.full((3, max(span.stop for span in spans)), np.nan)
    for span, track in zip(spans, tracks, strict=True):
        left[span], right[span] = np.fmin(left[span], track.x), np.fmax(right[span], track.x)
        largest[span] = np.fmax(largest[span], track.size)
    middle = (left + right) / 2
    return [
        np.nan_to_num(
            track.observed.mean(-1)
            * track.size
            / (largest[span] + 0.3 * abs(track.x - middle[span]))
        )
        for span, track in zip(spans, tracks, strict=True)
    ]


def ranking(tracks: list[Track], roles: list[str]) -> np.ndarray:
    """The order of one shot's `tracks`: dancers first, the most prominent before the rest."""
    dancing = np.equal(roles, DANCER)
    rivals, totals = np.flatnonzero(dancing | ~dancing.any()), np.zeros(len(tracks))
    totals[rivals] = [own.sum() for own in prominence([tracks[index] for index in rivals])]
    return np.lexsort((-totals, ~dancing))


def shape_of(joints: np.ndarray, size: np.ndarray) -> np.ndarray:
    """`joints` [frames, 15, 2] about the hips, in torsos."""
    return (joints - joints[:, [joint.MID_HIP]]) / size[:, None, None]


def _together(track: Track, other: Track) -> tuple[np.ndarray, np.ndarray]:
    """The rows of each track in the frames where both are whole."""
    frames = np.arange(max(track.start, other.start), min(track.stop, other.stop))
    mine, theirs = frames - track.start, frames - other.start
    both = is_whole(track.joints[mine]) & is_whole(other.joints[theirs])
    return mine[both], theirs[both]


def _is_far_or_inset(track: Track, main: Track) -> bool:
    share = np.median(track.size) / np.median(main.size)
    if not _MIN_SHARE_OF_SIZE <= share <= _MAX_INSET_SHARE:
        return share < _MIN_SHARE_OF_SIZE
    mine, theirs = _together(track, main)
    feet = track.joints[mine][:, joint.ANKLES, 1].max(-1)
    # From a high camera a back row is above the main dancer's head too, but it looks larger.
    return bool(len(mine)) and np.mean(feet < main.joints[theirs, joint.NOSE, 1]) > 0.8


def _reflects(track: Track, other: Track, min_frames: float) -> bool:
    """Whether `track` is `other` in a mirror: farther away, with left and right exchanged, and
    closer to their every move than a person gets. A partner in mirror image stands as near."""
    mine, theirs = _together(track, other)
    if len(mine) < min_frames:
        return False
    if np.median(track.size[mine] / other.size[theirs]) > 0.86:
        return False
    copy = shape_of(track.joints[mine], track.size[mine])
    original = shape_of(other.joints[theirs], other.size[theirs])
    copy, original = copy - copy.mean(0), original - original.mean(0)

    def miss(expected: np.ndarray) -> float:
        return float(np.abs(copy - expected).mean() / (np.abs(original).mean() + 1e-9))

    # A mirror behind the dancer shows their back; one beside them reverses the picture.
    in_mirror = min(miss(original[:, joint.MIRROR]), miss(joint.mirrored(original)))
    return in_mirror < 0.45 and in_mirror < miss(original)
