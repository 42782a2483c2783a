"""Whether each model follows the beat of demo songs at tempi that it never heard.

python benchmarks/beat.py [STEPS [KIND...]]    (builds the dataset `beat` in the workspace)
"""

import sys
from typing import get_args

import numpy as np

import syncdance
from syncdance.clock import FPS
from syncdance.models.settings import ModelKind
from syncdance.printing import score_cell
from syncdance.storage.workspace import Workspace
from syncdance.tasks.demo.choreography import choreograph
from syncdance.tasks.demo.songs import compose
from syncdance.tasks.demo.studio import record

TEMPI = {
    "train": (96, 102, 108, 114, 120, 126, 132, 138),
    "validation": (111, 129),
    "test": (99, 105, 117, 123, 135),
}


def build() -> None:
    folder = Workspace.current().machine_folder("beat")
    folder.mkdir(parents=True, exist_ok=True)
    rows = ["source,split"]
    for split, tempi in TEMPI.items():
        for tempo in tempi:
            song, file = compose(tempo, tempo), folder / f"{tempo}_bpm.npz"
            if not file.exists():
                record(song, file.with_suffix(".flac"))
                np.savez(file, keypoints=100 * choreograph(song, 2) + 700, fps=FPS)
            rows.append(f"{file.name},{split}")
    (folder / "sources.csv").write_text("\n".join(rows))
    syncdance.build(folder / "sources.csv", name="beat")


def main(steps: int, kinds: list[str]) -> None:
    build()
    for kind in kinds:
        model = syncdance.train("beat", name=f"beat-{kind}", model=kind, steps=steps)
        (scored,) = syncdance.evaluate(model["model"])["models"].values()
        for subject in ("Real lead", "Replayed dance", "GDG lead", "GDG partner", "SDG partner"):
            if subject in scored["scores"]:
                metrics = ("BAS", "BAS over chance", "Frozen", "Speed ÷ real")
                print(
                    kind, subject, *(score_cell(scored, subject, one) for one in metrics), sep=" | "
                )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 400, sys.argv[2:] or list(get_args(ModelKind)))
