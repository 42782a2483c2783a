import json
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import syncdance
from syncdance import cli
from syncdance.clock import FPS
from syncdance.skeleton import JOINTS, MID_HIP
from syncdance.tasks.demo.material import NEW_SONG
from syncdance.tasks.video.decode import read_frames, read_samples
from syncdance.tasks.video.probe import probe
from tests import fixtures


@pytest.fixture
def command(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["syncdance", *map(str, arguments)])
        with pytest.raises(SystemExit) as ending:
            cli.main()
        return ending.value.code or capsys.readouterr().out

    return run


def test_the_demo_ends_in_a_video_as_long_as_its_song(demo):
    assert [path.name for path in demo.folder.iterdir()] == ["demo.mp4"]
    video = probe(demo.folder / "demo.mp4")
    assert sum(1 for _ in read_frames(video)) == pytest.approx(NEW_SONG.duration_s * FPS, abs=1)
    heard, song = read_samples(video), read_samples(probe(demo.song))
    assert np.corrcoef(heard[: len(song)], song)[0, 1] > 0.99
    assert demo.result["build"]["minutes"] == pytest.approx(demo.result["build"]["minutes_in"])
    assert demo.result["evaluate"]["models"]["demo@1"]["scores"]["Real lead"]["BAS"] > 0.8


def test_the_demo_reaches_nothing_beyond_this_machine(demo):
    assert not demo.reached.exists(), demo.reached.read_text()


def test_the_watch_on_every_other_test_stops_a_look_up(reached):
    with pytest.raises(OSError, match="beyond loopback"):
        sys.audit("socket.getaddrinfo", "dances.invalid", 443, 0, 0, 0)
    assert reached.read_text() == "dances.invalid\n"
    reached.unlink()


def test_npz_and_parquet_hold_the_same_dance(demo, tmp_path):
    for name in ("dance.NPZ", "dance.parquet"):
        syncdance.generate(demo.song, model="demo", out=tmp_path / name, seed=3)
    stored, table = np.load(tmp_path / "dance.NPZ"), pd.read_parquet(tmp_path / "dance.parquet")
    assert (stored["keypoints"].shape[1:], stored["fps"]) == ((2, 15, 3), 30)
    np.testing.assert_array_equal(
        table[["x", "y", "confidence"]], stored["keypoints"].reshape(-1, 3)
    )
    assert tuple(table.joint[:15]) == JOINTS


def test_a_lead_is_kept_and_gets_a_partner(demo, tmp_path):
    solo = fixtures.filmed(tmp_path / "solo.mp4", seed=4, n_dancers=1)
    syncdance.pose(solo.path, out=tmp_path / "solo.npz")
    syncdance.generate(demo.song, lead=solo.path, out=tmp_path / "duet.npz")
    alone, duet = (np.load(tmp_path / name)["keypoints"] for name in ("solo.npz", "duet.npz"))
    np.testing.assert_array_equal(duet[:, 0], alone[:, 0])
    assert np.linalg.norm(duet[:, 0, :, :2] - solo.joints[:, 0], axis=-1).mean() < 2
    assert (duet[:, 1, MID_HIP, 0] - duet[:, 0, MID_HIP, 0]).min() > 60


def test_a_gap_in_the_lead_is_danced_through(demo, tmp_path):
    lead = fixtures.dance(1)
    lead[100:150] = lead[10:90, 0, 4] = np.nan
    np.savez(tmp_path / "lead.npz", keypoints=lead, fps=FPS)
    syncdance.generate(demo.song, lead=tmp_path / "lead.npz", out=tmp_path / "duet.npz")
    duet = np.load(tmp_path / "duet.npz")["keypoints"][..., :2]
    assert np.nanmax(abs(duet[:, :1] - lead)) < 3
    assert abs(np.diff(duet[:, 0], axis=0)).max() <= 1.2 * np.nanmax(abs(np.diff(lead, axis=0)))


def test_a_group_is_danced_again_by_its_seed_and_edited_in_part(demo, command, tmp_path):
    def generated(name, *options):
        assert "Wrote" in command("generate", demo.song, "--out", tmp_path / name, *options)
        return np.load(tmp_path / name)["keypoints"]

    group = generated("group.npz", "--dancers", 7, "--seed", 4)
    assert group.shape[1] == 7
    np.testing.assert_array_equal(generated("again.npz", "--dancers", 7, "--seed", 4), group)
    assert (generated("other.npz", "--dancers", 7, "--no-hook") != group)[..., :2].mean() > 0.99

    edit = ["--edit", tmp_path / "group.npz", "--redo", "0:10 - 0:12.5", "--redo-dancer", 3]
    frames, dancers = np.nonzero((generated("edited.npz", *edit) != group).any((2, 3)))
    assert (frames.min(), frames.max(), set(dancers)) == (300, 374, {3})
    assert "is an input" in command("generate", demo.song, "--out", tmp_path / "group.npz", *edit)

    pose = fixtures.dance(1)[37:38]
    np.savez(tmp_path / "pose.npz", keypoints=pose, fps=FPS)
    first = generated("posed.npz", "--first-pose", tmp_path / "pose.npz")[0, 1, :, :2]
    shapes = [(one - one[MID_HIP]) / np.ptp(one[:, 1]) for one in (first, pose[0, 0])]
    np.testing.assert_allclose(*shapes, atol=1e-3)


def test_pose_draws_on_the_video(duet_video, tmp_path):
    result = syncdance.pose(duet_video.path, out=tmp_path / "overlay.mp4")
    assert [track["role"] for track in result["tracks"]] == ["dancer", "dancer"]
    before, after = (
        next(read_frames(probe(path), only=[50]))
        for path in (duet_video.path, tmp_path / "overlay.mp4")
    )
    changed = np.argwhere(abs(after.astype(int) - before).max(-1) > 80)[:, ::-1]
    assert (
        np.linalg.norm(changed[:, None] - duet_video.joints[50].reshape(-1, 2), axis=-1)
        .min(0)
        .max()
        < 6
    )


def test_chorus_list_and_show_print_json(demo, command):
    chorus = json.loads(command("chorus", demo.song, "--json"))
    assert len(chorus["curve"]) == np.ceil(NEW_SONG.duration_s)
    assert NEW_SONG.is_chorus_at(np.mean(chorus["spans"], 1)).tolist() == [True, True]
    assert json.loads(command("list", "--json"))["models"][0]["dataset"] == "demo@1"
    assert len(json.loads(command("show", "demo@1", "--json"))["dataset"]["sources"]) == 5
    assert "trio_112_bpm.mp4" in command("show", "demo")
    assert "flow" in command("list")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["build", "nowhere"], "no file or folder nowhere"),
        (["build", ".", "--name", "../up"], "cannot be a name"),
        (["build", ".", "--title", "("], "not a regular expression"),
        (["train", "nope"], "no dataset named nope; the workspace has demo@1"),
        (["train", "demo", "--minutes", "0"], "minutes must be above 0"),
        (["train", "demo", "--model", "gan"], "duet-gru"),
        (["evaluate", "demo@7"], "no model named demo@7"),
        (["generate", "song.mp4", "--out", "dance.avi"], "end its name in .mp4"),
        (["generate", "song.mp4", "--out", "./song.mp4"], "is an input"),
        (["generate", "song.mp4", "--out", "dance.mp4"], "not a video or audio file"),
        (["generate", "song.mp4", "--out", "dance.mp4", "--dancers", "14"], "from 1 to 13"),
        (["generate", "song.mp4", "--out", "dance.mp4", "--takes", "2"], "only an .html"),
        (["generate", "song.mp4", "--out", "dance.mp4", "--redo", "1-2"], "with --edit"),
        (["generate", "song.mp4", "--out", "x.npz", "--edit", "x", "--redo", "9-3"], "ends before"),
        (["train", "demo", "--preset", "paper"], "flow has the presets default and large"),
        (["train", "demo", "--no-postnet"], "only the duet models"),
        (["evaluate", "demo", "--dataset", "nope"], "no dataset named nope"),
        (["evaluate", "./dances"], "no folder ./dances"),
        (["retrain", "demo@1"], "without a version"),
        (["schedule", "demo"], "give --every"),
        (["rollback"], "no earlier champion"),
        (["pose", "song.mp4", "--out", "song.mp4"], "is an input"),
        (["show", "nope"], "no dataset or model named nope"),
    ],
)
def test_a_mistake_gets_one_line_and_changes_nothing(
    demo, command, tmp_path, monkeypatch, arguments, message
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "song.mp4").write_text("mine")
    said = command(*arguments)
    assert said.startswith("syncdance: ")
    assert message in said
    assert "\n" not in said
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"song.mp4": "mine"}


def test_a_mistake_inside_a_flow_gets_no_traceback(server, tmp_path):
    (tmp_path / "empty.mp4").touch()
    done = fixtures.syncdance("build", tmp_path, "--json")
    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
    assert done.stderr.splitlines()[-1].startswith("syncdance: no source is usable")
    assert json.loads(done.stdout)["sources"][0]["status"] == "rejected"


def test_a_missing_system_library_is_named(tmp_path):
    (tmp_path / "cv2.py").write_text(
        "raise ImportError('libGL.so.1: cannot open shared object file')"
    )
    done = fixtures.syncdance("demo", cwd=tmp_path, env={**os.environ, "PYTHONPATH": str(tmp_path)})
    assert done.stderr.count("\n") == 1
    assert "libGL.so.1" in done.stderr
    assert "apt-get install libgl1" in done.stderr


def test_a_reader_that_closes_the_pipe_gets_no_error():
    command, pipe = [sys.executable, "-m", "syncdance", "list"], subprocess.PIPE
    with subprocess.Popen(command, stdout=pipe, stderr=pipe) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_the_command_line_starts_without_the_large_libraries():
    code = (
        "import sys, syncdance.cli; print({'torch', 'prefect', 'numpy', 'pyarrow'} & "
        "set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_a_command_that_ends_just_after_reading_a_table_ends_well(demo):
    """With Arrow's threads, one run in three aborted as it exited."""
    assert [fixtures.syncdance("show", "demo").returncode for _ in range(10)] == [0] * 10
