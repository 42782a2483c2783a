"""The Arrow schema of every table. Each file carries its format, units and joint names."""

import json
import math

import pyarrow as pa

from syncdance.clock import FPS, SAMPLE_RATE
from syncdance.music_layout import N_FEATURES
from syncdance.skeleton import JOINTS, N_JOINTS
from syncdance.storage.format import FORMAT

_PIXELS = "pixels as displayed, x right and y down; NaN where unseen"


def _field(name: str, kind: pa.DataType, about: str) -> pa.Field:
    return pa.field(name, kind, metadata={"about": about})


def _array(name: str, shape: tuple[int, ...], about: str, kind: str = "float32") -> pa.Field:
    """A column of arrays, each stored flat."""
    flat = pa.list_(pa.type_for_alias(kind), math.prod(shape))
    return pa.field(name, flat, metadata={"about": about, "shape": json.dumps(shape)})


def _schema(*fields: pa.Field) -> pa.Schema:
    facts = {"format": FORMAT, "fps": FPS, "sample_rate": SAMPLE_RATE, "joints": JOINTS}
    return pa.schema(fields, {name: json.dumps(value) for name, value in facts.items()})


_FRAME = _field("frame", pa.int32(), "frame on the clock")

FRAMES = _schema(
    _field("time_s", pa.float64(), "when the picture that this frame shows was taken"),
    _field("repeat", pa.bool_(), "shows the same picture as the frame before"),
    _field("cut", pa.bool_(), "begins a shot"),
    _array(
        "camera",
        (3,),
        "zoom, x and y: pixel × zoom + (x, y) is the point in the shot's first frame",
    ),
)
POSES = _schema(
    _FRAME,
    _array("keypoints", (N_JOINTS, 3), f"x, y and confidence; {_PIXELS}"),
    _array("colours", (2, 3), "CIELAB of trunk and legs, in 8-bit scale; NaN without a picture"),
    _field("slot", pa.int16(), "the person's place in a keypoints file, or -1"),
)
TRACKS = _schema(
    _field("box_track", pa.int32(), "boxmot's track for the same row of the poses, or -1"),
    _field("track", pa.int32(), "the track after repair, or -1 for a ghost"),
)
MOTION = _schema(
    _FRAME,
    _field("track", pa.int32(), "one person in one shot; each shot's lead has its lowest number"),
    _field("shot", pa.int32(), "shots count from 0"),
    _field("role", pa.string(), "dancer, or why the person stays out of training"),
    _array("pixels", (N_JOINTS, 2), _PIXELS),
    _array("stage", (N_JOINTS, 2), "torsos from the middle of the floor, without camera motion"),
    _array("confidence", (N_JOINTS,), "the detector's own; NaN where it saw nothing"),
    _array("observed", (N_JOINTS,), "measured, not filled in", "bool"),
)
MUSIC = _schema(
    _array(
        "features", (N_FEATURES,), "20 MFCC, 20 deltas, 12 chroma, 384 tempogram, onset strength"
    ),
    _field("level_db", pa.float32(), "RMS level after loudness normalisation"),
    _field("is_music", pa.bool_(), "neither silence nor talk"),
    _field("beat_s", pa.float64(), "the time of the beat nearest this frame; NaN in other frames"),
)
CHORUS = _schema(
    _field("score", pa.float32(), "from 0 to 1, one row a second"),
    _field("is_chorus", pa.bool_(), "the score passes the threshold"),
)
FINGERPRINT = _schema(
    _field("time_s", pa.float32(), "of a peak in the spectrogram"),
    _field("octave", pa.float32(), "its frequency: log2 of hertz"),
)
ALIGNMENT = _schema(
    _field("speed", pa.float64(), "seconds of the whole track to one second of the source"),
    _field("offset_s", pa.float64(), "the whole track's time when the source begins"),
    _field("octaves", pa.float64(), "how much higher the source sounds"),
    _field("start_s", pa.float64(), "from when the source follows the track"),
    _field("stop_s", pa.float64(), "until when"),
)
_CLIP = (
    _field("start_frame", pa.int32(), "first frame"),
    _field("n_frames", pa.int32(), "length"),
    _field("lead", pa.int32(), "track in the source's motion"),
    _field("partner", pa.int32(), "likewise, or -1 in a solo"),
    _field("weight", pa.float32(), "one over the number of clips that share its time"),
)
CLIPS = _schema(*_CLIP)
DATASET_CLIPS = _schema(
    _field("source", pa.string(), "row of the dataset's sources"),
    _field("split", pa.string(), "train, validation or test"),
    *_CLIP,
)
DATASET_SOURCES = _schema(
    _field("source", pa.string(), "path or address"),
    _field("status", pa.string(), "accepted, rejected or failed"),
    _field("reason", pa.string(), "why it is not accepted"),
    _field("title", pa.string(), "as its site gives it"),
    _field("uploader", pa.string(), "likewise"),
    _field("licence", pa.string(), "likewise"),
    _field("content", pa.string(), "digest of its file"),
    _field("song", pa.string(), "sources with one song share a split"),
    _field("genre", pa.string(), "from the source list"),
    _field("split", pa.string(), "train, validation or test"),
    _field("seconds", pa.float64(), "length"),
    _field("kept_s", pa.float64(), "time that lies in a clip"),
    _field("lost_s", pa.map_(pa.string(), pa.float64()), "all other time, by reason"),
    _field("observed", pa.float32(), "share of its dancers' joints that were measured"),
    _field("stretch", pa.float32(), "divide x by this to get the dataset's proportions"),
    _field("music_offset", pa.int32(), "the frame of its music at which its motion begins"),
    _field("artifacts", pa.map_(pa.string(), pa.string()), "each stage's file in the workspace"),
    _field("keys", pa.list_(pa.string()), "of those, and of all that they were made from"),
)
DATASET_MATCHES = _schema(
    _field("first", pa.string(), "a source's content digest"),
    _field("second", pa.string(), "another's, which has some of the same music"),
    _field("same_dance", pa.bool_(), "the first is a re-upload of all or part of the second"),
)
DANCE = _schema(
    _FRAME,
    _field("time_s", pa.float64(), "frame over fps"),
    _field("dancer", pa.int32(), "0 is the lead"),
    _field("joint", pa.string(), "name"),
    _field("x", pa.float32(), "pixels to the right"),
    _field("y", pa.float32(), "pixels down"),
    _field("confidence", pa.float32(), "from 0 to 1"),
)
LOSSES = _schema(
    _field("step", pa.int32(), "optimiser steps taken"),
    _field("seconds", pa.float32(), "since training began"),
    _field("progress", pa.float32(), "share of the budget that is spent"),
    _field("loss", pa.float32(), "on this step's batch"),
    _field("validation_loss", pa.float32(), "on one fixed batch; NaN at most steps"),
    _field("validation_fid", pa.float32(), "of the lead; NaN at most steps"),
)
SCORES = _schema(
    _field("subject", pa.string(), "whose dancing was scored"),
    _field("metric", pa.string(), "name"),
    _field("genre", pa.string(), "null for all of them"),
    _field("value", pa.float64(), "null with too little data"),
    _field("low", pa.float64(), "of the 95 % bootstrap interval"),
    _field("high", pa.float64(), "likewise"),
)
