"""The network, its training and its scores."""

import numpy as np
import pytest
import torch
from sklearn.metrics import f1_score, roc_auc_score

from syncdance.clock import FPS
from syncdance.errors import SyncdanceError
from syncdance.models.chorus.metrics import artist_folds, auc, f1, mean_with_interval
from syncdance.models.chorus.network import PRESETS, ChorusConfig, ChorusNetwork
from syncdance.models.chorus.settings import ChorusSettings
from syncdance.models.chorus.training import ChorusRecipe, Example, fit
from syncdance.models.weights import weights_of
from syncdance.tasks.chorus.detector import architecture_of, inputs_for, pretrained, rebuild
from syncdance.tasks.chorus.validation import cross_validate
from tests.fixtures import tune


def marked(seconds, seed):
    """A song whose first cue alone gives its chorus away."""
    random = np.random.default_rng(seed)
    is_chorus = np.roll(np.arange(seconds) % 30 < 12, random.integers(30))
    inputs = random.normal(0, 0.5, (seconds, PRESETS["default"].n_inputs)).astype(np.float32)
    inputs[:, 0] += 2 * is_chorus - 1
    return Example(inputs, is_chorus)


def test_the_paper_preset_has_5_million_parameters_and_decides_once_a_second():
    network, samples = ChorusNetwork(PRESETS["paper"]).eval(), tune(0)[:40_000]
    assert sum(weights.numel() for weights in network.parameters()) == pytest.approx(5e6, rel=0.05)
    mel = inputs_for(network.config, {"level_db": np.zeros(79)}, lambda: samples)
    assert mel.shape == (3 * FPS, 128)
    assert network.probabilities(mel).shape == (3,)
    network(torch.from_numpy(mel)[None]).sum().backward()
    assert all(weights.grad.any() for weights in network.parameters())


@pytest.mark.parametrize(("n_blocks", "is_heard"), [(0, False), (1, True)])
def test_only_attention_reaches_across_the_song(n_blocks, is_heard):
    network = ChorusNetwork(ChorusConfig(n_blocks=n_blocks)).eval()
    song = marked(200, 0).inputs
    changed = np.r_[song[:150], song[150:] + 3]
    difference = abs(network.probabilities(song) - network.probabilities(changed))
    assert difference[140] > 1e-6  # through the slowest branch
    assert (difference[0] > 1e-6) == is_heard


def test_a_long_mix_is_joined_from_its_windows_without_seams():
    network, mix = ChorusNetwork(ChorusConfig(n_blocks=0)).eval(), marked(900, 0).inputs
    at_once = network(torch.from_numpy(mix)[None])[0].sigmoid().detach().numpy()
    assert network.probabilities(mix) == pytest.approx(at_once, abs=1e-5)


def test_training_learns_from_songs_of_any_length_and_survives_storage():
    torch.manual_seed(0)
    network, unheard = ChorusNetwork(PRESETS["default"]), marked(100, 9)
    songs = [marked(seconds, seconds) for seconds in (1, 15, 60, 61, 90, 400)]
    fit(network, songs, ChorusRecipe(steps=60, batch_size=2, learning_rate=5e-3), seed=0)
    stored = rebuild(architecture_of(network.config), weights_of(network))
    curve = stored.probabilities(unheard.inputs)
    assert auc(unheard.is_chorus, curve) > 0.9
    assert curve == pytest.approx(network.probabilities(unheard.inputs))


def test_loading_a_detector_leaves_the_random_numbers_alone():
    before = torch.get_rng_state()
    pretrained()
    assert torch.equal(torch.get_rng_state(), before)


def test_a_detector_that_heard_other_inputs_is_refused():
    with pytest.raises(SyncdanceError, match="train it again"):
        rebuild({**architecture_of(PRESETS["default"]), "hearing": 0}, weights_of(pretrained()))


def test_an_unknown_preset_is_refused_by_name():
    with pytest.raises(SyncdanceError, match="default or paper"):
        ChorusSettings(preset="large")


def test_an_artists_labels_never_reach_the_network_that_scores_them():
    songs = [marked(40, seed) for seed in range(3)]
    relabelled = [Example(songs[0].inputs, ~songs[0].is_chorus), *songs[1:]]
    first, second = (
        cross_validate(one, "aab", ChorusSettings(steps=2, device="cpu"), lambda share: None)
        for one in (songs, relabelled)
    )
    same = [(first.held_out[n]["score"] == second.held_out[n]["score"]).all() for n in range(3)]
    assert same == [True, True, False]


def test_folds_are_even_and_keep_each_artist_whole():
    assert artist_folds("abacad", 2) == [[0, 2, 4], [1, 3, 5]]
    assert artist_folds("aba", 10) == [[0, 2], [1]]
    assert artist_folds("aaa", 10) == []


def test_scores_agree_with_scikit_learn():
    random = np.random.default_rng(0)
    truth = random.random(200) < 0.3
    score = (truth + random.normal(size=200)).round()
    assert auc(truth, score) == pytest.approx(roc_auc_score(truth, score))
    assert f1(truth, score > 0) == pytest.approx(f1_score(truth, score > 0))
    assert auc(truth & False, score) is f1(truth & False, truth) is None


def test_an_interval_counts_artists_not_songs():
    values = [0.0] * 20 + [1.0] * 40
    by_artist = mean_with_interval(values, "a" * 20 + "b" * 20 + "c" * 20)
    assert by_artist == (pytest.approx(2 / 3), [0, 1])
    assert 0.5 < mean_with_interval(values, list(map(str, range(60))))[1][0] < 2 / 3
    assert mean_with_interval([0.5, None, 1], "abc") == (0.75, None)
    assert mean_with_interval([None], "a") == (None, None)
