from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional as F

from benchmarks.plain_duet import Duet
from syncdance.models import posture
from syncdance.models.attention import ChorusWindow
from syncdance.models.batches import Batch, MusicBatch, Sampler
from syncdance.models.duet_gru import DuetGru
from syncdance.skeleton import MID_HIP
from tests.fixtures import dance
from tests.models.material import untrained

DUETS = ("duet-gru", "duet-transformer")


def lesson_of(model, recordings, progress, n_frames=40):
    batch = model.sampler(recordings, n_frames).draw(3, np.random.default_rng(0))
    return model.lesson(batch, progress)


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


@pytest.mark.parametrize("chorus_attention", [True, False])
def test_a_crop_hears_the_chorus_from_afar_and_nothing_else(recordings, chorus_attention):
    model = untrained("duet-gru", recordings, chorus_attention=chorus_attention)
    music = recordings[0].music

    def heard(changed):
        features = music.features.copy()
        features[changed] += 1
        crop = MusicBatch.of([(replace(music, features=features), 0)], 60, model.chorus_limit)
        return model.music_encoder(crop)

    assert torch.equal(heard([]), heard([300]))
    assert torch.equal(heard([]), heard(music.chorus > 0)) != chorus_attention


@pytest.mark.parametrize("share_forced", [0, 0.5, 1])
def test_the_written_out_recurrence_equals_autograds(recordings, share_forced):
    model = untrained("duet-gru", recordings)
    dancer, previous = model.lead, torch.randn(3, 20, 30)
    context = torch.randn(3, 20, model.music_encoder.width, requires_grad=True)
    forced = torch.rand(3, 20) < share_forced

    pose, encoded, state, plain = previous[:, :1], None, None, []
    for frame in torch.arange(20)[:, None]:
        fed = previous[:, frame].where(forced[:, frame, None], pose)
        output, encoded = dancer.encoder(dancer.prenet(fed), encoded)
        output, state = dancer.decoder(torch.cat([output, context[:, frame]], -1), state)
        plain.append(pose := dancer.head(output))

    weights = [weight for name, weight in dancer.named_parameters() if "postnet" not in name]
    results = [
        [poses, *torch.autograd.grad(poses.square().sum(), [context, *weights])]
        for poses in (dancer(previous, forced, context)[0], torch.cat(plain, 1))
    ]
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("progress", [0, 0.9])
def test_the_paper_preset_is_the_baselines_network_loss_and_gradients(progress):
    torch.manual_seed(0)
    config, recipe = DuetGru.presets["paper"]
    model, plain = DuetGru(config).eval(), Duet().eval()
    for ours, theirs in zip(model.parameters(), plain.parameters(), strict=True):
        ours.data = theirs.data
    assert (recipe.batch_size, recipe.crop_frames, recipe.learning_rate) == (16, 1800, 1e-4)

    music, poses = torch.randn(1, 70, 437).clamp(-4, 4), torch.randn(1, 71, 2, 30)
    at = torch.arange(60, 65)
    heard = MusicBatch(
        torch.cat([music, music[:, at]], 1), torch.zeros(1, 75, 7), at[None], at[None] > 0
    )
    lesson = model.lesson(Batch(heard, poses, torch.ones_like(poses), at[:1] < 0), progress)
    is_chorus = torch.isin(torch.arange(70), at)[None]
    # The baseline sums over the two dancers, where we average.
    losses = {
        model: 2 * model.loss(model(lesson), lesson, progress),
        plain: plain.loss(music, is_chorus, poses.permute(2, 0, 1, 3), progress > 0),
    }
    torch.testing.assert_close(
        *([loss, *torch.autograd.grad(loss, [*one.parameters()])] for one, loss in losses.items())
    )


@pytest.mark.parametrize("progress", [0, 0.2, 1])
def test_cached_keys_and_values_give_what_all_frames_at_once_do(recordings, progress):
    model = untrained("duet-transformer", recordings, context=7)
    lesson = lesson_of(model, recordings, progress)
    with torch.no_grad():
        in_order = model(lesson)
    torch.testing.assert_close(in_order, model(lesson), atol=1e-4, rtol=1e-4)


def test_the_papers_transformer_has_six_layers_of_512(recordings):
    model = untrained("duet-transformer", recordings, "paper")
    assert [layer.other.key_value.in_features for layer in model.partner.layers] == [512] * 6
    assert model(lesson_of(model, recordings, 0.9, n_frames=5)).shape == (3, 5, 2, 2, 30)


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_the_switches_take_out_multi_step_learning_and_the_postnet(recordings, preset):
    model = untrained("duet-gru", recordings, preset)
    assert not lesson_of(model, recordings, 1).forced[:, -1, 1].any()
    plain = untrained("duet-gru", recordings, preset, multi_step=False, postnet=False)
    lesson = lesson_of(plain, recordings, 1)
    assert lesson.forced[:, :, 1].all()
    assert plain(lesson).shape[2] == 1
    assert {name.split(".")[1] for name in model.state_dict().keys() - plain.state_dict()} == {
        "postnet"
    }


@pytest.mark.parametrize("kind", DUETS)
def test_a_given_lead_is_kept_and_steers_the_partner(recordings, kind):
    model, music, known = untrained(kind, recordings), recordings[0].music, posture.blank(90, 2)
    known[:, 0] = recordings[0].clips[0].poses[:90, 0]
    known[40:50] = np.nan
    duet = model.dance(music, known)
    np.testing.assert_array_equal(duet[:40, 0], known[:40, 0])
    assert np.isfinite(duet).all()
    assert not np.allclose(duet[:, 1], model.dance(music, known[::-1])[:, 1], atol=1e-4)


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
