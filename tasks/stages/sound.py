"""The stages from a file's sound to its music features, chorus and fingerprint."""

import io
import itertools
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from tempfile import SpooledTemporaryFile

import numpy as np
import soxr
from soundfile import SoundFile

from syncdance import imports
from syncdance.clock import FPS, SAMPLE_RATE
from syncdance.errors import UnusableSource
from syncdance.music_layout import CHROMA
from syncdance.storage.artifacts import Artifact, InputFile
from syncdance.storage.detectors import StoredDetector
from syncdance.storage.tables import Columns
from syncdance.tasks.chorus import rule
from syncdance.tasks.music.fingerprint import Fingerprint, fingerprint
from syncdance.tasks.music.matching import Library, Match
from syncdance.tasks.music.pieces import Samples, SamplesInFile, pieces
from syncdance.tasks.stages.steps import Step, stage
from syncdance.tasks.video.decode import write_samples
from syncdance.tasks.video.probe import probe

_SAME_SPEED = 2e-4  # drifts by less than a frame in a song
_IN_MEMORY_BYTES = 50_000_000  # 13 minutes; a longer sound is decoded to a temporary file
_EDGE_S = 3  # a match that ends this near the sound's end is taken to reach it


@stage("audio", version=2)
def extract_audio(out: Artifact, file: InputFile) -> None:
    with imports.one_at_a_time:
        from syncdance.tasks.music import loudness

    with file.local() as path, SpooledTemporaryFile(_IN_MEMORY_BYTES) as raw:
        write_samples(probe(path), raw)
        raw.seek(0)
        with SoundFile(raw, "r", SAMPLE_RATE, 1, "FLOAT", "LITTLE", "RAW") as sound:
            _write_audio(out, loudness.normalised(SamplesInFile(sound)))


@stage("music", version=2)
def describe_music(out: Artifact, audio: Artifact) -> None:
    with imports.one_at_a_time:
        from syncdance.tasks.music import features

    with _samples_of(audio) as samples, out.writing() as table:
        for columns in features.describe_pieces(samples):
            table.add(columns)
        table.notes.update(seconds=len(samples) / SAMPLE_RATE)


@stage("chorus", version=1)
def detect_repetition(out: Artifact, music: Artifact) -> None:
    out.write(rule.detect_chorus(**_without_tempogram(music)))


@stage("chorus", version=2)
def detect_chorus(out: Artifact, music: Artifact) -> None:
    with imports.one_at_a_time:
        from syncdance.tasks.chorus.cues import chorus_cues
        from syncdance.tasks.chorus.detector import decide, pretrained

    cues = chorus_cues(**_without_tempogram(music))
    out.write(decide(pretrained(), cues))


@stage("chorus", version=1)
def detect_chorus_as_trained(
    out: Artifact, audio: Artifact, music: Artifact, detector: StoredDetector
) -> None:
    with imports.one_at_a_time:
        from syncdance.tasks.chorus.detector import decide, inputs_for, rebuild

    network = rebuild(detector.manifest["architecture"], detector.weights())
    with _samples_of(audio) as samples:
        inputs = inputs_for(network.config, _without_tempogram(music), lambda: samples)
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
    with _samples_of(audio) as samples:
        out.write(vars(fingerprint(samples)))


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
    match = read_alignment(alignment)
    delay_s = music_offset(match) / FPS - match.offset_s / match.speed
    with _samples_of(whole_song) as samples:
        silence = np.broadcast_to(np.float32(0), round(delay_s * SAMPLE_RATE))
        delay = (silence[piece] for piece in pieces(silence))
        _write_audio(out, itertools.chain(delay, _at_speed(samples, match.speed)))


def _at_speed(samples: Samples, speed: float) -> Iterator[np.ndarray]:
    stream = soxr.ResampleStream(SAMPLE_RATE * speed, SAMPLE_RATE, num_channels=1)
    for piece in pieces(samples):
        if abs(speed - 1) > _SAME_SPEED:
            yield stream.resample_chunk(samples[piece], last=piece.stop == len(samples))
        else:
            yield samples[piece]


def read_alignment(alignment: Artifact) -> Match:
    return Match(**{name: float(column[0]) for name, column in alignment.read().items()})


def music_offset(match: Match) -> int:
    """The frame of the retimed song at which the video begins."""
    return max(0, int(np.ceil(match.offset_s / match.speed * FPS)))


def read_audio(audio: Artifact) -> np.ndarray:
    with _samples_of(audio) as samples:
        return samples[:]


@contextmanager
def _samples_of(audio: Artifact) -> Iterator[SamplesInFile]:
    with audio.open() as file, SoundFile(file) as sound:
        yield SamplesInFile(sound)


def _write_audio(out: Artifact, sound: Iterable[np.ndarray]) -> None:
    # Through memory, 70 MB an hour, since libsndfile would not tell us of a full disk.
    with SoundFile(flac := io.BytesIO(), "w", SAMPLE_RATE, 1, "PCM_16", format="FLAC") as file:
        for piece in sound:
            file.write(piece.clip(-1, 1))
    out.write_bytes(flac.getbuffer())


def _without_tempogram(music: Artifact) -> Columns:
    """What the chorus detectors hear: the level, and the first eighth of the features."""
    features = [part["features"][:, : CHROMA.stop].copy() for part in music.parts(["features"])]
    return {"features": np.concatenate(features), **music.read(["level_db"])}
