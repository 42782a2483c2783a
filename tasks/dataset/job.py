"""What one build is asked for, and what that leaves to do for each source."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

from syncdance.errors import SyncdanceError, UnreachableSource, UnusableSource
from syncdance.storage.catalog import Catalog
from syncdance.storage.datasets import StoredDataset
from syncdance.storage.detectors import pinned
from syncdance.storage.downloads import Downloads
from syncdance.storage.workspace import Workspace
from syncdance.tasks.dataset.corrections import Correction, read_corrections
from syncdance.tasks.dataset.settings import DatasetSettings
from syncdance.tasks.sources.expand import resolve
from syncdance.tasks.sources.fetch import fetch, length_of
from syncdance.tasks.sources.settings import SourceSettings
from syncdance.tasks.sources.source import Material, Setback, Source, address_of
from syncdance.tasks.stages.plan import Planned, plan_source
from syncdance.tasks.stages.steps import Step, complete, next_step

Outcome = Planned | Setback
_MIN_FAILURES = 3  # fewer are bad luck, whatever their share


@dataclass(frozen=True)
class Job:
    workspace: Workspace
    name: str
    finding: SourceSettings
    settings: DatasetSettings
    corrections_file: str | None
    corrections: dict[str, list[Correction]]

    @classmethod
    def of(
        cls,
        workspace: Workspace,
        name: str,
        finding: SourceSettings,
        settings: DatasetSettings,
        sources: Sequence[Source | Setback],
    ) -> Self:
        """The last version's corrections file holds by default: read again, or as it was."""
        newest = Catalog(workspace, "dataset").lookup(name)
        last = newest.manifest() if newest else {"corrections_file": None, "corrections": {}}
        file = settings.corrections or last["corrections_file"]
        corrections = {
            source: [Correction(**one) for one in rows]
            for source, rows in last["corrections"].items()
        }
        if file and (settings.corrections or Path(file).exists()):
            file = str(Path(file).expanduser().resolve())
            # A source that was corrected before may be away today.
            known = {*map(address_of, sources), *corrections}
            corrections = read_corrections(Path(file), sorted(known))
        settings = replace(settings, detector=pinned(workspace, settings.detector))
        return cls(workspace, name, finding, settings, file, corrections)

    @property
    def notes(self) -> dict[str, Any]:
        corrections = {
            source: [asdict(one) for one in rows] for source, rows in self.corrections.items()
        }
        return {"corrections_file": self.corrections_file, "corrections": corrections}

    def request(self, sources: Sequence[str]) -> dict[str, Any]:
        """How to ask for this build again, from any folder. Versions keep the corrections."""
        cookies = self.finding.cookies and str(Path(self.finding.cookies).expanduser().absolute())
        return {
            "sources": [resolve(text, Path()).address for text in sources],
            "finding": {**asdict(self.finding), "cookies": cookies},
            "settings": {**asdict(self.settings), "corrections": None},
        }

    def needs_download(self, source: Source) -> bool:
        return source.on_web and not Downloads(self.workspace).find(source.address)

    def outcome_so_far(self, source: Source | Setback) -> Outcome | None:
        """What becomes of `source`, or None if that takes work."""
        if isinstance(source, Setback):
            return source
        if any(one.excludes_source for one in self.corrections.get(source.address, ())):
            return Setback(source, "rejected", "the corrections exclude it", self._length(source))
        if source.on_web and not Downloads(self.workspace).find(source.address, even_if_gone=True):
            return None
        return self._advance(fetch(self.workspace, source, self.finding, to_plan=True), run=None)

    def _length(self, source: Source) -> float:
        """In seconds, as far as it is known with no download."""
        if source.on_web:
            stored = Downloads(self.workspace).find(source.address, even_if_gone=True)
            return (stored[1]["duration_s"] if stored else source.duration_s) or 0
        material = fetch(self.workspace, replace(source, music=""), self.finding)
        if isinstance(material, Setback):
            return 0
        return length_of(material) or 0

    def finish(
        self,
        material: Material | Setback,
        run: Callable[[Step], object],
        is_stopped: Callable[[], bool],
    ) -> Outcome:
        """Do the steps that are missing with `run`, unless the build is stopped between them."""

        def run_unless_stopped(step: Step) -> None:
            if is_stopped():
                raise UnreachableSource("the build was stopped")
            run(step)

        outcome = self._advance(material, run_unless_stopped)
        assert outcome is not None
        return outcome

    def _advance(
        self, material: Material | Setback, run: Callable[[Step], object] | None
    ) -> Outcome | None:
        """Do the steps that are missing with `run`. Without it, None if any are."""
        if isinstance(material, Setback):
            return material
        source = material.source
        try:
            corrections = self.corrections.get(source.address, [])
            plan = plan_source(
                self.workspace, material, corrections, self.settings, self.finding.source_fps
            )
            # One at a time: on an object store, each look at a step is a request.
            for step in plan.steps:
                if run:
                    complete([step], run)
                elif next_step([step]):
                    return None
            return Planned(source, material.footage.key, plan)
        except (UnusableSource, UnreachableSource) as error:
            return Setback.of(source, error, length_of(material) or 0)

    def check_downloads(self, attempts: Sequence[Outcome]) -> None:
        """Fail if most of this build's `attempts` to reach the web did: the cause is then ours or
        the site's, not the videos'. Those that failed in the last version too do not count."""
        history = StoredDataset.history(self.workspace, self.name)
        rows = history[-1].rows("sources", ["source", "status"]) if history else []
        known_dead = {row["source"] for row in rows if row["status"] == "failed"}
        tried = [
            one for one in attempts if one.source.on_web and one.source.address not in known_dead
        ]
        failed = [
            one.reason for one in tried if isinstance(one, Setback) and one.status == "failed"
        ]
        too_many = len(failed) > self.finding.max_failed_share * len(tried)
        if too_many and len(failed) >= _MIN_FAILURES:
            raise SyncdanceError(
                f"{len(failed)} of {len(tried)} downloads failed, as in: "
                f"{max(failed, key=failed.count)}. If these videos play in a browser, yt-dlp may "
                "be stale (upgrade it) or the site may want --cookies; if they are gone, pass "
                "--max-failed-share 1"
            )
