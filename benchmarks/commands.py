"""Wall time of each command as a whole process, on inputs of three sizes, in new workspaces.

python benchmarks/commands.py DATA [small|large|tenfold]...

DATA holds videos/, songs/, weights/ and ballroom_sources.csv. Nothing else should be running.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from syncdance.tasks.video.ffmpeg_process import executable

SYNCDANCE = [sys.executable, "-m", "syncdance"]
NOT_LONGER = ("--help", "evaluate", "run, dataset stored", "serve, until it is ready")


def looped(file: Path, folder: Path) -> Path:
    long = folder / f"ten times {file.name}"
    arguments = ["-v", "error", "-stream_loop", "9", "-i", file, "-c", "copy", long]
    subprocess.run([executable(), *arguments], check=True)
    return long


def plan(data: Path, size: str, folder: Path) -> dict[str, list]:
    """Commands in an order in which each finds what it needs."""
    videos, small = data / "videos", size == "small"
    video = videos / ("group/jeans_trio.mp4" if small else "solo/idol_intro_talk_and_dance.mp4")
    sources = videos / "group/black_outfit_duo_crossing.mp4" if small else videos / "group"
    song = data / ("ballroom/waltz_24.opus" if small else "songs/better.opus")
    other_song = data / ("ballroom/waltz_22.opus" if small else "songs/fantasma.opus")
    keypoints = data / ("ballroom/waltz_23.npz" if small else "ballroom_sources.csv")
    steps = ["--steps", 20 if small else 200]
    if size == "tenfold":
        video, song, other_song = (looped(file, folder) for file in (video, song, other_song))
        sources, steps = video, ["--steps", 20]
        keypoints = data / "ballroom/waltz_23.npz"  # only for a model to dance with
    return {
        "--help": ["--help"],
        "chorus": ["chorus", other_song],
        "pose to .npz": ["pose", video, "--out", "pose.npz"],
        "pose to .mp4, poses stored": ["pose", video, "--out", "pose.mp4"],
        "build from keypoints": ["build", keypoints, "--name", "keypoints"],
        "build from video": ["build", sources],
        "build again": ["build", sources],
        "train": ["train", "keypoints", "--name", "duet", *steps],
        "evaluate": ["evaluate", "duet"],
        "generate to .npz": ["generate", song, "--out", "dance.npz"],
        "generate to .mp4, features stored": ["generate", song, "--out", "dance.mp4"],
        "generate 13 to .mp4": ["generate", song, "--dancers", 13, "--out", "group.mp4"],
        "generate --edit": ["generate", song, "--edit=dance.npz", "--redo=9-19", "--out=2.npz"],
        "generate --lead, poses stored": ["generate", song, "--lead", video, "--out", "duet.npz"],
        "run, dataset stored": ["run", sources, "--song", other_song, "--out", "run.mp4", *steps],
        "list": ["list"],
        "show": ["show", "keypoints"],
        "serve, until it is ready": ["serve", "--port", 0],
    }


def seconds(arguments: list, folder: str, environment: dict[str, str]) -> float:
    began = time.perf_counter()
    command = [*SYNCDANCE, *map(str, arguments)]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "cwd": folder}
    with subprocess.Popen(command, env=environment, **options) as process:
        if arguments[0] == "serve":
            process.stdout.readline()
            taken = time.perf_counter() - began
            process.terminate()
        else:
            process.communicate()
            taken = time.perf_counter() - began
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return taken


def main(data: Path, sizes: list[str]) -> None:
    for size in sizes:
        with tempfile.TemporaryDirectory() as folder:
            homes = {"SYNCDANCE_HOME": f"{folder}/home", "SYNCDANCE_WEIGHTS": str(data / "weights")}
            for name, arguments in plan(data, size, Path(folder)).items():
                if size == "tenfold" and name in NOT_LONGER:
                    continue
                print(
                    f"| {name} | {size} | {seconds(arguments, folder, os.environ | homes):.1f} s |",
                    flush=True,
                )


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute(), sys.argv[2:] or ["small", "large", "tenfold"])
