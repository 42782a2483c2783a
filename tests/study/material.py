"""A dataset and models made directly, and answer files with known answers."""

import base64
import io
import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import soundfile
import torch

from syncdance.clock import FPS, HOP, SAMPLE_RATE
from syncdance.models import registry
from syncdance.models.weights import weights_of
from syncdance.music_layout import N_FEATURES
from syncdance.storage import schemas
from syncdance.storage.artifacts import Artifact
from syncdance.storage.datasets import StoredDataset
from syncdance.storage.models import StoredModel
from syncdance.tasks.dataset.loading import load_recordings
from syncdance.tasks.demo.choreography import choreograph
from syncdance.tasks.demo.songs import compose
from syncdance.tasks.study.questions import CHOICE, items_of

SONG = "<b>춤 | song"
MUSIC_OFFSET = 2 * FPS  # so that frames of the music and of the motion differ


def hertz_at(seconds):
    """The song is a rising tone, which tells the time."""
    return 200 + 20 * seconds


def publish_dataset(workspace, name, chorus_s=(3, 13)):
    """One test song of 26 s, with a duet from its third second to its fourteenth."""
    n_frames, n_danced = 26 * FPS, 12 * FPS
    artifacts = {
        kind: Artifact(workspace, kind, name) for kind in ("audio", "music", "chorus", "motion")
    }
    tone = np.sin(
        2 * np.pi * hertz_at(np.arange(n_frames * HOP) / SAMPLE_RATE).cumsum() / SAMPLE_RATE
    )
    soundfile.write(flac := io.BytesIO(), 0.3 * tone, SAMPLE_RATE, format="FLAC")
    artifacts["audio"].write_bytes(flac.getvalue())
    frames = np.arange(n_frames)
    artifacts["music"].write(
        {
            "features": np.random.default_rng(0).normal(size=(n_frames, N_FEATURES)),
            "level_db": np.zeros(n_frames),
            "is_music": frames >= 0,
            "beat_s": np.where(frames % 15, np.nan, frames / FPS),
        }
    )
    is_chorus = np.isin(np.arange(26), range(*chorus_s))
    artifacts["chorus"].write({"score": 0.9 * is_chorus, "is_chorus": is_chorus})
    joints = np.concatenate(choreograph(compose(0, 120, "V"), 2)[:n_danced].swapaxes(0, 1))
    artifacts["motion"].write(
        {
            "frame": np.tile(np.arange(n_danced), 2),
            "track": np.arange(2).repeat(n_danced),
            "shot": np.zeros(len(joints), int),
            "role": ["dancer"] * len(joints),
            "pixels": joints,
            "stage": joints,
            "confidence": np.ones(joints.shape[:2]),
            "observed": np.ones(joints.shape[:2], bool),
        }
    )
    shared = {"source": "filmed.mp4", "split": "test"}
    places = {kind: artifact.place for kind, artifact in artifacts.items()}
    source = {"song": SONG, "stretch": 1, "music_offset": MUSIC_OFFSET, "artifacts": places}
    clip = {"start_frame": 0, "n_frames": n_danced, "lead": 0, "partner": 1, "weight": 1}
    rows = {"sources": [shared | source], "clips": [shared | clip], "matches": []}
    return StoredDataset.publish(workspace, name, rows, {})


def publish_model(dataset, name, kind="duet-gru", still=False, **changes):
    """Untrained. A `still` one never moves, which tells its dancers from the others'."""
    torch.manual_seed(0)
    made = registry.GENERATORS[kind]
    model = made(replace(made.presets["default"][0], **changes))
    if model.max_dancers > 1:
        model.fit(load_recordings(dataset, "test"), np.random.default_rng(0))
    for weights in model.parameters() if still else ():
        torch.nn.init.zeros_(weights)
    manifest = {"kind": kind, "dataset": str(dataset.entry), "architecture": model.settings()}
    manifest |= {"diverged_at": None, "purpose": None}
    losses = {column: [0] for column in schemas.LOSSES.names}
    StoredModel.publish(dataset.entry.workspace, name, weights_of(model), losses, manifest)


def shown(path):
    """The data in a page."""
    text = Path(path).read_text("utf-8")
    return json.loads(re.search(r'type="application/json">(.*?)</script>', text)[1])


def joints_of(clip):
    """[frames, dancers, 15, 2] in eighths of a pixel."""
    points = np.frombuffer(base64.b64decode(clip["points"]), "<i2")
    return points.reshape(-1, clip["dancers"], 16, 2)[:, :, :15].astype(float)


def sheet(key, viewer, score=3, chosen=0, saved="2025-01-01T10:00:00.000Z"):
    """What the page saves for one who always gives `score`, and takes the option `chosen`."""
    answers = {
        step: {item.name: score for item in items_of(rating.view)}
        for step, rating in key.ratings.items()
    }
    answers |= {step: {CHOICE: list(one.options)[chosen]} for step, one in key.preferences.items()}
    return {
        "format": 1,
        "study": key.id,
        "viewer": f"{viewer:012x}",
        "saved": saved,
        "answers": answers,
    }
