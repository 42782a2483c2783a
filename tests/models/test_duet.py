import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional as F

from benchmarks.plain_duet import Duet
from syncdance.errors import SyncdanceError
from syncdance.models import posture, registry
from syncdance.models.attention import ChorusWindow
from syncdance.models.batches import Batch, MusicBatch, Sampler
from syncdance.models.duet_gru import DuetGru
from syncdance.models.evaluator import evaluate
from syncdance.models.settings import TrainSettings
from syncdance.models.trainer import train
from syncdance.skeleton import MID_HIP
from tests.fixtures import dance


@pytest.fixture
def model(recordings):
    torch.manual_seed(0)
    model, _ = DuetGru.preset("default")
    model.normalisation.fit(recordings, np.random.default_rng(0))
    return model.eval()


def trained(recordings, **settings):
    return train(recordings, TrainSettings(**settings), lambda _: None)[0]


@given(st.integers(1, 40), st.integers(1, 9), st.sets(st.integers(-5, 45), max_size=6))
def test_windowed_attention_equals_the_dense_mask(n_frames, reach, chorus):
    torch.manual_seed(0)
    at = torch.tensor(sorted(chorus), dtype=torch.long)
    frames = torch.tensor(sorted({*range(n_frames), *chorus}))
    qkv = torch.randn(3, 1, 2, len(frames), 4)
    is_global = torch.isin(frames, at)
    mask = ((frames[:, None] - frames).abs() <= reach) | is_global | is_global[:, None]
    crop = torch.searchsorted(frames, torch.arange(n_frames))
    expected = F.scaled_dot_product_attention(*qkv, mask)[:, :, crop]

    # One padding slot, which must count for nothing.
    rows = torch.cat([crop, torch.searchsorted(frames, at), crop[:1]])
    valid = torch.arange(len(at) + 1) < len(at)
    window = ChorusWindow(n_frames, reach, F.pad(at, (0, 1))[None], valid[None])
    found = window.frames_of(window.attend(*qkv[:, :, :, rows]).transpose(1, 2).flatten(2))
    torch.testing.assert_close(found, expected.transpose(1, 2).flatten(2))


def test_a_crop_hears_the_chorus_from_afar_and_nothing_else(model, recordings):
    music = recordings[0].music

    def heard(changed):
        features = music.features.copy()
        features[changed] += 1
        crop = MusicBatch.of([(replace(music, features=features), 0)], 60, model.chorus_limit)
        return model.music_encoder(crop)[..., : model.config.encoder.width]

    assert torch.equal(heard([]), heard([300]))
    assert not torch.allclose(heard([]), heard(music.chorus_frames(model.chorus_limit)))


def test_the_frame_by_frame_path_equals_the_fused_one_with_its_gradients(model):
    previous, context = torch.randn(3, 20, 30), torch.randn(3, 20, model.music_encoder.width)
    results = []
    for path in (model.lead, model.lead.step_by_step):
        poses, states = path(previous, torch.ones(3, 20, dtype=torch.bool), context)
        weights = [*model.lead.encoder.parameters(), *model.lead.decoder.parameters()]
        results.append([poses, states, *torch.autograd.grad(poses.square().mean(), weights)])
    torch.testing.assert_close(*results, atol=1e-5, rtol=1e-4)


def test_the_paper_preset_is_the_baselines_network_and_loss():
    torch.manual_seed(0)
    model, recipe = DuetGru.preset("paper")
    plain = Duet().eval()
    for ours, theirs in zip(model.eval().parameters(), plain.parameters(), strict=True):
        ours.data = theirs.data
    assert (recipe.batch_size, recipe.crop_frames, recipe.learning_rate) == (16, 1800, 1e-4)

    music, poses, at = torch.randn(1, 130, 437), torch.randn(1, 131, 2, 30), torch.arange(100, 110)
    heard = MusicBatch(
        torch.cat([music, music[:, at]], 1), torch.zeros(1, 140, 7), at[None], at[None] > 0
    )
    with torch.no_grad():
        for progress, multi_step in ((0.0, False), (0.9, True)):
            expected = plain.loss(
                music,
                torch.isin(torch.arange(130), at)[None],
                poses.permute(2, 0, 1, 3),
                multi_step,
            )
            # The baseline sums over the two dancers, where we average.
            torch.testing.assert_close(
                2 * model.loss(Batch(heard, poses, torch.ones_like(poses)), progress), expected
            )


def test_a_given_lead_is_kept_and_steers_the_partner(model, recordings):
    music, lead = recordings[0].music, recordings[0].clips[0].poses[:90, 0].copy()
    lead[40:50] = np.nan
    duet = model.dance(music, lead=lead)
    np.testing.assert_array_equal(duet[:40, 0], lead[:40])
    assert np.isfinite(duet).all()
    assert not np.allclose(duet[:, 1], model.dance(music, lead=lead[::-1].copy())[:, 1], atol=1e-3)


def test_a_model_comes_back_from_its_bytes_and_a_seed_repeats(model, recordings):
    music = recordings[0].music
    copy = registry.rebuild("duet-gru", model.settings(), registry.weights_of(model))
    np.testing.assert_array_equal(copy.dance(music, seed=1), model.dance(music, seed=1))
    assert not np.array_equal(copy.dance(music, seed=2), model.dance(music, seed=1))


def test_poses_keep_travel_and_jumps_and_not_the_scale():
    joints = dance(2)
    poses = posture.encode(joints)
    np.testing.assert_allclose(posture.encode(joints * 3 + 50), poses, atol=1e-3)
    placed = posture.Footing.of(joints[:, 0]).place(poses[:, 1])
    np.testing.assert_allclose(placed, joints[:, 1], atol=3)


def test_batches_put_the_partner_on_the_right_and_give_padding_no_weight(recordings):
    duet = recordings[0].clips[0]
    left = replace(duet, poses=duet.poses[:, ::-1])
    short_solo = replace(
        duet, poses=duet.poses[:50, :1], observed=duet.observed[:50, :1], weight=14
    )
    batch = Sampler([replace(recordings[0], clips=[left, short_solo])], 80, 10).draw(
        40, np.random.default_rng(0)
    )
    is_duet = batch.weights[:, 0, 1, 0] > 0
    assert 10 < is_duet.sum() < 30
    assert (batch.poses[is_duet, :, 1, 2 * MID_HIP] > batch.poses[is_duet, :, 0, 2 * MID_HIP]).all()
    assert batch.weights[~is_duet].sum((1, 2, 3)).unique().tolist() == [50 * 30]


def test_training_repeats_with_its_seed(recordings):
    first, again, other = (
        registry.weights_of(trained(recordings, steps=3, seed=seed)) for seed in (0, 0, 1)
    )
    assert first == again != other


def test_solos_alone_cannot_teach_a_partner(recordings):
    solo = replace(recordings[0].clips[0], poses=recordings[0].clips[0].poses[:, :1])
    with pytest.raises(SyncdanceError, match="two dancers"):
        trained([replace(recordings[0], clips=[solo])], steps=1)


def test_a_trained_model_dances_a_new_song_on_the_beat_to_its_end(recordings, held_out):
    scores = evaluate(trained(recordings, steps=200), held_out, recordings)
    for dancer in ("GDG lead", "GDG partner", "SDG partner"):
        assert scores[dancer]["Frozen"] == 0
        assert 0.5 < scores[dancer]["Speed ÷ real"] < 1.5
        assert scores[dancer]["BAS"] > 2 * scores[dancer]["BAS chance"]


def test_models_import_on_a_bare_gpu_host():
    absent = [
        "prefect",
        "pydantic",
        "librosa",
        "boxmot",
        "openvino",
        "ffmpeg",
        "av",
        "einops",
        "rich",
        "pandas",
        "pyarrow",
        "cv2",
    ]
    code = (
        f"import sys; sys.modules.update(dict.fromkeys({absent})); "
        "import syncdance.models.trainer, syncdance.models.evaluator"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr == ""
