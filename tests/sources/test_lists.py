import os
from pathlib import Path
from unicodedata import normalize

import numpy as np
import pytest

from syncdance.errors import SyncdanceError
from syncdance.tasks.sources.expand import expand
from syncdance.tasks.sources.fetch import fetch
from syncdance.tasks.sources.settings import SourceSettings


@pytest.fixture
def found(workspace, tmp_path):
    def find(*names):
        return expand(workspace, [str(tmp_path / name) for name in names], SourceSettings())

    for name in (
        "a.mp4",
        "take 2/안무.MOV",
        "take 2/._안무.MOV",
        ".trash/b.mp4",
        "notes.txt",
        "c.npz",
        "c.mp4",
    ):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(name)
    return find


def test_a_folder_gives_its_videos_and_keypoints_once(found, tmp_path):
    (tmp_path / "take 2/loop").symlink_to(tmp_path)
    (tmp_path / "take 2/info 1.json").write_text("{}")
    assert [Path(source.address).name for source in found(".", "a.mp4")] == [
        "a.mp4",
        "c.npz",
        "안무.MOV",
    ]


def test_keypoints_take_their_music_from_the_file_of_their_name(found, workspace, tmp_path):
    np.savez(tmp_path / "c.npz", keypoints=np.ones((1, 15, 2)), fps=30)
    material = fetch(workspace, *found("c.npz"), SourceSettings())
    assert material.sound.location == str(tmp_path / "c.mp4")


@pytest.mark.parametrize(
    "text",
    [
        "source,genre,split\na.mp4,pop,test\ntake 2/안무.MOV,,validation\n",
        "\ufeffSource;Genre;Split\r\na.mp4;pop;Test\r\n;;\r\ntake 2\\안무.MOV;;val\r\n",
        'My videos\n\nsplit\tsource\tgenre\tnotes\ntest\t"a.mp4"\t pop \tgood\n'
        "validation\ttake 2/안무.MOV\n",
    ],
    ids=["clean", "Excel in Europe", "tabs under a title"],
)
def test_a_list_reads_the_same_however_it_was_saved(found, tmp_path, text):
    (tmp_path / "list.csv").write_bytes(text.encode())
    assert [(source.address, source.genre, source.split) for source in found("list.csv")] == [
        (str(tmp_path / "a.mp4"), "pop", "test"),
        (str(tmp_path / "take 2/안무.MOV"), "", "validation"),
    ]


def test_names_and_genres_are_the_same_however_they_are_spelt(found, workspace, tmp_path):
    np.savez(tmp_path / "춤.npz", keypoints=np.ones((1, 15, 2)), fps=30)
    (tmp_path / normalize("NFD", "춤.wav")).touch()
    rows = "source,genre\n춤.npz,Café\na.mp4,CAFÉ\n"
    (tmp_path / "list.csv").write_text(normalize("NFD", rows))
    first, second = found("list.csv")
    assert (first.genre, second.genre) == ("Café", "Café")
    assert fetch(workspace, first, SourceSettings()).sound


def test_cookies_that_are_given_as_a_list_stay_secret(found, tmp_path):
    (tmp_path / "cookies.txt").write_text("127.0.0.1\tFALSE\t/\tFALSE\t0\tsession\thunter2\n")
    with pytest.raises(SyncdanceError, match="holds cookies") as refusal:
        found("cookies.txt")
    assert "hunter2" not in str(refusal.value)


def test_a_missing_file_in_a_text_list_fails_alone(found, workspace, tmp_path):
    (tmp_path / "list.txt").write_text('# favourites\n\n"a.mp4"\ngone.mp4\n')
    there, gone = (fetch(workspace, source, SourceSettings()) for source in found("list.txt"))
    assert there.kind == "video"
    assert (gone.status, "no such file" in gone.reason) == ("failed", True)


def test_what_cannot_be_a_source_fails_alone(found, workspace, tmp_path):
    (tmp_path / "odd").mkdir()
    (tmp_path / "odd/loop.mp4").symlink_to("loop.mp4")
    (tmp_path / "odd" / os.fsdecode(b"caf\xe9.mp4")).touch()
    (tmp_path / "list.txt").write_text(f"odd\n~dance.mp4\n{'long' * 99}\n")
    misnamed, *others = found("list.txt")
    assert misnamed.source.address.endswith("caf\\xe9.mp4")
    assert [fetch(workspace, one, SourceSettings()).status for one in others] == ["failed"] * 3


def test_a_list_labels_sources_that_a_folder_named_first(found, tmp_path):
    (tmp_path / "list.csv").write_text("source,split\na.mp4,test\n")
    assert [source.split for source in found(".", "list.csv")] == ["test", "", ""]
    (tmp_path / "other.csv").write_text("source,split\na.mp4,train\n")
    with pytest.raises(SyncdanceError, match="with the split test, and with train"):
        found("list.csv", "other.csv")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"video,genre\na.mp4,pop\n", "no column named source"),
        (b"source,split\na.mp4,holdout\n", "line 2: 'holdout' is not train"),
        (
            b"source,song,split\na.mp4,Hit,train\nc.npz,hit,test\n",
            "line 3 puts hit in a second split",
        ),
        (b"source,song\na.mp4,Hello, world\n", "more cells than the header"),
        (b'source,song\na.mp4,"Hello\nc.npz,Bye', "a quote that is never closed"),
        (b"source\nftp://me:secret@127.0.0.1/a.mp4\n", "holds a user name or password"),
        (b"source\nlist.csv\n", "includes itself"),
        (b"source\nhttp://me:secret@127.0.0.1/a.mp4\n", "holds a user name or password"),
        ("source\na.mp4\n".encode("utf-16"), "save it as UTF-8"),
    ],
)
def test_an_unclear_list_is_refused_with_its_cause(found, tmp_path, content, message):
    (tmp_path / "list.csv").write_bytes(content)
    with pytest.raises(SyncdanceError, match=message):
        found("list.csv")
