"""The pose networks that a user can choose."""

from typing import Literal

PoseModel = Literal["lightweight", "openpose"]
