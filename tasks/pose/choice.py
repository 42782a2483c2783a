"""Which pose network looks at a video."""

import functools

from syncdance import imports
from syncdance.tasks.pose.network import PoseNetwork
from syncdance.tasks.pose.settings import PoseModel
from syncdance.tasks.video.probe import Media

# The demo writes this into its own files' metadata. No setting selects the figure network,
# so it never sees anyone else's footage.
SYNTHETIC_FOOTAGE_MARK = "Synthetic figures rendered by syncdance"


def network_for(media: Media, model: PoseModel) -> PoseNetwork:
    """The network, loaded once in each process."""
    with imports.one_at_a_time:
        return _load(None if media.comment == SYNTHETIC_FOOTAGE_MARK else model)


@functools.cache
def _load(model: PoseModel | None) -> PoseNetwork:
    # Each runtime takes seconds to import, and a run needs only one.
    if model == "lightweight":
        from syncdance.tasks.pose.lightweight import LightweightOpenPose

        return LightweightOpenPose()
    if model == "openpose":
        from syncdance.tasks.pose.original import original_openpose

        return original_openpose()
    from syncdance.tasks.pose.figure_network import figure_pose

    return figure_pose()
