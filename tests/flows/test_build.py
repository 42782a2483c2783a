"""Builds on a real Prefect server."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
import soxr
import torch

import syncdance
from syncdance.clock import FPS, SAMPLE_RATE
from syncdance.music_layout import ONSET
from syncdance.skeleton import MID_HIP
from syncdance.tasks.stages.steps import Step
from tests.fixtures import dance, ffmpeg, files_in, keypoints_source, tune

SEEDS = (0, 1, 3, 4)  # of songs whose chords, and so whose dances, differ

pytestmark = pytest.mark.usefixtures("server")


@pytest.fixture
def ran(monkeypatch):
    """The name of each stage that runs."""
    names, run = [], Step.run
    monkeypatch.setattr(Step, "run", lambda step: (names.append(step.stage.name), run(step))[1])
    return names


def take(folder, name, seed, samples=None, n_dancers=2):
    return keypoints_source(
        folder / f"{name}.npz", dance(n_dancers, "V", SEEDS[seed]), samples, seed
    )


def by_name(result, column):
    return {Path(row["source"]).stem: row[column] for row in result["sources"]}


def test_bad_videos_are_rejected_by_name_and_the_good_one_kept(duet_video, tmp_path, server):
    ffmpeg("-i", duet_video.path, "-c", "copy", tmp_path / "good.mp4")
    ffmpeg("-i", duet_video.path, "-c:v", "copy", "-an", tmp_path / "mute.mp4")
    ffmpeg("-i", duet_video.path, "-c:v", "copy", "-af", "volume=0", tmp_path / "silent.mp4")
    ffmpeg("-i", duet_video.path, "-vn", "-c:a", "copy", tmp_path / "radio.mp4")
    ffmpeg("-i", duet_video.path, "-t", 2, "-vf", "drawbox=t=fill", tmp_path / "dark.mp4")
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "the same.mp4").write_bytes((tmp_path / "good.mp4").read_bytes())

    result = syncdance.build(tmp_path, name="mixed")
    assert by_name(result, "reason") == {
        "good": None,
        "mute": "it has no audio stream",
        "silent": "its audio is silent",
        "radio": "it has no video stream",
        "dark": "nobody is in view",
        "empty": "it is not a video or audio file, or it is damaged",
        "the same": f"it is a copy of another source: {tmp_path / 'good.mp4'}",
    }
    assert result["minutes"] == pytest.approx(8 / 60)
    assert result["minutes"] + sum(result["minutes_lost"].values()) == pytest.approx(
        result["minutes_in"]
    )
    assert "data:image/png" in server.artifact("dataset-mixed")
    assert "data:image/jpeg" in server.artifact("review-mixed-1")
    assert "its audio is silent" in server.artifact("sources-mixed")


def test_a_rebuild_costs_nothing_and_one_more_source_only_itself(tmp_path, workspace, ran):
    take(tmp_path, "a", 0), take(tmp_path, "b", 1)
    (tmp_path / "broken.mp4").touch()
    first = syncdance.build(tmp_path)
    before, steps_of_two = files_in(workspace), len(ran) - 1
    ran.clear()
    assert syncdance.build(tmp_path) == first
    assert (ran, files_in(workspace)) == ([], before)

    take(tmp_path, "c", 2)
    second = syncdance.build(tmp_path)
    assert len(ran) == len(set(ran)) == steps_of_two / 2
    assert before.items() <= files_in(workspace).items()
    assert (second["dataset"], second["parent"]) == ("dance@2", 1)
    assert by_name(first, "split").items() <= by_name(second, "split").items()


def test_a_bug_fails_the_build(tmp_path, monkeypatch):
    monkeypatch.setattr("syncdance.tasks.motion.tracking.track_people", lambda _: {}["bug"])
    with pytest.raises(KeyError):
        syncdance.build(take(tmp_path, "a", 0))


def test_a_build_with_nothing_usable_keeps_the_last_version(tmp_path):
    syncdance.build(take(tmp_path, "a", 0))
    (tmp_path / "a.wav").unlink()
    with pytest.raises(syncdance.SyncdanceError, match=r"a\.npz: it has no music"):
        syncdance.build(tmp_path)
    assert syncdance.show("dance")["dataset"]["dataset"] == "dance@1"


def test_covers_follow_their_song_while_reuploads_and_medleys_stay_out(tmp_path):
    take(tmp_path, "hit", 0), take(tmp_path, "ballad", 1)
    sides = by_name(syncdance.build(tmp_path), "split")
    assert set(sides.values()) == {"train", "test"}

    hit, ballad = tune(0, 13), tune(1, 13)
    take(tmp_path, "cover", 2, soxr.resample(hit[SAMPLE_RATE:], 1.1, 1))
    take(tmp_path, "medley", 3, np.concatenate([hit[: 6 * SAMPLE_RATE], ballad[: 7 * SAMPLE_RATE]]))
    keypoints_source(
        tmp_path / "reupload.npz", dance(2, "V", SEEDS[1])[FPS:] * 0.5, ballad[SAMPLE_RATE:] * 0.3
    )
    result = syncdance.build(tmp_path)
    assert by_name(result, "split") == {
        **sides,
        "cover": sides["hit"],
        "medley": None,
        "reupload": None,
    }
    assert "re-upload of" in by_name(result, "reason")["reupload"]
    assert "medley" in by_name(result, "reason")["medley"]


def test_a_lists_columns_win(tmp_path):
    (
        take(tmp_path, "a", 0),
        take(tmp_path, "b", 1, tune(0)),
        take(tmp_path, "c", 2),
        take(tmp_path, "d", 3),
    )
    rows = (
        "source,song,genre,split\na.npz,One,pop,train\nb.npz,Two,rock,test\nc.npz,two\nd.npz,,,val"
    )
    (tmp_path / "list.csv").write_text(rows)
    result = syncdance.build(tmp_path / "list.csv")
    assert by_name(result, "split") == {"a": "train", "b": "test", "c": "test", "d": "validation"}
    assert by_name(result, "genre")["b"] == "rock"


@pytest.mark.parametrize("speed", [1, 1.2])
def test_a_whole_track_is_aligned_to_its_clip(tmp_path, speed):
    whole = tune(5, 40)
    soundfile.write(tmp_path / "whole.flac", whole, SAMPLE_RATE)
    heard = soxr.resample(whole[round(17.31 * SAMPLE_RATE) :], speed, 1)[: 12 * SAMPLE_RATE]
    source = take(tmp_path, "clip", 0, heard)
    take(tmp_path, "stranger", 1)
    (tmp_path / "list.csv").write_text(
        "source,music\nclip.npz,whole.flac\nstranger.npz,whole.flac\n"
    )
    assert (
        "not found in the music track"
        in by_name(syncdance.build(tmp_path / "list.csv", name="clean"), "reason")["stranger"]
    )
    syncdance.build(source, name="raw")

    clean, raw = (syncdance.Dataset(name).music(str(source)) for name in ("clean", "raw"))
    assert len(clean) == pytest.approx(40 * FPS / speed, abs=2)
    onsets = [np.stack(music.loc[10:340, "features"])[:, ONSET] for music in (clean, raw)]
    assert np.corrcoef(onsets)[0, 1] > 0.95


def test_two_parts_of_one_whole_track_share_a_side(tmp_path):
    whole = tune(5, 40)
    soundfile.write(tmp_path / "whole.flac", whole, SAMPLE_RATE)
    (
        take(tmp_path, "verse", 0, whole[: 12 * SAMPLE_RATE]),
        take(tmp_path, "end", 1, whole[-12 * SAMPLE_RATE :]),
    )
    (tmp_path / "list.csv").write_text(
        "source,music,split\nverse.npz,whole.flac,validation\nend.npz\n"
    )
    assert set(by_name(syncdance.build(tmp_path / "list.csv"), "split").values()) == {"validation"}


def test_a_file_saved_again_keeps_its_side(tmp_path):
    paths = take(tmp_path, "a", 0), take(tmp_path, "b", 1)
    sides = by_name(syncdance.build(tmp_path), "split")
    for _ in range(3):
        for path in paths:
            np.savez(path, keypoints=np.load(path)["keypoints"] + 0.01, fps=FPS)
        assert by_name(syncdance.build(tmp_path), "split") == sides


def test_a_cut_off_video_keeps_what_is_there_and_counts_the_rest(duet_video, tmp_path):
    whole = duet_video.path.read_bytes()
    (tmp_path / "cut.mp4").write_bytes(whole[: len(whole) * 6 // 10])
    (source,) = syncdance.build(tmp_path)["sources"]
    assert (source["seconds"], source["kept_s"]) == pytest.approx((8, 4.8), abs=0.8)
    assert source["lost_s"]["no picture"] > 2


def test_a_broken_ffmpeg_rejects_nothing_for_good(tmp_path, monkeypatch):
    source = take(tmp_path, "a", 0)
    with monkeypatch.context() as broken:
        broken.setattr("syncdance.tasks.video.ffmpeg_process.executable", lambda: "false")
        with pytest.raises(syncdance.SyncdanceError, match="ffmpeg cannot decode"):
            syncdance.build(source)
    assert syncdance.build(source)["minutes"] == pytest.approx(0.2)


def test_corrections_apply_and_are_kept(tmp_path, ran):
    sources = [
        str(take(tmp_path / "takes", name, seed, n_dancers=3)) for seed, name in enumerate("abcd")
    ]
    (file := tmp_path / "corrections.csv").write_text(
        "source,action,track,other,start,end\n"
        "a.npz,exclude\n"
        "b.npz,exclude,,,0:04,5.5\nb.npz,exclude,2\n"
        "takes/c.npz,lead,1\n"
        "d.npz,swap,1,2,6\n"
    )
    result = syncdance.build(tmp_path / "takes", corrections=file)
    assert by_name(result, "reason")["a"] == "the corrections exclude it"
    assert by_name(result, "lost_s")["b"] == {"excluded": 1.5}
    dataset = syncdance.Dataset("dance")
    clips = dict(list(dataset.clips.groupby("source")))
    assert clips[sources[1]][["start_frame", "n_frames", "lead", "partner"]].values.tolist() == [
        [0, 120, 0, 1],
        [165, 195, 0, 1],
    ]
    assert 1 in set(clips[sources[2]].lead) - set(clips[sources[2]].partner)
    across = np.stack(dataset.motion(sources[3]).query("track == 1").stage)[:, MID_HIP, 0]
    assert np.sign(across).tolist() == [1] * 180 + [-1] * 180

    ran.clear()
    file.unlink()
    assert (syncdance.build(tmp_path / "takes"), ran) == (result, [])


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("z.npz,exclude", "line 2: 'z.npz' is not among the sources"),
        ("a.npz,drop", "not exclude, lead or swap"),
        ("a.npz,swap,0", "needs a number in other"),
        ("a.npz,exclude,,,soon", "'soon' is not a time"),
        ("a.npz,exclude,,,,,4", "column 'from' is not one of"),
        ("a.npz,lead,7", "track 7, which it does not have"),
    ],
)
def test_a_mistaken_correction_is_named(tmp_path, row, message):
    (file := tmp_path / "corrections.csv").write_text(
        f"source,action,track,other,start,end,from\n{row}\n"
    )
    with pytest.raises(syncdance.SyncdanceError, match=message):
        syncdance.build(take(tmp_path, "a", 0), corrections=file)


def test_a_strangers_title_stays_text(site, duet_video, server):
    site.files["a.mp4"] = duet_video.path.read_bytes()
    title = "<img src=x> ![x](http://127.0.0.1/x) | $\\frac$"
    result = syncdance.build(site.feed({"a.mp4": title, "gone.mp4": title}), name="web")
    assert [(row["status"], row["title"]) for row in result["sources"]] == [
        ("accepted", title),
        ("failed", title),
    ]
    for report in ("dataset-web", "review-web-1"):
        assert "img src" in server.artifact(report)
        assert "<img" not in server.artifact(report)
        assert "![x]" not in server.artifact(report)


def test_when_most_downloads_fail_the_run_fails_and_says_why(site, tmp_path):
    feed = site.feed({f"{name}.mp4": name for name in "abc"})
    site.faults = {f"{name}.mp4": [403] for name in "abc"}
    with pytest.raises(syncdance.SyncdanceError, match=r"3 of 3 downloads failed.*403.*stale"):
        syncdance.build([feed, take(tmp_path, "a", 0)])


def test_the_loader_gives_frames_and_batches(tmp_path):
    duet, _ = take(tmp_path, "duet", 0), take(tmp_path, "solo", 1, n_dancers=1)
    (tmp_path / "list.csv").write_text("source,split\nduet.npz,train\nsolo.npz,train\n")
    folder = syncdance.build(tmp_path / "list.csv")["folder"]
    dataset = syncdance.Dataset("dance@1")
    pd.testing.assert_frame_equal(dataset.clips, pd.read_parquet(f"{folder}/clips.parquet"))
    np.testing.assert_allclose(dataset.motion(str(duet)).pixels[0], dance(2, "V")[0, 0], atol=1)

    (batch,) = torch.utils.data.DataLoader(dataset.torch("train", frames=120), batch_size=6)
    assert (batch["joints"].shape, batch["music"].shape) == ((6, 120, 2, 15, 2), (6, 120, 437))
    assert batch["observed"][:, :, 1].any((1, 2)).tolist() == [True] * 3 + [False] * 3
    np.testing.assert_array_equal(batch["music"][1, 0], dataset.music(str(duet)).features[120])


def test_the_workspace_can_be_a_url(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("SYNCDANCE_HOME", f"memory://{tmp_path.name}")
    result = syncdance.build(take(tmp_path, "a", 0))
    assert result["folder"].startswith("memory://")
    assert len(syncdance.Dataset("dance").torch()) == 1
