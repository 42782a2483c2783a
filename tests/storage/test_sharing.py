"""What overlapping runs can count on, in a folder and on S3."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from syncdance.errors import SyncdanceError
from syncdance.storage.catalog import Catalog
from syncdance.storage.downloads import Downloads
from syncdance.storage.workspace import Workspace

COUNT = """
import sys, time
from syncdance.storage.workspace import Workspace
workspace = Workspace(sys.argv[1])
workspace.exists("count")
print(flush=True), input()
for _ in range(4):
    workspace.update("count", lambda old: (time.sleep(0.02), b"%d" % (int(old or 0) + 1))[1])
"""


@pytest.fixture(params=["workspace", "on_s3"])
def shared(request):
    return request.getfixturevalue(request.param)


def test_processes_that_update_at_once_lose_nothing(shared):
    command, pipe = [sys.executable, "-c", COUNT, shared.url], subprocess.PIPE
    processes = [subprocess.Popen(command, stdin=pipe, stdout=pipe, bufsize=0) for _ in range(3)]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        process.stdin.write(b"\n")
    assert [(process.communicate(), process.returncode)[1] for process in processes] == [0] * 3
    assert shared.read("count") == b"12"


def test_a_change_that_raises_writes_nothing(shared):
    with pytest.raises(TypeError):
        shared.update("champion", lambda old: old + b"!")
    assert not shared.exists("champion")
    shared.update("champion", lambda old: b"first")
    with pytest.raises(ValueError, match="first"):
        shared.update("champion", int)
    assert shared.read("champion") == b"first"


def test_files_are_listed_at_any_depth_with_size_and_time(shared):
    for place in ("a/one", "a/b/듀엣", "ab/other"):
        shared.write(place, place[:4].encode())
    files = shared.files_in("a")
    assert [(file.place, file.size) for file in files] == [("a/b/듀엣", 4), ("a/one", 4)]
    assert abs(files[0].modified - datetime.now(UTC)) < timedelta(minutes=30)
    assert shared.files_in("absent") == []


def test_a_download_goes_in_and_comes_back_as_a_file(shared, tmp_path):
    (tmp_path / "clip").write_text("frames")
    Downloads(shared).add("https://dances.invalid/1", tmp_path / "clip", {})
    video, _ = Downloads(shared).find("https://dances.invalid/1")
    with video.local() as path:
        assert path.read_text() == "frames"


def test_runs_side_by_side_on_s3_never_share_a_version(on_s3):
    catalog = Catalog(on_s3, "dataset")
    with ThreadPoolExecutor(4) as pool:
        entries = list(pool.map(lambda run: catalog.publish("kpop", {}, {"run": run}), range(8)))
    assert [entry.manifest()["run"] for entry in entries] == list(range(8))


def test_a_server_that_ignores_conditions_is_refused(on_s3, monkeypatch):
    from s3fs import S3FileSystem

    plain = S3FileSystem._get_s3_method_kwargs

    def unconditional(*arguments, **options):
        return {
            name: value for name, value in plain(*arguments, **options).items() if name[:2] != "If"
        }

    monkeypatch.setattr(S3FileSystem, "_get_s3_method_kwargs", unconditional)
    with pytest.raises(SyncdanceError, match="ignores If-Match"):
        on_s3.update("champion", lambda _: b"")
    assert not on_s3.exists("champion")


def test_a_missing_bucket_gets_one_line(s3_server):
    with pytest.raises(SyncdanceError, match=r"^cannot open the workspace s3://absent/a .*bucket"):
        Workspace("s3://absent/a").exists("datasets")


def test_a_missing_extra_gets_one_line(s3_server):
    script = "import sys; sys.modules['s3fs'] = None; from syncdance.cli import main; main()"
    environment = {**os.environ, "SYNCDANCE_HOME": "s3://dances/a"}
    done = subprocess.run(
        [sys.executable, "-c", script, "list"], env=environment, capture_output=True, text=True
    )
    (line,) = done.stderr.splitlines()
    assert line.endswith('install the extra: pip install ".[s3]"')
