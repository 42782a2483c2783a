"""Whatever stops a run, the next one ends as if nothing had."""

import multiprocessing
import os
import random
import shutil
import signal
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from syncdance.storage.atomic import atomic_path, scratch_in
from syncdance.storage.workspace import Workspace
from tests.mishaps import runs

forks = multiprocessing.get_context("forkserver")
forks.set_forkserver_preload(["tests.mishaps.warm"])


def started(work, *arguments):
    process = forks.Process(target=work, args=arguments, daemon=True)
    process.start()
    return process


def ended(process):
    process.join(180)
    return process.exitcode


def strays_of(leader):
    """What is left of its session after a while."""
    strays = []
    for process in psutil.process_iter():
        with suppress(OSError, psutil.Error):
            if os.getsid(process.pid) == leader.pid and process.status() != psutil.STATUS_ZOMBIE:
                strays.append(process)
    alive = psutil.wait_procs(strays, timeout=5)[1]
    return [process for process in alive if process.status() != psutil.STATUS_ZOMBIE]


def finished_work(workspace):
    # Frames are the first half of a stage, whose poses finish it.
    files = Path(workspace.url).glob("artifacts/*/[!.]*")
    return {file: file.stat().st_ino for file in files if file.parent.name != "frames"}


def kill_until_done(moments, work, workspace, *arguments):
    """Returns how often it was killed."""
    for n_kills, moment in enumerate(moments):
        before = finished_work(workspace)
        process = started(runs.killed_at, moment, work, workspace, *arguments)
        assert ended(process) in (0, -signal.SIGKILL)
        assert not strays_of(process)
        assert before.items() <= finished_work(workspace).items()
        if not process.exitcode:
            return n_kills
    pytest.fail("it makes no progress between kills")


@pytest.fixture(scope="module")
def expected(takes, tmp_path_factory):
    """A workspace that is built, and the contents of one that is trained too."""
    built, trained = (Workspace(str(tmp_path_factory.mktemp("calm"))) for _ in range(2))
    assert ended(started(runs.build, built, takes)) == 0
    shutil.copytree(built.url, trained.url, dirs_exist_ok=True)
    assert ended(started(runs.train, trained)) == 0
    return built, runs.contents(trained)


@pytest.mark.parametrize("seed", [0, 1])
def test_a_build_that_is_killed_again_and_again_ends_the_same(expected, workspace, takes, seed):
    given = runs.contents(Workspace(str(takes.parent)))
    moments = random.Random(seed).choices(range(2, 16), k=80)
    assert kill_until_done(moments, runs.build, workspace, takes) >= 5
    assert runs.contents(workspace) == runs.contents(expected[0])
    assert runs.contents(Workspace(str(takes.parent))) == given


def test_a_training_that_is_killed_again_and_again_ends_the_same(expected, workspace):
    shutil.copytree(expected[0].url, workspace.url, dirs_exist_ok=True)
    # A checkpoint takes two moments and a model eight, so only the last run can finish.
    moments = [*random.Random(0).sample(range(2, 6), 4), 6, 8, 99]
    assert kill_until_done(moments, runs.train, workspace) == 6
    assert runs.contents(workspace) == expected[1]


def test_a_full_disk_gets_one_line_and_costs_no_finished_work(expected, workspace, takes):
    heard, said = forks.Pipe(duplex=False)
    for n_bytes, work, *arguments in (
        (10, runs.build, takes),
        (150_000, runs.build, takes),
        (1_000_000, runs.train),
    ):
        if work is runs.train:
            assert ended(started(runs.build, workspace, takes)) == 0
        assert ended(started(runs.with_room_for, n_bytes, said, work, workspace, *arguments)) == 0
        assert heard.poll()
        assert heard.recv().startswith(f"cannot write {workspace.url}/")
        assert runs.contents(workspace).items() <= expected[1].items()
    assert runs.contents(workspace) == runs.contents(expected[0])


def test_two_builds_at_once_share_the_work_and_the_version(expected, workspace, takes, tmp_path):
    barrier, log = forks.Barrier(2), tmp_path / "written"
    pair = [started(runs.in_step, barrier, log, workspace, takes) for _ in range(2)]
    assert [ended(process) for process in pair] == [0, 0]
    assert runs.contents(workspace) == runs.contents(expected[0])
    written = log.read_text().splitlines()
    assert len(written) == len(set(written)) > 10


def test_the_next_export_removes_what_a_killed_one_left_and_nothing_else(tmp_path):
    mine = [tmp_path / name for name in (".draft-1.bvh", "dance.bvh.part")]
    for file in mine:
        file.write_text("mine")
    with atomic_path(tmp_path / "slow.mp4") as slow:
        slow.write_text("slow")
        before = set(tmp_path.iterdir())
        killed = started(runs.killed_at_rename, runs.export, tmp_path / "dance.bvh")
        assert ended(killed) == -signal.SIGKILL
        assert len(set(tmp_path.iterdir()) - before) == 4  # for each dancer, a draft and its lock
        written = runs.export(tmp_path / "again.npz")
    assert set(tmp_path.iterdir()) == {*mine, *written, tmp_path / "slow.mp4"}
    assert (tmp_path / "slow.mp4").read_text() == "slow"


def test_another_machines_draft_is_removed_only_once_it_lies_idle(tmp_path):
    lock = tmp_path / f".draft-000000-{'a' * 32}"
    draft = lock.with_name(f"{lock.name}.part.mp4")
    lock.touch(), draft.touch()
    for idle_s, left in ((3600, {lock, draft}), (2 * 86_400, set())):
        os.utime(draft, (time.time() - idle_s,) * 2)
        with scratch_in(tmp_path):
            pass
        assert set(tmp_path.iterdir()) == left
