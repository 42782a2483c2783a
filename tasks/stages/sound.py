"""The stages from a file's sound to its music features, chorus and fingerprint."""

import io
from dataclasses import asdict, replace

import numpy as np
import soundfile
import soxr

from syncdance import imports
from syncdance.clock import FPS, SAMPLE_RATE
from syncdance.errors import UnusableSource
from syncdance.storage.artifacts import Artifact, InputFile
from syncdance.storage.detectors import StoredDetector
from syncdance.tasks.chorus import rule
from syncdance.tasks.music.fingerprint import Fingerprint, fingerprint
from syncdance.tasks.music.matching import Library, Match
from syncdance.tasks.stages.steps import Step, stage
from syncdance.tasks.video.decode import read_samples
from syncdance.tasks.video.probe import probe

_SAME_SPEED = 2e-4  # drifts by less than a frame in a song
_EDGE_S = 3  # a match that ends this near the sound's end is taken to reach it


@stage("audio", version=1)
def extract_audio(out: Artifact, file: InputFile) -> None:
    with imports.one_at_a_time:
        from syncdance.tasks.music import loudness

    with file.local() as path:
        _write_audio(out, loudness.normalise(read_samples(probe(path))))


@stage("music", version=1)
def describe_music(out: Artifact, audio: Artifact) -> None:
    with imports.one_at_a_time:
        from syncdance.tasks.music import features

    samples = read_audio(audio)
    out.write(features.describe_music(samples), seconds=len(samples) / SAMPLE_RATE)


@stage("chorus", version=1)
def detect_repetition(out: Artifact, music: Artifact) -> None:
    out.write(rule.detect_chorus(**music.read(["features", "level_db"])))


@stage("chorus", version=2)
def detect_chorus(out: Artifact, music: Artifact) -> None:
    with imports.one_at_a_time:
        from syncdance.tasks.chorus.cues import chorus_cues
        from syncdance.tasks.chorus.detector import decide, pretrained

    cues = chorus_cues(**music.read(["features", "level_db"]))
    out.write(decide(pretrained(), cues))


@stage("chorus", version=1)
def detect_chorus_as_trained(
    out: Artifact, audio: Artifact, music: Artifact, detector: StoredDetector
) -> None:
    with imports.one_at_a_time:
        from syncdance.tasks.chorus.detector import decide, inputs_for, rebuild

    network = rebuild(detector.manifest["architecture"], detector.weights())
    columns = music.read(["features", "level_db"])
    inputs = inputs_for(network.config, columns, lambda: read_audio(audio))
    out.write(decide(network, inputs))


def chorus_step(audio: Artifact, music: Artifact, detector: str) -> Step:
    """The step that finds the chorus with a built-in `detector`, or with NAME or NAME@VERSION."""
    built_in = {"repetition": detect_repetition, "sa-conv": detect_chorus}
    if chosen := built_in.get(detector):
        return chosen.on(music.workspace, music)
    stored = StoredDetector.find(music.workspace, detector)
    return detect_chorus_as_trained.on(music.workspace, audio, music, stored)


@stage("fingerprint", version=1)
def take_fingerprint(out: Artifact, audio: Artifact) -> None:
    out.write(vars(fingerprint(read_audio(audio))))


@stage("alignment", version=1)
def align_song(out: Artifact, heard: Artifact, whole_song: Artifact) -> None:
    sound = Fingerprint(**heard.read())
    match = Library([Fingerprint(**whole_song.read())]).matches(sound, thorough=True).get(0)
    if match is None:
        raise UnusableSource("its sound is not found in the music track that its list names")
    if match.start_s < sound.time_s[0] + _EDGE_S:
        match = replace(match, start_s=0.0)
    if match.stop_s > sound.time_s[-1] - _EDGE_S:
        match = replace(match, stop_s=np.inf)
    out.write({name: [value] for name, value in asdict(match).items()})


@stage("audio", version=1)
def retime_song(out: Artifact, whole_song: Artifact, alignment: Artifact) -> None:
    """The whole song at the speed of the video, delayed so that their frames coincide."""
    match, samples = read_alignment(alignment), read_audio(whole_song)
    if abs(match.speed - 1) > _SAME_SPEED:
        samples = soxr.resample(samples, SAMPLE_RATE * match.speed, SAMPLE_RATE)
    delay_s = music_offset(match) / FPS - match.offset_s / match.speed
    _write_audio(out, np.pad(samples, (round(delay_s * SAMPLE_RATE), 0)))


def read_alignment(alignment: Artifact) -> Match:
    return Match(**{name: float(column[0]) for name, column in alignment.read().items()})


def music_offset(match: Match) -> int:
    """The frame of the retimed song at which the video begins."""
    return max(0, int(np.ceil(match.offset_s / match.speed * FPS)))


def _write_audio(out: Artifact, samples: np.ndarray) -> None:
    flac = io.BytesIO()
    soundfile.write(flac, samples.clip(-1, 1), SAMPLE_RATE, "PCM_16", format="FLAC")
    out.write_bytes(flac.getvalue())


def read_audio(audio: Artifact) -> np.ndarray:
    return soundfile.read(io.BytesIO(audio.read_bytes()), dtype="float32")[0]
