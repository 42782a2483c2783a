"""Which pose network looks at a video, and on what."""

import ctypes
import functools
import sys
from typing import TYPE_CHECKING

from syncdance import imports
from syncdance.tasks.pose.network import WHOLE_FRAME_AREA, PeopleFinder
from syncdance.tasks.pose.scouting import ScoutingFinder
from syncdance.tasks.pose.settings import PoseModel
from syncdance.tasks.video.probe import Media

if TYPE_CHECKING:
    from torch import nn

# The demo writes this into its own files' metadata. No setting selects the figure network,
# so it never sees anyone else's footage.
SYNTHETIC_FOOTAGE_MARK = "Synthetic figures rendered by syncdance"


def finder_for(media: Media, model: PoseModel) -> PeopleFinder:
    """Loaded once in each process."""
    with imports.one_at_a_time:
        return _load(None if media.comment == SYNTHETIC_FOOTAGE_MARK else model)


@functools.cache
def pose_device() -> str:
    """The first GPU if there is one. Without NVIDIA's driver, torch is not imported to ask."""
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return "cpu"
    with imports.one_at_a_time:
        import torch

    return "cuda:0" if torch.cuda.is_available() else "cpu"


@functools.cache
def _load(model: PoseModel | None) -> PeopleFinder:
    # Each runtime takes seconds to import, and a run needs only one.
    if model is None:
        from syncdance.tasks.pose.figure_network import figure_pose

        return ScoutingFinder(figure_pose())
    if pose_device() != "cpu":
        from syncdance.tasks.pose.batched import BatchedFinder

        return BatchedFinder(_in_torch(model), pose_device())
    if model == "lightweight":
        from syncdance.tasks.pose.lightweight import LightweightOpenPose

        return ScoutingFinder(LightweightOpenPose())
    from syncdance.tasks.pose.torch_pose import TorchPose

    return ScoutingFinder(TorchPose(_in_torch(model), WHOLE_FRAME_AREA))


def _in_torch(model: PoseModel) -> "nn.Module":
    if model == "openpose":
        from syncdance.tasks.pose.original import original_openpose

        return original_openpose()
    from syncdance.tasks.pose.lightweight import converted_weights
    from syncdance.tasks.pose.lightweight_torch import LightweightNetwork

    return LightweightNetwork(converted_weights())
