"""Which version of a model is in use, and which were before it: `champions/NAME.json`."""

import json
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from syncdance.errors import require
from syncdance.storage.catalog import Catalog, Entry, checked_name
from syncdance.storage.format import FORMAT, check_format
from syncdance.storage.keys import digest
from syncdance.storage.locks import locked
from syncdance.storage.workspace import Workspace

Record = dict[str, Any]


@dataclass(frozen=True)
class Champions:
    """Every change is one atomic update, so runs that overlap cannot undo each other's."""

    workspace: Workspace
    name: str

    def reigns(self) -> list[Record]:
        """Each with `version`, `since` and `reason`. The last is the champion's."""
        return self._record()["reigns"]

    def current(self) -> Entry | None:
        reigns = self.reigns()
        return Entry(self.workspace, "model", self.name, reigns[-1]["version"]) if reigns else None

    def adopt(self) -> Entry | None:
        """The champion. With none, the version in use becomes it, for a rollback to reach."""
        if not self.current() and Catalog(self.workspace, "model").lookup(self.name):
            in_use = find_model(self.workspace, self.name)
            if _precedence(in_use)[0]:
                self.settle(None, None, in_use, "it was in use before there was a champion")
        return self.current()

    def promote(self, model: Entry, reason: str) -> None:
        def change(record: Record) -> None:
            _crown(record, model, reason)
            record["chosen"] = _now()

        self._change(change)

    def settle(
        self, contest: str | None, defender: Entry | None, winner: Entry, reason: str
    ) -> bool:
        """Record a `contest` and crown its `winner`, if `defender` is still the champion."""
        is_valid = False

        def change(record: Record) -> None:
            nonlocal is_valid
            reigning = [reign["version"] for reign in record["reigns"][-1:]]
            if is_valid := reigning == ([defender.version] if defender else []):
                record["last_contest"] = contest
                _crown(record, winner, reason, is_chosen=contest is not None)

        self._change(change)
        return is_valid

    def turn(self) -> AbstractContextManager[None]:
        """Runs on one machine wait for each other, so that the later finds its work done."""
        return locked(self.workspace.machine_folder("locks") / f"contest-{digest(self.name)}")

    def chosen(self) -> str:
        """When a contest or a user last changed the champion. Empty if it was only adopted."""
        return self._record()["chosen"]

    def last_contest(self) -> str | None:
        return self._record()["last_contest"]

    def roll_back(self) -> None:
        def change(record: Record) -> None:
            require(len(record["reigns"]) > 1, f"{self.name} has no earlier champion to go back to")
            record["reigns"].pop()
            record["chosen"] = _now()

        self._change(change)

    @property
    def _place(self) -> str:
        return f"champions/{checked_name(self.name)}.json"

    def _record(self) -> Record:
        exists = self.workspace.exists(self._place)
        return self._parsed(self.workspace.read(self._place) if exists else None)

    def _parsed(self, content: bytes | None) -> Record:
        if content is None:
            return {"format": FORMAT, "reigns": [], "last_contest": None, "chosen": ""}
        record = json.loads(content)
        check_format(record["format"], self._place)
        return record

    def _change(self, change: Callable[[Record], None]) -> None:
        def changed(content: bytes | None) -> bytes:
            change(record := self._parsed(content))
            return json.dumps(record, indent=2).encode()

        self.workspace.update(self._place, changed)


def _crown(record: Record, model: Entry, reason: str, is_chosen: bool = True) -> None:
    if [reign["version"] for reign in record["reigns"][-1:]] != [model.version]:
        record["reigns"].append({"version": model.version, "since": _now(), "reason": reason})
        if is_chosen:
            record["chosen"] = _now()


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="microseconds")


def _titles(workspace: Workspace) -> list[Champions]:
    files = (file for file in workspace.names_in("champions") if not file.startswith("."))
    return [Champions(workspace, file.removesuffix(".json")) for file in files]


def all_champions(workspace: Workspace) -> list[Entry]:
    return [entry for title in _titles(workspace) if (entry := title.current())]


def find_model(workspace: Workspace, reference: str | None) -> Entry:
    """`NAME@VERSION`; NAME's champion; or, without a name, the latest champion.

    Where there is no champion, the model that was trained last stands in. One that diverged, lost a
    contest or was made for an experiment is the last resort.
    """
    catalog = Catalog(workspace, "model")
    if reference and "@" in reference:
        return catalog.find(reference)
    if reference:
        name = catalog.find(reference).name
    elif chosen := [title for title in _titles(workspace) if title.chosen()]:
        name = max(chosen, key=Champions.chosen).name
    else:
        entries = catalog.entries()
        require(
            entries, "there is no model yet; make one with `syncdance train` or `syncdance demo`"
        )
        name = max(entries, key=_precedence).name
    return Champions(workspace, name).current() or max(catalog.versions(name), key=_precedence)


def lineage(model: Entry) -> list[Entry]:
    """`model`, the one that it was fine-tuned from, and so on."""
    parent = model.manifest()["parent"]
    return [model, *(lineage(find_model(model.workspace, parent)) if parent else [])]


def _precedence(entry: Entry) -> tuple[bool, str, int]:
    manifest = entry.manifest()
    is_aside = manifest["diverged_at"] or manifest["purpose"]
    return not is_aside, manifest["created"], entry.version
