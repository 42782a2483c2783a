"""The public loader: a built dataset as pandas frames, or as a torch Dataset."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from syncdance.errors import SyncdanceError
from syncdance.storage import tables
from syncdance.storage.datasets import Row, StoredDataset
from syncdance.storage.workspace import Workspace

if TYPE_CHECKING:
    from syncdance.tasks.dataset.torch_clips import TorchClips


class Dataset:
    """The dataset `NAME` or `NAME@VERSION` in the workspace."""

    def __init__(self, name: str) -> None:
        self._stored = StoredDataset.find(Workspace.current(), name)

    def __repr__(self) -> str:
        return f"Dataset('{self._stored.entry}')"

    @cached_property
    def sources(self) -> pd.DataFrame:
        """A row for each source, accepted or not."""
        return self._stored.table("sources").to_pandas(maps_as_pydicts="strict")

    @cached_property
    def clips(self) -> pd.DataFrame:
        return self._stored.table("clips").to_pandas()

    def motion(self, source: str) -> pd.DataFrame:
        """A row for each frame of each track, with joints as arrays [15, 2].

        The stage is corrected to the dataset's proportions; the pixels are as displayed.
        """
        row = self._source(source)
        columns = self._stored.artifact(row, "motion").read()
        columns["stage"] = columns["stage"] / np.array([row["stretch"], 1], np.float32)
        return _frame(columns)

    def music(self, source: str) -> pd.DataFrame:
        """A row for each frame of the song, indexed by the motion's frame."""
        row = self._source(source)
        music = _frame(self._stored.artifact(row, "music").read())
        return music.set_index(pd.RangeIndex(len(music), name="frame") - row["music_offset"])

    def torch(self, split: str = "train", frames: int | None = None) -> "TorchClips":
        """The clips of `split`: whole, or cut into windows of `frames` that batch."""
        from syncdance.tasks.dataset.torch_clips import TorchClips

        return TorchClips(self._stored, split, frames)

    @cached_property
    def _accepted(self) -> dict[str, Row]:
        return {
            row["source"]: row
            for row in self._stored.rows("sources")
            if row["status"] == "accepted"
        }

    def _source(self, source: str) -> Row:
        if source not in self._accepted:
            raise SyncdanceError(
                f"{self._stored.entry} has no accepted source {source}; see `sources`"
            )
        return self._accepted[source]


def _frame(columns: tables.Columns) -> pd.DataFrame:
    return pd.DataFrame(
        {name: list(column) if column.ndim > 1 else column for name, column in columns.items()}
    )
