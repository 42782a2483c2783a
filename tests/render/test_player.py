import base64
import io

import numpy as np
import pytest
import soundfile
from PIL import Image
from scipy.ndimage import binary_erosion

from syncdance.skeleton import L_HIP, NOSE, R_WRIST
from syncdance.tasks.render.dance import dance_frames
from tests.render.material import HOSTILE_TITLE, dance_of, in_rows, with_gaps


def _picture(page, selector, number=0):
    url = page.locator(selector).nth(number).evaluate("canvas => canvas.toDataURL()")
    return Image.open(io.BytesIO(base64.b64decode(url.split(",")[1])))


def _open(page, path):
    """The faults and requests that follow."""
    faults, requests = [], []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(path.as_uri())
    page.wait_for_function("() => audio.readyState > 2")
    return faults, requests


def _now(page):
    return page.evaluate("audio.currentTime")


def test_two_takes_play_side_by_side(export, page, song):
    path = export("takes.html", in_rows(7), with_gaps(in_rows(2, 1.5, 1)), title=HOSTILE_TITLE)
    faults, requests = _open(page, path)
    assert page.title() == page.text_content("h1") == HOSTILE_TITLE
    assert page.evaluate("window.hit") is None
    assert "120 BPM" in page.text_content("#facts")
    left, right = (canvas.bounding_box() for canvas in page.locator("main canvas").all())
    assert left["y"] == right["y"]
    assert left["x"] + left["width"] < right["x"]
    assert _picture(page, "main canvas", 0).tobytes() != _picture(page, "main canvas", 1).tobytes()

    timeline = np.array(_picture(page, "#timeline canvas"))
    seconds = np.linspace(0, 2, timeline.shape[1], endpoint=False)
    chorus, beats = (seconds[timeline[row, :, 3] > 128] for row in (0, 56))
    assert (chorus.min(), chorus.max()) == pytest.approx((0.5, 1.5), abs=0.01)
    assert np.unique(beats.round(1)).tolist() == [0.2, 0.7, 1.2, 1.7]

    page.click("#chorus")
    assert _now(page) == pytest.approx(0.5, abs=1e-3)
    page.keyboard.press("Shift+ArrowRight")
    page.keyboard.press("ArrowLeft")
    assert _now(page) == pytest.approx(0.7 - 1 / 30, abs=1e-3)
    page.keyboard.press("Space")
    page.wait_for_function("() => document.querySelector('#scrub').value > 24 && !audio.paused")

    # The browser's own decoding is the song, with no delay from the encoder.
    heard = page.evaluate("""async () => {
        const context = new OfflineAudioContext(2, 1, 48000);
        const sound = await context.decodeAudioData(bytes(show.mp3).buffer);
        return [...sound.getChannelData(0).subarray(48000, 49000)];
    }""")
    np.testing.assert_allclose(heard, soundfile.read(song.path)[0][48_000:49_000, 0], atol=0.03)
    assert not faults
    assert [url for url in requests if not url.startswith("blob:")] == [path.as_uri()]


def test_the_page_draws_what_is_seen_of_a_dancer_as_the_video_does(export, page):
    joints = in_rows(2, 0.2).joints
    joints[:, 0, R_WRIST] = joints[:, 0, L_HIP] = joints[:, 1, NOSE] = np.nan
    _open(page, export("take.html", dance_of(joints), song=None))
    shown = _picture(page, "main canvas").convert("RGB")
    wrong = abs(np.array(shown, int) - next(dance_frames(joints, shown.size))[..., ::-1]) > 60
    assert not binary_erosion(wrong.any(-1), np.ones((3, 3))).any()  # only outlines differ


def test_scrubbing_shows_what_the_video_would_even_without_a_song(export, page):
    dance = in_rows(7)
    faults, _ = _open(page, export("take.html", dance, song=None, fps=20, layout="portrait"))
    box = page.locator("#timeline").bounding_box()
    page.mouse.click(box["x"] + 0.65 * box["width"], box["y"] + 30)
    assert _now(page) == pytest.approx(1.3, abs=1e-3)
    shown = _picture(page, "main canvas").convert("RGB")
    wrong = [
        (abs(np.array(shown, int) - frame[..., ::-1]).max(-1) > 60).mean()
        for frame in dance_frames(dance.joints, shown.size, np.arange(60))
    ]
    assert wrong[39] < 1.05 * min(wrong) < 0.5 * np.median(wrong)

    page.click("#mirror")
    mirrored = np.array(_picture(page, "main canvas").convert("RGB"), int)
    assert abs(mirrored[:, ::-1] - np.array(shown)).mean() < 1
    page.click("#skeleton")
    assert np.median(_picture(page, "main canvas").convert("RGB")) == 0
    assert not faults
