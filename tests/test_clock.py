import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from syncdance.clock import FPS, HOP, SAMPLE_RATE, frame_count, long_runs, pictures_shown, runs


def test_a_minute_is_1800_frames():
    assert HOP == 512
    assert frame_count(60 * SAMPLE_RATE) == 1800
    assert frame_count(60 * SAMPLE_RATE + 1) == 1801


@given(st.lists(st.booleans(), max_size=40))
def test_runs_cover_exactly_the_true_values(values):
    mask, rebuilt = np.array(values, bool), np.zeros(len(values), bool)
    for start, stop in runs(mask):
        rebuilt[start:stop] = True
    assert (rebuilt == mask).all()
    assert runs(long_runs(mask, 2)) == [run for run in runs(mask) if run[1] - run[0] >= 2]


@given(st.floats(10, 240))
def test_the_picture_shown_is_never_ahead_of_the_clock_nor_stale(fps):
    times_s = np.arange(round(20 * fps)) / fps
    lateness = times_s[pictures_shown(times_s, 19 * FPS)] - np.arange(19 * FPS) / FPS
    assert lateness.max() <= 0.5 / FPS
    assert lateness.min() >= 0.5 / FPS - 1 / fps - 1e-6
