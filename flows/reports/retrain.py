"""A contest's report: what was decided, why, and both models dancing."""

from dataclasses import astuple

import numpy as np

from syncdance.clock import FPS
from syncdance.flows.reports.markdown import artifact_key, escaped, publish, table
from syncdance.flows.reports.pictures import animation
from syncdance.models.evaluation.contest import Verdict
from syncdance.models.posture import decode, moved
from syncdance.printing import with_interval
from syncdance.storage.models import StoredModel

_RULE = (
    "A challenger is promoted when its FID is lower by more than the interval of the difference. "
    "Freezing more often than the champion vetoes that, and so does jitter that is above both 1.5 "
    "times real dancing's and 1.15 times the champion's. Test songs play no part."
)
_APART = 5  # torsos


def report_contest(
    outcome: str,
    reason: str,
    champion: StoredModel | None,
    challenger: StoredModel,
    verdict: Verdict | None,
) -> None:
    publish(
        artifact_key("retrain", challenger.entry.name),
        f"{challenger.entry} is {outcome}",
        escaped(f"{reason}."),
        *(_comparison(champion, challenger, verdict) if champion and verdict else ()),
    )


def _comparison(champion: StoredModel, challenger: StoredModel, verdict: Verdict) -> list[str]:
    sides = verdict.champion, verdict.challenger
    rows: list[list[object]] = [
        ["Model", champion.entry, challenger.entry],
        ["Trained on", champion.manifest["dataset"], challenger.manifest["dataset"]],
    ]
    for name in verdict.champion:
        rows.append([name, *(with_interval(*astuple(side[name])) for side in sides)])
    old, new = (dance[:, 0] for dance in verdict.dances)
    return [
        table(["", "Champion", "Challenger"], rows),
        "The champion's lead on the left and the challenger's on the right, to the same music:",
        animation(decode(np.stack([old, moved(new, _APART)], 1)), 10 * FPS, "Both dancing"),
        escaped(f"Scored on songs that neither trained on: {', '.join(verdict.songs[:20])}."),
        _RULE,
    ]
