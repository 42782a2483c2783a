import json
from dataclasses import replace

import numpy as np
import pytest

from syncdance.errors import SyncdanceError
from syncdance.storage.studies import Condition, Preference, Rating, StudyKey
from syncdance.tasks.study.tally import score, tally
from tests.study.material import sheet

OTHER = "b" * 12


@pytest.fixture
def key(workspace):
    views = ("individual", "group") * 2
    key = StudyKey(
        "a" * 12,
        "dance@1",
        0,
        [Condition("duet@1 GDG", "duet@1", "GDG")],
        {f"step{n}": Rating("duet@1 GDG", view, "song", 0) for n, view in enumerate(views)},
        {"choice": Preference("duet@1", "plain@1", {"x": "duet@1", "y": "plain@1"}, "song", 0, 10)},
    )
    key.publish(workspace)
    return key


@pytest.fixture
def save(tmp_path):
    def save(name, content, encoding="utf-8"):
        (file := tmp_path / name).parent.mkdir(exist_ok=True)
        file.write_text(content if isinstance(content, str) else json.dumps(content), encoding)
        return file

    return save


def test_known_means_and_the_papers_share(workspace, key, save, tmp_path):
    for viewer in range(25):
        answers = sheet(key, viewer, viewer % 5 + 1, chosen=viewer >= 18)
        answers["answers"]["step1"]["naturalness"] = 5
        save(f"mail/{viewer}.JSON", answers, ("utf-8", "utf-8-sig", "utf-16")[viewer % 3])
    save("._0.json", "what macOS leaves beside a file")
    result = tally(workspace, [tmp_path, tmp_path / "mail" / "0.JSON"])
    assert (result["viewers"], result["skipped"]) == (25, [])
    scores = result["conditions"][0]["scores"]
    assert scores["naturalness"]["value"] == 4
    # Student's interval for 25 viewers. For their 50 answers it would be 3 ± 0.41.
    assert scores["harmony"] == pytest.approx({"value": 3, "low": 2.4, "high": 3.6}, abs=0.05)
    (preference,) = result["preferences"]
    assert (preference["with"], preference["share"]["value"]) == ("duet@1", 0.72)
    assert 0.5 < preference["share"]["low"] < 0.6


def test_intervals_hold_the_truth_even_for_few_viewers():
    scores = [score(means) for means in np.random.default_rng(0).normal(size=(400, 8, 1))]
    assert 0.91 < np.mean([one["low"] < 0 < one["high"] for one in scores]) < 0.98


def test_a_viewer_counts_once_with_their_last_file(workspace, key, save, tmp_path):
    for viewer in range(4):
        save(f"{viewer}.json", sheet(key, viewer))
    save("0 (1).json", sheet(key, 0))
    result = tally(workspace, [tmp_path])
    assert result["viewers"] == 4
    assert set(result["conditions"][0]["scores"].values()) == {None}
    assert result["preferences"][0]["share"] is None

    save("4.txt", f"Here you are:\n```json\n{json.dumps(sheet(key, 4))}\n```\nZoë", "cp1252")
    save("3 again.json", sheet(key, 3, score=5, saved="2025-01-01T10:05:00Z"))
    assert tally(workspace, [tmp_path])["conditions"][0]["scores"]["harmony"]["value"] == 3.4


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("}}}", "", "not an answer file"),
        ('"format": 1', '"format": ' + "[" * 5000, "not an answer file"),
        ('"viewer"', '"name"', "not an answer file"),
        ("2025-01-01", "yesterday", "not an answer file"),
        ("a" * 12, "../../models", "not an answer file"),
        ('"harmony": 3', '"harmony": 3, "harmony": 5', "not an answer file"),
        ('"format": 1', '"format": 2', "upgrade syncdance"),
        ("a" * 12, OTHER, f"another study, {OTHER}"),
        ('"step3"', '"step4"', "a step that the study lacks"),
        ('"harmony": 3, ', "", "step step1 has no answer to harmony"),
        ('"harmony": 3', '"harmony": 6', "6 is no answer to harmony"),
        ('"harmony": 3', '"harmony": true', "True is no answer"),
        ('"x"', '"z"', "'z' is no answer to more_consistent"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_file_gets_one_line(workspace, key, save, old, new, reason):
    bad = save("bad.json", json.dumps(sheet(key, 1)).replace(old, new))
    result = tally(workspace, [bad, save("good.json", sheet(key, 0))])
    (skipped,) = result["skipped"]
    assert (result["viewers"], skipped["file"]) == (1, str(bad))
    assert reason in skipped["reason"]


def test_of_two_studies_the_larger_or_the_named_one_is_tallied(workspace, key, save, tmp_path):
    (other := replace(key, id=OTHER)).publish(workspace)
    save("0.json", sheet(key, 0))
    save("1.json", sheet(other, 1))
    with pytest.raises(SyncdanceError, match="choose one with --study"):
        tally(workspace, [tmp_path])
    save("2.json", sheet(other, 2))
    assert tally(workspace, [tmp_path])["study"] == OTHER
    assert tally(workspace, [tmp_path], key.id)["viewers"] == 1


def test_with_nothing_to_count_the_cause_is_named(workspace, key, save, tmp_path):
    def refused(given, message):
        with pytest.raises(SyncdanceError, match=message):
            tally(workspace, [given])

    refused(tmp_path, "found no answer files")
    refused(tmp_path / "absent", "there is no file or folder")
    refused(save("empty.json", ""), "cannot count .*empty.json: it is not an answer file")
    refused(save("far.json", sheet(replace(key, id=OTHER), 0)), "set SYNCDANCE_HOME")
    workspace.write(f"studies/{key.id}.json", b"{")
    refused(save("good.json", sheet(key, 0)), "the key .* is damaged")
