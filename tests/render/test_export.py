import errno
import json
import shutil
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from syncdance.errors import SyncdanceError
from syncdance.tasks.commands.pose import export_poses
from syncdance.tasks.render.destination import FORMATS, check_destination
from syncdance.tasks.render.markers import Markers
from syncdance.tasks.render.settings import ExportSettings
from syncdance.tasks.sources.settings import SourceSettings
from syncdance.tasks.video.probe import probe
from tests.render.material import dance_of, in_rows, pictures_in, with_gaps


@pytest.mark.parametrize("suffix", FORMATS)
def test_one_frame_with_an_absent_dancer_is_enough(export, tmp_path, suffix):
    joints = in_rows(2).joints[:1]
    joints[:, 1] = np.nan
    export(f"-춤 [1]: 100%d{suffix}", dance_of(joints), fps=24)
    names = {path.name for path in tmp_path.iterdir() if path.stat().st_size}
    assert names - {"-춤 [1]: 100%d.dancer1.bvh"} == {f"-춤 [1]: 100%d{suffix}"}


@pytest.mark.parametrize(
    ("name", "n_takes", "settings", "cause"),
    [
        ("a.mp4", 2, {}, "only an .html file"),
        ("a.gif", 1, {"fps": 60}, "faster than 50"),
        ("a.mp4", 1, {"fps": float("nan")}, "from 1 to 120"),
        ("a.mp4", 1, {"layout": "square"}, "landscape or portrait"),
        ("a" * 300 + ".npz", 1, {}, "name too long"),
    ],
)
def test_mistakes_are_named(export, tmp_path, name, n_takes, settings, cause):
    with pytest.raises(SyncdanceError, match=cause):
        export(name, *[in_rows(1, 0.1)] * n_takes, **settings)
    assert not list(tmp_path.iterdir())


def test_no_dancers_file_replaces_an_input(export, song, tmp_path):
    mine = shutil.copy(song.path, tmp_path / "team[1].dancer2.bvh")
    with pytest.raises(SyncdanceError, match=r"dancer2\.bvh is an input"):
        check_destination(tmp_path / "team[1].bvh", [mine])
    with pytest.raises(SyncdanceError, match="is an input"):
        export("team[1].bvh", in_rows(3), song=probe(mine))
    assert mine.read_bytes() == song.path.read_bytes()


def test_a_full_disk_leaves_the_old_files(export, tmp_path, monkeypatch):
    def two_then_full(joints, fps):
        yield from ("new", "new")
        raise OSError(errno.ENOSPC, "No space left on device")

    (tmp_path / "team.bvh").write_text("old")
    monkeypatch.setattr("syncdance.tasks.render.export.bvh_texts", two_then_full)
    with pytest.raises(SyncdanceError, match="No space left"):
        export("team.bvh", in_rows(3))
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"team.bvh": "old"}


def test_an_encoder_that_fails_is_not_blamed_on_the_song(export, monkeypatch):
    monkeypatch.setattr("syncdance.tasks.video.encode._AAC_KBITS_A_CHANNEL", "no rate")
    with pytest.raises(SyncdanceError, match=r"cannot write .*dance\.mp4"):
        export("dance.mp4", in_rows(2))


def test_checking_a_destination_imports_no_numpy():
    code = "import sys, syncdance.tasks.render.destination; sys.exit('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_pose_keeps_the_sources_pixels_at_any_rate(workspace, tmp_path):
    joints = with_gaps(in_rows(2, 4)).joints + np.float32([900, 0])
    np.savez(tmp_path / "source.npz", keypoints=joints, fps=30)

    def pose(name, **settings):
        source, out = str(tmp_path / "source.npz"), tmp_path / name
        chosen = ExportSettings(fps=2, **settings)
        export_poses(workspace, source, str(out), "lightweight", SourceSettings(), chosen)
        return out

    arrays = np.load(pose("out.npz"))
    assert arrays["track"].shape == (8, 2)
    assert np.nanmedian(abs(arrays["keypoints"][..., :2] - joints[::15])) < 2
    frame = json.loads(pose("out.json").read_text())[4]
    nose = frame["people"][0]["pose_keypoints_2d"][:2]
    np.testing.assert_allclose(nose, arrays["keypoints"][4, 0, 0, :2], atol=0.01)
    for style, background in (("figures", 32), ("openpose", 0)):
        pictures = pictures_in(pose("out.mp4", style=style))
        assert pictures.shape == (8, 720, 1280, 3)
        assert np.median(pictures[4]) == pytest.approx(background, abs=2)
        assert (pictures[4] > 120).any(-1).mean() > 0.002


def test_markers_come_from_the_music_and_end_with_the_dance():
    chorus = np.repeat([0, 0.7, 0, 0.9, 0, 0.8], 30)
    markers = Markers.of(SimpleNamespace(beats_s=np.array([0.5, 3.2, 4]), chorus=chorus)).until(3.5)
    assert markers.as_lists() == {"beats_s": [0.5, 3.2], "chorus_s": [[1, 2], [3, 3.5]]}
