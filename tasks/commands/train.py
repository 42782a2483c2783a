"""`train`: a stored dataset in, a stored model out."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, fields, replace
from functools import cached_property
from importlib.metadata import version

from syncdance.errors import require
from syncdance.models import registry
from syncdance.models.settings import SWITCHES, TrainSettings
from syncdance.models.training import trainer
from syncdance.models.training.checkpoint import Checkpoint, Step
from syncdance.models.weights import weights_of
from syncdance.storage.catalog import Catalog, Entry
from syncdance.storage.datasets import StoredDataset
from syncdance.storage.keys import digest
from syncdance.storage.models import StoredCheckpoint, StoredModel
from syncdance.storage.workspace import Workspace
from syncdance.tasks.dataset.loading import load_model, load_recordings
from syncdance.tasks.gpu import gpu_turn

_INHERITED = ("model", "preset", *SWITCHES)


@dataclass(frozen=True)
class Training:
    dataset: StoredDataset
    asked: TrainSettings

    @property
    def workspace(self) -> Workspace:
        return self.dataset.entry.workspace

    @cached_property
    def parent(self) -> StoredModel | None:
        reference = self.asked.start_from
        return StoredModel.find(self.workspace, reference) if reference else None

    @cached_property
    def settings(self) -> TrainSettings:
        if not self.parent:
            return self.asked
        inherited = {name: self.parent.manifest["settings"][name] for name in _INHERITED}
        return replace(self.asked, start_from=str(self.parent.entry), **inherited)

    @cached_property
    def key(self) -> str:
        """Of all that decides the result. The device does not, so a training can move."""
        config, recipe = registry.GENERATORS[self.settings.model].presets[self.settings.preset]
        settings = replace(self.settings, device=None)
        return digest(self.dataset.manifest["key"], settings, self.parent, config, recipe)

    def earlier(self, name: str) -> StoredModel | None:
        """A model that this very training has already made."""
        models = map(StoredModel, reversed(Catalog(self.workspace, "model").versions(name)))
        same = (one for one in models if one.manifest["training_key"] == self.key)
        return next((one for one in same if not one.manifest["diverged_at"]), None)

    def run(self, on_step: Callable[[Step], None], say: Callable[[str], None]) -> trainer.Trained:
        """Goes on from the checkpoint of the same training, if one was stopped."""
        stored = StoredCheckpoint(self.workspace, self.key)
        resume = Checkpoint.from_bytes(content) if (content := stored.read()) else Checkpoint()
        if resume.steps:
            say(f"Resuming after step {resume.steps[-1].step}")
        hearing = registry.GENERATORS[self.settings.model].hearing
        return trainer.train(
            load_recordings(self.dataset, "train", hearing),
            load_recordings(self.dataset, "validation", hearing),
            self.settings,
            trainer.Watcher(on_step, lambda checkpoint: stored.write(checkpoint.to_bytes())),
            load_model(self.parent) if self.parent else None,
            resume,
        )

    def publish(self, trained: trainer.Trained, name: str, purpose: str | None) -> StoredModel:
        """A model with a `purpose`, such as an experiment, is the last choice unless named."""
        model, last = trained.model, trained.steps[-1]
        manifest = {
            "kind": self.settings.model,
            "dataset": str(self.dataset.entry),
            "detector": self.dataset.manifest["settings"]["detector"],
            "parent": self.settings.start_from,
            "purpose": purpose,
            "steps": last.step,
            "kept_step": trained.kept_step,
            "diverged_at": trained.diverged_at,
            "seconds": last.seconds,
            "parameters": sum(weights.numel() for weights in model.parameters()),
            "device": str(model.device),
            "mixed_precision": trained.mixed_precision,
            "syncdance": version("syncdance"),
            "training_key": self.key,
            "settings": asdict(self.settings),
            "recipe": asdict(trained.recipe),
            "architecture": model.settings(),
        }
        losses = {
            column.name: [getattr(step, column.name) for step in trained.steps]
            for column in fields(Step)
        }
        weights = weights_of(model)
        stored = StoredModel.publish(self.workspace, name, weights, losses, manifest)
        StoredCheckpoint(self.workspace, self.key).remove()
        return stored


def assist(dataset: Entry, settings: TrainSettings) -> None:
    """The part of each process but the first under torchrun: it computes, and stores nothing."""
    with gpu_turn(settings.device):
        Training(StoredDataset(dataset), settings).run(lambda _: None, lambda _: None)


def check_converged(model: StoredModel) -> None:
    require(
        not (step := model.manifest["diverged_at"]),
        f"training diverged at step {step}; {model.entry} has its last good checkpoint, of step "
        f"{model.manifest['kept_step']}. Go on with --start-from {model.entry} and a lower "
        "--learning-rate",
    )
