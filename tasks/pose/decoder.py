"""From OpenPose's heat maps and part-affinity fields to people, in its COCO-18 order."""

import cv2
import numpy as np

STRIDE = 8
N_PARTS = 18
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
_MAX_PEAKS = 1500  # bounds the pairs to score when the maps are noise
_ALONG_LIMB = np.linspace(0, 1, 10, dtype=np.float32)[:, None]


def decode_people(heat: np.ndarray, affinity: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Group `heat` [19, rows, columns] by `affinity` [38, rows, columns].

    Returns keypoints [people, 18, 3] (x and y in input pixels, then confidence; NaN where unseen)
    and a score for each person.
    """
    parts, peaks = _find_peaks(heat[:N_PARTS])
    people = _assemble(parts, *_score_limbs(parts, peaks[:, :2], affinity))
    peaks[:, :2] = (peaks[:, :2] + 0.5) * STRIDE - 0.5

    kept, scores = [], []
    for members, limb_score in people:
        score = limb_score + peaks[members, 2].sum()
        if len(members) >= _MIN_PARTS and score / len(members) >= _MIN_MEAN_SCORE:
            person = np.full((N_PARTS, 3), np.nan, np.float32)
            person[parts[members]] = peaks[members]
            kept.append(person)
            scores.append(score)
    return np.array(kept, np.float32).reshape(-1, N_PARTS, 3), np.array(scores, np.float32)


def _find_peaks(heat: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each peak's part [peaks], and its x, y and height [peaks, 3] in map cells."""
    padded = np.pad(heat, ((0, 0), (1, 1), (1, 1)))
    # The padding keeps the maps apart, so one dilation serves them all.
    stacked = padded.reshape(-1, padded.shape[-1])
    highest_near = cv2.dilate(stacked, np.ones((3, 3), np.uint8)).reshape(padded.shape)
    found = np.flatnonzero((padded > _MIN_PEAK) & (padded == highest_near))
    found = found[np.argsort(-padded.flat[found], kind="stable")[:_MAX_PEAKS]]
    part, row, column = np.unravel_index(found, padded.shape)

    centre = padded[part, row, column]
    x = column - 1 + _summit(padded[part, row, column - 1], centre, padded[part, row, column + 1])
    y = row - 1 + _summit(padded[part, row - 1, column], centre, padded[part, row + 1, column])
    _, n_rows, n_columns = heat.shape
    peaks = [x.clip(0, n_columns - 1), y.clip(0, n_rows - 1), centre.clip(max=1)]
    return part, np.stack(peaks, -1).astype(np.float32)


def _summit(before: np.ndarray, centre: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Where the Gaussian through three neighbouring heights peaks, from -0.5 to 0.5."""
    before, centre, after = np.log(np.maximum([before, centre, after], 0.02))
    return 0.5 * (after - before) / np.maximum(2 * centre - before - after, 1e-6)


def _score_limbs(
    parts: np.ndarray, points: np.ndarray, affinity: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The pairs of peaks [pairs, 2] that the fields support, best first, and their scores."""
    limb_between = np.full((N_PARTS, N_PARTS), -1)
    limb_between[LIMBS[:, 0], LIMBS[:, 1]] = np.arange(len(LIMBS))
    first, second = np.nonzero(limb_between[parts[:, None], parts] >= 0)
    limb = limb_between[parts[first], parts[second]]

    span = points[second] - points[first]
    length = np.linalg.norm(span, axis=-1) + 1e-6
    samples = points[first, None] + _ALONG_LIMB * span[:, None]  # [pairs, samples, 2]
    along = np.einsum("psd,pd->ps", _sample_fields(affinity, limb, samples), span / length[:, None])

    # A limb longer than half the picture more likely joins two people.
    score = along.mean(-1) + np.minimum(0.5 * affinity.shape[1] / length - 1, 0)
    supported = ((along > _MIN_AFFINITY).mean(-1) >= _MIN_ALIGNED_SHARE) & (score > 0)
    order = np.lexsort((-score, np.isin(limb, _SPARE_LIMBS)))
    order = order[supported[order]]
    return np.stack([first[order], second[order]], -1), score[order]


def _sample_fields(affinity: np.ndarray, limb: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Each `limb`'s [pairs] field at `points` [pairs, samples, 2], bilinearly, in that shape."""
    _, n_rows, n_columns = affinity.shape
    corner = np.minimum(points.astype(np.intp), (n_columns - 2, n_rows - 2))
    right, down = np.moveaxis(points - corner, -1, 0)[..., None].astype(np.float32)
    channel = 2 * limb[:, None, None] + np.arange(2)
    index = (channel * n_rows + corner[..., 1:]) * n_columns + corner[..., :1]
    values = affinity.ravel()
    upper = values[index] * (1 - right) + values[index + 1] * right
    lower = values[index + n_columns] * (1 - right) + values[index + n_columns + 1] * right
    return upper * (1 - down) + lower * down


def _assemble(
    parts: np.ndarray, pairs: np.ndarray, scores: np.ndarray
) -> list[tuple[list[int], float]]:
    """Join peaks along the best limbs first, never giving a person the same part twice."""
    owner = list(range(len(parts)))
    members = {peak: [peak] for peak in owner}
    part_bits = [1 << part for part in parts.tolist()]
    limb_scores = [0.0] * len(parts)
    for (first, second), score in zip(pairs.tolist(), scores.tolist(), strict=True):
        kept, merged = owner[first], owner[second]
        if part_bits[kept] & part_bits[merged]:
            continue
        part_bits[kept] |= part_bits[merged]
        limb_scores[kept] += limb_scores[merged] + score
        for peak in members[merged]:
            owner[peak] = kept
        members[kept] += members.pop(merged)
    return [(peaks, limb_scores[person]) for person, peaks in members.items()]
