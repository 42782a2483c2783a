import re
import signal
import subprocess
import sys
import time

import httpx
import pytest

from tests.fixtures import PrefectApi


@pytest.fixture
def served(demo, tmp_path):
    command = [sys.executable, "-m", "syncdance", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=tmp_path) as process:
        try:
            address = re.search(r"http://[\d.:]+\d", process.stdout.readline())[0]
            yield PrefectApi(f"{address}/api")
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0
    with pytest.raises(httpx.ConnectError):
        httpx.get(address)


def test_serve_shows_earlier_runs_runs_a_deployment_and_refuses_other_pages(served, demo, tmp_path):
    for key in (
        "run-demo",
        "dataset-demo",
        "review-demo-1",
        "model-demo",
        "scores-demo",
        "dance-demo",
    ):
        assert "](data:image/" in served.artifact(key)
    stages = served.post("task_runs/filter", task_runs={"name": {"like_": "detect-poses"}})
    assert [stage["state_type"] for stage in stages] == ["COMPLETED"] * 5

    deployments = {one["name"]: one["id"] for one in served.post("deployments/filter")}
    assert set(deployments) == {"build", "train", "evaluate", "generate", "run", "demo"}
    parameters = {"song": str(demo.song), "out": "from the ui.npz"}
    run = served.post(
        f"deployments/{deployments['generate']}/create_flow_run", parameters=parameters
    )
    deadline = time.monotonic() + 300
    while run["state_type"] in ("SCHEDULED", "PENDING", "RUNNING") and time.monotonic() < deadline:
        time.sleep(0.5)
        run = httpx.get(f"{served.url}/flow_runs/{run['id']}").json()
    assert run["state_type"] == "COMPLETED"
    assert (tmp_path / "from the ui.npz").exists()

    for header in ({"Origin": "http://page.invalid"}, {"Host": "page.invalid"}):
        assert httpx.post(f"{served.url}/flows/filter", headers=header).status_code == 403
