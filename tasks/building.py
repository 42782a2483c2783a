"""The Prefect tasks of a build."""

import functools
from collections.abc import Callable, Sequence
from pathlib import PurePath

from prefect import Task
from prefect.runtime import task_run

from syncdance.storage.datasets import StoredDataset
from syncdance.storage.workspace import Workspace
from syncdance.tasks.dataset import assembly
from syncdance.tasks.dataset.job import Job, Outcome
from syncdance.tasks.demo.material import DemoMaterial, make_material
from syncdance.tasks.prefect_task import task, unsearched
from syncdance.tasks.sources.expand import expand
from syncdance.tasks.sources.fetch import fetch
from syncdance.tasks.sources.settings import SourceSettings
from syncdance.tasks.sources.source import Material, Setback, Source
from syncdance.tasks.stages.steps import Step


@task
def film_demo(workspace: Workspace) -> DemoMaterial:
    return make_material(workspace)


@task
def list_sources(
    workspace: Workspace, sources: Sequence[str], finding: SourceSettings
) -> list[Source | Setback]:
    return expand(workspace, sources, finding)


@task
def plan_work(job: Job, sources: Sequence[Source | Setback]) -> list[Outcome | None]:
    """Each source's outcome if storage has it; only the others become tasks."""
    return job.workspace.for_each(job.outcome_so_far, sources)


@task
def fetch_source(job: Job, source: Source) -> Material | Setback:
    return fetch(job.workspace, source, job.finding)


def _source_name() -> str:
    source = task_run.parameters["source"]
    return source.title or PurePath(source.address).name


@functools.partial(task, task_run_name=_source_name)
def prepare_source(job: Job, source: Source, is_stopped: Callable[[], bool]) -> Outcome:
    """One source's missing stages, each a task of its own."""
    material = fetch_source(unsearched(job), source)
    return job.finish(
        material, lambda step: _stage_task(step.stage.name)(unsearched(step)), is_stopped
    )


def prepare_unreported(job: Job, source: Source, is_stopped: Callable[[], bool]) -> Outcome:
    """The same, on a machine that cannot reach the Prefect server."""
    return job.finish(fetch(job.workspace, source, job.finding), Step.run, is_stopped)


@task
def assemble_dataset(job: Job, outcomes: Sequence[Outcome]) -> StoredDataset:
    return assembly.assemble(job.workspace, job.name, outcomes, job.settings, job.notes)


@functools.cache
def _stage_task(name: str) -> Task[[Step], None]:
    def run_stage(step: Step) -> None:
        step.run()

    return task(run_stage, name)
