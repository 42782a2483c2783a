"""An evaluation's report: the scores beside real dance and baselines, and the dancing itself."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.ndimage import gaussian_filter1d

from syncdance.clock import FPS
from syncdance.flows.reports.markdown import artifact_key, escaped, publish, titled_table
from syncdance.flows.reports.pictures import MADE, PALE, REAL, Chart, sheet
from syncdance.models.evaluation import metrics
from syncdance.models.posture import decode
from syncdance.printing import score_tables
from syncdance.tasks.commands.evaluate import Entrant, excerpt

_READING = (
    "**GDG** dances from the music alone; **SDG** partners the real lead. Brackets hold 95 % "
    "intervals. The real dancers' **FID** is the floor: what other real dance scores. For **DIV**, "
    "**foot sliding**, **longest copy**, **section likeness** and **beat echo**, the real value is "
    "the target. Motion follows the beat only if **BAS over chance** is above 0. A score that a "
    "baseline reaches shows nothing by itself."
)
_PANELS = ("FID", "DIV", "BAS over chance", "Speed ÷ real")
_PLOTTED_S = 8


def report_scores(result: dict[str, Any], entrants: Sequence[Entrant]) -> None:
    publish(
        artifact_key("scores", *sorted({entrant.short_name for entrant in entrants})[:3]),
        f"Scores of {', '.join(result['models'])}",
        *(_section(entrant, result["models"][entrant.name]) for entrant in entrants),
        *map(titled_table, score_tables(result)),
        _READING,
    )


def _section(entrant: Entrant, scored: dict[str, Any]) -> str:
    heading = f"## {escaped(entrant.name)} on {escaped(entrant.dataset.entry)}"
    if not (shown := excerpt(entrant)):
        return f"{heading}\n\nThis dataset has no test split: it needs a second song."
    real, made, beats_s = shown
    parts = [
        heading,
        _scores_chart(scored),
        "Real dancers above, and the generated ones at the same moments below:",
        sheet(decode(real), "Real dancers", rows=1),
        sheet(decode(made), "Generated dancers", rows=1),
        _beats_chart(decode(real[:, 0]), decode(made[:, 0]), beats_s),
    ]
    return "\n\n".join(parts)


def _scores_chart(scored: dict[str, Any]) -> str:
    subjects = sorted(scored["scores"], key=lambda name: "Pair FID" in scored["scores"][name])
    chart = Chart(len(_PANELS), height=2.6)
    colours = [MADE if "DG " in name else REAL if "Real" in name else PALE for name in subjects]
    for axes, metric in zip(chart.axes, _PANELS, strict=True):
        values = np.array([scored["scores"][name][metric] for name in subjects], float)
        axes.barh(range(len(subjects)), np.nan_to_num(values), color=colours, tick_label=subjects)
        for row, name in enumerate(subjects):
            if interval := scored["intervals"][name][metric]:
                axes.plot(interval, [row, row], "k", linewidth=1)
        axes.set_title(metric, fontsize=10)
        axes.invert_yaxis()
        axes.tick_params(labelleft=axes is chart.axes[0])
    return chart.markdown("Scores with their intervals")


def _beats_chart(real: np.ndarray, made: np.ndarray, beats_s: np.ndarray) -> str:
    """The paper's figure 6."""
    chart = Chart(height=2.6)
    (axes,) = chart.axes
    end_s = len(real) / FPS
    start_s = max(0, end_s - _PLOTTED_S)
    for joints, colour, label in ((real, REAL, "real"), (made, MADE, "generated")):
        speed = gaussian_filter1d(metrics.joint_speed(joints), metrics.SPEED_SMOOTHING_S * FPS)
        times_s, rests_s = (np.arange(len(speed)) + 0.5) / FPS, metrics.motion_beats(joints)
        axes.plot(times_s, speed, color=colour, label=f"{label} lead")
        axes.plot(rests_s, np.interp(rests_s, times_s, speed), "o", color=colour, markersize=4)
    axes.vlines(
        beats_s, 0, 1, PALE, label="music beats", transform=axes.get_xaxis_transform(), zorder=0
    )
    axes.set(
        xlim=(start_s, end_s), ylim=(0, None), xlabel="seconds", ylabel="joint speed, torsos/s"
    )
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, frameon=False)
    return chart.markdown("Motion beats, the dots, against the music's")
