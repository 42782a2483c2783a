"""Peak memory of each stage of a build, on one long source.

python benchmarks/long_inputs.py MINUTES [--n-dancers 13] [--at-once 1] [--in-order] [--video FILE]

The source is one unbroken shot of dancers in a line, as keypoints, with a song of the demo's. The
process first imports what a worker does, and finds the poses of `--video`, so that it holds the
network too. `--at-once` sources go through each stage together, which is the worst that a worker's
threads can do. Dancers come in any order, as in a video; `--in-order` spares the tracker, which
takes most of the time.
"""

import resource
import tempfile
import threading
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cyclopts
import numpy as np
import psutil
import soundfile
import soxr

from syncdance.clock import FPS, SAMPLE_RATE
from syncdance.storage.workspace import Workspace
from syncdance.tasks.dataset.assembly import assemble
from syncdance.tasks.dataset.settings import DatasetSettings
from syncdance.tasks.demo.choreography import choreograph
from syncdance.tasks.demo.songs import RATE, compose, synthesise
from syncdance.tasks.sources.local import locate
from syncdance.tasks.sources.source import Source
from syncdance.tasks.stages.plan import Planned, plan_source
from syncdance.tasks.stages.steps import Step
from syncdance.tasks.video.observe import observe_video
from syncdance.tasks.video.probe import probe

TORSO_PX, JITTER_PX = 85, 2


def write_source(path: Path, minutes: int, n_dancers: int, in_order: bool, seed: int) -> None:
    """A minute at a time, so that making it is not the peak."""
    random, song = np.random.default_rng(seed), compose(seed, 120, "VCVCVC")
    places = np.arange(n_dancers)[:, None, None] * np.array([2.5, 0])
    dance = np.resize(choreograph(song, 1), (60 * FPS, 1, 15, 2)) + places
    music = np.resize(soxr.resample(synthesise(song), RATE, SAMPLE_RATE), 60 * SAMPLE_RATE)
    np.savez(path, fps=FPS)
    shape = (minutes * len(dance), *dance.shape[1:])
    with (
        zipfile.ZipFile(path, "a") as archive,
        archive.open("keypoints.npy", "w", force_zip64=True) as keypoints,
        soundfile.SoundFile(path.with_suffix(".wav"), "w", SAMPLE_RATE, 1) as sound,
    ):
        header = {"descr": "<f4", "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(keypoints, header)
        for _ in range(minutes):
            seen = dance * TORSO_PX + (1500, 900) + random.normal(0, JITTER_PX, dance.shape)
            if not in_order:
                seen = np.array([random.permutation(people) for people in seen])
            keypoints.write(seen.astype("<f4").tobytes())
            sound.write(music + random.normal(0, 0.01, len(music)))


def measure(name: str, work, *tasks) -> None:
    process, done, samples = psutil.Process(), threading.Event(), []

    def sample() -> None:
        while not samples or not done.wait(0.01):
            samples.append(process.memory_info().rss)

    started = time.process_time()
    with ThreadPoolExecutor() as pool:
        pool.submit(sample)
        try:
            list(pool.map(work, tasks))
        finally:
            done.set()
    print(
        f"| {name} | {max(samples) / 1e9:.2f} | {time.process_time() - started:.0f} |", flush=True
    )


def main(
    minutes: int,
    n_dancers: int = 13,
    at_once: int = 1,
    in_order: bool = False,
    video: Path | None = None,
) -> None:
    from boxmot import OcSort  # noqa: F401

    import syncdance.flows.build
    import syncdance.tasks.music.features  # noqa: F401

    if video:
        observe_video(probe(video), "lightweight")
    with tempfile.TemporaryDirectory() as folder:
        workspace, settings, planned = Workspace(f"{folder}/home"), DatasetSettings(), []
        for seed in range(at_once):
            write_source(path := Path(folder, f"{seed}.npz"), minutes, n_dancers, in_order, seed)
            material = locate(workspace, Source(str(path)), FPS)
            plan = plan_source(workspace, material, [], settings, FPS)
            planned.append(Planned(material.source, material.footage.key, plan))

        print("| Stage | Peak GB | CPU seconds |")
        measure("before any", time.sleep, 0)
        for steps in zip(*(one.plan.steps for one in planned), strict=True):
            measure(steps[0].stage.name, Step.run, *steps)
        measure("assemble", lambda name: assemble(workspace, name, planned, settings, {}), "long")
    print(
        f"The kernel's peak: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 976_562:.2f} GB"
    )


if __name__ == "__main__":
    cyclopts.run(main)
