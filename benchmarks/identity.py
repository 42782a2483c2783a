"""How well tracking keeps identities, and refinement joints, on faulty scenes of real motion.

python benchmarks/identity.py DATA [SEED]    (DATA holds ballroom/ and salsa/)
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import scenes
from scipy.optimize import linear_sum_assignment

from syncdance.clock import FPS
from syncdance.tasks.motion.staging import stage_motion
from syncdance.tasks.motion.tracking import track_people
from syncdance.tasks.sources.keypoints import read_npz

N_SCENES, N_FRAMES = 6, 20 * FPS


def score(scene: scenes.Scene) -> list[float]:
    """Boxes alone, after repair and as `pose` writes them, then raw and refined error in pixels."""
    with tempfile.TemporaryDirectory() as folder:
        np.savez(path := Path(folder) / "scene.npz", keypoints=scene.detections, fps=FPS)
        observations = read_npz(path)
    poses, tracks = observations.poses, track_people(observations)
    dancers = scene.who[poses.frame, poses.slot]
    raw = poses.keypoints[dancers >= 0, :, :2] - scene.truth[poses.frame, dancers][dancers >= 0]

    # Each dancer gets one track, and a frame is right if that track lies on them.
    motion, _ = stage_motion(observations, tracks["track"])
    errors = np.linalg.norm(motion.pixels[:, None] - scene.truth[motion.frame], axis=-1)
    mean = np.nansum(errors, -1) / np.isfinite(errors).sum(-1).clip(1e-9)
    detected = (scene.who[:, :, None] == np.arange(scene.truth.shape[1])).any(1)
    right = np.isfinite(errors).any(-1) & (mean < 0.25 * scenes.TORSO_PX) & detected[motion.frame]
    rows = list(motion.tracks().values())
    counts = np.array([right[own].sum(0) for own in rows])
    pairs = list(zip(*linear_sum_assignment(-counts), strict=True))
    refined = np.concatenate([errors[rows[t], d][right[rows[t], d]] for t, d in pairs])
    return [
        scenes.share_on_right_track(dancers, tracks["box_track"]),
        scenes.share_on_right_track(dancers, tracks["track"]),
        sum(counts[pair] for pair in pairs) / detected.sum(),
        np.nanmean(np.linalg.norm(raw, axis=-1)),
        np.nanmean(refined),
    ]


def main(data: Path, seed: int) -> None:
    random = np.random.default_rng(seed)

    def excerpt(folder: str) -> np.ndarray:
        files = sorted((data / folder).glob("*.npz"))
        dance = np.load(files[random.integers(len(files))])["keypoints"].astype(float)
        return dance[random.integers(max(1, len(dance) - N_FRAMES)) :][:N_FRAMES]

    kinds = {"salsa couple": lambda: excerpt("salsa") * scenes.TORSO_PX / 125}
    for n in (2, 4, 6):
        kinds[f"{n} who cross"] = lambda n=n: scenes.trading_places(
            excerpt("ballroom")[:, 0], n, random
        )
    kinds["13 in rows"] = lambda: scenes.in_rows(excerpt("ballroom")[:, 0], 13, random)
    print("| Scene | boxmot alone | Repaired | As written | Raw error | Refined error |")
    for name, make in kinds.items():
        scores = np.array([score(scenes.detect(make(), random)) for _ in range(N_SCENES)])
        boxes, repaired, written, raw, refined = scores.mean(0)
        print(
            f"| {name} | {boxes:.3f} | {repaired:.3f} | {written:.3f} | {raw:.1f} px | "
            f"{refined:.1f} px |"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 0)
