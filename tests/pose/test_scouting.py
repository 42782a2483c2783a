import gc
import itertools
import random
import time
import weakref

import numpy as np
import pytest

from syncdance.tasks.demo.studio import Studio
from syncdance.tasks.pose.figure_network import figure_pose
from syncdance.tasks.pose.network import PoseNetwork
from syncdance.tasks.pose.scouting import RUN_FRAMES, ScoutingFinder
from syncdance.tasks.pose.windows import belong_to, people_of, windows_for
from syncdance.tasks.video.changes import ChangeWatch
from tests.fixtures import dance


class Watched(PoseNetwork):
    """The figure network, with a count of its pixels, and slow by turns."""

    def __init__(self, parallel_frames=1, max_delay_s=0.0):
        self.network, self.pixels, self.max_delay_s = figure_pose(), [], max_delay_s
        self.input_area, self.parallel_frames = self.network.input_area, parallel_frames

    def __call__(self, image):
        self.pixels.append(image[..., 0].size)
        time.sleep(random.uniform(0, self.max_delay_s))
        return self.network(image)


def people_in(frames, network=None):
    watch = ChangeWatch()
    hinted = ((frame, watch.may_begin_shot(frame[..., 1])) for frame in frames)
    return list(ScoutingFinder(network or Watched()).people_in_each(hinted))


def assert_all_found(found, joints):
    for people, truth in zip(found, joints, strict=True):
        truth = truth[np.isfinite(truth).all((1, 2))]
        assert len(people) == len(truth)
        misses = np.linalg.norm(people[:, None, :, :2] - truth, axis=-1)
        assert (np.nanmedian(misses, -1).min(0, initial=99) < 4).all()


@pytest.fixture
def apart(duet_video):
    return duet_video.joints[: 3 * RUN_FRAMES] + np.array([[[-110, 0]], [[110, 0]]])


def test_people_are_found_from_entrance_to_exit_on_a_part_of_the_pixels(apart):
    apart[:41, 1] = apart[75:, 0] = np.nan
    network = Watched()
    assert_all_found(people_in(Studio(0).shoot(apart), network), apart)
    assert sum(network.pixels) < 0.6 * len(apart) * network.input_area


def test_a_brief_shot_between_two_scouts_is_looked_at_whole(apart):
    apart = apart[:RUN_FRAMES]
    apart[:10, 1] = apart[10:16, 0] = apart[16:, 1] = np.nan
    shots = (
        Studio(0).shoot(apart[:10]),
        Studio(1).shoot(apart[10:16]),
        Studio(0).shoot(apart[16:]),
    )
    assert_all_found(people_in(itertools.chain(*shots)), apart)


def test_an_empty_stage_is_watched_whole_in_every_frame(apart):
    apart = apart[:20]
    apart[:8] = apart[11:] = np.nan
    assert_all_found(people_in(Studio(0).shoot(apart)), apart)


def test_the_number_and_timing_of_threads_change_nothing(apart):
    frames = list(Studio(0).shoot(apart))
    alone, racing = people_in(frames), people_in(frames, Watched(4, max_delay_s=0.004))
    np.testing.assert_array_equal(np.concatenate(alone), np.concatenate(racing))


def test_an_endless_video_keeps_only_a_few_runs_in_memory(apart):
    frame, alive = next(Studio(0).shoot(apart)), weakref.WeakValueDictionary()
    endless = ((alive.setdefault(number, frame.copy()), False) for number in itertools.count())
    found = ScoutingFinder(Watched()).people_in_each(endless)
    gc.disable()  # a cycle would hold its frames until the collector happened to run
    try:
        most_alive = max(len(alive) for _ in itertools.islice(found, 5 * RUN_FRAMES))
    finally:
        gc.enable()
    assert most_alive <= 3 * RUN_FRAMES


def test_a_far_figure_beside_a_near_one_has_a_finer_window_and_is_kept_once():
    pose = dance(1)[0, 0] - (900, 700)
    joints = np.stack([1.6 * pose + (200, 620), 0.25 * pose + (240, 150)])
    keypoints = np.concatenate([joints, np.ones_like(joints[..., :1])], -1)
    people = people_of(keypoints, 0)
    windows = sorted(windows_for(people, people, 0, (368, 656), 368 * 656), key=lambda w: w.size)
    assert windows[0].size[0] < 368 / 2 < 368 < windows[1].size[0]
    kept = [belong_to(window, windows, keypoints).tolist() for window in windows]
    assert kept == [[True, False], [False, True]]
