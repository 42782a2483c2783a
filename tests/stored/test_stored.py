"""What a release stored opens, whole, in every later one. The archives never change."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

import syncdance
from syncdance.storage.artifacts import Artifact
from syncdance.storage.format import FORMAT
from syncdance.storage.models import StoredModel
from syncdance.storage.requests import last_request
from syncdance.storage.studies import StudyKey
from syncdance.storage.workspace import Workspace
from syncdance.tasks.render.reading import read_dance

KINDS = ("flow", "duet-gru", "duet-transformer", "cldnn", "cldnn-skip")


@pytest.fixture(params=range(1, FORMAT + 1))
def facts(request, tmp_path, monkeypatch):
    with zipfile.ZipFile(Path(__file__).with_name(f"format-{request.param}.zip")) as archive:
        archive.extractall(tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SYNCDANCE_HOME", str(tmp_path / "home"))
    return json.loads(Path("facts.json").read_text())


def test_every_file_opens(facts):
    workspace, dataset = Workspace.current(), syncdance.Dataset("춤")
    tables = [one.place for one in workspace.files_in("artifacts") if one.place.endswith("parquet")]
    assert len(tables) > 15
    assert all(Artifact.at(workspace, place).read() for place in tables)
    first, second = dataset.sources.source
    np.testing.assert_array_equal(np.stack(dataset.motion(first).stage)[:9, 8], facts["hips"])
    assert len(dataset.music(second)) == 330
    assert len(last_request(workspace, "춤")["sources"]) == 1
    assert StudyKey.lookup(workspace, facts["study"]).dataset == "춤@1"
    assert len(StoredModel.find(workspace, "cldnn").losses()["loss"]) == 3


def test_the_champion_and_its_history_are_kept(facts):
    assert syncdance.show("flow")["model"]["fine_tuned_from"] == ["flow@1"]
    assert [one["model"] for one in syncdance.list()["models"] if one["champion"]] == ["flow@2"]


def test_every_model_dances_as_it_did(facts):
    for kind in KINDS:
        syncdance.generate("song.flac", model=f"{kind}@1", out="now.npz")
        then = read_dance(f"dances/{kind}.npz").joints
        np.testing.assert_allclose(read_dance("now.npz").joints, then, atol=0.5, err_msg=kind)
    assert read_dance("dances/flow.parquet").joints.shape == (60, 2, 15, 2)
    curve = syncdance.chorus("song.flac", detector="chorus")["curve"]
    assert curve == pytest.approx(facts["chorus"], abs=0.01)


def test_its_dataset_and_models_can_be_trained_on(facts, server):
    assert syncdance.train("춤", start_from="duet-gru", steps=1, batch_size=2)["kind"] == "duet-gru"
