"""A flow model on whole songs unlike its training music: pace, freezing, seams and the hook.

python benchmarks/whole_songs.py MODEL SHEET.png SONG...
"""

import sys
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from scipy.ndimage import uniform_filter1d

from syncdance.clock import FPS
from syncdance.models.evaluation import metrics
from syncdance.models.flow.hook import chorus_returns
from syncdance.models.flow.windows import OVERLAP, WINDOW
from syncdance.models.posture import blank, decode
from syncdance.skeleton import bone_lengths
from syncdance.storage.datasets import StoredDataset
from syncdance.storage.models import StoredModel
from syncdance.storage.workspace import Workspace
from syncdance.tasks.commands.single import hear_song
from syncdance.tasks.dancing.formation import in_formation
from syncdance.tasks.dataset.loading import load_model, load_music, load_recordings
from syncdance.tasks.render.dance import contact_sheet


def seam_ratio(joints: np.ndarray) -> float:
    """Acceleration within two frames of where windows join, over that elsewhere."""
    acceleration = np.linalg.norm(np.diff(joints, 2, axis=0), axis=-1).mean(-1)
    place = (1 + np.arange(len(acceleration))) % (WINDOW - OVERLAP)
    at_seam = (abs(place - OVERLAP) <= 2) | (place <= 2) | (place >= WINDOW - OVERLAP - 2)
    return acceleration[at_seam].mean() / acceleration[~at_seam].mean()


def main(name: str, sheet: str, songs: list[Path]) -> None:
    workspace = Workspace.current()
    stored = StoredModel.find(workspace, name)
    model = load_model(stored)
    training = load_recordings(StoredDataset.find(workspace, stored.manifest["dataset"]), "train")
    real = [decode(clip.poses[:, 0]) for one in training for clip in one.clips]
    measures = {"speed": metrics.joint_speed, "jitter": metrics.jerk, "bones": bone_lengths}
    usual = {key: np.concatenate([*map(measure, real)]).mean() for key, measure in measures.items()}

    rows, pictures = {}, []
    for seed, song in enumerate(songs):
        music = load_music(hear_song(workspace, song).artifacts().__getitem__)
        poses = model.dance(music, blank(len(music), (2, 3, 6, 13)[seed % 4]), seed)
        lead = decode(poses[:, 0])
        slowest = min(
            uniform_filter1d(metrics.joint_speed(dancer), 10 * FPS).min()
            for dancer in decode(poses).swapaxes(0, 1)
        )
        rows[song.stem] = {
            "seconds": len(music) / FPS,
            "dancers": poses.shape[1],
            **{
                f"{key} ÷ real": measure(lead).mean() / usual[key]
                for key, measure in measures.items()
            },
            "slowest 10 s": slowest,
            "seams": seam_ratio(lead),
            "returns": len(chorus_returns(music)),
        }
        frames = np.random.default_rng(seed).choice(len(poses), 6, replace=False)
        pictures.append(contact_sheet(in_formation(poses, "landscape"), np.sort(frames), 6))
    print(pd.DataFrame(rows).T.round(2).to_string())
    cv2.imwrite(sheet, np.vstack(pictures))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], list(map(Path, sys.argv[3:])))
