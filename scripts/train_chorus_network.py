"""Pre-train the small chorus network on songs that we arrange, and replace the shipped weights.

python scripts/train_chorus_network.py    (about 5 minutes on one core)
"""

import numpy as np
import torch

from syncdance.models.chorus.metrics import auc, f1
from syncdance.models.chorus.network import PRESETS, ChorusNetwork
from syncdance.models.chorus.training import ChorusRecipe, Example, fit
from syncdance.models.weights import weights_of
from syncdance.tasks.chorus import rule
from syncdance.tasks.chorus.arrangements import Arrangement, arrange, record_takes
from syncdance.tasks.chorus.cues import chorus_cues
from syncdance.tasks.chorus.curves import Decision
from syncdance.tasks.chorus.detector import PRETRAINED, decide

N_BANDS, N_HELD_OUT_BANDS, ARRANGEMENTS = 250, 30, 10
RECIPE = ChorusRecipe(steps=2500, batch_size=16, learning_rate=3e-3, input_noise=0.3)


def songs_of(band: int) -> list[Arrangement]:
    takes, random = record_takes(band), np.random.default_rng([band, 1])
    return [arrange(takes, random) for _ in range(ARRANGEMENTS)]


def report(name: str, found: list[Decision], truths: list[np.ndarray]) -> None:
    pairs = list(zip(truths, found, strict=True))
    whole = [(truth, one) for truth, one in pairs if 0 < truth.mean() < 1]
    print(
        f"{name}: AUC {np.mean([auc(truth, one['score']) for truth, one in whole]):.3f}, "
        f"F1 {np.mean([f1(truth, one['is_chorus']) for truth, one in whole]):.3f}; called chorus "
        f"{np.mean([one['is_chorus'].mean() for truth, one in pairs if not truth.any()]):.1%} "
        "of the songs that have none"
    )


def main() -> None:
    examples = [
        Example(chorus_cues(song.features, song.level_db), song.is_chorus)
        for band in range(N_BANDS)
        for song in songs_of(band)
    ]
    torch.manual_seed(0)
    network = ChorusNetwork(PRESETS["default"])
    fit(network, examples, RECIPE, seed=0)
    PRETRAINED.write_bytes(weights_of(network))

    songs = [song for band in range(N_HELD_OUT_BANDS) for song in songs_of(N_BANDS + band)]
    heard, truths = [(s.features, s.level_db) for s in songs], [s.is_chorus for s in songs]
    report("Network", [decide(network, chorus_cues(*song)) for song in heard], truths)
    report("Rule", [rule.detect_chorus(*song) for song in heard], truths)


if __name__ == "__main__":
    main()
