"""Files as cameras, televisions and browsers save them."""

import numpy as np
import pytest

from syncdance.clock import FPS, SAMPLE_RATE
from syncdance.errors import UnusableSource
from syncdance.tasks.video.decode import read_frames, read_samples
from syncdance.tasks.video.encode import as_mp3, write_video
from syncdance.tasks.video.probe import probe
from tests.fixtures import ffmpeg

TONE = "-f lavfi -i sine=440:d=1"


def white(size, rate=5, seconds=1):
    return f"-f lavfi -i color=white:s={size}:r={rate}:d={seconds}"


@pytest.fixture
def saved(tmp_path):
    def save(name, *parts):
        """One file of the `parts`, each made by these arguments, end to end."""
        content = b""
        for arguments in parts:
            ffmpeg(*arguments.split(), tmp_path / name)
            content += (tmp_path / name).read_bytes()
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return save


def pitch(samples):
    return abs(np.fft.rfft(samples)).argmax() * SAMPLE_RATE / len(samples)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("10-bit.MOV", "-c:v libx265 -pix_fmt yuv420p10le -ac 6"),
        ("av1.mkv", "-c:v libaom-av1 -cpu-used 8"),
        ("odd.webm", "-vf scale=97:65,setsar=1"),
        ("misnamed.mp3", "-f mp4"),
        ("dubbed.mkv", "-f lavfi -i sine=880:d=1 -map 0 -map 2 -map 1 -disposition:2 default"),
    ],
)
def test_any_codec_gives_the_picture_and_the_main_sound(saved, name, options):
    media = probe(saved(name, f"{white('96x64')} {TONE} {options}"))
    frames = np.stack(list(read_frames(media)))
    assert (frames.shape, frames.min() > 245) == ((FPS, 64, 96, 3), True)
    assert pitch(read_samples(media)) == pytest.approx(440, abs=2)


def test_a_picture_that_changes_shape_is_not_stretched(saved):
    later = "-c:v libx264 -bf 0 -output_ts_offset 1"
    path = saved("call.ts", f"{white('128x64')} -c:v libx264 -bf 0", f"{white('48x96')} {later}")
    frames = list(read_frames(probe(path)))
    assert [(frame[32, :, 0] > 128).sum() for frame in frames] == [128] * FPS + [32] * FPS


@pytest.mark.parametrize(
    ("codec", "change", "delay_s"), [("ac3", "-ac 6", 1), ("aac", "-ac 1 -ar 32000", 0)]
)
def test_sound_that_changes_format_keeps_its_time_read_or_exported(
    saved, tmp_path, codec, change, delay_s
):
    first = f"{white('64x64', 25, 2)} -itsoffset {delay_s} {TONE} -ac 2 -c:a {codec}"
    second = f"{white('64x64', 25)} -f lavfi -i sine=880:d=1 {change} -c:a {codec}"
    show = probe(saved("show.ts", first, f"{second} -output_ts_offset 3"))
    write_video(read_frames(show), tmp_path / "out.mp4", show)
    (tmp_path / "out.mp3").write_bytes(as_mp3(show, 4))
    for path in (show.path, tmp_path / "out.mp4", tmp_path / "out.mp3"):
        samples = read_samples(probe(path))
        assert len(samples) / SAMPLE_RATE == pytest.approx(4, abs=0.1)
        seconds = [samples[at * SAMPLE_RATE + 1536 :][: SAMPLE_RATE * 4 // 5] for at in range(4)]
        heard = [pitch(second) if abs(second).max() > 0.01 else 0 for second in seconds]
        assert heard == pytest.approx([0, 440, 0, 880] if delay_s else [440, 0, 0, 880], abs=20)


@pytest.mark.parametrize("name", ["joined.ts", "joined.vob", "joined.mkv"])
def test_timestamps_that_start_again_are_refused_with_a_remedy(saved, tmp_path, name):
    part = f"{white('64x64', 25, 2)} -f lavfi -i sine=440:d=2:r=48000"
    media = probe(saved(name, part, part))
    for read in (read_samples, lambda media: next(read_frames(media))):
        with pytest.raises(UnusableSource, match="start again after 2 s"):
            read(media)
    if name != "joined.mkv":
        ffmpeg("-i", media.path, whole := tmp_path / "whole.mp4")
        assert len(list(read_frames(probe(whole)))) == pytest.approx(4 * FPS, abs=3)
        assert len(read_samples(probe(whole))) / SAMPLE_RATE == pytest.approx(4, abs=0.1)


@pytest.mark.parametrize(
    ("arguments", "limit"),
    [
        (white("64x64", 0.001, 16_000), "longer than 4 hours"),
        (white("64x64", 0.001, 16_000) + " -live 1", "longer than 4 hours"),
        (white("8200x16", 1), "over 8,192 pixels a side"),
    ],
    ids=["long", "long, and states no length", "wide"],
)
def test_a_video_past_a_limit_is_refused_before_it_is_decoded(saved, arguments, limit):
    with pytest.raises(UnusableSource, match=limit):
        probe(saved("vast.mkv", arguments))
