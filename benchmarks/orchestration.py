"""What orchestration adds to a build of 320 videos, and how long a rebuild of 1,000 takes.

python benchmarks/orchestration.py VIDEO    (with SYNCDANCE_WEIGHTS set, on a quiet machine)

320 real videos would take hours. So VIDEO is built once for real, which gives a video's cost, and
in the large builds each stage only copies what VIDEO gave, with a song of its own for matching.
Everything else is real: the server, the tasks, planning, storage, assembly and the reports. What
such a build takes beyond the same one without Prefect is the orchestration. The rebuild is the
unaltered command.
"""

import contextlib
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

import syncdance
from syncdance.errors import NothingUsable
from syncdance.storage.artifacts import Artifact
from syncdance.storage.datasets import StoredDataset
from syncdance.storage.workspace import Workspace
from syncdance.tasks.dataset.assembly import assemble
from syncdance.tasks.dataset.job import Job
from syncdance.tasks.dataset.settings import DatasetSettings
from syncdance.tasks.sources.expand import expand
from syncdance.tasks.sources.fetch import fetch
from syncdance.tasks.sources.settings import SourceSettings
from syncdance.tasks.stages.steps import Step
from syncdance.tasks.video.ffmpeg_process import executable

N_BUILT, N_REBUILT = 320, 1000


def timed(label: str, work: Callable[[], object]) -> np.ndarray:
    """Wall and CPU seconds. The latter count every child process, the Prefect server too."""

    def clocks() -> np.ndarray:
        usage = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
        return np.array([time.monotonic(), sum(one.ru_utime + one.ru_stime for one in usage)])

    start = clocks()
    work()
    wall_s, cpu_s = taken = clocks() - start
    print(f"| {label} | {wall_s:.1f} s | {cpu_s:.1f} s |", flush=True)
    return taken


def build_without_prefect(home: Path, sources: Path) -> None:
    workspace, finding, settings = Workspace(str(home)), SourceSettings(), DatasetSettings()
    found = expand(workspace, [str(sources)], finding)
    job = Job.of(workspace, "dance", finding, settings, found)
    outcomes = [job.finish(fetch(workspace, one, finding), Step.run, bool) for one in found]
    assemble(workspace, job.name, outcomes, settings, job.notes)


def copy_instead_of_computing(real: Path) -> None:
    dataset = StoredDataset.find(Workspace(str(real)), "dance")
    (source,) = dataset.rows("sources")
    made = {kind: dataset.artifact(source, kind) for kind in source["artifacts"]}
    peaks = made["fingerprint"].read()

    def copy(step: Step) -> None:
        output: Artifact = step.output
        if output.kind == "fingerprint":
            # The same pitches and gaps in another order: triplets are as common as in the song.
            shuffled = np.random.default_rng(int(output.key, 16)).permutation
            time_s = np.cumsum(shuffled(np.diff(peaks["time_s"], prepend=0)), dtype=np.float32)
            output.write({"time_s": time_s, "octave": shuffled(peaks["octave"])})
        else:
            link = Path(output.workspace.locate(output.place))
            link.parent.mkdir(parents=True, exist_ok=True)
            link.hardlink_to(dataset.entry.workspace.locate(made[output.kind].place))

    Step.run = copy


def stand_ins(folder: Path, count: int) -> Path:
    folder.mkdir()
    for number in range(count):
        (folder / f"{number}.mp4").write_text(str(number))
    return folder


def python(home: Path, *arguments: object) -> None:
    environment = {**os.environ, "SYNCDANCE_HOME": str(home)}
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert not done.returncode, done.stderr


def main(video: Path, folder: Path) -> None:
    # Imports and compiling are paid once a build, not once a video.
    start = ["-v", "error", "-i", video, "-t", "4", "-c", "copy", folder / "start.mkv"]
    subprocess.run([executable(), *start], check=True)
    with contextlib.suppress(NothingUsable):
        build_without_prefect(folder / "warm", folder / "start.mkv")

    print("| Build | Wall | CPU |")
    real = folder / "real"
    one_video = timed("One real video", lambda: build_without_prefect(real, video))
    copy_instead_of_computing(real)
    few, many = stand_ins(folder / "few", N_BUILT), stand_ins(folder / "many", N_REBUILT)
    bare = timed(f"{N_BUILT} copied, bare", lambda: build_without_prefect(folder / "bare", few))
    flow = timed(
        f"{N_BUILT} copied, as a flow",
        lambda: python(folder / "flow", __file__, "--as-flow", real, few),
    )
    large = folder / "large"
    timed(f"{N_REBUILT} copied, bare", lambda: build_without_prefect(large, many))
    timed(f"{N_REBUILT} again", lambda: python(large, "-m", "syncdance", "build", many))
    (many / "new.mp4").write_text("new")
    timed("One more, bare", lambda: build_without_prefect(large, many))

    versions = StoredDataset.history(Workspace(str(large)), "dance")
    counts = [version.manifest["n_sources"] for version in versions]
    assert counts == [{"accepted": N_REBUILT}, {"accepted": N_REBUILT + 1}], counts
    wall, cpu = (flow - bare) / (N_BUILT * one_video)
    print(f"Orchestration adds {wall:.2%} to the wall time and {cpu:.2%} to the CPU time.")
    sizes = [file.size for file in Workspace(str(real)).files_in("artifacts")]
    print(f"The video's {len(sizes)} artifacts take {sum(sizes) / 1e6:.1f} MB.")


if __name__ == "__main__":
    if sys.argv[1] == "--as-flow":
        copy_instead_of_computing(Path(sys.argv[2]))
        syncdance.build(sys.argv[3])
    else:
        with tempfile.TemporaryDirectory() as scratch:
            main(Path(sys.argv[1]), Path(scratch))
