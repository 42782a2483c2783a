from dataclasses import replace

import librosa
import numpy as np
import pytest
import torch

from syncdance.models import posture
from syncdance.models.cldnn import FULL_SCALE, LiveDancer
from tests.models.material import for_kind, untrained


@pytest.mark.parametrize(("kind", "preset"), [("cldnn", "default"), ("cldnn-skip", "paper")])
def test_chunks_of_any_size_give_the_offline_dance(recordings, kind, preset):
    model, music = untrained(kind, recordings, preset), for_kind(kind, recordings)[0].music
    offline = model.dance(music, posture.blank(40, 1), seed=3)[:, 0]
    samples, live = music.features[:40].ravel() / FULL_SCALE, LiveDancer(model, seed=3)
    cuts = np.sort(np.random.default_rng(0).integers(len(samples), size=50))
    streamed = [live.feed(chunk) for chunk in np.split(samples, [0, *cuts])]
    np.testing.assert_allclose(np.concatenate(streamed), offline, atol=1e-4)


def test_the_paper_preset_hears_the_papers_spectrogram(recordings):
    model, samples = untrained("cldnn", recordings, "paper"), torch.randn(1, 1, 512) / 20
    model.convolutions = torch.nn.Identity()
    # librosa centres the window in the longer transform.
    padded = np.pad(samples[0, 0].numpy(), 48)
    spectrum = librosa.stft(padded, n_fft=256, win_length=160, hop_length=80, center=False)
    expected = np.interp(20 * np.log10(abs(spectrum)), [-120, 5], [-0.9, 0.9], right=np.nan)
    assert expected.shape == (129, 5)
    np.testing.assert_allclose(model.listen(samples).view(129, 5), expected, atol=1e-3)


def test_the_skip_adds_the_encoders_last_states_in_mirrored_order_and_no_weights(recordings):
    plain, skip = (untrained(kind, recordings, layers=3) for kind in ("cldnn", "cldnn-skip"))
    skip.load_state_dict(plain.state_dict())
    sound = torch.randn(1, plain.config.channels[-1])
    memory = plain.step(sound, plain.step(sound, plain.start(torch.randn(1, 30))))
    added = [
        (hidden + memory.encoder[2 - layer][0], cell)
        for layer, (hidden, cell) in enumerate(memory.decoder)
    ]
    expected = plain.step(sound, replace(memory, decoder=added)).pose
    torch.testing.assert_close(skip.step(sound, memory).pose, expected)
    assert not torch.allclose(plain.step(sound, memory).pose, expected)
