"""How large each dancer looks and where they stand, which says who is in front."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.ndimage import gaussian_filter1d

from syncdance.body import apparent_size, floor_height, interpolate_gaps
from syncdance.clock import FPS
from syncdance.errors import require

_LOWEST_HORIZON = 0.74  # of the picture's height
_HEIGHT = 2.9  # torsos from ankle to nose
_PRECEDENCE = 0.05  # torsos of floor, by which the lead counts as nearer than the last dancer


@dataclass(frozen=True)
class Standing:
    sizes: np.ndarray  # [frames, people]: the torso's apparent length
    floors: np.ndarray  # [frames, people]: the y under the ankles

    @classmethod
    def of(cls, joints: np.ndarray) -> Self:
        """Finite for all of `joints` [frames, people, 15, 2], however little of them is seen."""
        sizes, floors = (
            np.stack([measure(person) for person in joints.swapaxes(0, 1)], 1)
            for measure in (apparent_size, floor_height)
        )
        require((sizes > 0).any(), "nobody's trunk or limbs are in view, so there is no dance")
        sizes = np.where(sizes > 0, sizes, np.median(sizes[sizes > 0]))
        by_head = interpolate_gaps(np.fmin.reduce(joints[..., 1], -1)) + _HEIGHT * sizes
        floors = np.where(np.isnan(floors), by_head, floors)
        return cls(sizes, np.where(np.isnan(floors), np.nanmedian(floors), floors))

    def back_to_front(self) -> np.ndarray:
        """[frames, people]. Slow and biased, so that neighbours in a row do not flicker."""
        bias = _PRECEDENCE * np.median(self.sizes) * np.linspace(1, 0, self.sizes.shape[1])
        return np.argsort(gaussian_filter1d(self.floors, FPS / 2, axis=0) + bias, 1)

    def horizon(self, height: int) -> int:
        """The row at which floor meets wall: behind everyone's feet."""
        behind = np.percentile(self.floors - 0.5 * self.sizes, 1)
        return round(np.clip(behind, 0.1 * height, _LOWEST_HORIZON * height))
