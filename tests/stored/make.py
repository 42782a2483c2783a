"""Writes a tiny workspace in today's format. Run it once for each new format, and keep the old.

python -m tests.stored.make
"""

import json
import os
import tempfile
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import soundfile

import syncdance
from syncdance.clock import FPS, SAMPLE_RATE
from syncdance.models.flow.network import FlowConfig
from syncdance.models.music_encoder import EncoderConfig
from syncdance.models.registry import GENERATORS
from syncdance.storage.format import FORMAT
from tests import fixtures

_DUET = {"encoder": EncoderConfig(4, 1, 1, 4, 4), "prenet": 4, "hidden": 4}
_TINY = {
    "flow": vars(FlowConfig(width=32, layers=1, feed_forward=8)),
    "duet-gru": _DUET,
    "duet-transformer": {**_DUET, "layers": 1, "feed_forward": 4},
    "cldnn": {"channels": (2, 2, 2, 4), "hidden": 4},
    "cldnn-skip": {"channels": (2, 2, 2, 4), "hidden": 4},
}


def fill(folder):
    for name, seed, seconds in (("first", 0, 4), ("second", 1, 11)):
        joints = fixtures.dance(2, "V", seed)[: seconds * FPS].round()
        fixtures.keypoints_source(folder / f"{name}.npz", joints, fixtures.tune(seed, seconds))
    Path("list.csv").write_text("source,split\nfirst.npz,train\nsecond.npz,test\n")
    syncdance.build("list.csv", name="춤")
    soundfile.write("song.flac", fixtures.tune(2, 2), SAMPLE_RATE)
    for kind, sizes in _TINY.items():
        config, recipe = GENERATORS[kind].presets["default"]
        GENERATORS[kind].presets["default"] = replace(config, **sizes), recipe
        syncdance.train("춤", name=kind, model=kind, steps=3, batch_size=2, precision="full")
        syncdance.generate("song.flac", model=kind, out=f"dances/{kind}.npz")
    syncdance.generate("song.flac", model="flow", out="dances/flow.parquet")
    syncdance.train("춤", name="flow", start_from="flow", steps=1, batch_size=2)
    syncdance.promote("flow@2")
    syncdance.evaluate("duet-gru")
    Path("labels.csv").write_text("song,start_s,end_s\nsecond.wav,2,8\n")
    syncdance.train_chorus("labels.csv", steps=1)
    facts = {
        "chorus": syncdance.chorus("song.flac", detector="chorus")["curve"],
        "study": syncdance.study("duet-gru", out="study.html", clips=1)["study"],
        "hips": np.stack(syncdance.Dataset("춤").motion(str(folder / "first.npz")).stage)[
            :9, 8
        ].tolist(),
    }
    Path("facts.json").write_text(json.dumps(facts))


def main():
    archive = Path(__file__).with_name(f"format-{FORMAT}.zip").absolute()
    with (
        tempfile.TemporaryDirectory() as folder,
        zipfile.ZipFile(archive, "x", zipfile.ZIP_LZMA) as zipped,
    ):
        os.chdir(folder)
        os.environ["SYNCDANCE_HOME"] = f"{folder}/home"
        fill(Path(folder))
        machine = {"prefect", "digests", "locks"}
        for path in sorted(
            [
                *Path("home").rglob("*"),
                *Path("dances").iterdir(),
                Path("song.flac"),
                Path("facts.json"),
            ]
        ):
            if path.is_file() and not machine & set(path.parts):
                zipped.write(path)


if __name__ == "__main__":
    main()
