"""The one-page report of a whole run. Its steps have reports of their own."""

from pathlib import PurePath
from typing import Any

from syncdance.flows.reports.markdown import artifact_key, escaped, publish, table
from syncdance.flows.reports.pictures import animation
from syncdance.printing import headline_scores
from syncdance.tasks.commands.generate import Generated


def report_run(result: dict[str, Any], song: str, generated: Generated) -> None:
    built, trained, scores = result["build"], result["train"], headline_scores(result["evaluate"])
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
        artifact_key("run", trained["model"].partition("@")[0]),
        f"A dance to {PurePath(song).name}",
        animation(generated.dance.joints, int(generated.music.chorus.argmax()), "The dance"),
        table(["Step", "Result"], steps.items()),
        table(scores["header"], scores["rows"]),
        table(["Left out", "Reason"], left_out[:15]) if left_out else "",
        "Each step of this run has its own report, "
        f"beginning with the dataset {escaped(built['dataset'])}.",
    )
