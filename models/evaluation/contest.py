"""Whether a challenger should take a champion's place."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from syncdance.models.evaluation import metrics
from syncdance.models.evaluation.bootstrap import Bootstrap, Draws, Score
from syncdance.models.evaluation.performances import of_whole_songs
from syncdance.models.evaluation.scoring import MIN_WINDOWS, Scorer
from syncdance.models.recordings import Recording

_CALM_JITTER, _JITTER_MARGIN = 1.5, 1.15  # times real dancing's; times the champion's

Dances = dict[str, np.ndarray]  # by recording: poses [frames, dancers, 15, 2] to its whole song


@dataclass(frozen=True)
class Verdict:
    promote: bool
    reason: str
    champion: dict[str, Score]
    challenger: dict[str, Score]
    songs: list[str]
    dances: tuple[np.ndarray, np.ndarray]  # theirs to the first song


def is_enough(validation: Sequence[Recording]) -> bool:
    """Whether the FIDs on `validation` would have an interval."""
    windows = [metrics.windows(len(clip)) for one in validation for clip in one.clips]
    return sum(map(len, windows)) >= MIN_WINDOWS


def judge(champion: Dances, challenger: Dances, validation: Sequence[Recording]) -> Verdict:
    old, new = (_measured(dances, validation) for dances in (champion, challenger))
    # Both danced the same songs, so the interval is of the difference, draw by draw.
    gain = Score.of(old["FID"] - new["FID"])
    fids = f"its FID is {new['FID'][0]:.3g} against {old['FID'][0]:.3g}"
    jitter, promote = new["Jitter ÷ real"][0], False
    if new["Frozen"][0] > old["Frozen"][0]:
        reason = f"it freezes in {new['Frozen'][0]:.0%} of its dances"
    elif not jitter <= max(_CALM_JITTER, _JITTER_MARGIN * old["Jitter ÷ real"][0]):
        reason = f"it jitters {jitter:.1f} times as much as real dancers"
    elif gain.low is None or gain.high is None:
        reason = f"{fids}, on too few songs to tell"
    else:
        promote = gain.low > 0
        reason = f"{fids}, a gain of {gain.low:.3g} to {gain.high:.3g} (95 % interval)"
    first = validation[0].name
    old_scores, new_scores = (
        {metric: Score.of(draws, least=0) for metric, draws in side.items()} for side in (old, new)
    )
    songs = sorted({one.song for one in validation})
    return Verdict(
        promote, reason, old_scores, new_scores, songs, (champion[first], challenger[first])
    )


def _measured(dances: Dances, validation: Sequence[Recording]) -> dict[str, Draws]:
    """The lead's FID, since every kind of model has a lead. Any dancer can cause a veto."""
    subjects, bootstrap = of_whole_songs(validation, dances), Bootstrap(validation)
    everyone = Scorer([one for danced in subjects.values() for one in danced], bootstrap)
    return {
        "FID": Scorer(subjects["GDG lead"], bootstrap).fid(),
        "Frozen": everyone.frozen(),
        "Jitter ÷ real": everyone.jitter(),
    }
