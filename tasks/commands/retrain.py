"""`retrain`: what a challenger is trained with, and the songs that it meets the champion on."""

from collections.abc import Sequence
from dataclasses import replace

from syncdance.errors import require
from syncdance.models.evaluation import contest, performances
from syncdance.models.recordings import Hearing, Recording
from syncdance.models.registry import choose_device
from syncdance.models.settings import TrainSettings
from syncdance.storage.champions import lineage
from syncdance.storage.datasets import StoredDataset
from syncdance.storage.models import StoredModel
from syncdance.tasks.commands.evaluate import songs_learnt
from syncdance.tasks.dataset.loading import load_model, load_recordings


def challenger_settings(
    champion: StoredModel | None, asked: TrainSettings | None, fine_tune: bool
) -> TrainSettings:
    """Unless others are asked for, those that the champion's line began with."""
    if not champion:
        return asked or TrainSettings()
    settings = asked or TrainSettings(**lineage(champion.entry)[-1].manifest()["settings"])
    return replace(settings, start_from=str(champion.entry)) if fine_tune else settings


def unseen_songs(
    models: Sequence[StoredModel], dataset: StoredDataset, hearing: Hearing | None = None
) -> list[Recording]:
    """The validation songs of `dataset`, less any that `models` or their parents trained on."""
    seen = {song for model in models for song in songs_learnt(model, dataset)}
    songs = [one for one in load_recordings(dataset, "validation", hearing) if one.song not in seen]
    require(
        contest.is_enough(songs),
        f"{dataset.entry} has under half a minute of validation dancing that {models[0].entry} has "
        "not trained on, so no challenger can be judged; add songs, or set `split` in a list",
    )
    return songs


def compare(
    champion: StoredModel, challenger: StoredModel, dataset: StoredDataset
) -> contest.Verdict:
    old, new = (
        performances.whole_songs(
            model, unseen_songs([champion, challenger], dataset, model.hearing)
        )
        for model in (load_model(one).to(choose_device()) for one in (champion, challenger))
    )
    return contest.judge(old, new, unseen_songs([champion, challenger], dataset))
