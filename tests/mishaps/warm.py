"""Imported by the process that the others are forked from, so that each starts at once."""

import tempfile
from pathlib import Path

import cv2
import pytest  # noqa: F401  (every fork runs its script's imports again)
import torch

from syncdance.storage.workspace import Workspace
from tests.mishaps import runs

# Threads do not outlive a fork.
cv2.setNumThreads(0)
torch.set_num_threads(1)
torch.optim.AdamW([torch.zeros(1)]).step()
with tempfile.TemporaryDirectory() as folder:
    runs.build(Workspace(f"{folder}/home"), runs.take(Path(folder, "take.npz")))
