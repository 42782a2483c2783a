"""Material with known answers: the demo's songs, dances and studio."""

import functools
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import httpx
import imageio_ffmpeg
import numpy as np
import soundfile
import soxr

from syncdance.clock import FPS, SAMPLE_RATE
from syncdance.storage.atomic import is_draft
from syncdance.tasks.demo.choreography import choreograph
from syncdance.tasks.demo.songs import RATE, Song, compose, synthesise
from syncdance.tasks.demo.studio import Studio, film
from syncdance.tasks.motion.staging import stage_motion
from syncdance.tasks.motion.tracking import track_people
from syncdance.tasks.sources.keypoints import observations_of

TORSO = 100


@dataclass(frozen=True)
class Filmed:
    path: Path
    song: Song
    joints: np.ndarray  # [frames, dancers, 15, 2] in pixels


def filmed(path, seed, n_dancers, form="C"):
    song, studio = compose(seed, 120, form), Studio(seed)
    joints = studio.project(choreograph(song, n_dancers))
    film(song, studio.shoot(joints), path)
    return Filmed(path, song, joints)


def dance(n_dancers=2, form="C", seed=0, tempo=120):
    """Joints [frames, dancers, 15, 2] in pixels. A C lasts 8 s and a V 12 s."""
    return choreograph(compose(seed, tempo, form), n_dancers) * TORSO + np.float32([900, 700])


def on_the_clock(song):
    return soxr.resample(synthesise(song), RATE, SAMPLE_RATE)


@functools.cache
def tune(seed, seconds=20):
    """Samples at the clock's rate. Unlike the demo's songs, two of these share no chords."""
    random = np.random.default_rng(seed)
    samples = np.zeros((seconds + 1) * SAMPLE_RATE, np.float32)
    time = np.arange(SAMPLE_RATE // 2) / SAMPLE_RATE
    for onset in np.arange(0, seconds, 0.125):
        for hertz in 2 ** random.uniform(8, 11.5, 2 if onset % 0.5 else 4):
            note = np.sin(2 * np.pi * hertz * time) * np.exp(-7 * time)
            samples[round(onset * SAMPLE_RATE) :][: len(note)] += 0.08 * note
    return samples[: seconds * SAMPLE_RATE]


def keypoints_source(path, joints, samples=None, seed=0):
    """An `.npz` with its music beside it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savez(path, keypoints=joints, fps=FPS)
    samples = tune(seed, len(joints) // FPS + 1) if samples is None else samples
    soundfile.write(path.with_suffix(".wav"), samples, SAMPLE_RATE)
    return path


def motion_of(keypoints, fps=FPS, ordered=False):
    observations = observations_of(keypoints.astype(np.float32), fps, ordered)
    return stage_motion(observations, track_people(observations)["track"])[0]


def ffmpeg(*arguments):
    """The bundled one: an older one on PATH reads these files, but cannot make them all."""
    subprocess.run(
        [imageio_ffmpeg.get_ffmpeg_exe(), "-v", "error", "-y", *map(str, arguments)], check=True
    )


def syncdance(*arguments, **options):
    command = [sys.executable, "-m", "syncdance", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=600, **options)


def files_in(workspace):
    """Each stored file with the time that it was written."""
    files = (path for path in Path(workspace.url).rglob("*") if path.is_file())
    files = (path for path in files if "prefect" not in path.parts and not is_draft(path.name))
    return {path: path.stat().st_mtime_ns for path in files}


@dataclass(frozen=True)
class PrefectApi:
    url: str

    def post(self, route, **body):
        return httpx.post(f"{self.url}/{route}", json=body, timeout=60).raise_for_status().json()

    def artifact(self, key):
        return httpx.get(f"{self.url}/artifacts/{key}/latest").raise_for_status().json()["data"]
