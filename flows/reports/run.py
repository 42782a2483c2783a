"""The one-page report of a whole run. Its four subflows have the details."""

from pathlib import Path
from typing import Any

from syncdance.flows.reports.markdown import artifact_key, escaped, publish, table
from syncdance.flows.reports.pictures import animation
from syncdance.models.posture import decode
from syncdance.printing import score_rows
from syncdance.storage.models import StoredModel
from syncdance.storage.workspace import Workspace
from syncdance.tasks.commands.single import hear_song
from syncdance.tasks.dataset.loading import load_model, load_music


def report_run(result: dict[str, Any], song: str, seed: int) -> None:
    built, trained, workspace = result["build"], result["train"], Workspace.current()
    model, heard = (
        StoredModel.find(workspace, trained["model"]),
        hear_song(workspace, Path(song).expanduser()),
    )
    music = load_music(heard["music"], heard["chorus"])
    joints = decode(load_model(model).dance(music, seed))
    steps = {
        "Build": (
            f"{built['dataset']}: {built['minutes']:.1f} of {built['minutes_in']:.1f} minutes kept"
        ),
        "Train": f"{trained['model']}: {trained['steps']} steps in {trained['seconds']:.0f} s",
        "Generate": result["generate"]["out"],
    }
    left_out = [
        (row["source"], row["reason"]) for row in built["sources"] if row["status"] != "accepted"
    ]
    publish(
        artifact_key("run", model.entry.name),
        f"A dance to {Path(song).name}",
        animation(joints, int(music.chorus.argmax()), "The dance"),
        table(["Step", "Result"], steps.items()),
        table(*score_rows(result["evaluate"])),
        table(["Left out", "Reason"], left_out[:15]) if left_out else "",
        "Each subflow of this run has its own report, "
        f"beginning with the dataset {escaped(built['dataset'])}.",
    )
