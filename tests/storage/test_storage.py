import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from syncdance.errors import SyncdanceError
from syncdance.storage import seals
from syncdance.storage.artifacts import Artifact, InputFile
from syncdance.storage.atomic import atomic_path
from syncdance.storage.catalog import Catalog
from syncdance.storage.format import FORMAT
from syncdance.storage.keys import digest
from syncdance.storage.memos import file_digest
from syncdance.storage.workspace import Workspace


@pytest.fixture(params=["folder", "url"])
def anywhere(request, workspace, tmp_path):
    return workspace if request.param == "folder" else Workspace(f"memory://{tmp_path.name}")


def poses(keypoints):
    n_rows = len(keypoints)
    rest = {"colours": np.zeros((n_rows, 2, 3), np.float32), "slot": np.full(n_rows, -1)}
    return {"frame": np.arange(n_rows), "keypoints": keypoints, **rest}


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path):
    target = tmp_path / "dance.npz"
    target.write_text("old")

    def write_half():
        with atomic_path(target) as draft:
            draft.write_text("ne")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_half()
    assert list(tmp_path.iterdir()) == [target]
    assert target.read_text() == "old"


@given(st.integers(0, 4).flatmap(lambda rows: arrays(np.float32, (rows, 15, 3))))
def test_a_table_comes_back_as_it_went_in(anywhere, keypoints):
    artifact = Artifact(anywhere, "poses", "key")
    artifact.write(poses(keypoints), width=640)
    np.testing.assert_array_equal(artifact.read()["keypoints"], keypoints)
    assert artifact.notes() == {"width": 640}


def test_plain_pandas_reads_an_artifact(workspace):
    artifact = Artifact(workspace, "poses", "key")
    artifact.write(poses(np.ones((2, 15, 3), np.float32)))
    assert pd.read_parquet(workspace.locate(artifact.place))["keypoints"][1].shape == (45,)


@pytest.mark.parametrize(
    "columns",
    [{"frame": [0]}, poses(np.ones((1, 17, 3))), {**poses(np.ones((1, 15, 3))), "frame": [0, 1]}],
    ids=["missing columns", "wrong shape", "uneven lengths"],
)
def test_malformed_columns_are_refused(workspace, columns):
    artifact = Artifact(workspace, "poses", "key")
    with pytest.raises(ValueError, match=r"columns|shape|length"):
        artifact.write(columns)
    assert not artifact.exists()


def test_a_file_url_is_its_folder(workspace, monkeypatch):
    monkeypatch.setenv("SYNCDANCE_HOME", f"file://{workspace.url}")
    assert Workspace.current() == workspace


def test_a_key_follows_content_and_not_location():
    assert digest(InputFile("a.mp4", "1")) == digest(InputFile("b.mp4", "1"))
    assert digest(InputFile("a.mp4", "1")) != digest(InputFile("a.mp4", "2"))


def test_a_file_replaced_under_its_old_size_and_date_gets_a_new_digest(workspace, tmp_path):
    file, other = tmp_path / "clip.mp4", tmp_path / "other.mp4"
    file.write_text("one")
    before, status = file_digest(workspace, file), file.stat()
    other.write_text("two")
    os.utime(other, ns=(status.st_atime_ns, status.st_mtime_ns))
    other.replace(file)
    assert file_digest(workspace, file) != before


def test_publishing_adds_a_version_and_keeps_the_old(anywhere):
    catalog = Catalog(anywhere, "model")
    for weights in (b"first", b"second"):
        catalog.publish("듀엣", {"weights": weights}, {})
    assert anywhere.read(catalog.find("듀엣").place("weights")) == b"second"
    assert anywhere.read(catalog.find("듀엣@1").place("weights")) == b"first"


def test_runs_side_by_side_never_share_a_version(workspace):
    catalog = Catalog(workspace, "dataset")
    with ThreadPoolExecutor(8) as pool:
        entries = list(pool.map(lambda run: catalog.publish("kpop", {}, {"run": run}), range(24)))
    assert [entry.manifest()["run"] for entry in entries] == list(range(24))


def test_a_version_without_its_manifest_does_not_count(workspace):
    catalog = Catalog(workspace, "model")
    catalog.publish("duet", {}, {})
    workspace.write("models/duet/2/weights.safetensors", b"cut off")
    assert catalog.find("duet").version == 1


@pytest.mark.parametrize("name", ["../outside", "/etc", "a/b", "..", "", ".hidden", "a b"])
def test_a_name_cannot_leave_the_workspace(workspace, name):
    with pytest.raises(SyncdanceError, match="cannot be a name"):
        Catalog(workspace, "model").publish(name, {}, {})


def test_a_newer_format_is_refused_with_the_remedy(workspace, monkeypatch):
    monkeypatch.setattr(seals, "BLANK", seals.BLANK.replace(f"format {FORMAT}", "format 99"))
    entry = Catalog(workspace, "dataset").publish("kpop", {}, {})
    with pytest.raises(SyncdanceError, match="format 99; upgrade syncdance"):
        entry.manifest()


def test_a_record_holds_a_file_name_that_is_not_utf_8(workspace):
    name = os.fsdecode(b"caf\xe9.csv")
    assert Catalog(workspace, "dataset").publish("a", {}, {"file": name}).manifest()["file"] == name
