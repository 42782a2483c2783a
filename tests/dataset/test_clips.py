from unittest.mock import ANY

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from syncdance.clock import FPS
from syncdance.tasks.dataset.aspect import measure_proportions, stretches
from syncdance.tasks.dataset.clips import SOLO, ClipRule, cut_clips
from syncdance.tasks.dataset.split import MEDLEY, Member, assign_sides, songs_of
from syncdance.tasks.motion.casting import is_whole
from tests.fixtures import dance, motion_of

SHARES = {"test": 0.12, "validation": 0.08}


def clips_of(joints, rule=ClipRule(90, exact=False), silent=slice(0)):
    barred = np.zeros(len(joints), bool)
    barred[silent] = True
    motion = motion_of(joints, ordered=True)
    clips, lost = cut_clips([motion], {"no music": barred}, rule, frozenset())
    rows = zip(
        *(clips[name].tolist() for name in ("start_frame", "n_frames", "lead", "partner")),
        strict=True,
    )
    return list(rows), clips["weight"], lost, motion


def test_spans_without_a_dancer_or_music_are_cut_and_accounted_for():
    joints = dance(2, "VC")
    joints[150:210] = joints[560:] = np.nan
    clips, _, lost, _ = clips_of(joints, silent=slice(420, 500))
    assert [clip[:2] for clip in clips] == [(0, 150), (210, 210)]
    assert lost == pytest.approx(
        {"no music": 80 / FPS, "no whole dancer in view": 100 / FPS, "too short a span": 2}
    )


def test_a_dancer_left_alone_gives_a_solo():
    joints = dance(2, "V")
    joints[200:, 1] = np.nan
    assert clips_of(joints)[0] == [(0, 200, ANY, ANY), (200, 160, 0, SOLO)]


def test_standing_about_is_not_dancing():
    joints = dance(2, "VC")
    joints[300:] = joints[300]
    assert clips_of(joints)[2]["not dancing"] == pytest.approx(10, abs=1.5)


def test_a_group_gives_every_dancer_a_pair_and_weighs_as_one_video():
    clips, weights, _, _ = clips_of(dance(5)[:, ::-1])
    assert {track for clip in clips for track in clip[2:]} == set(range(5))
    assert weights.sum() == pytest.approx(1)
    central = 4
    assert any(clip[2] == central for clip in clips)
    assert not any(clip[3] == central for clip in clips)


def test_the_papers_rule_keeps_whole_minutes():
    clips, _, lost, _ = clips_of(dance(2, "VC" * 7), ClipRule(60 * FPS, exact=True))
    assert ([clip[:2] for clip in clips], lost) == (
        [(0, 1800), (1800, 1800)],
        {"too short a span": 20},
    )


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(1, 340), st.integers(1, 120)), max_size=4))
def test_clips_hold_only_whole_dancers_and_every_second_is_counted(gaps):
    joints = dance(3, "V")
    for dancer, start, length in gaps:
        joints[start : start + length, dancer] = np.nan
    clips, _, lost, motion = clips_of(joints)
    covered = np.zeros(len(joints), bool)
    for start, length, *tracks in clips:
        covered[start : start + length] = True
        assert length >= 90
        assert all(
            is_whole(motion.stage[motion.rows_of(t, start, length)]).all()
            for t in set(tracks) - {SOLO}
        )
    assert covered.sum() / FPS + sum(lost.values()) == pytest.approx(12)


def test_a_stretched_upload_is_corrected_and_the_rest_left_alone():
    factors = [1, 1, 1.05, 1.5, 0.67]
    cues = [
        measure_proportions([motion_of(dance(2, "VC", seed) * (factor, 1), ordered=True)])
        for seed, factor in enumerate(factors)
    ]
    found = stretches(np.array(cues))
    assert found[:3].tolist() == [1, 1, 1]
    np.testing.assert_allclose(found[3:], factors[3:], rtol=0.1)


def test_real_unstretched_motion_is_left_alone(data):
    files = sorted([*data.glob("salsa/*.npz"), *data.glob("ballroom/*.npz")])[::5]
    cues = np.array(
        [
            measure_proportions([motion_of(np.load(file)["keypoints"], ordered=True)])
            for file in files
        ]
    )
    assert (stretches(cues) == 1).all()
    assert all(stretches(alone[None]) == 1 for alone in cues)


@st.composite
def datasets(draw):
    lengths = draw(st.lists(st.tuples(st.floats(3, 300), st.booleans()), min_size=1, max_size=25))
    members = [
        Member(str(index), seconds, seconds * duet) for index, (seconds, duet) in enumerate(lengths)
    ]
    index = st.integers(0, len(members) - 1)
    return members, draw(st.lists(st.tuples(index, index), max_size=6))


@given(datasets())
def test_a_song_is_on_one_side_and_training_keeps_most_duets(dataset):
    members, links = dataset
    sides = assign_sides(members, links, SHARES)
    assert all(len({sides[index] for index in song}) == 1 for song in songs_of(len(members), links))
    trained = sum(
        member.duet_s for member, side in zip(members, sides, strict=True) if side == "train"
    )
    assert "train" in sides
    assert trained >= sum(member.duet_s for member in members) / 2 - 1e-6


def test_the_papers_split_is_900_to_50():
    sides = assign_sides(
        [Member(str(index), 60, 60) for index in range(950)], [], {"test": 50 / 950}
    )
    assert (sides.count("train"), sides.count("test")) == (900, 50)


def test_a_list_moves_a_song_with_its_covers_but_not_through_a_medley():
    moved, cover = Member("a", 60, 60, "train", "test"), Member("b", 60, 60, "", "test")
    members = [moved, cover, Member("medley", 60, 60), Member("d", 60, 60, "", "test")]
    assert assign_sides(members, [(0, 1), (0, 2), (2, 3)], SHARES) == [
        "train",
        "train",
        MEDLEY,
        "test",
    ]


def test_of_two_inherited_sides_for_one_song_the_older_holds():
    members = [
        Member("new", 60, 60, "", "train", since=2),
        Member("old", 60, 60, "", "test", since=1),
    ]
    assert assign_sides(members, [(0, 1)], SHARES) == [MEDLEY, "test"]


def test_a_cover_joins_its_song_and_a_medley_joins_neither():
    members = [
        Member("a", 60, 60, "train"),
        Member("b", 60, 60, "test"),
        Member("c", 60, 60),
        Member("d", 60, 60),
    ]
    assert assign_sides(members, [(2, 1), (3, 0), (3, 1)], SHARES) == [
        "train",
        "test",
        "test",
        MEDLEY,
    ]
