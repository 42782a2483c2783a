"""A viewer study's report. It names no clip's id, so those who read it can still take part."""

from typing import Any

from syncdance.flows.reports.markdown import artifact_key, escaped, publish, table

_TASKS = {"GDG": "both dancers", "SDG": "a partner for the real lead"}


def report_study(result: dict[str, Any]) -> None:
    publish(
        artifact_key("study", result["dataset"].partition("@")[0]),
        f"Viewer study {result['study']}",
        escaped(
            f"{result['steps']} steps with {result['seconds'] / 60:.1f} minutes of dancing to test "
            f"songs of {result['dataset']}, written to {result['out']}."
        ),
        "Send that file to viewers, and give the files that they save to `syncdance tally`.",
        *(f"**Note:** {escaped(note)}." for note in result["notes"]),
        table(
            ["Condition", "The model makes"],
            ([one["name"], _TASKS[one["task"]]] for one in result["conditions"]),
        ),
        *(
            escaped(f"With and without chorus attention: {one['with']} and {one['without']}.")
            for one in result["comparisons"]
        ),
        table(
            ["Song", "Question", "From second"],
            (
                [
                    one["song"],
                    "ratings" if len(one["starts_s"]) == 1 else "preference",
                    " and ".join(f"{start:.0f}" for start in one["starts_s"]),
                ]
                for one in result["excerpts"]
            ),
        ),
    )
