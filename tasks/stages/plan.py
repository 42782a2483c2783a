"""The steps that one source needs. Planning reads no data, so it costs nothing to plan again."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from syncdance.clock import FPS, to_frames
from syncdance.errors import UnusableSource
from syncdance.storage.artifacts import Artifact, InputFile
from syncdance.storage.workspace import Workspace
from syncdance.tasks.dataset.clips import ClipRule
from syncdance.tasks.dataset.corrections import Correction
from syncdance.tasks.dataset.settings import DatasetSettings
from syncdance.tasks.pose.settings import PoseModel
from syncdance.tasks.sources.source import Material, Source
from syncdance.tasks.stages import clipping, dancers, sound
from syncdance.tasks.stages.steps import Stage, Step

_PAPER_CLIP = ClipRule(60 * FPS, exact=True)


@dataclass
class Plan:
    """Steps in order. `plan[kind]` is the last artifact of that kind that they make."""

    workspace: Workspace
    steps: list[Step] = field(default_factory=list)

    def add(self, stage: Stage, *inputs: Any) -> Artifact:
        self.steps.append(stage.on(self.workspace, *inputs))
        return self.steps[-1].output

    def __getitem__(self, kind: str) -> Artifact:
        return self.artifacts()[kind]

    def artifacts(self) -> dict[str, Artifact]:
        return {step.output.kind: step.output for step in self.steps}

    def every(self, kind: str) -> list[Artifact]:
        """The artifacts of `kind`, last first."""
        return [step.output for step in reversed(self.steps) if step.output.kind == kind]

    def add_music(self, audio: Artifact, detector: str) -> None:
        music = self.add(sound.describe_music, audio)
        self.steps.append(sound.chorus_step(audio, music, detector))

    def add_motion(self, material: Material, network: PoseModel, fps: float) -> None:
        if material.kind == "video":
            poses = self.add(dancers.detect_poses, material.footage, network)
        elif material.kind == "npz":
            poses = self.add(dancers.import_npz, material.footage)
        else:
            poses = self.add(dancers.import_openpose, material.footage, float(fps))
        self.add(dancers.refine_motion, poses, self.add(dancers.track_people, poses))


def plan_song(workspace: Workspace, song: InputFile, detector: str) -> Plan:
    plan = Plan(workspace)
    plan.add_music(plan.add(sound.extract_audio, song), detector)
    return plan


def plan_source(
    workspace: Workspace,
    material: Material,
    corrections: Sequence[Correction],
    settings: DatasetSettings,
    fps: float,
) -> Plan:
    """Sound comes first: it is cheap, and a silent video needs no poses."""
    heard = material.sound or material.whole_song
    if heard is None:
        raise UnusableSource(
            "it has no music; put an audio or video file of the same name beside it"
        )
    plan, alignment = Plan(workspace), None
    if material.sound and material.whole_song:
        whole_song = plan.add(sound.extract_audio, material.whole_song)
        known = plan.add(sound.take_fingerprint, whole_song)
        own = plan.add(sound.take_fingerprint, plan.add(sound.extract_audio, heard))
        alignment = plan.add(sound.align_song, own, known)
        plan.add(sound.retime_song, whole_song, alignment)
    else:
        plan.add(sound.take_fingerprint, plan.add(sound.extract_audio, heard))
    plan.add_music(plan["audio"], settings.detector)

    plan.add_motion(material, settings.pose, fps)
    if of_tracks := [one for one in corrections if one.track is not None]:
        plan.add(dancers.apply_corrections, plan["motion"], of_tracks)

    excluded = [one for one in corrections if one.track is None]
    rule = ClipRule(to_frames(settings.min_clip_s), exact=False)
    rule = _PAPER_CLIP if settings.preset == "paper" else rule
    video = material.footage if material.kind == "video" else None
    made = plan["poses"], plan["motion"], plan["music"]
    cut = plan.add(clipping.cut_clips, video, *made, alignment, excluded, rule)
    plan.add(clipping.picture_for_review, video, plan["motion"], plan["music"], plan["chorus"], cut)
    return plan


@dataclass(frozen=True)
class Planned:
    """A source with its steps."""

    source: Source
    content: str
    plan: Plan
