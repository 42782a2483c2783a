"""From OpenPose's heat maps and part-affinity fields to people, in its COCO-18 order.

Peaks and limb scores use only what numpy and torch both offer, so they run where the maps lie.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np

Array = Any  # numpy's, or torch's on any device
Maps = tuple[np.ndarray, np.ndarray]  # heat [19, rows, columns] and affinity [38, rows, columns]

STRIDE = 8
N_PARTS = 18
N_HEAT_MAPS = N_PARTS + 1  # the last is the background
# Each limb's two parts, in the order of the network's affinity channels: x and y for each.
LIMBS = np.array([
    (1, 8), (8, 9), (9, 10), (1, 11), (11, 12), (12, 13), (1, 2), (2, 3), (3, 4), (2, 16),
    (1, 5), (5, 6), (6, 7), (5, 17), (1, 0), (0, 14), (0, 15), (14, 16), (15, 17),
])  # fmt: skip
# Shoulder to ear repeats a path through the nose, so it only joins what the others left apart.
_SPARE_LIMBS = (9, 13)

_MIN_PEAK = 0.1
_MIN_AFFINITY = 0.05
_MIN_ALIGNED_SHARE = 0.8
_MIN_PARTS = 3
_MIN_MEAN_SCORE = 0.2
_MAX_PEAKS = 100  # of one part in one picture; bounds the pairs to score when the maps are noise
_BATCH_CELLS = 8000  # about two whole frames; more would let a crowd's pairs fill the memory
_ALONG_LIMB = np.linspace(0, 1, 10, dtype=np.float32)[:, None]


@dataclass(frozen=True)
class Candidates:
    """A batch's peaks, in order of picture and part, and the limbs that could join them."""

    picture: Array  # [peaks]
    part: Array  # [peaks]
    peaks: Array  # [peaks, 3]: x and y in map cells, then height
    pairs: Array  # [pairs, 2] of peaks
    limb: Array  # [pairs]
    score: Array  # [pairs]


def decode_people(heat: np.ndarray, affinity: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Group `heat` [19, rows, columns] by `affinity` [38, rows, columns].

    Returns keypoints [people, 18, 3] (x and y in input pixels, then confidence; NaN where unseen)
    and a score for each person.
    """
    return group_people(find_candidates(np, heat[None], affinity[None]))[:2]


def decode_windows(maps: Sequence[Maps], whole_rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Keypoints [people, 18, 3] in `maps` of any sizes, and the rising window [people] of each.

    `whole_rows` [windows] is the height of what each is a part of.
    """
    per_batch = max(1, _BATCH_CELLS // max(heat[0].size for heat, _ in maps))
    keypoints, windows = [], []
    for start in range(0, len(maps), per_batch):
        batch = slice(start, start + per_batch)
        heat, affinity = (_stacked(own) for own in zip(*maps[batch], strict=True))
        people, _, window = group_people(find_candidates(np, heat, affinity, whole_rows[batch]))
        keypoints.append(people)
        windows.append(start + window)
    return np.concatenate(keypoints), np.concatenate(windows)


def _stacked(maps: Sequence[np.ndarray]) -> np.ndarray:
    """[pictures, channels, rows, columns], with zeros below and beside the smaller `maps`."""
    stack = np.zeros((len(maps), *np.max([one.shape for one in maps], 0)), np.float32)
    for place, one in zip(stack, maps, strict=True):
        place[:, : one.shape[1], : one.shape[2]] = one
    return stack


def find_candidates(
    xp: ModuleType, heat: Array, affinity: Array, whole_rows: Array | None = None
) -> Candidates:
    """Of maps [pictures, 19 and 38, rows, columns] that belong to `xp`: numpy or torch."""
    picture, part, peaks = _find_peaks(xp, heat[:, :N_PARTS])
    limb, first, second = _pair_peaks(xp, picture * N_PARTS + part, len(heat))

    span = peaks[second, :2] - peaks[first, :2]
    length = xp.hypot(span[:, 0], span[:, 1]) + 1e-6
    steps = xp.asarray(_ALONG_LIMB, device=heat.device)
    samples = peaks[first, None, :2] + steps * span[:, None]  # [pairs, samples, 2]
    fields = _sample_fields(xp, affinity, picture[first] * len(LIMBS) + limb, samples)
    along = (fields * span[:, None]).sum(-1) / length[:, None]

    # A limb longer than half the picture more likely joins two people.
    n_rows = heat.shape[2] if whole_rows is None else whole_rows[picture[first]]
    score = along.mean(-1) + (0.5 * n_rows / length - 1).clip(max=0)
    aligned = (along > _MIN_AFFINITY).sum(-1) >= _MIN_ALIGNED_SHARE * len(steps)
    (kept,) = xp.where(aligned & (score > 0))
    pairs = xp.stack([first, second], -1)
    return Candidates(picture, part, peaks, pairs[kept], limb[kept], score[kept])


def group_people(found: Candidates) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Keypoints [people, 18, 3], scores and rising pictures [people], from numpy arrays."""
    spare = (found.limb[:, None] == _SPARE_LIMBS).any(-1)
    order = np.lexsort((-found.score, spare))
    owner, joining = _join(found.part, found.pairs[order])
    limbs, n_peaks = order[joining], len(owner)
    scores = np.bincount(owner, found.peaks[:, 2], n_peaks)
    scores += np.bincount(owner[found.pairs[limbs, 0]], found.score[limbs], n_peaks)
    n_parts = np.bincount(owner, minlength=n_peaks)
    is_person = (n_parts >= _MIN_PARTS) & (scores >= _MIN_MEAN_SCORE * n_parts)

    keypoints = np.full((is_person.sum(), N_PARTS, 3), np.nan, np.float32)
    used = is_person[owner]
    keypoints[is_person.cumsum()[owner[used]] - 1, found.part[used]] = found.peaks[used]
    keypoints[..., :2] = (keypoints[..., :2] + 0.5) * STRIDE - 0.5
    return keypoints, scores[is_person].astype(np.float32), found.picture[is_person]


def _find_peaks(xp: ModuleType, heat: Array) -> tuple[Array, Array, Array]:
    """Each peak's picture and part [peaks], and its x, y and height [peaks, 3] in map cells."""
    n_pictures, _, n_rows, n_columns = heat.shape
    width = n_columns + 2
    padded = xp.zeros(
        (n_pictures, N_PARTS, n_rows + 2, width), dtype=heat.dtype, device=heat.device
    )
    padded[..., 1:-1, 1:-1] = heat
    heights = padded.ravel()
    (cell,) = xp.where(heights > _MIN_PEAK)
    around = [down * width + right for down in (-1, 0, 1) for right in (-1, 0, 1)]
    near = heights[cell[:, None] + xp.asarray(around, device=heat.device)]  # [cells, 3 × 3]
    # Of equal neighbours, which are common in half precision, the first is the peak.
    centre = near[:, 4:5]
    (top,) = xp.where((centre > near[:, :4]).all(-1) & (centre >= near[:, 5:]).all(-1))
    cell, near = cell[top], near[top]

    # Where the Gaussian through three neighbouring heights peaks, across and down.
    logs = xp.log(near.clip(min=0.02))
    before, centre, after = logs[:, [3, 1]], logs[:, 4:5], logs[:, [5, 7]]
    shift = 0.5 * (after - before) / (2 * centre - before - after).clip(min=1e-6)
    line = cell // width
    x = (cell % width - 1 + shift[:, 0]).clip(0, n_columns - 1)
    y = (line % (n_rows + 2) - 1 + shift[:, 1]).clip(0, n_rows - 1)
    peaks = xp.asarray(xp.stack([x, y, near[:, 4].clip(max=1)], -1), dtype=heat.dtype)
    plane = line // (n_rows + 2)
    return plane // N_PARTS, plane % N_PARTS, peaks


def _pair_peaks(xp: ModuleType, planes: Array, n_pictures: int) -> tuple[Array, Array, Array]:
    """Each limb and two peaks [pairs] that it could join. `planes` [peaks] number their maps."""
    limbs = xp.asarray(LIMBS, device=planes.device)
    bounds = xp.searchsorted(planes, xp.arange(n_pictures * N_PARTS + 1, device=planes.device))
    starts = bounds[:-1].reshape(n_pictures, N_PARTS)[:, limbs]  # [pictures, limbs, 2]
    counts = xp.diff(bounds).reshape(n_pictures, N_PARTS)[:, limbs]
    ranks = xp.arange(min(int(counts.max()), _MAX_PEAKS), device=planes.device)
    exists = ranks < counts[..., None]
    picture, limb, first, second = xp.where(exists[:, :, 0, :, None] & exists[:, :, 1, None])
    return limb, starts[picture, limb, 0] + first, starts[picture, limb, 1] + second


def _sample_fields(xp: ModuleType, affinity: Array, field: Array, points: Array) -> Array:
    """Each `field` [pairs] of the batch at `points` [pairs, samples, 2], bilinearly."""
    n_rows, n_columns = affinity.shape[2:]
    x, y = points[..., :1], points[..., 1:]
    left, top = xp.floor(x).clip(0, n_columns - 2), xp.floor(y).clip(0, n_rows - 2)
    channel = 2 * field[:, None, None] + xp.arange(2, device=field.device)
    index = channel * (n_rows * n_columns) + xp.asarray(top * n_columns + left, dtype=xp.int64)
    values, right, down = affinity.ravel(), x - left, y - top
    upper = values[index] * (1 - right) + values[index + 1] * right
    lower = values[index + n_columns] * (1 - right) + values[index + n_columns + 1] * right
    return upper * (1 - down) + lower * down


def _join(parts: np.ndarray, pairs: np.ndarray) -> tuple[np.ndarray, list[int]]:
    """Join peaks along `pairs` in turn, never giving a person the same part twice.

    Returns the peak that stands for each peak's person [peaks], and the pairs that were used.
    """
    owner = list(range(len(parts)))
    members = [[peak] for peak in owner]
    part_bits = (1 << parts).tolist()
    joining = []
    for number, (first, second) in enumerate(pairs.tolist()):
        kept, merged = owner[first], owner[second]
        if not part_bits[kept] & part_bits[merged]:
            part_bits[kept] |= part_bits[merged]
            for peak in members[merged]:
                owner[peak] = kept
            members[kept] += members[merged]
            joining.append(number)
    return np.array(owner, np.intp), joining
