"""Builds and trainings without Prefect, in this process or in one that meets a mishap."""

import os
import resource
import signal
import sys
from functools import partial
from pathlib import Path

import numpy as np

from syncdance.clock import FPS
from syncdance.errors import SyncdanceError
from syncdance.models.settings import TrainSettings
from syncdance.models.training import trainer
from syncdance.storage.datasets import StoredDataset
from syncdance.tasks.commands.train import Training
from syncdance.tasks.dataset.assembly import assemble
from syncdance.tasks.dataset.job import Job
from syncdance.tasks.dataset.settings import DatasetSettings
from syncdance.tasks.render.dance import Dance
from syncdance.tasks.render.export import export_takes
from syncdance.tasks.render.markers import Markers
from syncdance.tasks.render.settings import ExportSettings
from syncdance.tasks.sources.expand import expand
from syncdance.tasks.sources.fetch import fetch
from syncdance.tasks.sources.settings import SourceSettings
from syncdance.tasks.stages.steps import Step
from tests.fixtures import dance, keypoints_source


def take(path, seed=0, n_dancers=2):
    return keypoints_source(path, dance(n_dancers, seed=seed)[: 4 * FPS], seed=seed)


def build(workspace, source, run=Step.run, **options):
    finding, settings = SourceSettings(), DatasetSettings(detector="repetition", **options)
    found = expand(workspace, [str(source)], finding)
    job = Job.of(workspace, "moves", finding, settings, found)
    outcomes = [
        job.outcome_so_far(one) or job.finish(fetch(workspace, one, finding), run, lambda: False)
        for one in found
    ]
    return assemble(workspace, job.name, outcomes, job.settings, job.notes)


def train(workspace):
    """Only for a process of its own: it saves a checkpoint at every step from then on."""
    trainer.Watcher = partial(trainer.Watcher, checkpoint_every_s=0)
    settings = TrainSettings(model="duet-gru", steps=3, batch_size=2, device="cpu")
    training = Training(StoredDataset.find(workspace, "moves"), settings)
    training.publish(training.run(lambda _: None, lambda _: None), "duet", None)


def export(out):
    joints = dance(2)[:FPS]
    duet = Dance(joints, np.ones(joints.shape[:3]))
    return export_takes([duet], out, None, Markers(), ExportSettings(), "Title")


def contents(workspace):
    """What is stored, but for this machine's notes and what holds the time."""
    files = (path for path in Path(workspace.url).rglob("*") if path.is_file())
    timed = ("manifest.json", "losses.parquet")
    return {
        str(path.relative_to(workspace.url)): None if path.name in timed else path.read_bytes()
        for path in files
        if not {"digests", "locks"} & set(path.parts)
    }


def killed_at(moment, work, *arguments):
    """SIGKILL just before the `moment`th time that `work` renames or locks a file, or just after
    it has started ffmpeg."""
    os.setsid()
    left, last = moment, None

    def count(event, _):
        nonlocal left, last
        if event in ("os.rename", "fcntl.flock") or last == "subprocess.Popen":
            left -= 1
        last = event
        if not left:
            left = -1
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(count)
    work(*arguments)


def killed_at_rename(work, *arguments):
    sys.addaudithook(lambda event, _: event == "os.rename" and os.kill(os.getpid(), signal.SIGKILL))
    work(*arguments)


def with_room_for(n_bytes, said, work, *arguments):
    resource.setrlimit(resource.RLIMIT_FSIZE, (n_bytes, n_bytes))
    try:
        work(*arguments)
    except SyncdanceError as error:
        said.send(str(error))


def in_step(barrier, log, workspace, source):
    """A build that meets another before each stage, and notes what it writes."""

    def note(event, arguments):
        if event == "os.rename":
            os.write(file, f"{arguments[1]}\n".encode())

    file = os.open(log, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
    sys.addaudithook(note)
    build(workspace, source, lambda step: (barrier.wait(60), step.run(), barrier.wait(60)))
