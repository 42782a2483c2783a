"""Arguments that several commands take. Settings dataclasses bring their own options and help."""

from typing import Annotated

from cyclopts import Parameter

from syncdance.models.settings import TrainSettings
from syncdance.tasks.render.settings import ExportSettings
from syncdance.tasks.sources.settings import SourceSettings

Flag = Annotated[bool, Parameter(negative=(), show_default=False)]
Json = Annotated[Flag, Parameter(help="Print one JSON object.")]
Dataset = Annotated[str, Parameter(help="NAME or NAME@VERSION.")]
Song = Annotated[str, Parameter(help="An audio or video file.")]
Out = Annotated[
    str, Parameter(help="The file to write: .mp4, .gif, .html, .npz, .parquet, .json or .bvh.")
]
Finding = Annotated[SourceSettings, Parameter(name="*", group="Sources")]
Training = Annotated[TrainSettings, Parameter(name="*", group="Training")]
Exporting = Annotated[ExportSettings, Parameter(name="*", group="Export")]
Sources = Annotated[
    list[str],
    Parameter(
        help="Videos, folders, addresses, `search:WORDS`, lists, OpenPose folders or .npz files."
    ),
]
