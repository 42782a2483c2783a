"""Builds on a real Dask scheduler with two worker processes."""

import os
import signal
import socket
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import dask
import distributed
import matplotlib
import pytest

import syncdance
from syncdance.flows import cluster
from syncdance.tasks.dataset.job import Job
from tests.fixtures import dance, ffmpeg, keypoints_source
from tests.servers import eventually, free_ports, running

pytestmark = pytest.mark.usefixtures("server")


@pytest.fixture(scope="module")
def scheduler(s3_server, tmp_path_factory):
    folder, (port,) = tmp_path_factory.mktemp("dask"), free_ports(1)
    address, tool = f"tcp://127.0.0.1:{port}", [sys.executable, "-m", "dask"]
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker = [*tool, "worker", address, *local, "--no-nanny", "--nthreads", 1]
    environment = {**os.environ, "HOME": str(folder), "MPLCONFIGDIR": matplotlib.get_cachedir()}
    with ExitStack() as stack:
        for name, command in (
            ("scheduler", [*tool, "scheduler", "--port", port, *local]),
            ("first", worker),
            ("second", worker),
        ):
            stack.enter_context(
                running(command, folder / f"{name}.log", env=environment, cwd=folder)
            )
        with distributed.Client(address, timeout=240, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=240)
            yield client


@pytest.fixture
def on_dask(scheduler, monkeypatch):
    monkeypatch.setenv("SYNCDANCE_DASK", scheduler.scheduler.address)
    return scheduler


def contents(workspace):
    places = [
        file.place for folder in ("artifacts", "datasets") for file in workspace.files_in(folder)
    ]
    return {
        place: workspace.read(place) for place in places if not place.endswith((".json", ".claim"))
    }


def test_workers_that_cannot_see_the_workspace_are_refused(on_dask, tmp_path, monkeypatch):
    monkeypatch.setenv("SYNCDANCE_HOME", "memory://only-here")
    monkeypatch.setattr("syncdance.storage.workspace._DEFAULT_HOME", str(tmp_path))
    with pytest.raises(syncdance.SyncdanceError, match="cannot see the workspace"):
        syncdance.build(keypoints_source(tmp_path / "a.npz", dance()))


def test_workers_that_cannot_reach_prefect_still_work(on_dask, tmp_path, server, monkeypatch):
    monkeypatch.setattr(cluster, "_reach_prefect", lambda _: False)
    monkeypatch.setattr(Job, "finish", None)  # in this process
    assert syncdance.build(keypoints_source(tmp_path / "a.npz", dance()))["minutes"] > 0


def test_a_task_that_has_begun_learns_that_its_build_is_cancelled(scheduler, tmp_path):
    def work():
        (tmp_path / "begun").write_text(str(cluster._is_cancelled()))
        while not cluster._is_cancelled():
            time.sleep(0.05)
        (tmp_path / "stopped").touch()

    future = scheduler.submit(work)
    assert eventually(lambda: "".join(file.read_text() for file in tmp_path.iterdir())) == "False"
    future.cancel()
    eventually((tmp_path / "stopped").exists, 60)


def test_a_build_on_dask_and_s3_equals_the_local_one_though_a_worker_dies(
    scheduler, on_s3, workspace, duet_video, tmp_path, monkeypatch, server
):
    for seed in (0, 1, 3):
        keypoints_source(tmp_path / f"take {seed}.npz", dance(seed=seed), seed=seed)
    for index in range(4):
        ffmpeg(
            "-i", duet_video.path, "-t", 3.2 + index / 5, "-c", "copy", tmp_path / f"{index}.mp4"
        )
    (tmp_path / "broken.mp4").touch()
    local = syncdance.build(tmp_path)

    ended = threading.Event()

    def kill_halfway():
        while len(on_s3.names_in("artifacts/review")) < 2:
            assert not ended.wait(0.05)
        busy = eventually(lambda: [name for name, tasks in scheduler.processing().items() if tasks])
        os.kill(scheduler.run(os.getpid, workers=busy[:1])[busy[0]], signal.SIGKILL)
        return len(on_s3.names_in("artifacts/review"))

    monkeypatch.setenv("SYNCDANCE_HOME", on_s3.url)
    monkeypatch.setenv("SYNCDANCE_DASK", scheduler.scheduler.address)
    monkeypatch.setattr(Job, "finish", None)  # in this process
    with ThreadPoolExecutor() as pool:
        killing = pool.submit(kill_halfway)
        try:
            spread = syncdance.build(tmp_path)
        finally:
            ended.set()
    assert killing.result() < 7
    assert contents(on_s3) == contents(workspace)
    for result in (local, spread):
        del result["created"], result["folder"]
    assert spread == local
    assert "](data:image/" in server.artifact("review-dance-1")

    def loads():
        from syncdance.tasks.pose.choice import _load

        return _load.cache_info().misses, _load.cache_info().hits

    ((n_loads, n_reuses),) = scheduler.run(loads).values()
    assert n_loads == 1 <= n_reuses


def test_a_missing_extra_or_scheduler_gets_one_line(tmp_path, monkeypatch):
    source = keypoints_source(tmp_path / "a.npz", dance())
    with socket.socket() as deaf, dask.config.set({"distributed.comm.timeouts.connect": "200ms"}):
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("SYNCDANCE_DASK", f"tcp://127.0.0.1:{deaf.getsockname()[1]}")
        with pytest.raises(syncdance.SyncdanceError, match="no Dask scheduler answers"):
            syncdance.build(source)
    monkeypatch.delitem(sys.modules, cluster.__name__)
    monkeypatch.setitem(sys.modules, "prefect_dask", None)
    with pytest.raises(syncdance.SyncdanceError, match=r'pip install "\.\[dask\]"'):
        syncdance.build(source)
