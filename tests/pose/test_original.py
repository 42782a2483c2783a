"""The original OpenPose against controlnet-aux, which defines the same network and a decoder."""

import sys
from importlib.util import find_spec, module_from_spec

import numpy as np
import pytest
import torch

from syncdance.errors import SyncdanceError
from syncdance.tasks.pose.decoder import decode_people
from syncdance.tasks.pose.original import FILE, original_openpose
from syncdance.tasks.pose.targets import ideal_maps
from syncdance.tasks.pose.torch_pose import TorchPose
from tests.fixtures import dance

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


@pytest.fixture(autouse=True)
def _only_its_openpose(monkeypatch):
    """The package's own `__init__` imports other detectors, which today's torch cannot load."""
    monkeypatch.setitem(
        sys.modules, "controlnet_aux", module_from_spec(find_spec("controlnet_aux"))
    )


def test_the_network_gives_the_same_maps_from_the_same_file(tmp_path, monkeypatch):
    from controlnet_aux.open_pose.model import bodypose_model

    torch.manual_seed(0)
    oracle = bodypose_model().eval()
    for weights in oracle.parameters():
        if weights.ndim == 4:
            torch.nn.init.kaiming_normal_(weights)  # or the picture would fade out on the way
    torch.save(
        {name.partition(".")[2]: weights for name, weights in oracle.state_dict().items()},
        tmp_path / FILE,
    )
    monkeypatch.setenv("SYNCDANCE_WEIGHTS", str(tmp_path))

    image = np.random.default_rng(0).integers(0, 256, (48, 64, 3), np.uint8)
    heat, affinity = TorchPose(original_openpose(), 48 * 64)(image)
    with torch.no_grad():
        their_affinity, their_heat = oracle(
            torch.from_numpy(image).permute(2, 0, 1)[None] / 256 - 0.5
        )
    assert affinity.std() > 0.05
    np.testing.assert_allclose(affinity, their_affinity[0], atol=1e-3)
    # Theirs ends its heat maps with a ReLU, which no peak notices.
    np.testing.assert_allclose(heat.clip(0), their_heat[0], atol=1e-3)


def test_the_decoder_finds_the_same_people():
    from controlnet_aux.open_pose.body import Body

    poses = (dance(3)[40] - (900, 700)) * 0.36 + (164, 160)
    heat, affinity = ideal_maps(poses, 184, 328)

    class Ideal(torch.nn.Linear):
        def forward(self, _):
            return torch.from_numpy(affinity)[None], torch.from_numpy(heat)[None]

    oracle = Body.__new__(Body)
    oracle.model = Ideal(1, 1)
    peaks, people = oracle(np.zeros((184, 328, 3), np.uint8))
    theirs = peaks[people[:, :14].astype(int), :2]
    ours = decode_people(heat, affinity)[0][:, :14, :2]
    assert len(ours) == len(theirs) == 3
    np.testing.assert_allclose(
        ours[ours[:, 1, 0].argsort()], theirs[theirs[:, 1, 0].argsort()], atol=1.5
    )


def test_a_weights_file_cannot_run_code(tmp_path, monkeypatch):
    class Payload:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    torch.save({"conv1_1.weight": Payload()}, tmp_path / FILE)
    monkeypatch.setenv("SYNCDANCE_WEIGHTS", str(tmp_path))
    with pytest.raises(SyncdanceError, match="not the OpenPose body model"):
        original_openpose()
    assert not (tmp_path / "ran").exists()
