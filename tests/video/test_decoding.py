import os
from fractions import Fraction

import numpy as np
import pytest

from syncdance.clock import FPS, SAMPLE_RATE
from syncdance.errors import UnusableSource
from syncdance.tasks.video.decode import read_frames, read_samples
from syncdance.tasks.video.probe import probe
from tests.fixtures import ffmpeg

MINUTES, EVERY_S = 10, 37
FAST = {
    "webm": ["-c:v", "libvpx", "-deadline", "realtime", "-c:a", "libopus", "-frame_duration", "60"],
    "mov": ["-preset", "ultrafast", "-c:a", "pcm_s16le"],
    "mkv": ["-preset", "ultrafast", "-c:a", "flac"],
    "mp4": ["-preset", "ultrafast", "-bf", "2", "-aac_coder", "fast"],
    "ts": ["-preset", "ultrafast", "-bf", "2", "-aac_coder", "fast"],
}  # fmt: skip
DROPPED = "select='not(between(mod(t,37),20,21))*(lt(mod(t,10),5)+mod(n,2))'"


def flashes_and_beeps(path, rate, video="null", picture_delay=0, sound_delay=0):
    """A flash and a beep together, 5 s into every 37, though either stream may begin late."""
    now = f"between(mod(t+{picture_delay},{EVERY_S}),5,5.5)"
    picture = f"color=black:32x16:r={rate}:d={60 * MINUTES},negate=enable='{now}',{video}"
    now = f"between(mod(t+{sound_delay},{EVERY_S}),5,5.5)"
    sound = f"aevalsrc='sin(2*PI*500*t)*{now}':s=8000:d={60 * MINUTES}"
    ffmpeg(
        "-itsoffset", picture_delay, "-f", "lavfi", "-i", picture,
        "-itsoffset", sound_delay, "-f", "lavfi", "-i", sound,
        "-fps_mode", "vfr", *FAST[path.suffix[1:]], path,
    )  # fmt: skip
    return path


def onsets(on):
    starts = np.flatnonzero(on)
    return starts[np.diff(starts, prepend=-len(on)) > len(on) / 100]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("film.mp4", {"rate": "24000/1001"}),
        ("pal.mov", {"rate": 25, "video": "setsar=2"}),
        ("ntsc.mkv", {"rate": "30000/1001", "sound_delay": 1.3}),
        ("smooth.webm", {"rate": 60}),
        ("variable.mp4", {"rate": 60, "video": DROPPED}),
        ("late_sound.mp4", {"rate": 25, "sound_delay": 0.7}),
        ("late_picture.mov", {"rate": 30, "picture_delay": 2}),
        ("late_sound.webm", {"rate": "24000/1001", "sound_delay": 0.7, "video": DROPPED}),
        ("camcorder.ts", {"rate": 25, "sound_delay": 0.9}),
        ("turned.mp4", {"rate": "30000/1001"}),
    ],
)
def test_picture_and_sound_stay_within_a_frame_for_ten_minutes(tmp_path, name, options):
    path = flashes_and_beeps(tmp_path / name, **options)
    if name.startswith("turned"):
        ffmpeg("-display_rotation", 90, "-i", path, "-c", "copy", path := tmp_path / "upright.mp4")
    media = probe(path)
    flashes = onsets(np.array([frame[0, 0, 0] > 128 for frame in read_frames(media)]))
    beeps = onsets(abs(read_samples(media)) > 0.3) / SAMPLE_RATE * FPS
    assert len(flashes) == len(beeps) == 17
    # A slower video cannot show the flash until its own next picture.
    pictures_s = np.arange(60 * 60 * MINUTES) / float(Fraction(options["rate"]))
    if options.get("video") == DROPPED:
        pictures_s = pictures_s[(pictures_s % 10 < 5) | (np.arange(len(pictures_s)) % 2 == 1)]
    due_s = 5 + EVERY_S * np.arange(17) - options.get("picture_delay", 0)
    wait = (pictures_s[np.searchsorted(pictures_s, due_s - 1e-6)] - due_s) * FPS
    assert abs(flashes - beeps - wait).max() <= 1


def test_frames_are_as_displayed(tmp_path):
    marked = "color=black:64x48:d=1,drawbox=0:0:16:16:white:fill,setsar=3/2"
    ffmpeg("-f", "lavfi", "-i", marked, wide := tmp_path / "wide.mp4")
    ffmpeg("-display_rotation", 90, "-i", wide, "-c", "copy", turned := tmp_path / "turned.mp4")
    assert next(read_frames(probe(wide))).shape == (48, 96, 3)
    frame = next(read_frames(probe(turned)))
    assert frame.shape == (96, 48, 3)
    assert (
        frame[-20:, :12].min() > 200
    )  # a quarter turn anticlockwise takes top left to bottom left


@pytest.mark.parametrize(
    ("size", "shape"), [("3840x2160", (720, 1280)), ("1080x1920", (1280, 720))]
)
def test_frames_are_capped_at_720p(tmp_path, size, shape):
    ffmpeg(
        "-f",
        "lavfi",
        "-i",
        f"color=red:{size}:d=0.1",
        "-preset",
        "ultrafast",
        path := tmp_path / "big.mp4",
    )
    assert next(read_frames(probe(path))).shape[:2] == shape


def test_chosen_frames_are_those_of_the_whole(duet_video):
    media = probe(duet_video.path)
    whole = [frame for number, frame in enumerate(read_frames(media)) if number in (7, 150)]
    np.testing.assert_array_equal(list(read_frames(media, only=[7, 150])), whole)


@pytest.mark.parametrize("name", ["-dash.mp4", "pipe:1.MP4", "안무 💃 'take' %03d.mp4"])
def test_a_name_is_only_a_name(duet_video, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).write_bytes(duet_video.path.read_bytes())
    assert len(read_samples(probe((tmp_path / name).relative_to(tmp_path)))) >= 8 * SAMPLE_RATE


def test_a_playlist_in_disguise_cannot_read_other_files(duet_video, tmp_path):
    (tmp_path / "private.mp4").write_bytes(duet_video.path.read_bytes())
    (trap := tmp_path / "dance.mp4").write_text("ffconcat version 1.0\nfile private.mp4\n")
    with pytest.raises(UnusableSource, match="not a video"):
        probe(trap)


def test_cover_art_is_not_video(tmp_path):
    ffmpeg(
        "-f", "lavfi", "-i", "sine=d=1", "-f", "lavfi", "-i", "color=red:32x32:d=0.04",
        "-c:v", "png", "-disposition:v", "attached_pic", "-map", 0, "-map", 1,
        song := tmp_path / "song.m4a",
    )  # fmt: skip
    assert probe(song).picture is None


def test_a_tag_in_an_old_encoding_does_no_harm(tmp_path):
    title = os.fsdecode(b"title=caf\xe9")
    ffmpeg("-f", "lavfi", "-i", "sine=d=1", "-metadata", title, song := tmp_path / "song.wav")
    assert probe(song).duration_s == pytest.approx(1)
