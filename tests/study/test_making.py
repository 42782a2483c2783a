import base64
import io
import json
from pathlib import Path

import numpy as np
import pytest
import soundfile

from syncdance.clock import FPS
from syncdance.errors import SyncdanceError
from syncdance.models import posture
from syncdance.models.recordings import Clip, Music, Recording
from syncdance.music_layout import N_FEATURES
from syncdance.skeleton import mirrored
from syncdance.storage.datasets import StoredDataset
from syncdance.storage.studies import StudyKey
from syncdance.tasks.dataset.loading import load_recordings
from syncdance.tasks.study.excerpts import chorus_and_verse, rated_excerpts
from syncdance.tasks.study.making import make_study
from tests import fixtures
from tests.study.material import (
    MUSIC_OFFSET,
    hertz_at,
    joints_of,
    publish_dataset,
    publish_model,
    shown,
)


def _same_moves(one, other):
    one, other = ((joints - joints.mean(0)).ravel() for joints in (one, other))
    return one @ other > 0.999 * np.linalg.norm(one) * np.linalg.norm(other)


def _is_still(joints):
    return np.ptp(joints, axis=0).max() <= 1


def _recording(song, form, clips=()):
    """`form` has a letter for each second: C in the chorus."""
    chorus = np.repeat([float(letter == "C") for letter in form], FPS)
    music = Music.of(np.zeros((len(chorus), N_FEATURES), np.float16), np.arange(9.0), chorus)
    clips = [Clip(start, poses, np.ones(poses.shape[:3], bool)) for start, poses in clips]
    return Recording(song, song, music, clips)


def test_the_key_says_who_danced_each_clip(made):
    steps = shown(made.path)["steps"]
    (recording,) = load_recordings(StoredDataset.find(made.workspace, "tones"), "test")
    clips = {}
    for step, rating in made.key.ratings.items():
        ((clip,),) = steps[step]["reels"].values()
        clips[rating.condition, rating.view] = joints_of(clip)
    (start_s,) = {rating.start_s for rating in made.key.ratings.values()}
    real = posture.decode(recording.clips[0].poses[round(start_s * FPS) - MUSIC_OFFSET :][:300, 0])

    assert [one.name for one in made.key.conditions] == [
        "statue@1 GDG",
        "statue@1 SDG",
        "mover@1 GDG",
        "mover@1 SDG",
    ]
    for one in made.key.conditions:
        alone, pair = clips[one.name, "individual"], clips[one.name, "group"]
        assert (alone.shape, pair.shape) == ((300, 1, 15, 2), (300, 2, 15, 2))
        assert _same_moves(pair[:, 0], real) == (one.task == "SDG")
        assert _is_still(alone) == _is_still(pair[:, 1]) == (one.model == "statue@1")

    ((step, preference),) = made.key.preferences.items()
    assert (preference.with_attention, preference.without_attention) == ("mover@1", "statue@1")
    for option, model in preference.options.items():
        still = [_is_still(joints_of(clip)) for clip in steps[step]["reels"][option]]
        assert still == [model == "statue@1"] * 2


def test_each_step_has_the_sound_of_its_seconds(made):
    show = shown(made.path)
    starts_s = {step: [one.start_s] for step, one in made.key.ratings.items()}
    for step, starts in (starts_s | dict.fromkeys(made.key.preferences, (3, 13))).items():
        mp3 = base64.b64decode(show["sounds"][show["steps"][step]["sound"]])
        samples, rate = soundfile.read(io.BytesIO(mp3))
        assert len(samples) / rate == pytest.approx(10 * len(starts), abs=0.01)
        for part, start_s in enumerate(starts):
            spectrum = abs(np.fft.rfft(samples[(10 * part + 5) * rate :][: rate // 5], 10 * rate))
            assert spectrum.argmax() / 10 == pytest.approx(hertz_at(start_s + 5.1), abs=0.4)


def test_nothing_but_the_dancing_tells_conditions_apart(made, tmp_path):
    show = shown(made.path)
    assert list(show["steps"]) == sorted(show["steps"])
    outlines = set()
    for step in show["steps"].values():
        assert list(step["reels"]) == sorted(step["reels"])
        for clip in (clip for reel in step["reels"].values() for clip in reel):
            outlines.add(
                (step["view"], step["sound"], *clip, len(clip.pop("points") + clip.pop("order")))
            )
    assert len(outlines) == 3
    words = json.dumps(show | {"sounds": None}) + made.path.read_text().replace(
        json.dumps(shown(made.path)), ""
    )
    for secret in ("mover", "statue", "GDG", "SDG", "MSL", "attention", "tones", "filmed"):
        assert secret not in words

    # The seed repeats the clips but not their ids, so it does not give the key away.
    again = make_study(made.workspace, ["mover"], str(tmp_path / "again.html"), clips=1)
    steps, first = shown(again["out"])["steps"], shown(made.path)["steps"]
    assert not steps.keys() & first.keys()
    reels = [list(step["reels"].values()) for step in first.values()]
    assert all(list(step["reels"].values()) in reels for step in steps.values())


def test_clips_go_round_the_songs_and_never_overlap():
    poses = posture.encode(fixtures.dance(2, "VVVVVV"))
    recordings = [
        _recording("group", "v" * 80, [(60, poses), (67, poses[7:])]),
        _recording("left", "v" * 12, [(0, mirrored(poses[:330]))]),
        _recording("solo", "v" * 30, [(0, poses[:299, :1]), (400, poses[:300, :1])]),
    ]
    excerpts = rated_excerpts(recordings, 9, np.random.default_rng(0))
    assert {one.source for one in excerpts[:3]} == {"group", "left", "solo"}
    assert np.diff(sorted(one.start for one in excerpts if one.source == "group")).min() >= 300
    for one in excerpts:
        assert one.danced.start <= one.start <= one.danced.stop - 300
        first = one.danced.start - {"group": 60, "left": 0, "solo": 400}[one.source]
        assert len(one.danced) == {"group": 1800, "left": 330, "solo": 300}[one.source]
        np.testing.assert_allclose(one.lead, poses[first:][: len(one.danced), 0], atol=1e-6)
    with pytest.raises(SyncdanceError, match="use --clips 9"):
        rated_excerpts(recordings, 10, np.random.default_rng(0))


@pytest.mark.parametrize(
    ("form", "starts_s"),
    [
        ("v" * 5 + "C" * 15 + "v" * 10, [(5, 20)]),
        ("v" * 5 + "C" * 8 + "v" * 10, [(3, 13)]),
        ("C" * 8 + "v" * 12, [(0, 10)]),
        ("C" * 10 + "v" * 4 + "C" * 3 + "v" * 10, [(0, 17)]),
        ("v" * 20 + "C" * 15 + "v" * 9, []),
        ("v" * 10 + "C" * 6 + "v" * 10, []),
        ("v" * 30, []),
    ],
)
def test_a_chorus_is_paired_with_a_verse_after_it(form, starts_s):
    pairs = chorus_and_verse([_recording("song", form)], 3, np.random.default_rng(0))
    assert [(chorus.start / FPS, verse.start / FPS) for chorus, verse in pairs] == starts_s


def test_models_that_differ_in_more_than_attention_get_no_preference(made, tmp_path):
    dataset = StoredDataset.find(made.workspace, "tones")
    publish_model(dataset, "single", chorus_attention=False, multi_step=False)
    models = ["mover", "single", "mover@1"]
    result = make_study(made.workspace, models, str(tmp_path / "page.html"), clips=1)
    assert [one["name"] for one in result["conditions"]][1::2] == [
        "mover@1 SDG",
        "single@1 SDG w/o MSL",
    ]
    assert not StudyKey.lookup(made.workspace, result["study"]).preferences


def test_mistakes_are_named_and_write_nothing(made, tmp_path):
    publish_model(publish_dataset(made.workspace, "other"), "soloist", "cldnn")
    request = {"models": ["mover"], "out": str(tmp_path / "page.html"), "clips": 1}
    keys = made.workspace.names_in("studies")
    for change, message in [
        ({"models": []}, "at least one model"),
        ({"models": ["nobody"]}, "no model named nobody"),
        ({"models": ["mover", "soloist"]}, "mover@1 from tones@1 and soloist@1 from other@1"),
        ({"models": ["soloist"]}, "none of these models makes two dancers"),
        ({"out": str(tmp_path / "page.mp4")}, r"end its name in \.html$"),
        ({"clips": 0}, "at least 1 clip"),
        ({"clips": 2}, "use --clips 1"),
        ({"seed": -1}, "0 or more"),
    ]:
        with pytest.raises(SyncdanceError, match=message):
            make_study(made.workspace, **request | change)
    assert not list(tmp_path.iterdir())
    assert made.workspace.names_in("studies") == keys


def test_the_flow_reports_what_it_left_out(server, workspace, tmp_path):
    from syncdance.flows.study import study

    dataset = publish_dataset(workspace, "ending", chorus_s=(16, 26))
    publish_model(dataset, "with")
    publish_model(dataset, "without", chorus_attention=False)
    publish_model(dataset, "soloist", "cldnn")
    result = study(["with", "without", "soloist"], str(tmp_path / "page.html"), clips=1)
    steps, report = shown(result["out"])["steps"], server.artifact("study-ending")
    assert (Path(result["out"]).name, len(steps), result["comparisons"]) == ("page.html", 8, [])
    for words in ("makes one dancer", "no test song has a chorus", "1 SDG", "&#60;b&#62;춤 &#124;"):
        assert words in report
    assert not any(step in report for step in steps)
