"""A step of the per-source DAG: a function, its inputs, and the artifact that it makes."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from syncdance.errors import UnusableSource
from syncdance.storage.artifacts import Artifact
from syncdance.storage.keys import digest
from syncdance.storage.workspace import Workspace


@dataclass(frozen=True)
class Stage:
    """`make(output, *inputs)` sees nothing else, so the output's key covers all that shapes it.

    Raise `version` whenever a change to the code changes the output.
    """

    name: str
    kind: str
    version: int
    make: Callable[..., None]

    def on(self, workspace: Workspace, *inputs: Any) -> "Step":
        key = digest(self.name, self.version, inputs)
        return Step(self, inputs, Artifact(workspace, self.kind, key))


def stage(kind: str, version: int) -> Callable[[Callable[..., None]], Stage]:
    return lambda make: Stage(make.__name__.replace("_", "-"), kind, version, make)


@dataclass(frozen=True)
class Step:
    stage: Stage
    inputs: tuple[Any, ...]
    output: Artifact

    def run(self) -> None:
        """Make the output, or record why it cannot be made, unless a run beside this one does."""
        # By the key's first letters, which bounds the number of lock files.
        with self.output.workspace.turn(f"step {self.output.key[:3]}"):
            if self.output.exists() or self.output.rejection():
                return
            try:
                self.stage.make(self.output, *self.inputs)
            except UnusableSource as error:
                self.output.reject(str(error))


def next_step(steps: Iterable[Step]) -> Step | None:
    """The first step that is left to do. Raises the rejection that ends them, if there is one."""
    for step in steps:
        if not step.output.exists():
            if reason := step.output.rejection():
                raise UnusableSource(reason)
            return step
    return None


def complete(steps: Iterable[Step], run: Callable[[Step], object] = Step.run) -> None:
    """Do what is missing of `steps`, in order."""
    steps = list(steps)
    while step := next_step(steps):
        run(step)
