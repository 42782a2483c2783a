import json

import av
import numpy as np
import pytest
import soundfile
from PIL import Image, ImageSequence

from syncdance.skeleton import MID_HIP, NECK
from syncdance.tasks.render.dance import dance_frames, fitted
from syncdance.tasks.render.figures import dancer_colour
from syncdance.tasks.video.probe import probe
from tests import fixtures
from tests.render.material import HOSTILE_TITLE, RATE, in_rows, pictures_in, with_gaps


def _chests(joints):
    """Whole pixels [..., 2]."""
    return joints[..., [NECK, MID_HIP], :].mean(-2).round().astype(int)


def _sound_in(path):
    with av.open(path) as container:
        return np.concatenate([frame.to_ndarray() for frame in container.decode(audio=0)], 1).T


def _packets_in(path):
    with av.open(path) as container:
        return [bytes(packet) for packet in container.demux(audio=0) if packet.size]


def _snr_db(heard, true):
    return 10 * np.log10(np.mean(true**2, 0) / np.mean((heard - true) ** 2, 0))


@pytest.mark.parametrize(
    ("layout", "canvas", "fps"), [("landscape", (1280, 720), 15), ("portrait", (720, 1280), 7.5)]
)
def test_mp4_shows_each_dancer_at_the_right_time(export, layout, canvas, fps):
    dance = in_rows(3)
    path = export("dance.mp4", dance, layout=layout, fps=fps)
    pictures = pictures_in(path)
    assert pictures.shape == (2 * fps, canvas[1], canvas[0], 3)
    with av.open(path) as container:
        assert container.streams.video[0].average_rate == fps
    drawn = np.stack(list(dance_frames(dance.joints, canvas, np.arange(0, 60, round(30 / fps)))))
    wrong = abs(pictures[:, ::4, ::4].astype(int) - drawn[:, ::4, ::4, ::-1]).max(-1) > 60
    assert wrong.mean() < 0.001


def test_mp4_has_markers_and_a_title_that_stays_text(export):
    path = export("-a: b.mp4", in_rows(1), fps=2, title=f"{HOSTILE_TITLE}\n[CHAPTER]\\")
    with av.open(path) as container:
        tags, chapters = container.metadata, container.chapters()
    assert tags["title"].strip() == f"{HOSTILE_TITLE} [CHAPTER]\\"
    markers = {"beats_s": [0.2, 0.7, 1.2, 1.7], "chorus_s": [[0.5, 1.5]]}
    assert json.loads(tags["description"]) == markers
    starts = [(one["start"] * one["time_base"], one["metadata"]["title"]) for one in chapters]
    assert starts == [(0, "Not chorus"), (0.5, "Chorus"), (1.5, "Not chorus")]


def test_mp4_keeps_both_channels_and_the_treble_in_step(export, song):
    heard = _sound_in(export("dance.mp4", in_rows(1), fps=1))
    assert abs(len(heard) - 2 * RATE) <= 1024
    middle = slice(RATE // 10, 3 * RATE // 2)
    assert (_snr_db(heard[middle], soundfile.read(song.path)[0][middle]) > 25).all()


def test_aac_is_copied(export, song, tmp_path):
    fixtures.ffmpeg("-i", song.path, tmp_path / "song.m4a")
    path = export("dance.mp4", in_rows(1), fps=1, song=probe(tmp_path / "song.m4a"))
    packets = _packets_in(path)
    assert packets == _packets_in(tmp_path / "song.m4a")[: len(packets)]
    np.testing.assert_array_equal(_sound_in(path)[:RATE], _sound_in(tmp_path / "song.m4a")[:RATE])


def test_aac_that_starts_late_stays_late(export, song, tmp_path):
    picture = ("-f", "lavfi", "-i", "color=s=16x16:d=2")
    late = tmp_path / "late.mkv"
    fixtures.ffmpeg(*picture, "-itsoffset", 0.5, "-i", song.path, "-c:a", "aac", late)
    heard = _sound_in(export("dance.mp4", in_rows(1), fps=1, song=probe(late)))
    assert np.argmax(abs(heard[:, 0]) > 0.1) / RATE == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize(("layout", "size"), [("landscape", (640, 360)), ("portrait", (360, 640))])
def test_gif_loops_in_time_and_in_colour(export, layout, size):
    dance = in_rows(3, 1)
    gif = Image.open(export("dance.gif", dance, layout=layout))
    assert (gif.size, gif.info["loop"]) == (size, 0)
    assert json.loads(gif.info["comment"]) == {"beats_s": [0.2, 0.7], "chorus_s": [[0.5, 1]]}
    assert sum(frame.info["duration"] for frame in ImageSequence.Iterator(gif)) in (990, 1000, 1010)
    gif.seek(15)
    for dancer, chest in enumerate(_chests(fitted(dance.joints, size)[15]).tolist()):
        colour = gif.convert("RGB").getpixel(tuple(chest))
        np.testing.assert_allclose(colour, dancer_colour(dancer)[::-1], atol=4)


@pytest.mark.parametrize("canvas", [(1280, 720), (720, 1280)])
@pytest.mark.parametrize("n_dancers", [1, 2, 7, 13])
def test_everyone_is_in_the_picture_and_on_the_floor(n_dancers, canvas):
    joints = in_rows(n_dancers).joints
    placed = fitted(joints, canvas)
    assert ((placed > 0) & (placed < canvas)).all()
    assert (np.ptp(placed, (0, 1, 2)) / canvas).max() > 0.6
    edge = next(dance_frames(joints, canvas))[:, 0].astype(int)
    horizon = abs(np.diff(edge, axis=0)).sum(-1).argmax()
    assert horizon < placed[..., 1].max(-1).min()


@pytest.mark.parametrize("front", [0, 1])
def test_the_nearer_dancer_hides_the_further(front):
    near = in_rows(1).joints[:, 0]
    middle = _chests(near[0])
    far = (near - middle) * 0.8 + middle
    joints = np.stack([far, near] if front else [near, far], 1)
    x, y = _chests(fitted(joints)[0, front])
    assert tuple(next(dance_frames(joints))[y, x]) == dancer_colour(front)


def test_what_is_seen_of_a_dancer_is_drawn():
    joints = with_gaps(in_rows(2)).joints
    partly, nobody = dance_frames(joints, only=np.array([12, 59]))
    x, y = _chests(fitted(joints)[12, 0])
    assert tuple(partly[y, x]) == dancer_colour(0)
    assert not (partly == dancer_colour(1)).all(-1).any()
    assert (nobody == nobody[:, :1]).all()
