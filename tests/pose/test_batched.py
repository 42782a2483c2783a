"""The code for a GPU, on the CPU."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import torch
from torch import nn

from benchmarks.pose_speed import agreement, decoded
from syncdance.tasks.pose import choice
from syncdance.tasks.pose.batched import BatchedFinder
from syncdance.tasks.pose.lightweight import LightweightOpenPose, converted_weights
from syncdance.tasks.pose.lightweight_torch import LightweightNetwork
from syncdance.tasks.pose.network import find_people
from syncdance.tasks.pose.targets import ideal_maps
from tests.fixtures import dance


def test_a_batch_in_torch_holds_the_people_that_numpy_finds_in_each_frame():
    casts = [(dance(n)[20 * n] - (900, 700)) * 0.36 + (164, 160) for n in (3, 1, 2)]
    three, one, two = (np.concatenate(ideal_maps(poses, 184, 328)) for poses in casts)
    maps = np.stack([0 * one, three, one, 0 * one, two, 0 * one, 0 * one]).astype(np.float32)

    class Lookup(nn.Module):
        def forward(self, images):
            return torch.from_numpy(maps)[images[:, 0, 0, 0].long() % len(maps)]

    frames = [np.full((368, 656, 3), number, np.uint8) for number in range(len(maps))]
    finder = BatchedFinder(Lookup(), "cpu", batch_size=3, input_area=184 * 328)
    found = list(finder.people_in_each((frame, False) for frame in frames))
    assert [len(people) for people in found] == [0, 3, 1, 0, 2, 0, 0]
    for people, frame, own in zip(found, frames, maps, strict=True):
        expected = find_people(lambda _, own=own: np.split(own, [19]), frame, 184 * 328)
        np.testing.assert_allclose(people, expected, atol=1e-3)


def test_half_precision_finds_the_joints_that_openvino_does(data):
    frames, area = decoded(data / "videos/group/jeans_trio.mp4", 60)[::59], 320 * 184
    finder = BatchedFinder(
        LightweightNetwork(converted_weights()), "cpu", batch_size=2, input_area=area
    )
    found, network = (
        finder.people_in_each((frame, False) for frame in frames),
        LightweightOpenPose(),
    )
    n_right, n_joints, n_found, n_people = sum(
        agreement(people, find_people(network, frame, area))
        for people, frame in zip(found, frames, strict=True)
    )
    assert n_found == n_people == 6
    assert n_right >= 0.97 * n_joints


def test_a_gpu_is_chosen_when_there_is_one(data, monkeypatch):
    monkeypatch.setattr(choice, "pose_device", lambda: "meta")
    assert isinstance(choice._load.__wrapped__("lightweight"), BatchedFinder)


def test_it_imports_on_a_bare_gpu_host():
    absent = ["av", "boxmot", "ffmpeg", "openvino", "pandas", "pooch", "prefect", "pyarrow", "rich"]
    script = (
        f"import sys; sys.modules.update(dict.fromkeys({absent}));"
        "import benchmarks.pose_speed;"
        "from syncdance.tasks.pose import batched, lightweight_torch"
    )
    subprocess.run([sys.executable, "-c", script], check=True, cwd=Path(__file__).parents[2])
