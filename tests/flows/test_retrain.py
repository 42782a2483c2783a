import os
import time
from pathlib import Path

import pytest

import syncdance
from syncdance import SyncdanceError
from syncdance.storage.champions import Champions
from tests import fixtures
from tests.servers import eventually, serving

GOOD, POOR = {"model": "duet-gru", "steps": 80, "batch_size": 4}, {"model": "cldnn", "steps": 1}


def test_a_schedule_finds_no_change_then_promotes_a_better_model_then_refuses_a_worse(
    studio, workspace, tmp_path, monkeypatch
):
    syncdance.train("moves", **POOR)
    monkeypatch.delenv("PREFECT_API_URL")
    with serving(workspace.url, tmp_path) as service:

        def said(start):
            logs = service.post("logs/filter", sort="TIMESTAMP_DESC")
            print([log["message"] for log in logs[:30] if "moves@" in log["message"]])
            return " ".join(log["message"] for log in logs if log["message"].startswith(start))

        def fired(outcome, **options):
            def states():
                return {run["state_type"] for run in service.post("flow_runs/filter")}

            assert syncdance.schedule("moves", every="6s", **options)["when"] == ["every 6s"]
            eventually(lambda: states() & {"PENDING", "RUNNING"})
            syncdance.schedule("moves", off=True)
            eventually(lambda: not states() & {"SCHEDULED", "PENDING", "RUNNING"})
            assert "FAILED" not in states()
            assert outcome in eventually(lambda: said(outcome.partition(":")[0]), 20)
            return [one["model"] for one in syncdance.list()["models"] if one["champion"]]

        with pytest.raises(SyncdanceError, match="no block slack-webhook/teem"):
            syncdance.schedule("moves", every="1d", notify="slack-webhook/teem")
        assert fired("Unchanged: nothing is new") == ["moves@1"]
        studio.add(6, "train")
        assert fired("Promoted: moves@2: its FID", **GOOD) == ["moves@2"]
        studio.add(7, "train")
        assert fired("Refused: moves@3", **POOR) == ["moves@2"]
        report = service.get("artifacts/retrain-moves/latest")["data"]
    assert "data:image/gif" in report
    assert "take2" in report
    assert "take4" not in report

    song, out = studio.folder / "take0.wav", tmp_path / "dance.npz"
    assert syncdance.generate(song, out=out)["model"] == "moves@2"
    assert syncdance.show("moves")["trained_on"]["dataset"] == "moves@2"
    syncdance.rollback()
    assert syncdance.generate(song, out=out)["model"] == "moves@1"


def test_promotions_and_failures_are_told_and_a_learnt_song_never_judges(studio, site, workspace):
    from prefect.blocks.notifications import CustomWebhookNotificationBlock

    hook = CustomWebhookNotificationBlock(
        name="team", url=site.url("hook"), method="GET", params={"said": "{{subject}}"}
    )
    hook.save("team", overwrite=True)
    with pytest.raises(SyncdanceError, match="no block custom-webhook/teem"):
        syncdance.retrain("moves", notify="custom-webhook/teem")

    first = syncdance.retrain("moves", notify="custom-webhook/team", **POOR)
    assert (first["outcome"], first["champion"]) == ("promoted", "moves@1")
    assert syncdance.retrain("moves", **POOR)["outcome"] == "unchanged"
    studio.add(6, "train")
    tuned = syncdance.retrain("moves", fine_tune=True)
    assert syncdance.show(tuned["challenger"])["model"]["fine_tuned_from"] == ["moves@1"]

    swapped = (
        studio.list.read_text()
        .replace("validation", "test")
        .replace("0.npz,train", "0.npz,validation")
    )
    studio.list.write_text(swapped)
    with pytest.raises(SyncdanceError, match="no challenger can be judged"):
        syncdance.retrain("moves", notify="custom-webhook/team")
    promoted, failed = site.hits
    assert "promoted+moves" in promoted
    assert "failed" in failed
    assert str(Champions(workspace, "moves").current()) == tuned["champion"]


def test_clean_deletes_only_when_told_and_only_what_no_build_needs(
    server, workspace, site, duet_video
):
    site.files["duet.mp4"] = duet_video.path.read_bytes()
    syncdance.build(site.url("duet.mp4"), name="web")
    strays = ["artifacts/music/old.parquet", "models/lost/1/weights.safetensors", "checkpoints/x"]
    strays.append(f"models/lost/.draft-000000-{'a' * 32}.part/weights.safetensors")
    for place in [*strays, "models/my copy/1/manifest.json"]:
        workspace.write(place, b"12345")
    assert syncdance.clean()["unused"] == {}

    before = fixtures.files_in(workspace)
    for path in before:
        os.utime(path, (time.time() - 2 * 86_400,) * 2)
    assert [one["bytes"] for one in syncdance.clean()["unused"].values()] == [5, 5, 10]
    assert set(fixtures.files_in(workspace)) == set(before)
    syncdance.clean(videos=True, delete=True)
    gone = {str(path.relative_to(workspace.url)) for path in before if not path.exists()}
    assert {Path(place).parent.name for place in gone - set(strays)} == {"videos"}

    assert syncdance.build(site.url("duet.mp4"), name="web")["dataset"] == "web@1"
    assert not workspace.files_in("downloads/videos")
    assert syncdance.build(site.url("duet.mp4"), name="web", min_clip_s=5, pause_s=0)["minutes"] > 0
