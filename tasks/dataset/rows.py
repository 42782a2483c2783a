"""What became of each source, as rows of a dataset's tables."""

from dataclasses import dataclass
from typing import Any

from syncdance.clock import FPS
from syncdance.storage.datasets import Row
from syncdance.storage.keys import digest
from syncdance.storage.tables import Columns
from syncdance.tasks.dataset.clips import SOLO
from syncdance.tasks.sources.source import Setback, Source
from syncdance.tasks.stages.plan import Planned


@dataclass
class Finished:
    """A source that went through every stage, and its row of the sources table."""

    planned: Planned
    row: Row
    clips: Columns
    notes: dict[str, Any]

    @property
    def is_accepted(self) -> bool:
        return self.row["status"] == "accepted"

    @property
    def song(self) -> str:
        """As its list names it, for comparing."""
        return self.planned.source.song.casefold()

    @property
    def sound_key(self) -> str:
        return digest(self.planned.plan.every("fingerprint"))

    @property
    def duet_s(self) -> float:
        frames = self.clips["n_frames"] * self.clips["weight"]
        return float(frames[self.clips["partner"] != SOLO].sum() / FPS)

    def reject(self, reason: str, loss: str) -> None:
        lost_s = {**self.row["lost_s"], loss: self.row["kept_s"]}
        self.row.update(status="rejected", reason=reason, kept_s=0.0, lost_s=lost_s)


def source_row(source: Source) -> Row:
    told = {
        name: getattr(source, name) for name in ("title", "uploader", "licence", "song", "genre")
    }
    return {"source": source.address, **told}


def setback_row(setback: Setback) -> Row:
    outcome = {"status": setback.status, "reason": setback.reason, "seconds": setback.seconds}
    lost_s = {setback.reason: setback.seconds} if setback.seconds else {}
    return {
        **source_row(setback.source),
        **outcome,
        "kept_s": 0.0,
        "lost_s": lost_s,
        "artifacts": {},
    }


def finish(planned: Planned) -> Finished:
    clips, notes = planned.plan["clips"].read(), planned.plan["clips"].notes()
    lost_s = notes["lost_s"]
    has_clips = len(clips["lead"]) > 0
    row = {
        **source_row(planned.source),
        "status": "accepted" if has_clips else "rejected",
        "reason": None if has_clips else f"it gives no clip: {max(lost_s, key=lost_s.get)}",
        "content": planned.content,
        "seconds": notes["seconds"],
        "kept_s": notes["seconds"] - sum(lost_s.values()) if has_clips else 0.0,
        "lost_s": lost_s,
        "observed": notes["observed_share"],
        "music_offset": notes["music_offset"],
        "artifacts": {kind: artifact.place for kind, artifact in planned.plan.artifacts().items()},
        "keys": [step.output.key for step in planned.plan.steps],
    }
    return Finished(planned, row, clips, notes)


def clip_rows(one: Finished) -> list[Row]:
    columns = {name: column.tolist() for name, column in one.clips.items()}
    shared = {"source": one.row["source"], "split": one.row["split"]}
    return [
        shared | dict(zip(columns, clip, strict=True))
        for clip in zip(*columns.values(), strict=True)
    ]
