"""How well `pose` keeps identities, and refines joints, on faulty scenes made from real motion.

python benchmarks/identity.py DATA [SEED]    (DATA holds ballroom/ and salsa/)
"""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import scenes
from scipy.optimize import linear_sum_assignment

import syncdance
from syncdance.body import mean_of_seen
from syncdance.clock import FPS
from syncdance.storage.workspace import Workspace
from syncdance.tasks.commands.single import fetch_one, watch_source
from syncdance.tasks.sources.settings import SourceSettings

N_SCENES, N_FRAMES = 12, 20 * FPS


def score(scene: scenes.Scene, folder: Path) -> list[float]:
    """The share on the right track for boxmot and for `pose`, then raw and refined error."""
    source, out, workspace = folder / "scene.npz", folder / "pose.npz", Workspace.current()
    np.savez(source, keypoints=scene.detections, fps=FPS)
    syncdance.pose(source, out=out)

    material = fetch_one(workspace, str(source), SourceSettings())
    stored = watch_source(workspace, material, "lightweight", FPS)
    poses, boxes = stored["poses"].read(), stored["tracks"].read()["box_track"]
    dancers = scene.who[poses["frame"], poses["slot"]]
    raw = (poses["keypoints"][..., :2] - scene.truth[poses["frame"], dancers])[dancers >= 0]

    # Each dancer gets one of the written people, and a frame is right if that one lies on them.
    written = np.load(out)["keypoints"][..., :2]
    errors = np.linalg.norm(written[:, :, None] - scene.truth[:, None], axis=-1)
    detected = (scene.who[:, :, None] == np.arange(scene.truth.shape[1])).any(1)
    right = (mean_of_seen(errors, -1) < 0.25 * scenes.TORSO_PX) & detected[:, None]
    people, given = linear_sum_assignment(-right.sum(0))
    return [
        scenes.share_on_right_track(dancers, boxes),
        right[:, people, given].sum() / detected.sum(),
        np.nanmean(np.linalg.norm(raw, axis=-1)),
        np.nanmean(errors[:, people, given][right[:, people, given]]),
    ]


def main(data: Path, seed: int) -> None:
    random = np.random.default_rng(seed)

    def excerpt(folder: str) -> np.ndarray:
        files = sorted((data / folder).glob("*.npz"))
        dance = np.load(files[random.integers(len(files))])["keypoints"].astype(float)
        return dance[random.integers(max(1, len(dance) - N_FRAMES)) :][:N_FRAMES]

    def truth(n_dancers: int | None) -> np.ndarray:
        if n_dancers is None:
            return excerpt("salsa") * scenes.TORSO_PX / 125
        arrange = scenes.in_rows if n_dancers > 6 else scenes.trading_places
        return arrange(excerpt("ballroom")[:, 0], n_dancers, random)

    print("| Dancers | boxmot alone | syncdance pose | Raw error | Refined error |")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["SYNCDANCE_HOME"] = folder
        for n_dancers in (None, 2, 4, 6, 13):
            made = (scenes.detect(truth(n_dancers), random) for _ in range(N_SCENES))
            boxes, ours, raw, refined = np.mean([score(one, Path(folder)) for one in made], 0)
            name = n_dancers or "salsa couple"
            print(f"| {name} | {boxes:.3f} | {ours:.3f} | {raw:.1f} px | {refined:.1f} px |")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 0)
