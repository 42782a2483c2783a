"""How much of real group dancing reaches the dataset, and how well stretched copies are mended.

python benchmarks/wild_video.py FOLDER    (FOLDER holds videos with music)
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import syncdance
from syncdance.body import pose_size
from syncdance.clock import FPS
from syncdance.skeleton import ANKLES, MID_HIP, NECK
from syncdance.storage.artifacts import Artifact
from syncdance.storage.workspace import Workspace
from syncdance.tasks.dataset.aspect import stretches
from syncdance.tasks.video.ffmpeg_process import executable

FACTORS = (0.67, 1.5)


def artifact(source: dict, kind: str) -> Artifact:
    return Artifact.at(Workspace.current(), source["artifacts"][kind])


def duet_frames(source: dict) -> tuple[int, int]:
    """Frames whose raw detections show two people from neck to both ankles, each at least half
    the largest one's size, and how many of those lie in a duet clip."""
    poses, clips = artifact(source, "poses").read(), artifact(source, "clips").read()
    whole = np.isfinite(poses["keypoints"][:, [NECK, MID_HIP, *ANKLES], 0]).all(-1)
    frames, sizes = poses["frame"][whole], pose_size(poses["keypoints"][whole])
    largest = np.zeros(round(source["seconds"] * FPS))
    np.maximum.at(largest, frames, sizes)
    shown = np.bincount(frames[sizes > largest[frames] / 2], minlength=len(largest)) >= 2
    kept = np.zeros_like(shown)
    for start, length, partner in zip(
        clips["start_frame"], clips["n_frames"], clips["partner"], strict=True
    ):
        kept[start : start + length] |= partner >= 0
    return shown.sum(), (shown & kept).sum()


def cues(source: dict) -> np.ndarray:
    return np.array(artifact(source, "clips").notes()["proportions"], float)


def stretched_copies(videos: list[str], factor: float) -> list[dict]:
    with tempfile.TemporaryDirectory() as folder:
        copies = [Path(folder) / f"{Path(video).stem}.mp4" for video in videos]
        for video, copy in zip(videos, copies, strict=True):
            scale = f"scale=trunc(iw*sar*{factor}/2)*2:trunc(ih/2)*2,setsar=1"
            options = [
                "-v",
                "error",
                "-i",
                video,
                "-vf",
                scale,
                "-preset",
                "ultrafast",
                "-c:a",
                "copy",
            ]
            subprocess.run([executable(), *options, copy], check=True)
        return syncdance.build(copies, name=f"stretched-{factor}")["sources"]


def main(folder: Path) -> None:
    sources = syncdance.build(folder, name="wild")["sources"]
    sources = [source for source in sources if source["status"] == "accepted"]
    copies = [
        stretched_copies([source["source"] for source in sources], factor) for factor in FACTORS
    ]
    plain = np.array([cues(source) for source in sources])
    print("| Video | Two whole dancers | Kept | Stretch found | In a 0.67 copy | In a 1.5 copy |")
    for index, source in enumerate(sources):
        # Each copy takes its original's place among the unstretched rest.
        others = np.delete(plain, index, 0)
        found = [stretches(np.vstack([others, cues(made[index])]))[-1] for made in copies]
        shown, kept = duet_frames(source)
        print(
            f"| {Path(source['source']).stem} | {shown / FPS:.1f} s | {kept / FPS:.1f} s "
            f"| {source['stretch']:.2f} | {found[0]:.2f} | {found[1]:.2f} |"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
