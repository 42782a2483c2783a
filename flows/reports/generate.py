"""A generated dance's report."""

from pathlib import PurePath

import numpy as np
from scipy.ndimage import uniform_filter1d

from syncdance.body import apparent_size
from syncdance.clock import FPS, runs
from syncdance.flows.reports.markdown import artifact_key, escaped, publish
from syncdance.flows.reports.pictures import MADE, PALE, REAL, Chart, animation, sheet
from syncdance.models.evaluation.metrics import joint_speed
from syncdance.tasks.commands.generate import Generated


def report_dance(generated: Generated, song: str) -> None:
    summary, joints = generated.summary, generated.dance.joints
    publish(
        artifact_key("dance", summary["model"].partition("@")[0]),
        f"A dance to {PurePath(song).name}",
        escaped(f"{summary['seconds']:.0f} s by {summary['model']}, written to {summary['out']}."),
        animation(
            joints, int(generated.music.chorus.argmax()), "The dance, in its chorus if it has one"
        ),
        sheet(joints, "Frames from all through the dance"),
        _speed_chart(generated),
    )


def _speed_chart(generated: Generated) -> str:
    chart, joints = Chart(height=2.2), generated.dance.joints
    (axes,) = chart.axes
    for dancer, colour, label in zip(
        joints.swapaxes(0, 1), (MADE, REAL), ("lead", "partner"), strict=False
    ):
        speed = uniform_filter1d(joint_speed(dancer) / apparent_size(dancer)[1:], FPS)
        axes.plot(np.arange(len(speed)) / FPS, speed, color=colour, label=label)
    for number, (start, stop) in enumerate(runs(generated.music.chorus[: len(joints)] > 0)):
        axes.axvspan(
            start / FPS, stop / FPS, color=PALE, alpha=0.25, label=None if number else "chorus"
        )
    axes.set(xlabel="seconds", ylabel="joint speed, torsos/s", ylim=(0, None))
    axes.legend(loc="lower right", ncols=3, frameon=False)
    return chart.markdown("How fast the dancers move through the song")
