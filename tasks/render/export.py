"""Writing a dance in the format that its file's suffix names."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from syncdance.clock import FPS
from syncdance.errors import SyncdanceError
from syncdance.storage.atomic import atomic_path
from syncdance.tasks.render.bvh import bvh_texts
from syncdance.tasks.render.dance import Dance, fitted
from syncdance.tasks.render.destination import check_destination, dancer_file
from syncdance.tasks.render.film import Film
from syncdance.tasks.render.markers import Markers
from syncdance.tasks.render.openpose import write_openpose_json
from syncdance.tasks.render.overlay import Footage
from syncdance.tasks.render.player import write_player
from syncdance.tasks.render.settings import ExportSettings
from syncdance.tasks.render.tables import write_npz, write_parquet
from syncdance.tasks.video.ffmpeg_process import FfmpegFailed
from syncdance.tasks.video.probe import Media


def export_takes(
    takes: Sequence[Dance],
    out: Path,
    song: Media | None,
    markers: Markers,
    settings: ExportSettings,
    title: str,
    footage: Footage | None = None,
) -> list[Path]:
    """Write `takes` whole or not at all, and return the files.

    `.npz` and Parquet keep the joints as they are given. Pictures and JSON fit them to the layout
    or, with the `footage` that they were found in, leave them in its pixels.
    """
    out = check_destination(out, [song.path] if song else [], settings, len(takes))
    dance, fps, suffix = takes[0], settings.fps, out.suffix.lower()
    markers = markers.until(max(map(len, takes)) / FPS)
    n_files = dance.joints.shape[1] if suffix == ".bvh" else 1
    files = [dancer_file(out, dancer) for dancer in range(n_files)]
    try:
        with ExitStack() as stack:
            drafts = [stack.enter_context(atomic_path(file)) for file in files]
            draft = drafts[0]
            match suffix:
                case ".mp4":
                    Film(dance, settings, footage, out.name).write_mp4(draft, song, markers, title)
                case ".gif":
                    Film(dance, settings, footage, out.name).write_gif(draft, markers)
                case ".html":
                    write_player(takes, draft, song, markers, settings, title)
                case ".npz":
                    write_npz(dance, draft, markers, fps, footage.tracks if footage else None)
                case ".parquet":
                    write_parquet(dance, draft, markers, fps)
                case ".json":
                    canvas = footage.size if footage else settings.canvas
                    joints = dance.joints if footage else fitted(dance.joints, canvas)
                    write_openpose_json(joints, draft, canvas, markers, fps)
                case ".bvh":
                    for draft, text in zip(drafts, bvh_texts(dance.joints, fps), strict=True):
                        draft.write_text(text)
    except (FfmpegFailed, OSError) as error:
        cause = getattr(error, "strerror", None) or error
        raise SyncdanceError(f"cannot write {out}: {cause}") from error
    return files
