import json

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

from syncdance.errors import SyncdanceError
from syncdance.skeleton import JOINTS
from syncdance.tasks.pose.layouts import OUR_JOINTS_IN
from syncdance.tasks.render.reading import read_dance
from syncdance.tasks.render.retiming import sampled
from tests.render.material import dance_of, in_rows, with_gaps


@pytest.mark.parametrize("fps", [30, 60, 24, 29.97, 1])
@pytest.mark.parametrize("name", ["dance.npz", "dance.PARQUET"])
def test_a_dance_comes_back_exactly(export, name, fps):
    dance = with_gaps(in_rows(13))
    np.testing.assert_array_equal(
        read_dance(export(name, dance, fps=fps)).keypoints, dance.keypoints
    )


def test_a_dance_of_minutes_comes_back_with_its_empty_stretches(export):
    joints = np.tile(in_rows(2).joints, (70, 1, 1, 1))
    joints[:1900] = np.nan
    dance = dance_of(joints)
    np.testing.assert_array_equal(read_dance(export("long.parquet", dance)).joints, joints)


def test_npz_has_the_rate_and_the_markers(export):
    dance = in_rows(2)
    arrays = np.load(export("dance.npz", dance, fps=60))
    assert (arrays["fps"], arrays["keypoints"].shape) == (60, (120, 2, 15, 3))
    np.testing.assert_array_equal(arrays["keypoints"][::2], dance.keypoints)
    halfway = (dance.joints[:-1] + dance.joints[1:]) / 2
    np.testing.assert_allclose(arrays["keypoints"][1:-1:2, ..., :2], halfway, atol=1e-3)
    np.testing.assert_allclose(arrays["beats_s"], [0.2, 0.7, 1.2, 1.7])
    assert arrays["chorus_s"].tolist() == [[0.5, 1.5]]


def test_pandas_reads_the_rows_and_the_markers(export):
    dance = in_rows(2)
    path = export("dance.parquet", dance, fps=10)
    table = pd.read_parquet(path)
    wrist = table.query("dancer == 1 and joint == 'left_wrist'")
    np.testing.assert_array_equal(wrist[["x", "y"]], dance.joints[::3, 1, 7])
    np.testing.assert_allclose(wrist.time_s, np.arange(20) / 10)
    assert wrist.frame[wrist.is_beat].tolist() == [2, 7, 12, 17]
    assert wrist.frame[wrist.is_chorus].tolist() == list(range(5, 15))
    assert json.loads(pq.read_schema(path).metadata[b"notes"])["chorus_s"] == [[0.5, 1.5]]


def test_changes_made_elsewhere_are_kept(export):
    dance = in_rows(2)
    npz, parquet = (export(name, dance, fps=60) for name in ("dance.npz", "dance.parquet"))
    arrays, table = dict(np.load(npz)), pd.read_parquet(parquet)
    arrays["keypoints"][..., 0] += 50
    np.savez(npz, **arrays)
    table.assign(x=table.x + 50).sample(frac=1, random_state=0).to_parquet(parquet)
    for path in (npz, parquet):
        np.testing.assert_allclose(
            read_dance(path).joints, np.add(dance.joints, (50, 0)), atol=1e-3
        )


def test_another_programs_keypoints_are_read(tmp_path):
    joints = in_rows(1).joints + 1000
    theirs = np.zeros((len(joints), 1, 18, 2))
    for ours, place in enumerate(OUR_JOINTS_IN[18]):
        if place >= 0 and JOINTS[ours] != "left_wrist":
            theirs[:, :, place] = joints[:, :, ours]
    np.savez(tmp_path / "theirs.npz", keypoints=theirs, fps=15)
    joints[:, :, JOINTS.index("left_wrist")] = np.nan
    np.testing.assert_allclose(read_dance(tmp_path / "theirs.npz").joints[::2], joints, atol=0.01)


def test_retiming_invents_nobody_between_the_sides_of_a_cut():
    joints = in_rows(1).joints
    joints[30:] += 400
    between = sampled(joints, np.array([29.4, 29.6]))
    np.testing.assert_array_equal(between, joints[29:31])


def _resave(path, **changes):
    arrays = {**np.load(path), **changes}
    np.savez(path, **{name: array for name, array in arrays.items() if array is not None})


def _rewrite(path, change):
    change(pd.read_parquet(path)).to_parquet(path)


@pytest.mark.parametrize(
    ("name", "spoil", "cause"),
    [
        ("a.npz", lambda path: path.unlink(), "there is no file"),
        ("a.json", lambda path: None, "give its .npz or .parquet"),
        ("a.npz", lambda path: path.write_bytes(path.read_bytes()[:900]), "damaged"),
        ("a.npz", lambda path: _resave(path, keypoints=np.array([{}])), "plain numbers"),
        ("a.npz", lambda path: _resave(path, fps=None), "no array named fps"),
        ("a.npz", lambda path: _resave(path, fps=0), "its fps is 0"),
        ("a.npz", lambda path: _resave(path, format=99), "upgrade syncdance"),
        ("a.npz", lambda path: _resave(path, keypoints=np.ones((9, 1, 4, 3))), "the shape"),
        ("a.parquet", lambda path: path.write_bytes(b""), "damaged"),
        ("a.parquet", lambda path: _rewrite(path, lambda t: t.drop(columns="y")), "named y"),
        ("a.parquet", lambda path: _rewrite(path, lambda t: t[:0]), "nobody"),
        ("a.parquet", lambda path: _rewrite(path, lambda t: t.assign(joint="toe")), "be named"),
        ("a.parquet", lambda path: _rewrite(path, lambda t: t.assign(dancer=10**9)), "the limit"),
        ("a.parquet", lambda path: _rewrite(path, lambda t: t.assign(x=np.inf)), "infinite"),
    ],
)
def test_a_bad_file_gets_one_line(export, name, spoil, cause):
    path = export(name, in_rows(1, 0.2))
    spoil(path)
    with pytest.raises(SyncdanceError, match=cause) as error:
        read_dance(path)
    assert name in str(error.value)
    assert "\n" not in str(error.value)
