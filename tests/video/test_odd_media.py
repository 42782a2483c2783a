"""Files as cameras, televisions and browsers save them."""

import numpy as np
import pytest

from syncdance.clock import FPS, SAMPLE_RATE
from syncdance.errors import UnusableSource
from syncdance.tasks.video.decode import read_frames, read_samples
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


def test_sound_that_changes_channels_keeps_its_time(saved):
    stereo = f"{white('64x64', seconds=2)} -itsoffset 1 {TONE} -ac 2 -c:a ac3"
    surround = f"{white('64x64')} -f lavfi -i sine=880:d=1 -ac 6 -c:a ac3 -output_ts_offset 2"
    samples = read_samples(probe(saved("show.ts", stereo, surround)))
    assert len(samples) / SAMPLE_RATE == pytest.approx(3, abs=0.1)
    before, first, second = np.array_split(samples, 3)
    assert not before[: SAMPLE_RATE * 9 // 10].any()
    assert (pitch(first), pitch(second)) == pytest.approx((440, 880), abs=2)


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
