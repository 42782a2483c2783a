"""The folders that OpenPose writes with `--write_json`: a file for each frame."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from syncdance.errors import UnusableSource
from syncdance.skeleton import N_JOINTS
from syncdance.tasks.sources.keypoints import BLOCK_POSES, MAX_PEOPLE, Keypoints, check_shape

_NAME = re.compile(r"(?!\.)(.*?)(\d+)(_keypoints)?\.json", re.IGNORECASE)


def frame_files(folder: Path) -> list[Path]:
    """Empty unless `folder` holds OpenPose's output."""
    files = sorted(path for path in folder.iterdir() if _NAME.fullmatch(path.name))
    # Other programs number their JSON files too, as yt-dlp and cameras do beside their videos.
    is_ours = any(path.stem.lower().endswith("_keypoints") for path in files) or any(
        b"pose_keypoints" in path.read_bytes() for path in files[:: len(files) // 8 + 1]
    )
    return files if is_ours else []


def open_openpose(folder: Path, fps: float) -> Keypoints:
    """Files are placed by the numbers in their names, so a missing one is a gap."""
    names = {path: match for path in frame_files(folder) if (match := _NAME.fullmatch(path.name))}
    if len(videos := sorted({match[1] for match in names.values()})) > 1:
        raise UnusableSource(
            f"it mixes the frames of {videos[0]} and {videos[1]}; give each a folder"
        )
    numbers = {path: int(match[2]) for path, match in names.items()}
    # OpenPose numbers frames from 0, and ffmpeg numbers pictures from 1.
    first = int(min(numbers.values()) == 1)
    files = {number - first: path for path, number in numbers.items()}
    n_pictures = max(files) + 1
    check_shape((n_pictures, 1, N_JOINTS, 3), fps)
    return Keypoints(n_pictures, fps, ordered=False, blocks=_blocks(files, n_pictures, fps))


def _blocks(files: dict[int, Path], n_pictures: int, fps: float) -> Iterator[np.ndarray]:
    skeletons: set[tuple[int, ...]] = set()
    step = BLOCK_POSES // MAX_PEOPLE
    for start in range(0, n_pictures, step):
        numbers = range(start, min(start + step, n_pictures))
        people = [_people_in(files[number]) if number in files else [] for number in numbers]
        skeletons |= {person.shape for found in people for person in found}
        if len(skeletons) > 1:
            raise UnusableSource("its files mix skeletons")
        shape = (max(1, *map(len, people)), *next(iter(skeletons), (N_JOINTS, 3)))
        check_shape((n_pictures, *shape), fps)
        block = np.full((len(people), *shape), np.nan, np.float32)
        for places, found in zip(block, people, strict=True):
            places[: len(found)] = np.reshape(found, (-1, *shape[1:]))
        yield block


def _people_in(path: Path) -> list[np.ndarray]:
    if not path.stat().st_size:  # as an interrupted run leaves its last frame
        return []
    try:
        people = json.loads(path.read_bytes())["people"]
        joints = [np.array(person["pose_keypoints_2d"], np.float32) for person in people]
        return [person.reshape(-1, 3) for person in joints if person.size]
    except (ValueError, KeyError, TypeError) as error:
        raise UnusableSource(f"{path.name} is not OpenPose JSON ({error})") from error
