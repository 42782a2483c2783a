"""The Prefect tasks that train a chorus detector."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from syncdance.clock import runs
from syncdance.errors import require
from syncdance.models.chorus.network import PRESETS
from syncdance.models.chorus.settings import ChorusSettings
from syncdance.models.chorus.training import Example
from syncdance.models.weights import weights_of
from syncdance.storage.detectors import StoredDetector
from syncdance.storage.workspace import Workspace
from syncdance.tasks.chorus import validation
from syncdance.tasks.chorus.curves import Decision
from syncdance.tasks.chorus.detector import architecture_of, inputs_for
from syncdance.tasks.chorus.labels import LabelledSong
from syncdance.tasks.chorus.scores import mean_scores, song_scores
from syncdance.tasks.commands.single import hear_song
from syncdance.tasks.gpu import gpu_turn
from syncdance.tasks.prefect_task import announce, task
from syncdance.tasks.stages.plan import Plan
from syncdance.tasks.stages.sound import read_audio


@partial(task, task_run_name="{song.name}")
def hear_labelled_song(workspace: Workspace, song: LabelledSong) -> Plan:
    plan = hear_song(workspace, song.path)
    song.is_chorus(len(plan["chorus"].read()["score"]))  # a wrong time is told before the next song
    return plan


@task
def train_detector(
    labels: Path,
    songs: Sequence[LabelledSong],
    heard: Sequence[Plan],
    name: str,
    settings: ChorusSettings,
    on_progress: Callable[[float], None],
) -> StoredDetector:
    _require_distinct(songs, heard)
    config, examples, decisions = PRESETS[settings.preset], [], []
    for song, plan in zip(songs, heard, strict=True):
        music = plan["music"].read(["features", "level_db"])
        inputs = inputs_for(config, music, partial(read_audio, plan["audio"]))
        examples.append(Example(inputs, song.is_chorus(len(inputs) // config.rows_per_second)))
        decisions.append(validation.untrained_decisions(**music))

    artists = [song.group for song in songs]
    with gpu_turn(settings.device, announce):
        result = validation.cross_validate(examples, artists, settings, on_progress)
    for number, decision in result.held_out.items():
        decisions[number]["trained"] = decision
    rows = list(map(_song_row, songs, examples, decisions))
    manifest = {
        "labels": str(labels),
        "n_songs": len(songs),
        "n_artists": len(set(artists)),
        "n_folds": result.n_folds,
        "scores": mean_scores([row["scores"] for row in rows], artists),
        "parameters": sum(weights.numel() for weights in result.network.parameters()),
        "syncdance": version("syncdance"),
        "settings": asdict(settings),
        "recipe": asdict(result.recipe),
        "architecture": architecture_of(config),
    }
    details = {"losses": result.losses, "songs": rows}
    return StoredDetector.publish(
        heard[0].workspace, name, weights_of(result.network), details, manifest
    )


def _require_distinct(songs: Sequence[LabelledSong], heard: Sequence[Plan]) -> None:
    first_with: dict[str, LabelledSong] = {}
    for song, plan in zip(songs, heard, strict=True):
        twin = first_with.setdefault(plan["audio"].key, song)
        require(twin is song, f"{twin.name} and {song.name} are the same recording; list it once")


def _song_row(song: LabelledSong, example: Example, found: dict[str, Decision]) -> dict[str, Any]:
    """What the report shows of one song: its labels, and each method's scores and curve."""
    return {
        "song": song.name,
        "artist": song.artist,
        "spans": runs(example.is_chorus),
        "scores": {name: song_scores(example.is_chorus, **one) for name, one in found.items()},
        "curves": {
            name: one["score"].astype(float).round(3).tolist() for name, one in found.items()
        },
    }
