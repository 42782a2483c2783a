"""Labelled chorus spans in, a detector out."""

from typing import Any

from prefect import flow

from syncdance.flows.reports.chorus import report_detector
from syncdance.flows.reports.meter import meter
from syncdance.models.chorus.settings import ChorusSettings
from syncdance.storage.detectors import checked_detector_name
from syncdance.storage.workspace import Workspace
from syncdance.tasks.chorus.labels import read_labels
from syncdance.tasks.chorus.scores import score_table
from syncdance.tasks.chorus_learning import hear_labelled_song, train_detector
from syncdance.tasks.commands.inventory import describe
from syncdance.tasks.prefect_task import announce, unsearched
from syncdance.tasks.sources.names import existing_file


@flow(flow_run_name="train the detector {name}")
def train_chorus(
    labels: str, name: str = "chorus", settings: ChorusSettings = ChorusSettings()
) -> dict[str, Any]:
    """Train a chorus detector, and score it on held-out artists beside the built-in ones.

    Args:
        labels: A CSV file with the columns song, start_s and end_s, and optionally artist.
        name: The detector's name. Each training adds a version.
        settings: How to train.
    """
    workspace, name, table = Workspace.current(), checked_detector_name(name), existing_file(labels)
    songs, heard = read_labels(table), []
    with meter(f"Songs of {name}", spoken=True) as show:
        for song in songs:
            heard.append(hear_labelled_song(workspace, song))
            show(len(heard) / len(songs))
    announce(f"Training {name} on {len(songs)} songs")
    with meter(f"Training {name}", spoken=True) as show:
        detector = train_detector(table, unsearched(songs), unsearched(heard), name, settings, show)
    report_detector(detector)
    return {**describe(detector.entry), "table": score_table(detector.manifest["scores"])}
