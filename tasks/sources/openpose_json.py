"""The folders that OpenPose writes with `--write_json`: a file for each frame."""

import json
import re
from pathlib import Path

import numpy as np

from syncdance.errors import UnusableSource

_NAME = re.compile(r"(?!\.)(.*?)(\d+)(_keypoints)?\.json", re.IGNORECASE)


def frame_files(folder: Path) -> list[Path]:
    """Empty unless `folder` holds OpenPose's output."""
    files = sorted(path for path in folder.iterdir() if _NAME.fullmatch(path.name))
    # Other programs number their JSON files too, as yt-dlp and cameras do beside their videos.
    is_ours = any(path.stem.lower().endswith("_keypoints") for path in files) or any(
        b"pose_keypoints" in path.read_bytes() for path in files[:: len(files) // 8 + 1]
    )
    return files if is_ours else []


def read_people(folder: Path) -> dict[int, list[np.ndarray]]:
    """Each frame's people [joints, 3], by the number in its name, so a missing file is a gap."""
    names = {path: match for path in frame_files(folder) if (match := _NAME.fullmatch(path.name))}
    if len(videos := sorted({match[1] for match in names.values()})) > 1:
        raise UnusableSource(
            f"it mixes the frames of {videos[0]} and {videos[1]}; give each a folder"
        )
    people = {int(match[2]): _people_in(path) for path, match in names.items()}
    # OpenPose numbers frames from 0, and ffmpeg numbers pictures from 1.
    first = int(min(people) == 1)
    return {number - first: found for number, found in people.items()}


def _people_in(path: Path) -> list[np.ndarray]:
    if not path.stat().st_size:  # as an interrupted run leaves its last frame
        return []
    try:
        people = json.loads(path.read_bytes())["people"]
        joints = [np.array(person["pose_keypoints_2d"], np.float32) for person in people]
        return [person.reshape(-1, 3) for person in joints if person.size]
    except (ValueError, KeyError, TypeError) as error:
        raise UnusableSource(f"{path.name} is not OpenPose JSON ({error})") from error
