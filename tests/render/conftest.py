import numpy as np
import pytest
import soundfile

from syncdance.tasks.render.export import export_takes
from syncdance.tasks.render.markers import Markers
from syncdance.tasks.render.settings import ExportSettings
from syncdance.tasks.video.probe import probe
from tests.render.material import BEATS_S, CHORUS_S, RATE


@pytest.fixture(scope="session")
def song(tmp_path_factory):
    """Three seconds of stereo, each side with its own sweep, far above the clock's rate."""
    time = np.arange(3 * RATE) / RATE
    sides = [np.sin(2 * np.pi * (start + 300 * time) * time) for start in (200, 16_000)]
    path = tmp_path_factory.mktemp("song") / "song.wav"
    soundfile.write(path, 0.3 * np.stack(sides, 1), RATE)
    return probe(path)


@pytest.fixture
def export(tmp_path, song):
    def export(name, *takes, title="Title", song=song, **settings):
        markers = Markers(BEATS_S, CHORUS_S)
        out = tmp_path / name
        files = export_takes(takes, out, song, markers, ExportSettings(**settings), title)
        return files if out.suffix == ".bvh" else files[0]

    return export
