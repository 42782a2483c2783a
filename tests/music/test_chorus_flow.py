"""From a user's table of spans to a detector that `chorus` uses."""

import shutil

import numpy as np
import pytest
import soundfile

from syncdance.clock import SAMPLE_RATE, runs
from syncdance.errors import SyncdanceError
from syncdance.flows.train_chorus import train_chorus
from syncdance.models.chorus.settings import ChorusSettings
from syncdance.storage.detectors import StoredDetector
from syncdance.tasks.chorus.labels import read_labels
from syncdance.tasks.commands.chorus import find_chorus
from tests.fixtures import tune


@pytest.fixture
def table(tmp_path):
    for name in ("a.wav", "b.wav", "two.wav", "two.mp3"):
        (tmp_path / name).touch()

    def write(*rows, header="song,start_s,end_s,artist"):
        (tmp_path / "labels.csv").write_text("\n".join([header, *rows]))
        return tmp_path / "labels.csv"

    return write


def record(path, *seeds):
    soundfile.write(path, np.concatenate([tune(seed)[: 10 * SAMPLE_RATE] for seed in seeds]), 15360)


def test_a_table_is_read_as_a_spreadsheet_saves_it(table):
    rows = ("b;;;", "a;1,4;5;The  Band", "A.wav;0:10;0:12,6;", "two.mp3;1;2;THE BAND")
    a, b, two = read_labels(table(*rows, header="My labels\nSong;Start s;End s;Artist"))
    assert runs(a.is_chorus(20)) == [(1, 5), (10, 13)]
    assert not b.is_chorus(20).any()
    assert a.group == two.group != b.group


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (["c,1,5"], "line 2: there is no file c"),
        (["two,1,5"], "could be two.mp3 or two.wav"),
        ([",1,5"], "line 2 has no song"),
        (["a,1,"], "needs both times"),
        (["a,one,5"], "'one' is not a time"),
        (["a,5,1"], "must end at least 1 s after"),
        (["a,1,5,X", "a,7,9,Y"], "line 3: a is by Y here, and by X above"),
        (["a,1,5", "a,,"], "says it has no chorus"),
        (["a,,"], "no span to learn from"),
        (["a,1000,5000"], "line 2: the span ends at 5000 s, but a lasts 20 s"),
    ],
)
def test_a_mistake_in_the_table_is_named(table, rows, cause):
    with pytest.raises(SyncdanceError, match=cause):
        read_labels(table(*rows))[0].is_chorus(20)


def test_a_table_needs_its_header(table):
    with pytest.raises(SyncdanceError, match="columns song, start_s, end_s"):
        read_labels(table("a,1,5", header="song,from,to"))


def test_an_unknown_detector_is_named_before_the_song_is_heard(workspace, tmp_path):
    with pytest.raises(SyncdanceError, match="no detector named mine; make one with"):
        find_chorus(workspace, tmp_path / "unread.wav", "mine")


def test_a_detector_learns_a_users_labels_and_is_used_by_name(server, workspace, table, tmp_path):
    # These labels call the passage that does not return the chorus, as no built-in detector would.
    for name, seeds in {"a": (0, 1, 0), "b": (2, 3, 2), "new": (1, 2, 1), "calm": (3,)}.items():
        record(tmp_path / f"{name}.wav", *seeds)
    labels = table("a,10,20,X", "b,10,20,Y", "calm,,,y")
    result = train_chorus(str(labels), "mine", ChorusSettings(steps=40, device="cpu"))
    assert (result["detector"], result["n_songs"], result["n_folds"]) == ("mine@1", 3, 2)
    assert result["scores"]["trained"]["auc"] > 0.9 > 0.5 > result["scores"]["sa-conv"]["auc"]
    assert result["scores"]["everything"]["f1"] == 0.5
    assert result["scores"]["everything"]["false_alarm"] == 1
    report = server.artifact("detector-mine")
    assert "Loudness alone" in report
    assert report.count("data:image/png") == 4

    found = find_chorus(workspace, tmp_path / "new.wav", "mine")
    assert found["detector"] == "mine@1"
    assert found["spans"] == [pytest.approx([10, 20], abs=2)]
    others = [find_chorus(workspace, tmp_path / "new.wav", one) for one in (None, "repetition")]
    assert found["curve"] != others[0]["curve"] != others[1]["curve"]

    entry = StoredDetector.find(workspace, "mine").entry
    workspace.write(entry.place("weights.safetensors"), b"cut short")
    with pytest.raises(SyncdanceError, match="weights of mine@1 are damaged"):
        find_chorus(workspace, tmp_path / "a.wav", "mine")


def test_one_artist_gives_a_detector_with_no_score(server, workspace, table, tmp_path):
    record(tmp_path / "a.wav", 0)
    result = train_chorus(str(table("a,2,6")), "big", ChorusSettings("paper", steps=1))
    assert result["scores"]["trained"]["auc"] is None
    assert "none to hold out" in server.artifact("detector-big")
    assert len(find_chorus(workspace, tmp_path / "a.wav", "big")["curve"]) == 10


def test_a_built_in_name_and_a_song_listed_twice_are_refused(server, table, tmp_path):
    record(tmp_path / "a.wav", 0)
    shutil.copy(tmp_path / "a.wav", tmp_path / "b.wav")
    labels = str(table("a,2,6,X", "b,2,6,Y"))
    with pytest.raises(SyncdanceError, match="sa-conv is a built-in detector"):
        train_chorus(labels, "sa-conv")
    with pytest.raises(SyncdanceError, match="a and b are the same recording"):
        train_chorus(labels, "mine")
