from unicodedata import normalize

import pytest

from syncdance.errors import SyncdanceError
from syncdance.tasks.dataset.corrections import Correction, read_corrections
from tests.mishaps.runs import build, take


@pytest.fixture
def table(tmp_path):
    def write(rows):
        (tmp_path / "fixes.csv").write_text(f"source,action,track,other,start,end\n{rows}\n")
        return tmp_path / "fixes.csv"

    return write


def test_excluded_time_is_counted_as_excluded(workspace, tmp_path, table):
    for seed, name in enumerate(("gone", "solo", "stopped")):
        take(tmp_path / f"{name}.npz", seed, n_dancers=1)
    fixes = table("gone.npz,exclude\nsolo.npz,exclude,0,,3.5\nstopped.npz,exclude,0")
    dataset = build(workspace, tmp_path, corrections=str(fixes))
    assert [row["lost_s"] for row in dataset.rows("sources")] == [
        {"the corrections exclude it": 4},
        {"excluded": 0.5},
        {"excluded": 4},
    ]
    assert dataset.manifest["minutes_in"] == pytest.approx(12 / 60)


@pytest.mark.parametrize("track", ["", 0])
def test_minutes_that_a_spreadsheet_took_for_hours_are_noticed(workspace, tmp_path, table, track):
    fixes = table(f"a.npz,exclude,{track},,00:01:00,00:02:00")
    with pytest.raises(SyncdanceError, match=r"start after its end: at 60 s of 4\.0 s"):
        build(workspace, take(tmp_path / "a.npz"), corrections=str(fixes))


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("a.mp4,exclude,,3", "only a swap takes an other"),
        ("a.mp4,swap,1,1", "a swap needs two tracks"),
        ('a.mp4,exclude,,,"1,200"', r"could be 1\.200 or 1200 seconds"),
    ],
)
def test_an_ambiguous_correction_is_refused(table, row, cause):
    with pytest.raises(SyncdanceError, match=f"line 2: .*{cause}"):
        read_corrections(table(row), ["/videos/a.mp4"])


def test_a_source_is_found_as_windows_and_macos_spell_it(table):
    address = normalize("NFD", "/videos/May/안무.mp4")
    assert read_corrections(table("May\\안무.mp4,lead,1"), [address]) == {
        address: [Correction("lead", 1)]
    }
