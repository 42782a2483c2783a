import json
import math
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch

from syncdance.errors import SyncdanceError
from syncdance.models import posture, registry
from syncdance.models.evaluation import evaluator, performances
from syncdance.models.settings import TrainSettings
from syncdance.models.training import trainer
from syncdance.models.training.checkpoint import Checkpoint
from syncdance.models.training.trainer import Watcher, train
from syncdance.models.weights import weights_of
from tests.models.material import explode_at, for_kind, trained

KINDS = list(registry.GENERATORS)


def keeping(checkpoints):
    return Watcher(on_checkpoint=checkpoints.append, checkpoint_every_s=0)


@pytest.mark.parametrize("kind", KINDS)
def test_six_steps_equal_three_and_three_and_the_model_comes_back(recordings, kind):
    data, checkpoints = for_kind(kind, recordings), []
    settings = TrainSettings(kind, steps=6, batch_size=3)
    whole = train(data, [], settings, keeping(checkpoints))
    resumed = train(data, [], settings, resume=Checkpoint.from_bytes(checkpoints[2].to_bytes()))
    weights = weights_of(whole.model)
    assert weights_of(resumed.model) == weights
    assert [step.loss for step in resumed.steps] == [step.loss for step in whole.steps]

    copy = registry.rebuild(kind, json.loads(json.dumps(whole.model.settings())), weights)
    music, unknown = data[0].music, posture.blank(30, 1)
    first, again, other = (
        model.dance(music, unknown, seed)
        for model, seed in ((whole.model, 1), (copy, 1), (copy, 2))
    )
    np.testing.assert_array_equal(first, again)
    assert not np.array_equal(first, other)


def test_another_seed_gives_other_weights(recordings):
    first, second = (trained("duet-gru", recordings, steps=1, seed=seed) for seed in (0, 1))
    assert weights_of(first) != weights_of(second)


@pytest.mark.parametrize("kind", KINDS[:4])
def test_mixed_precision_takes_nearly_the_same_steps(recordings, kind):
    full, mixed = (
        train(
            for_kind(kind, recordings),
            [],
            TrainSettings(kind, steps=2, batch_size=2, precision=one),
        )
        for one in ("full", "mixed")
    )
    assert mixed.steps[-1].loss == pytest.approx(full.steps[-1].loss, rel=0.05)
    assert weights_of(mixed.model) != weights_of(full.model)


def test_a_batch_taken_in_pieces_gives_the_same_step(recordings, monkeypatch):
    generator = registry.GENERATORS["duet-gru"]
    config, recipe = generator.presets["default"]
    steps = []
    for n_rows in (None, 1):
        preset = replace(config, lively=False), replace(recipe, rows_on_cpu=n_rows)
        monkeypatch.setitem(generator.presets, "default", preset)
        steps.append(train(recordings, [], TrainSettings("duet-gru", steps=3, batch_size=3)).steps)
    assert steps[1][-1].loss == pytest.approx(steps[0][-1].loss, rel=1e-4)


def test_the_weights_with_the_best_validation_fid_are_kept(recordings, held_out, monkeypatch):
    fids, checkpoints = iter([9, 4, math.nan, 6, 5]), []
    monkeypatch.setattr(trainer, "validation_fid", lambda *_: next(fids))
    monkeypatch.setattr(trainer, "_MIN_STEPS_BETWEEN", 1)
    settings = TrainSettings("duet-gru", steps=10, batch_size=2)
    result = train(recordings, held_out, settings, keeping(checkpoints))
    assert result.kept_step == 4
    torch.testing.assert_close(dict(result.model.state_dict()), checkpoints[3].weights)


def test_a_budget_in_minutes_paces_the_schedule(recordings, monkeypatch):
    seconds = iter(range(0, 1000, 15))
    monkeypatch.setattr(trainer, "monotonic", lambda: next(seconds))
    result = train(recordings, [], TrainSettings("duet-gru", minutes=1, steps=50, batch_size=2))
    assert [step.progress for step in result.steps] == [0.25, 0.5, 0.75, 1]


def test_a_diverging_run_stops_and_keeps_its_last_good_checkpoint(recordings, monkeypatch):
    explode_at(monkeypatch, 3)
    settings, checkpoints = TrainSettings("flow", steps=50, batch_size=2), []
    result = train(recordings, [], settings, keeping(checkpoints))
    assert (result.kept_step, result.diverged_at) == (3, 5)
    torch.testing.assert_close(dict(result.model.state_dict()), checkpoints[2].weights)
    with pytest.raises(SyncdanceError, match="diverged at step 2; lower the learning rate"):
        train(recordings, [], replace(settings, learning_rate=1e4), keeping([]))


def test_solos_alone_cannot_teach_a_duet(recordings):
    solo = replace(recordings[0].clips[0], poses=recordings[0].clips[0].poses[:, :1])
    with pytest.raises(SyncdanceError, match="two dancers"):
        trained("duet-gru", [replace(recordings[0], clips=[solo])], steps=1)


def test_a_trained_duet_dances_a_new_song_on_the_beat_and_can_be_fine_tuned(recordings, held_out):
    model = trained("duet-gru", recordings, steps=200)
    results = evaluator.score_subjects(performances.of_model(model, held_out), held_out, recordings)
    scores = {(one.subject, one.metric): one.score for one in results}
    for dancer in ("GDG lead", "GDG partner", "SDG partner"):
        assert scores[dancer, "Frozen"].value == 0
        assert 0.5 < scores[dancer, "Speed ÷ real"].value < 1.5
        assert scores[dancer, "BAS over chance"].low > 0.2

    settings, scale = TrainSettings("duet-gru", steps=1), model.pose_scale.mean.clone()
    fresh = trained("duet-gru", recordings, steps=1)
    tuned, new = (train(held_out, [], settings, start=start) for start in (model, fresh))
    assert tuned.steps[0].loss < 0.6 * new.steps[0].loss
    assert torch.equal(tuned.model.pose_scale.mean, scale)


def test_models_import_on_a_bare_gpu_host():
    absent = "prefect pydantic librosa boxmot openvino ffmpeg av einops rich pandas pyarrow cv2"
    code = (
        f"import sys; sys.modules.update(dict.fromkeys({absent.split()})); "
        "import syncdance.models.training.trainer"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr == ""
