import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
import soundfile

import syncdance
from syncdance import SyncdanceError
from syncdance.models.training import trainer
from syncdance.models.training.learner import Learner
from syncdance.storage.models import StoredModel
from syncdance.tasks.commands import train
from tests.flows.conftest import take
from tests.models.material import explode_at

QUICK = {"steps": 4, "batch_size": 2}


@pytest.fixture
def every_step_saved(monkeypatch):
    watcher = trainer.Watcher
    monkeypatch.setattr(
        trainer, "Watcher", lambda *given: watcher(*given[:2], checkpoint_every_s=0)
    )


@pytest.mark.usefixtures("every_step_saved")
def test_a_stopped_training_resumes_to_the_same_weights(studio, workspace, monkeypatch):
    syncdance.train("moves", **QUICK)
    learn, taken = Learner.learn, []

    def stopping(run, *arguments):
        taken.append(run)
        if len(taken) == 3:
            raise OSError("the disk is full")
        return learn(run, *arguments)

    monkeypatch.setattr(Learner, "learn", stopping)
    with pytest.raises(OSError, match="full"):
        syncdance.train("moves", **QUICK)
    syncdance.train("moves", **QUICK)
    assert len(taken) == 5
    assert StoredModel.find(workspace, "moves@2").key == StoredModel.find(workspace, "moves@1").key
    assert not workspace.files_in("checkpoints")


@pytest.mark.usefixtures("every_step_saved")
def test_a_diverged_model_is_kept_is_not_used_and_can_be_trained_on(studio, server, monkeypatch):
    syncdance.train("moves", model="cldnn", **QUICK)
    explode_at(monkeypatch, 3)
    with pytest.raises(SyncdanceError, match="moves@2 has its last good checkpoint"):
        syncdance.train("moves", steps=50, batch_size=2)
    assert "Diverged at step" in server.artifact("model-moves")
    assert syncdance.show("moves")["model"]["model"] == "moves@1"

    tuned = syncdance.train("moves", start_from="moves", **QUICK)
    assert (tuned["kind"], tuned["fine_tuned_from"]) == ("cldnn", ["moves@1"])
    assert len(syncdance.show("moves@3")["trained_on"]["sources"]) == 6


def test_live_chunks_at_another_rate_give_a_pose_a_frame(studio, tmp_path):
    syncdance.train("moves", model="cldnn-skip", **QUICK)
    sound = soundfile.read(studio.folder / "take0.wav", dtype="int16", frames=3 * 15_360)[0]
    stereo = sound.repeat(3)[:, None].repeat(2, 1)
    whole = syncdance.Live("moves", sample_rate=46_080).feed(stereo)
    live = syncdance.Live("moves", sample_rate=46_080)
    chunks = np.concatenate([live.feed(chunk) for chunk in np.array_split(stereo, 77)])
    assert len(chunks) in (89, 90)
    np.testing.assert_allclose(chunks[:89], whole[:89], atol=1e-4)
    with pytest.raises(SyncdanceError, match="makes 1 dancer"):
        syncdance.generate(studio.folder / "take0.wav", out=tmp_path / "x.npz", dancers=2)


@pytest.mark.parametrize("kind", ["flow", "duet-gru"])
def test_two_processes_train_what_one_does(studio, workspace, kind):
    options = ["--model", kind, "--steps", "4", "--batch-size", "5", "--precision", "full"]
    syncdance.train("moves", model=kind, steps=4, batch_size=5, precision="full")
    torchrun = [Path(sys.executable).with_name("torchrun"), "--nproc-per-node", "2"]
    torchrun += [
        "--rdzv-backend",
        "c10d",
        "--rdzv-endpoint",
        "127.0.0.1:0",
        "--local-addr",
        "127.0.0.1",
    ]
    command = [*torchrun, "-m", "--", "syncdance", "train", "moves", *options, "--json"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["model"] == "moves@2"

    one, two = (StoredModel.find(workspace, f"moves@{version}") for version in (1, 2))
    np.testing.assert_allclose(two.losses()["loss"], one.losses()["loss"], rtol=1e-3)
    alone, together = (safetensors.numpy.load(model.weights()) for model in (one, two))
    apart = np.concatenate([(1.0 * alone[name] - together[name]).ravel() for name in alone])
    assert np.quantile(abs(apart), 0.999) < 2e-4  # a step moves a weight by ten times that


def test_a_folder_of_dances_is_scored_beside_a_model(studio, server, tmp_path):
    syncdance.train("moves", **QUICK)
    np.savez(tmp_path / "Take4.npz", keypoints=take(4) / 2, fps=30)
    with pytest.raises(SyncdanceError, match=r"lacks take5\.npz"):
        syncdance.evaluate(tmp_path, dataset="moves")
    np.savez(tmp_path / "take5.npz", keypoints=take(5), fps=30)

    model, folder = syncdance.evaluate(["moves", tmp_path])["models"].values()
    assert folder["scores"]["GDG partner"]["Distance to real"] < 0.02
    assert folder["scores"]["GDG lead"]["Speed ÷ real"] == pytest.approx(1, abs=0.05)
    assert folder["scores"]["Still pose"] == model["scores"]["Still pose"]
    low, high = model["intervals"]["SDG partner"]["FID"]
    assert low < model["scores"]["SDG partner"]["FID"] < high


def test_run_makes_a_dance_from_local_files_and_reaches_nothing_else(studio, reached, tmp_path):
    song, out = studio.folder / "take4.wav", tmp_path / "dance.npz"
    result = syncdance.run(studio.list, song=song, out=out, name="moves", model="cldnn", **QUICK)
    assert (result["build"]["dataset"], result["generate"]["model"]) == ("moves@1", "moves@1")
    assert np.load(out)["keypoints"].shape[:2] == (soundfile.info(song).duration * 30, 1)
    assert not reached.exists()


def test_a_model_is_not_scored_on_songs_that_it_trained_on(studio):
    syncdance.train("moves", **QUICK)
    studio.list.write_text(studio.list.read_text().replace("take0.npz,train", "take0.npz,test"))
    syncdance.build(studio.list, name="moves")
    with pytest.raises(SyncdanceError, match="has trained on test songs of moves@2"):
        syncdance.evaluate("moves", dataset="moves")


def test_the_experiments_make_the_papers_tables_and_train_each_model_once(
    studio, server, monkeypatch
):
    monkeypatch.setattr("syncdance.flows.train.report_training", lambda *_: None)
    duet, chorus, smape, f_score = syncdance.experiment("moves", steps=2)["tables"]
    assert len(duet["rows"]) == 11
    assert all(" to " in row[3] for row in duet["rows"])
    assert [row[0] for row in chorus["rows"]][2:] == ["Window and chorus", "Window alone"]
    assert smape["header"] == f_score["header"] == ["", "All", "pop", "rock"]
    assert "SDG-sec without multi-step" in server.artifact("experiments-moves")

    models = {one["model"]: one for one in syncdance.list()["models"]}
    assert len(models) == 8
    assert models["moves-cldnn-short@1"]["steps"] == 1
    assert not models["moves-gru-no-chorus@1"]["architecture"]["chorus_attention"]
    monkeypatch.delattr(train.Training, "run")
    assert syncdance.experiment("moves", only=["chorus"], steps=2)["tables"] == [chorus]
