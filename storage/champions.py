"""Which version of a model is in use, and which were before it: `champions/NAME.json`."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field

from syncdance.errors import require
from syncdance.storage.catalog import Catalog, Entry, checked_name, is_name
from syncdance.storage.records import Record, from_json, now, to_json
from syncdance.storage.workspace import Workspace


@dataclass
class Title:
    """What is stored for one model name."""

    reigns: list[Record] = field(default_factory=list)  # `version`, `since` and `reason`
    last_contest: str | None = None
    chosen: str = ""  # when a contest or a user last decided; empty if it was only adopted

    @property
    def holder(self) -> int | None:
        return self.reigns[-1]["version"] if self.reigns else None

    def give_to(self, model: Entry, reason: str) -> None:
        if self.holder != model.version:
            self.reigns.append({"version": model.version, "since": now(), "reason": reason})

    def mark_chosen(self) -> None:
        self.chosen = now("microseconds")


@dataclass(frozen=True)
class Champions:
    """Every change is one atomic update, so runs that overlap cannot undo each other's."""

    workspace: Workspace
    name: str

    def title(self) -> Title:
        return self._parsed(self.workspace.read_if_there(self._place))

    def current(self) -> Entry | None:
        version = self.title().holder
        return Entry(self.workspace, "model", self.name, version) if version else None

    def adopt(self) -> Entry | None:
        """The champion. With none, the version in use becomes it, for a rollback to reach."""
        if champion := self.current():
            return champion
        versions = Catalog(self.workspace, "model").versions(self.name)
        if not (usable := [one for one in versions if not _is_set_aside(one.manifest())]):
            return None

        def change(title: Title) -> None:
            if not title.holder:
                title.give_to(_last_trained(usable), "it was in use before there was a champion")

        self._change(change)
        return self.current()

    def promote(self, model: Entry, reason: str) -> None:
        def change(title: Title) -> None:
            title.give_to(model, reason)
            title.mark_chosen()

        self._change(change)

    def settle(self, contest: str, defender: Entry | None, winner: Entry, reason: str) -> bool:
        """Record a `contest` and crown its `winner`, if `defender` is still the champion."""
        is_valid = False

        def change(title: Title) -> None:
            nonlocal is_valid
            if is_valid := title.holder == (defender.version if defender else None):
                title.last_contest = contest
                if winner != defender:
                    title.give_to(winner, reason)
                    title.mark_chosen()

        self._change(change)
        return is_valid

    def roll_back(self) -> None:
        def change(title: Title) -> None:
            require(len(title.reigns) > 1, f"{self.name} has no earlier champion to go back to")
            title.reigns.pop()
            title.mark_chosen()

        self._change(change)

    @property
    def _place(self) -> str:
        return f"champions/{checked_name(self.name)}.json"

    def _parsed(self, content: bytes | None) -> Title:
        if content is None:
            return Title()
        return Title(**from_json(content, self.workspace, self._place))

    def _change(self, change: Callable[[Title], None]) -> None:
        def changed(content: bytes | None) -> bytes:
            change(title := self._parsed(content))
            return to_json(asdict(title))

        self.workspace.update(self._place, changed)


def all_titles(workspace: Workspace) -> dict[str, Title]:
    """By model name."""
    names = (file.removesuffix(".json") for file in workspace.names_in("champions"))
    return {name: Champions(workspace, name).title() for name in names if is_name(name)}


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
        title = Champions(workspace, name).title()
    else:
        titles = all_titles(workspace)
        name = _last_chosen(titles) or _last_trained(catalog.entries()).name
        title = titles.get(name, Title())
    if not title.holder:
        return _last_trained(catalog.versions(name))
    champion = Entry(workspace, "model", name, title.holder)
    require(
        champion.exists(),
        f"the champion {champion} is gone; choose another with `syncdance promote NAME@VERSION`",
    )
    return champion


def lineage(model: Entry) -> list[Entry]:
    """`model`, the one that it was fine-tuned from, and so on."""
    parent = model.manifest()["parent"]
    return [model, *(lineage(find_model(model.workspace, parent)) if parent else [])]


def _last_chosen(titles: dict[str, Title]) -> str | None:
    chosen = {name: title.chosen for name, title in titles.items() if title.chosen}
    return max(chosen, key=chosen.__getitem__, default=None)


def _last_trained(models: list[Entry]) -> Entry:
    require(models, "there is no model yet; make one with `syncdance train` or `syncdance demo`")

    def precedence(model: Entry) -> tuple[bool, str, int]:
        manifest = model.manifest()
        return not _is_set_aside(manifest), manifest["created"], model.version

    return max(models, key=precedence)


def _is_set_aside(manifest: Record) -> bool:
    return bool(manifest["diverged_at"] or manifest["purpose"])
