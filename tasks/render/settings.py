"""What a user chooses about exports. Imports no numpy, so that the command line starts fast."""

from dataclasses import dataclass
from typing import Literal, get_args

from syncdance.errors import require

Layout = Literal["landscape", "portrait"]
Style = Literal["figures", "openpose"]


@dataclass(frozen=True)
class ExportSettings:
    """How to write a dance.

    Parameters
    ----------
    fps
        Frames a second in the file, from 1 to 120. A GIF takes at most 50.
    layout
        `landscape` is 1280 × 720 and `portrait` is 720 × 1280.
    style
        `figures` are solid bodies on a stage; `openpose` is ControlNet's skeletons on black.
    """

    fps: float = 30
    layout: Layout = "landscape"
    style: Style = "figures"

    def __post_init__(self) -> None:
        require(1 <= self.fps <= 120, "fps must be from 1 to 120")
        for name, choices in (("layout", get_args(Layout)), ("style", get_args(Style))):
            require(getattr(self, name) in choices, f"the {name} must be {' or '.join(choices)}")

    @property
    def canvas(self) -> tuple[int, int]:
        """Width and height in pixels."""
        return (1280, 720) if self.layout == "landscape" else (720, 1280)
