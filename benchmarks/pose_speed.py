"""How fast videos become poses, against the bare network, and what the speed costs in accuracy.

python benchmarks/pose_speed.py VIDEOS                  on the CPU, from files to refined tracks
python benchmarks/pose_speed.py VIDEOS --torch cuda     from decoded frames to grouped poses

Given `--converted`, the second needs only torch, numpy, scipy, safetensors and OpenCV.
"""

import argparse
import itertools
import os
import resource
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment

from syncdance.body import pose_size
from syncdance.tasks.motion.observations import Observations
from syncdance.tasks.pose.network import (
    WHOLE_FRAME_AREA,
    PoseNetwork,
    find_people,
    input_size,
    rescale,
    resized,
)
from syncdance.tasks.pose.threads import map_in_order

# The finest pass breaks up dancers who fill the picture, so a second one judges those too.
REFERENCES = {"720p": 720 * 1280, "2x area": 2 * WHOLE_FRAME_AREA}
MIN_JOINTS, BODY_TORSOS = 8, 3
BASELINE_FRAMES = 64  # of each video; the bare network's time does not depend on the picture


def agreement(found: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """The reference's joints that are found within 5 % of body height, and all of them; then its
    people who have half their joints found within 15 %, and all of them. [people, 15, 3] each."""
    n_joints, heights = np.isfinite(reference[..., 0]).sum(-1), BODY_TORSOS * pose_size(reference)
    judged = (n_joints >= MIN_JOINTS) & (heights > 0)
    misses = np.linalg.norm(reference[judged, None, :, :2] - found[..., :2], axis=-1)
    misses /= heights[judged, None, None]
    near = (misses < 0.15).sum(-1)
    person, match = linear_sum_assignment(-near)
    n_right, n_joints = (misses[person, match] < 0.05).sum(), n_joints[judged]
    n_found = (near[person, match] >= n_joints[person] / 2).sum()
    return np.array([n_right, n_joints.sum(), n_found, judged.sum()])


@contextmanager
def timing() -> Iterator[np.ndarray]:
    """Wall and CPU seconds, ffmpeg's included, once the block has ended."""
    seconds = -np.array([time.perf_counter(), sum(os.times()[:4])])
    yield seconds
    seconds += time.perf_counter(), sum(os.times()[:4])


def bare_openvino(video: Path) -> np.ndarray:
    """Wall and CPU seconds a frame in throughput mode, with the input ready and nothing read."""
    from syncdance.tasks.pose.lightweight import openvino, read_model

    (frame,) = decoded(video, 1)
    image = resized(frame, input_size(frame.shape[1], frame.shape[0], WHOLE_FRAME_AREA))
    batch, model = image.transpose(2, 0, 1)[None].astype(np.float32, order="C"), read_model()
    model.reshape(batch.shape)
    compiled = openvino.compile_model(model, "CPU", {"PERFORMANCE_HINT": "THROUGHPUT"})
    queue = openvino.AsyncInferQueue(compiled)
    for n_frames in (2 * len(queue), BASELINE_FRAMES):  # the first round warms it up
        with timing() as seconds:
            for _ in range(n_frames):
                queue.start_async(batch, share_inputs=True)
            queue.wait_all()
    return seconds / BASELINE_FRAMES


def on_cpu(videos: list[Path], every: int, at_once: int) -> None:
    """Importing and loading are not timed, on either side. Repeated pictures count for neither."""
    os.environ["CUDA_VISIBLE_DEVICES"] = ""
    from boxmot import OcSort  # noqa: F401

    from syncdance.tasks.motion.staging import stage_motion
    from syncdance.tasks.motion.tracking import track_people
    from syncdance.tasks.pose.choice import finder_for
    from syncdance.tasks.video.observe import observe_video
    from syncdance.tasks.video.probe import probe

    def refined(video: Path) -> Observations:
        observations = observe_video(probe(video), "lightweight")
        stage_motion(observations, track_people(observations)["track"])
        return observations

    network = finder_for(probe(videos[0]), "lightweight").network
    with timing() as our_s, ThreadPoolExecutor(at_once) as pool:
        observed = list(pool.map(refined, videos))
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    pictures = np.array([(~one.frames.repeat).sum() for one in observed])
    bare_s = pictures @ [bare_openvino(video) for video in videos]
    (bare_fps, our_fps), ratios = pictures.sum() / [bare_s[0], our_s[0]], bare_s / our_s
    print("| Pictures | Bare fps | Our fps | Ratio | By CPU time | Peak memory |")
    print(
        f"| {pictures.sum()} | {bare_fps:.1f} | {our_fps:.1f} | {ratios[0]:.2f} | {ratios[1]:.2f} "
        f"| {peak_mb} MB |\n"
    )

    judged = " | ".join(f"Joints, {name} | People, {name}" for name in REFERENCES)
    print(f"| Whole frame → ours, % | {judged} |")
    counts = [judge(network, *pair, every) for pair in zip(videos, observed, strict=True)]
    rows = [(video.stem, own) for video, own in zip(videos, counts, strict=True)]
    rows += [("Odd videos", sum(counts[::2])), ("Even videos", sum(counts[1::2], 0 * counts[0]))]
    for name, own in [*rows, ("All", sum(counts))]:
        shares = (100 * own[..., ::2] / own[..., 1::2].clip(1)).swapaxes(1, 2).reshape(-1, 2)
        print(f"| {name} |", " | ".join(f"{whole:.1f} → {ours:.1f}" for whole, ours in shares), "|")


def judge(network: PoseNetwork, video: Path, observed: Observations, every: int) -> np.ndarray:
    """`agreement` [references, 2, 4] of the whole-frame pass, and then of ours."""
    from syncdance.tasks.video.decode import read_frames
    from syncdance.tasks.video.probe import probe

    def counts(numbered: tuple[int, np.ndarray]) -> np.ndarray:
        number, frame = numbered
        whole, *finer = (
            rescale(find_people(network, frame, area), observed.width / frame.shape[1])
            for area in (WHOLE_FRAME_AREA, *REFERENCES.values())
        )
        ours = observed.poses.keypoints[observed.poses.frame == number]
        return np.array([[agreement(one, truth) for one in (whole, ours)] for truth in finer])

    samples = itertools.islice(enumerate(read_frames(probe(video))), every // 2, None, every)
    return sum(map_in_order(counts, samples, network.parallel_frames))


def in_torch(videos: list[Path], device: str, converted: Path | None, n_frames: int) -> None:
    """Accuracy is agreement with the baseline's own maps, which are in single precision."""
    import torch

    from syncdance.tasks.pose.batched import BatchedFinder
    from syncdance.tasks.pose.decoder import N_HEAT_MAPS
    from syncdance.tasks.pose.lightweight_torch import LightweightNetwork

    if converted is None:
        from syncdance.tasks.pose.lightweight import converted_weights

        print(f"Converted weights: {(converted := converted_weights())}")
    finder = BatchedFinder(LightweightNetwork(converted), device)
    bare = LightweightNetwork(converted).requires_grad_(False).to(device)
    synchronize = torch.get_device_module(torch.device(device)).synchronize

    def maps_of(image: np.ndarray) -> list[np.ndarray]:
        maps = bare(torch.tensor(image, device=device)[None])[0].cpu().numpy()
        return np.split(maps, [N_HEAT_MAPS])

    bare_s = our_s = n_timed = counts = 0
    for video in videos:
        frames = decoded(video, n_frames)
        size = input_size(frames[0].shape[1], frames[0].shape[0], WHOLE_FRAME_AREA)
        image = torch.tensor(resized(frames[0], size), device=device)[None].float()
        for _ in range(2):  # the first round warms both up
            with timing() as one_by_one, torch.inference_mode():
                for _ in frames:
                    bare(image)
                    synchronize()
            with timing() as batched:
                found = list(finder.people_in_each((frame, False) for frame in frames))
        bare_s, our_s, n_timed = bare_s + one_by_one[0], our_s + batched[0], n_timed + len(frames)
        for frame, ours in zip(frames[::15], found[::15], strict=True):
            counts += agreement(ours, find_people(maps_of, frame, WHOLE_FRAME_AREA))
    print("| Frames | Eager fps | Our fps | Ratio | Joints agree | People agree |")
    print(
        f"| {n_timed} | {n_timed / bare_s:.0f} | {n_timed / our_s:.0f} | {bare_s / our_s:.2f} "
        f"| {counts[0] / counts[1]:.1%} | {counts[2] / counts[3]:.1%} |"
    )


def decoded(video: Path, n_frames: int) -> list[np.ndarray]:
    capture = cv2.VideoCapture(str(video))
    frames = (capture.read()[1] for _ in range(n_frames))
    return list(itertools.takewhile(lambda frame: frame is not None, frames))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", type=Path, help="a folder of .mp4 and .mov files")
    parser.add_argument("--every", type=int, default=15, help="judge one frame in this many")
    parser.add_argument("--at-once", type=int, default=2, help="videos; a build on 2 cores takes 2")
    parser.add_argument("--torch", metavar="DEVICE", help="time the batched path there")
    parser.add_argument("--converted", type=Path, help="weights that an earlier run converted")
    parser.add_argument("--frames", type=int, default=2000, help="of each video, with --torch")
    given = parser.parse_args()
    files = sorted(path for path in given.videos.rglob("*") if path.suffix in (".mp4", ".mov"))
    if given.torch:
        in_torch(files, given.torch, given.converted, given.frames)
    else:
        on_cpu(files, given.every, given.at_once)
