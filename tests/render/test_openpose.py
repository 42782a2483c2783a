import importlib.util
import json
import sys
from pathlib import Path
from types import ModuleType, SimpleNamespace

import numpy as np
import pytest

from syncdance.skeleton import JOINTS
from syncdance.tasks.render.dance import fitted
from syncdance.tasks.render.openpose import openpose_frames
from tests.render.material import in_rows, pictures_in, with_gaps

COCO_18 = [name for name in JOINTS if name != "mid_hip"]


@pytest.fixture
def draw_as_controlnet(monkeypatch):
    """Draw a frame of JSON with controlnet-aux, less its networks, which take seconds to import."""
    folder = Path(importlib.util.find_spec("controlnet_aux").origin).parent / "open_pose"
    package, body = ModuleType("their_pose"), ModuleType("their_pose.body")
    package.__path__, body.BodyResult, body.Keypoint = [str(folder)], tuple, tuple
    for module in (package, body):
        monkeypatch.setitem(sys.modules, module.__name__, module)
    draw_bodypose = importlib.import_module("their_pose.util").draw_bodypose

    def draw(frame):
        width, height = frame["canvas_width"], frame["canvas_height"]
        picture = np.zeros((height, width, 3), np.uint8)
        for person in frame["people"]:
            keypoints = [
                SimpleNamespace(x=x / width, y=y / height) if confidence >= 1 else None
                for x, y, confidence in np.reshape(person["pose_keypoints_2d"], (18, 3))
            ]
            draw_bodypose(picture, keypoints)
        return picture

    return draw


def test_json_is_a_list_of_frames_with_their_canvas(export):
    dance = with_gaps(in_rows(2))
    frames = json.loads(export("dance.json", dance, fps=10, layout="portrait").read_text())
    assert {(frame["canvas_width"], frame["canvas_height"]) for frame in frames} == {(720, 1280)}
    assert [len(frame["people"]) for frame in frames] == [1] * 5 + [2] * 14 + [0]
    assert [frame["time_s"] for frame in frames if frame["is_beat"]] == [0.2, 0.7, 1.2, 1.7]
    assert sum(frame["is_chorus"] for frame in frames) == 10

    lead = np.reshape(frames[5]["people"][0]["pose_keypoints_2d"], (18, 3))
    true = fitted(dance.joints, (720, 1280))[15, 0, [JOINTS.index(name) for name in COCO_18]]
    np.testing.assert_allclose(lead[:14, :2], np.nan_to_num(true), atol=0.01)
    assert lead[:, 2].tolist() == [name != "right_wrist" for name in COCO_18] + [0] * 4


def test_skeletons_are_those_that_controlnet_draws_from_the_json(export, draw_as_controlnet):
    dance = with_gaps(in_rows(3))
    theirs = draw_as_controlnet(json.loads(export("dance.json", dance, fps=2).read_text())[1])
    (ours,) = openpose_frames(fitted(dance.joints), (1280, 720), np.array([15]))
    filmed = pictures_in(export("dance.mp4", dance, fps=2, style="openpose"))[1]
    inked = theirs.any(-1)
    assert (ours[..., ::-1] != theirs).any(-1).sum() < 0.01 * inked.sum()
    assert np.median(abs(filmed.astype(int) - theirs)[inked]) < 8
    assert filmed[~inked].mean() < 1
