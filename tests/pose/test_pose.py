import functools
import hashlib
import sys
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from benchmarks.coco import average_precision
from syncdance.errors import SyncdanceError
from syncdance.skeleton import MID_HIP, NECK, NOSE
from syncdance.tasks.pose import choice, figure_network
from syncdance.tasks.pose.decoder import decode_people, decode_windows
from syncdance.tasks.pose.layouts import to_our_skeleton
from syncdance.tasks.pose.targets import ideal_maps
from syncdance.tasks.pose.weights import WeightsFile, find_weights
from syncdance.tasks.video.probe import probe
from tests.fixtures import dance, ffmpeg


def test_the_decoder_finds_each_person_to_a_fraction_of_a_pixel():
    poses = (dance(3)[20] - (900, 700)) * 0.7 + (330.3, 310.6)
    keypoints, _ = decode_people(*ideal_maps(poses, 368, 656))
    found = to_our_skeleton(keypoints)[..., :2]
    by_x = lambda people: people[people[:, NECK, 0].argsort()]  # noqa: E731
    np.testing.assert_allclose(by_x(found), by_x(poses), atol=0.1)


def test_a_crowd_and_smaller_windows_decode_together_as_they_do_apart():
    pose = (dance(1)[20, 0] - (900, 700)) * 0.17 + (28.3, 72.6)
    crowd = pose + np.mgrid[0:560:56, 0:720:80].reshape(2, -1).T[:, None]
    maps = [ideal_maps(crowd[:2], 160, 56), ideal_maps(crowd[:1], 80, 96)]
    for windows in (maps, [*maps, ideal_maps(crowd, 720, 560)]):
        people, window = decode_windows(windows, np.array([len(heat[0]) for heat, _ in windows]))
        assert np.bincount(window).tolist() == [2, 1, 90][: len(windows)]
        apart = np.concatenate([decode_people(*own)[0] for own in windows])
        np.testing.assert_allclose(people, apart, atol=1e-3)


def test_empty_maps_hold_nobody():
    keypoints, scores = decode_people(
        np.zeros((19, 8, 8), np.float32), np.zeros((38, 8, 8), np.float32)
    )
    assert keypoints.shape == (0, 18, 3)
    assert len(scores) == 0


def test_joints_that_a_skeleton_lacks_are_made_from_their_neighbours():
    coco = np.arange(17 * 3, dtype=np.float32).reshape(17, 3)
    coco[0] = np.nan
    ours = to_our_skeleton(coco)
    np.testing.assert_array_equal(
        ours[[NECK, MID_HIP, NOSE]], coco[[[5, 6], [11, 12], [3, 4]]].mean(1)
    )


def test_the_decoder_reaches_its_coco_precision_without_telemetry(data):
    assert average_precision(data / "coco") >= 0.42
    assert sys.modules["openvino_telemetry"] is None


def test_the_figure_network_is_small_and_sees_only_our_own_footage(
    duet_video, tmp_path, monkeypatch
):
    assert figure_network.WEIGHTS.stat().st_size < 1_000_000
    ffmpeg(
        "-i", duet_video.path, "-c", "copy", "-map_metadata", -1, theirs := tmp_path / "theirs.mp4"
    )
    monkeypatch.setattr(choice, "_load", lambda model: model or "figures")
    assert choice.finder_for(probe(duet_video.path), "lightweight") == "figures"
    assert choice.finder_for(probe(theirs), "lightweight") == "lightweight"


@pytest.fixture
def maker(tmp_path):
    (tmp_path / "net.bin").write_bytes(b"weights")
    handler = functools.partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{site.server_port}"
        site.shutdown()


def test_weights_are_downloaded_once_and_verified(maker, tmp_path):
    file = WeightsFile(f"{maker}/net.bin", hashlib.sha256(b"weights").hexdigest())
    with pytest.raises(SyncdanceError, match="checksum"):
        find_weights(WeightsFile(file.url, "0" * 64))
    assert find_weights(file).read_bytes() == b"weights"
    (tmp_path / "net.bin").unlink()
    assert find_weights(file).read_bytes() == b"weights"


def test_the_weights_folder_comes_first_and_is_verified_too(maker, tmp_path, monkeypatch):
    file = WeightsFile(f"{maker}/gone/net.bin", hashlib.sha256(b"weights").hexdigest())
    with pytest.raises(SyncdanceError, match="SYNCDANCE_WEIGHTS"):
        find_weights(file)
    monkeypatch.setenv("SYNCDANCE_WEIGHTS", str(tmp_path))
    assert find_weights(file) == tmp_path / "net.bin"
    (tmp_path / "net.bin").write_bytes(b"tampered")
    with pytest.raises(SyncdanceError, match="wrong checksum"):
        find_weights(file)
