"""Dances in rows, and what they are marked with."""

import av
import numpy as np

from syncdance.clock import FPS
from syncdance.tasks.render.dance import Dance
from tests import fixtures

RATE = 48_000
BEATS_S, CHORUS_S = np.arange(0.2, 3, 0.5), [(0.5, 1.5), (2.5, 3.0)]
ROW_SCALES = (1, 0.85, 0.7)
HOSTILE_TITLE = '</script><img src=x onerror="window.hit=1">{{show}} 춤 🕺 a=b;#c\\'


def dance_of(joints):
    joints = np.asarray(joints, np.float32)
    confidence = np.random.default_rng(0).uniform(0.1, 1, joints.shape[:3]).astype(np.float32)
    return Dance(joints, np.where(np.isnan(joints[..., 0]), np.nan, confidence))


def in_rows(n_dancers, seconds=2, seed=0):
    """Five to a row, all dancing alike, as a camera above their heads sees them."""
    solo = fixtures.dance(1, seed=seed)[: round(seconds * FPS), 0] - (900, 700)
    places = [(300 * (n % 5 - 2) + 150 * (n // 5 % 2), 500) for n in range(n_dancers)]
    dancers = [(solo + place) * ROW_SCALES[n // 5] for n, place in enumerate(places)]
    return dance_of(np.stack(dancers, 1))


def with_gaps(dance):
    """A wrist that is lost for a time, a dancer who comes late, and an empty end."""
    joints = dance.joints.copy()
    joints[10:20, 0, 4] = joints[:15, -1] = joints[-3:] = np.nan
    return dance_of(joints)


def pictures_in(path):
    """RGB [frames, height, width, 3]."""
    with av.open(path) as container:
        return np.stack([frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)])
