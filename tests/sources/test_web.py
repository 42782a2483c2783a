"""The real yt-dlp against a local site."""

import pytest
import yt_dlp

from syncdance.errors import SyncdanceError
from syncdance.tasks.sources import ytdlp
from syncdance.tasks.sources.estimate import estimate
from syncdance.tasks.sources.expand import expand
from syncdance.tasks.sources.fetch import fetch
from syncdance.tasks.sources.listing import query_for
from syncdance.tasks.sources.settings import SourceSettings
from syncdance.tasks.sources.source import Material, Source
from syncdance.tasks.video.probe import probe
from tests.fixtures import ffmpeg


@pytest.fixture
def get(workspace, site, duet_video):
    for name in ("a.mp4", "b.mp4", "other/a.mp4"):
        site.files[name] = duet_video.path.read_bytes() + name.encode()

    def get(address, **options):
        settings = SourceSettings(**options)
        found = expand(workspace, [address], settings)
        return [
            fetch(workspace, one, settings) if isinstance(one, Source) else one for one in found
        ]

    return get


def content(material):
    with material.footage.local() as path:
        return path.read_bytes()


def test_a_video_is_downloaded_once(get, site):
    (first,) = get(site.url("a.mp4"))
    assert content(first) == site.files["a.mp4"]
    site.hits.clear()
    assert get(site.url("a.mp4")) == [first]
    assert not site.hits


def test_a_feed_grows_and_loses_nothing(get, site):
    (first,) = get(site.feed({"a.mp4": "../../Hit <b>%(id)s</b>"}))
    assert first.source.title == "../../Hit <b>%(id)s</b>"
    del site.files["a.mp4"]
    site.hits.clear()
    new, kept = get(site.feed({"other/a.mp4": "Same name, other video"}))
    assert (kept, content(new)) == (first, site.files["other/a.mp4"])
    assert "a.mp4" not in site.hits

    del site.files["feed.rss"]
    gone, *videos = get(site.url("feed.rss"))
    assert (gone.status, videos) == ("failed", [new, kept])


def test_a_page_gives_each_of_its_videos(get, site):
    site.files["page.html"] = (
        b'<title>Practice</title><video src="a.mp4"></video><video src="b.mp4"></video>'
    )
    assert [content(video) for video in get(site.url("page.html"))] == [
        site.files["a.mp4"],
        site.files["b.mp4"],
    ]


@pytest.mark.parametrize(
    "faults", [[429, 503], [None, None, 429], [None, None, "cut"], [None, None, "stall"]]
)
def test_passing_faults_are_outlasted(get, site, faults):
    site.faults["a.mp4"] = list(faults)
    (video,) = get(site.url("a.mp4"), timeout_s=0.5)
    assert content(video) == site.files["a.mp4"]
    assert not site.faults["a.mp4"]


@pytest.mark.parametrize(("fault", "n_requests"), [(404, 1), (429, 4), ("cut", 5)])
def test_a_lasting_fault_fails_one_video_until_the_next_build(get, site, fault, n_requests):
    site.faults["a.mp4"] = [fault] * 20
    feed = site.feed({"a.mp4": "A", "b.mp4": "B"})
    failed, fine = get(feed)
    assert (failed.status, site.hits["a.mp4"], type(fine)) == ("failed", n_requests, Material)
    site.faults.clear()
    assert content(get(feed)[0]) == site.files["a.mp4"]


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"title": "cover"}, "does not match"),
        ({"exclude_title": "REACTION|review"}, "excluded"),
        ({"max_minutes": 0.1}, "longer than the limit"),
        ({"max_megabytes": 0.01}, "larger than the limit"),
    ],
)
def test_filters_and_limits_reject(get, site, workspace, options, reason):
    (video,) = get(site.feed({"a.mp4": "My reaction"}), **options)
    assert (video.status, reason in video.reason) == ("rejected", True)
    assert not workspace.names_in("downloads/videos")


def test_a_limit_takes_the_first_entries(get, site):
    assert [one.source.title for one in get(site.feed({"a.mp4": "A", "b.mp4": "B"}), limit=1)] == [
        "A"
    ]


def test_a_recorded_stream_is_taken_and_a_live_one_refused(get, site, duet_video, tmp_path):
    ffmpeg("-i", duet_video.path, "-c", "copy", "-hls_list_size", 0, tmp_path / "show.m3u8")
    site.files |= {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    site.files["live.m3u8"] = (
        site.files["show.m3u8"]
        .replace(b"#EXT-X-ENDLIST", b"")
        .replace(b"SEQUENCE:0", b"SEQUENCE:9")
    )
    with get(site.url("show.m3u8"))[0].footage.local() as path:
        assert probe(path).duration_s == pytest.approx(8, abs=0.2)
    assert get(site.url("live.m3u8"))[0].reason == "it is a live stream"


def test_a_feed_cannot_name_a_local_file(get, site, duet_video, workspace):
    (entry,) = get(site.feed({duet_video.path.as_uri(): "Private"}))
    assert entry.status in ("rejected", "failed")
    assert not workspace.names_in("downloads/videos")


@pytest.mark.parametrize("is_script", [False, True])
def test_picture_and_sound_are_joined_unless_one_is_a_script(
    get, site, duet_video, tmp_path, is_script
):
    ffmpeg("-i", duet_video.path, "-vn", "-c", "copy", tmp_path / "sound.mp4")
    site.files["sound.mp4"] = (tmp_path / "sound.mp4").read_bytes()
    if is_script:
        # It names the other download, which lies beside it and has sound too.
        site.files["sound.mp4"] = b"ffconcat version 1.0\nfile video.fa.mp4\n"
    streams = "".join(
        f'<AdaptationSet mimeType="{kind}/mp4"><Representation id="{name}" codecs="{codec}">'
        f"<BaseURL>{site.url(name)}.mp4</BaseURL></Representation></AdaptationSet>"
        for kind, name, codec in (("video", "a", "avc1.4d401f"), ("audio", "sound", "mp4a.40.2"))
    )
    namespace = "urn:mpeg:dash:schema:mpd:2011"
    site.files["show.mpd"] = f'<MPD xmlns="{namespace}"><Period>{streams}</Period></MPD>'.encode()
    (video,) = get(site.url("show.mpd"))
    assert isinstance(video, Material) != is_script


def test_half_an_emoji_in_a_title_can_be_stored():
    assert ytdlp.facts_of({"title": "Dance \ud83d"}) == {"title": "Dance ?"}


def test_cookies_are_sent_and_their_file_left_alone(get, site, tmp_path):
    jar, line = tmp_path / "cookies.txt", "127.0.0.1\tFALSE\t/\tFALSE\t0\tsession\tsecret\r\n"
    jar.write_bytes(line.encode())
    get(site.url("a.mp4"), cookies=str(jar))
    assert set(site.cookies) == {"session=secret"}
    assert jar.read_bytes() == line.encode()

    jar.write_text("session=secret")
    with pytest.raises(SyncdanceError, match="Netscape") as refusal:
        get(site.url("b.mp4"), cookies=str(jar))
    assert "secret" not in str(refusal.value)


def test_visits_to_one_site_are_spaced(get, site, monkeypatch):
    waits = []
    monkeypatch.setattr(ytdlp, "_OWN_MACHINE", ())
    monkeypatch.setattr(ytdlp, "_next_visit", ytdlp.defaultdict(float))
    monkeypatch.setattr(ytdlp.time, "sleep", waits.append)
    get(site.feed({"a.mp4": "A", "b.mp4": "B"}), pause_s=100)
    assert [90 < wait <= 200 for wait in waits] == [False, True, True]


def test_a_dry_run_sizes_a_feed_and_downloads_nothing(site, workspace):
    feed = site.feed({"a.mp4": "Dance cover", "b.mp4": "Dance practice", "c.mp4": "Vlog"})
    plan = estimate(workspace, [feed], SourceSettings(title="dance"))
    assert [row["status"] for row in plan["sources"]] == ["to download", "to download", "rejected"]
    assert plan["hours"] == pytest.approx(16 / 3600)
    assert plan["download_mb"] > 0
    assert set(site.hits) == {"feed.rss"}


@pytest.mark.parametrize(
    ("address", "extractor"),
    [
        ("search:K-pop dance", "YoutubeSearch"),
        ("https://www.youtube.com/playlist?list=PL0123456789abcdef", "YoutubeTab"),
        ("https://www.youtube.com/@studio", "YoutubeTab"),
        ("https://www.tiktok.com/@studio/video/1234567890", "TikTok"),
        ("https://www.tiktok.com/@studio", "TikTokUser"),
    ],
)
def test_each_kind_of_address_reaches_its_extractor(address, extractor):
    """By pattern alone: nothing is sent."""
    query = query_for(address, limit=5)
    chosen = next(one for one in yt_dlp.extractor.gen_extractor_classes() if one.suitable(query))
    assert chosen.ie_key() == extractor
