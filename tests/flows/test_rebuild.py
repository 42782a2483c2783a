from pathlib import Path

import pytest

import syncdance
from tests.fixtures import dance, keypoints_source


def test_a_rebuild_asks_for_the_same_from_any_folder(server, tmp_path, monkeypatch):
    from syncdance.flows.build import rebuild

    monkeypatch.chdir(tmp_path)
    keypoints_source(Path("takes/a.npz"), dance())
    syncdance.build("takes", name="kpop", min_clip_s=5)
    monkeypatch.chdir(tmp_path.parent)
    assert rebuild("kpop") == "kpop@1"
    keypoints_source(tmp_path / "takes/b.npz", dance(seed=1), seed=1)
    assert rebuild("kpop") == "kpop@2"
    assert syncdance.show("kpop")["dataset"]["settings"]["min_clip_s"] == 5
    with pytest.raises(syncdance.SyncdanceError, match="no dataset named salsa"):
        rebuild("salsa")
