"""Dancing to sound as it arrives."""

import numpy as np
import soxr

from syncdance.clock import SAMPLE_RATE
from syncdance.errors import SyncdanceError, require
from syncdance.models.cldnn import Cldnn, LiveDancer
from syncdance.models.posture import decode
from syncdance.storage.models import StoredModel
from syncdance.storage.workspace import Workspace
from syncdance.tasks.dataset.loading import load_model


class Live:
    """A `cldnn` or `cldnn-skip` model that gives a pose for each 1/30 s of sound that it is fed."""

    def __init__(self, model: str, sample_rate: float = SAMPLE_RATE, seed: int = 0) -> None:
        stored = StoredModel.find(Workspace.current(), model)
        if not isinstance(generator := load_model(stored), Cldnn):
            raise SyncdanceError(
                f"{stored.entry} needs the whole song; only cldnn and cldnn-skip dance live"
            )
        require(sample_rate > 0, "the sample rate must be above 0")
        self._dancer = LiveDancer(generator, seed)
        # The quickest setting that filters, since a longer filter holds sound back.
        self._resampler = soxr.ResampleStream(sample_rate, SAMPLE_RATE, 1, quality="LQ")

    def feed(self, samples: np.ndarray) -> np.ndarray:
        """Joints [frames, 15, 2] in torsos, for the frames that these `samples` complete.

        They are [samples] or [samples, channels]: floats from -1 to 1, or signed integers.
        """
        sound = np.asarray(samples)
        require(np.isfinite(sound).all(), "the samples hold NaN or infinity")
        full_scale = -np.iinfo(sound.dtype).min if sound.dtype.kind == "i" else 1
        mono = (sound.mean(1) if sound.ndim == 2 else sound).astype(np.float32) / full_scale
        return decode(self._dancer.feed(self._resampler.resample_chunk(mono)))
