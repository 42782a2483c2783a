"""A dataset's clips for other people's training loops."""

import numpy as np
import torch

from syncdance.clock import FPS
from syncdance.errors import require
from syncdance.storage.datasets import Row, StoredDataset
from syncdance.storage.tables import Columns
from syncdance.tasks.dataset.loading import clip_joints
from syncdance.tasks.motion.staging import Motion


class TorchClips(torch.utils.data.Dataset):
    """Each item is read when it is asked for, and holds:

    - `joints` [frames, 2, 15, 2]: lead and partner on the stage; zeros for a solo's partner
    - `observed` [frames, 2, 15]: measured, not filled in or absent
    - `music` [frames, 437], `beat` [frames] and `chorus` [frames]
    - `weight`: one over the number of clips that share its time
    """

    def __init__(self, dataset: StoredDataset, split: str, frames: int | None) -> None:
        require(
            split in ("train", "validation", "test"), f"{split!r} is not train, validation or test"
        )
        require(frames is None or frames > 0, "frames must be 1 or more")
        self._dataset = dataset
        self._sources = {row["source"]: row for row in dataset.rows("sources")}
        self._clips = [
            {**clip, "start_frame": clip["start_frame"] + start, "n_frames": length}
            for clip in dataset.rows("clips")
            if clip["split"] == split
            for length in [frames or clip["n_frames"]]
            for start in range(0, clip["n_frames"] - length + 1, length)
        ]
        self._last: tuple[Row, list[Columns]] | None = None

    def __len__(self) -> int:
        return len(self._clips)

    def __getitem__(self, index: int) -> dict[str, torch.Tensor]:
        clip = self._clips[index]
        source = self._sources[clip["source"]]
        if self._last is None or self._last[0] is not source:
            kinds = ("motion", "music", "chorus")
            self._last = source, [self._dataset.artifact(source, kind).read() for kind in kinds]
        motion, music, chorus = self._last[1]

        joints, observed = clip_joints(Motion(**motion), source, clip)
        absent = [(0, 0), (0, 2 - joints.shape[1]), (0, 0)]
        heard = source["music_offset"] + clip["start_frame"] + np.arange(clip["n_frames"])
        item = {
            "joints": np.pad(joints, [*absent, (0, 0)]),
            "observed": np.pad(observed, absent),
            "music": music["features"][heard],
            "beat": np.isfinite(music["beat_s"][heard]),
            "chorus": chorus["is_chorus"][heard // FPS],
            "weight": clip["weight"],
        }
        return {name: torch.as_tensor(values) for name, values in item.items()}
