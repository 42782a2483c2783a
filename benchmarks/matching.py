"""How often an altered excerpt is matched to its song, how exactly, and how often to another.

python benchmarks/matching.py FOLDER [SEED]    (FOLDER holds .opus songs)
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from syncdance.tasks.music.fingerprint import Fingerprint, fingerprint
from syncdance.tasks.music.loudness import normalised
from syncdance.tasks.music.matching import Library
from syncdance.tasks.video.decode import read_samples
from syncdance.tasks.video.ffmpeg_process import executable
from syncdance.tasks.video.probe import probe

EXCERPT_S = 15
ROOM = (
    "highpass=250,lowpass=4500,aecho=0.8:0.8:23|47|90:0.5|0.35|0.2,"
    "aeval=val(0)+0.02*(random(0)-0.5)"
)
# Each edit's filter and speed. All are then encoded as 48 kbit/s AAC.
EDITS = {
    "Re-encoded": ("anull", 1.0),
    "Echo, noise and a narrow band": (ROOM, 1.0),
    "Sped up 1.25×, pitch raised": ("asetrate=60000,aresample=48000", 1.25),
    "Sped up 1.15×, pitch kept": ("atempo=1.15", 1.15),
    "Slowed to 0.85×, pitch lowered": ("asetrate=40800,aresample=48000", 0.85),
}


def heard(path: Path) -> Fingerprint:
    return fingerprint(np.hstack([*normalised(read_samples(probe(path)))]))


def main(folder: Path, seed: int) -> None:
    songs, random = sorted(folder.glob("*.opus")), np.random.default_rng(seed)
    library = Library([heard(song) for song in songs])
    print("| Edit | Found | Found in a wrong song | Within a frame |")
    for name, (edit, speed) in EDITS.items():
        found = wrong = exact = 0
        for number, song in enumerate(songs):
            start = random.uniform(0, probe(song).duration_s - 2 * EXCERPT_S)
            with tempfile.TemporaryDirectory() as scratch:
                excerpt = Path(scratch) / "excerpt.m4a"
                cut = f"atrim={start}:{start + EXCERPT_S * speed},asetpts=N/SR/TB,{edit}"
                options = ["-v", "error", "-i", song, "-af", cut, "-ac", "1", "-b:a", "48k"]
                subprocess.run([executable(), *options, excerpt], check=True)
                sound = heard(excerpt)
            matches = library.matches(sound)
            found += number in matches
            wrong += len(set(matches) - {number})
            if match := library.matches(sound, thorough=True).get(number):
                ends = np.array([0, EXCERPT_S])
                exact += abs(match.offset_s - start + (match.speed - speed) * ends).max() < 1 / 30
        print(f"| {name} | {found} of {len(songs)} | {wrong} | {exact} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 0)
