"""Sources in, a dataset out."""

from typing import Any

from prefect import flow

from syncdance.errors import SyncdanceError
from syncdance.flows.events import announce_version
from syncdance.flows.reports.build import report_build
from syncdance.flows.reports.meter import meter
from syncdance.flows.spreading import prepared_sources
from syncdance.storage.catalog import Catalog, checked_name
from syncdance.storage.requests import last_request, remember_request
from syncdance.storage.workspace import Workspace
from syncdance.tasks import building
from syncdance.tasks.commands.inventory import describe_with_sources
from syncdance.tasks.dataset.job import Job, Outcome
from syncdance.tasks.dataset.settings import DatasetSettings
from syncdance.tasks.prefect_task import announce, unsearched
from syncdance.tasks.sources.settings import SourceSettings
from syncdance.tasks.sources.source import Setback, Source, address_of


@flow(flow_run_name="build {name}")
def build(
    sources: list[str],
    name: str = "dance",
    finding: SourceSettings = SourceSettings(),
    settings: DatasetSettings = DatasetSettings(),
) -> dict[str, Any]:
    """Build a dataset. Work that an earlier run finished is not done again.

    Args:
        sources: Videos, folders, addresses, `search:WORDS`, lists, OpenPose folders or .npz files.
        name: The dataset's name. Each build that changes it adds a version.
        finding: Which sources to take, and how.
        settings: How sources become clips.
    """
    workspace = Workspace.current()
    found = building.list_sources(workspace, sources, finding)
    job = Job.of(workspace, checked_name(name), finding, settings, found)
    outcomes = _prepare(job, found)
    before = Catalog(workspace, "dataset").lookup(job.name)
    dataset = building.assemble_dataset(unsearched(job), unsearched(outcomes))
    remember_request(workspace, job.name, job.request(sources))
    if dataset.entry != before:
        announce_version(dataset.entry)
    report_build(dataset)
    return describe_with_sources(dataset.entry)


def rebuild(name: str) -> str:
    """Build `name` again from what its last build was given. Returns NAME@VERSION."""
    workspace = Workspace.current()
    if not (request := last_request(workspace, name)):
        entry = Catalog(workspace, "dataset").find(name)
        raise SyncdanceError(f"the sources of {entry} are not on record; build it once more")
    finding, settings = SourceSettings(**request["finding"]), DatasetSettings(**request["settings"])
    return build(request["sources"], name, finding, settings)["dataset"]


def _prepare(job: Job, found: list[Source | Setback]) -> list[Outcome]:
    known = building.plan_work(unsearched(job), unsearched(found))
    pending = [
        one
        for one, outcome in zip(found, known, strict=True)
        if isinstance(one, Source) and not outcome
    ]
    downloads = {source.address for source in pending if job.needs_download(source)}
    announce(f"{len(pending)} of {len(found)} sources need work")

    prepared: dict[str, Outcome] = {}
    with meter(f"Sources of {job.name}") as show, prepared_sources(job, pending) as finished:
        for outcome in finished:
            prepared[outcome.source.address] = outcome
            verdict = outcome.reason if isinstance(outcome, Setback) else "done"
            announce(f"{len(prepared)}/{len(pending)} {outcome.source.address}: {verdict}")
            show(len(prepared) / len(pending))
    unlisted = [one for one in found if isinstance(one, Setback) and one.status == "failed"]
    job.check_downloads([*unlisted, *(prepared[address] for address in sorted(downloads))])
    return [outcome or prepared[address_of(one)] for one, outcome in zip(found, known, strict=True)]
