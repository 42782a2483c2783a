from dataclasses import replace

import numpy as np
import pytest

from syncdance.clock import FPS
from syncdance.models.evaluation import evaluator, performances
from syncdance.models.evaluation.bootstrap import Bootstrap, Samples, Score
from syncdance.models.evaluation.contest import judge
from syncdance.models.evaluation.scoring import Scorer
from tests.models.material import recording


def by_name(results):
    return {(one.subject, one.metric): one.score for one in results if not one.genre}


@pytest.fixture(scope="module")
def references(recordings, held_out):
    return by_name(evaluator.score_references(held_out, recordings))


@pytest.fixture(scope="module")
def songs():
    return [recording(seed, 100 + 5 * seed, "VCV") for seed in range(6)]


def true_dances(songs, change=np.asarray):
    return {one.name: change(one.clips[0].poses) for one in songs}


def test_each_baseline_shows_the_metric_that_it_fools(references):
    values = {name: score.value for name, score in references.items()}
    assert values["Still pose", "Frozen"] == 1
    assert values["Still pose", "Foot sliding"] == values["Still pose", "Speed ÷ real"] == 0
    assert values["Still pose", "FID"] > 10 * values["Real lead", "FID"] > 0
    assert values["Copy the lead", "Beat echo"] == pytest.approx(1)
    assert values["Replayed dance", "Longest copy"] > 15
    assert references["Real lead", "BAS over chance"].low > 0.5
    assert references["Replayed dance", "BAS over chance"].low < 0.1


def test_the_true_dance_scores_as_real(recordings, held_out, references):
    subjects = performances.of_whole_songs(held_out, true_dances(held_out))
    scores = by_name(evaluator.score_subjects(subjects, held_out, recordings))
    for metric, best in {"FID": 0, "Pair FID": 0, "Bone error": 0, "Jitter ÷ real": 1}.items():
        assert scores["GDG partner", metric].value == pytest.approx(best, abs=1e-3)
    assert scores["GDG lead", "DIV"] == references["Real lead", "DIV"]


def test_too_little_data_gives_no_number(recordings):
    clip = recordings[3].clips[0]
    short = replace(recordings[3], clips=[replace(clip, poses=clip.poses[: 4 * FPS])])
    scores = by_name(evaluator.score_references([short], recordings[:3]))
    assert {name for (_, name), score in scores.items() if score.value is not None} == {
        "Frozen",
        "Longest copy",
    }
    assert set(by_name(evaluator.score_references([], recordings)).values()) == {Score(None)}


def test_an_interval_holds_the_true_mean_about_95_times_in_100(recordings):
    songs = [replace(recordings[0], name=str(song), song=str(song)) for song in range(40)]
    bootstrap, random, n_held = Bootstrap(songs), np.random.default_rng(0), 0
    for _ in range(300):
        # Samples of one song are alike, so they count for no more than one.
        values = random.normal(size=40).repeat(10)
        score = Score.of(bootstrap.mean(Samples(np.arange(40).repeat(10), values)))
        n_held += score.low < 0 < score.high
    assert 0.89 < n_held / 300 < 0.98


def test_genres_are_scored_apart(songs):
    late = [replace(one.music, beats_s=one.music.beats_s + 0.2) for one in songs]
    test = [replace(one, genre="tight") for one in songs[:2]]
    test += [replace(songs[2], genre="late", music=late[2])]
    results = evaluator.score_subjects(performances.of_real_dancers(test), test, songs[3:])
    scores = {one.genre: one.score.value for one in results if one.metric == "Beat F-score"}
    assert scores["tight"] > 0.9 > scores[None] > 0.1 > scores["late"]


def frozen_at_the_end(poses):
    return np.concatenate([poses, poses[-1:].repeat(10 * FPS, 0)])


def test_a_frozen_song_counts_once_however_many_clips_it_has(songs):
    test = [songs[0], replace(songs[1], clips=songs[1].clips * 9)]
    dances = true_dances(test) | true_dances(test[:1], frozen_at_the_end)
    scorer = Scorer(performances.of_whole_songs(test, dances)["GDG lead"], Bootstrap(test))
    assert scorer.frozen()[0] == 0.5


def trembling(poses):
    return poses + 0.01 * (-1) ** np.arange(len(poses))[:, None, None, None]


@pytest.mark.parametrize(
    ("change", "promote", "reason"),
    [
        (np.asarray, True, "a gain of"),
        (lambda poses: poses * 0.6, False, "a gain of 0 to 0"),
        (lambda poses: poses * 0.3, False, "a gain of -"),
        (frozen_at_the_end, False, "freezes in 100%"),
        (trembling, False, "jitters"),
    ],
)
def test_only_a_clearly_better_challenger_wins(songs, change, promote, reason):
    champion = true_dances(songs, lambda poses: poses * 0.6)
    verdict = judge(champion, true_dances(songs, change), songs)
    assert (verdict.promote, reason in verdict.reason) == (promote, True)


def test_a_gain_within_the_interval_is_not_enough(songs):
    champion, challenger = (
        {one.name: one.clips[0].poses * scale for one, scale in zip(songs, scales, strict=True)}
        for scales in ([0.5, 0.5, 0.5, 1, 1, 1], [1, 1, 1, 0.6, 0.6, 0.6])
    )
    verdict = judge(champion, challenger, songs)
    assert verdict.challenger["FID"].value < verdict.champion["FID"].value
    assert not verdict.promote
