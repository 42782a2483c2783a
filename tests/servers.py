"""Real servers for the tests, all on loopback."""

import base64
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx
import psutil

SEAWEED = Path.home() / ".cache/syncdance-tests/seaweedfs/bin"  # where .ci/run puts it


def eventually(look, patience_s=240):
    """The first true result of `look`."""
    deadline = time.monotonic() + patience_s
    while not (found := look()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)
    return found


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


@dataclass(frozen=True)
class Service:
    process: subprocess.Popen
    address: str
    client: httpx.Client

    def post(self, route, **body):
        return self._answer("POST", route, json=body)

    def get(self, route):
        return self._answer("GET", route)

    def _answer(self, *request, **options):
        """A server whose SQLite is busy says 503, and Prefect's own clients then ask again."""

        def answered():
            response = self.client.request(*request, **options)
            return response.status_code != 503 and response

        return eventually(answered).raise_for_status().json()

    def deployment(self, name):
        return self.get(f"deployments/name/{name}/{name}")

    def start(self, deployment, /, **parameters):
        route = f"deployments/{self.deployment(deployment)['id']}/create_flow_run"
        return self.post(route, parameters=parameters)

    def ending(self, run):
        """The type of the state in which `run` ends."""
        ends = {"COMPLETED", "FAILED", "CRASHED", "CANCELLED"}
        return eventually(lambda: ends & {self.get(f"flow_runs/{run['id']}")["state_type"]}).pop()

    def children(self):
        return psutil.Process(self.process.pid).children(recursive=True)


@contextmanager
def serving(home, folder, **environment):
    """`serve` on the workspace `home`, started in `folder`. It must stop cleanly."""
    environment = {**without_prefect(), "SYNCDANCE_HOME": str(home), **environment}
    with (
        (folder / "serve.log").open("w") as log,
        subprocess.Popen(
            [sys.executable, "-m", "syncdance", "serve", "--port", "0"],
            cwd=folder,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
        ) as process,
    ):
        try:
            found = re.search(r"http://[\d.:]+\d", process.stdout.readline())
            assert found, Path(log.name).read_text()
            headers = {}
            if password := environment.get("SYNCDANCE_PASSWORD"):
                headers["Authorization"] = f"Basic {base64.b64encode(password.encode()).decode()}"
            with httpx.Client(base_url=f"{found[0]}/api", headers=headers, timeout=60) as client:
                service = Service(process, found[0], client)
                yield service
            children = service.children() if process.poll() is None else []
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0
    assert not list(filter(is_alive, children))


def without_prefect():
    return {name: value for name, value in os.environ.items() if name != "PREFECT_API_URL"}


@contextmanager
def running(command, log, **options):
    with log.open("w") as file:
        process = subprocess.Popen(list(map(str, command)), stdout=file, stderr=file, **options)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def free_ports(count):
    with ExitStack() as open_sockets:
        sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
        return [open_sockets.enter_context(one).getsockname()[1] for one in sockets]


def find_weed():
    return shutil.which("weed") or shutil.which("weed", path=SEAWEED)


@contextmanager
def seaweed(folder):
    """An S3 server. Yields the environment that reaches it."""
    keys = {"accessKey": "tests", "secretKey": "only-for-tests"}
    identity = {"name": "tests", "credentials": [keys], "actions": ["Admin"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    names = [
        f"{part}.port{kind}"
        for part in ("master", "volume", "filer", "s3")
        for kind in ("", ".grpc")
    ]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    options = {
        **ports,
        "ip": "127.0.0.1",
        "ip.bind": "127.0.0.1",
        "dir": folder,
        "s3.config": folder / "s3.json",
        "s3.port.iceberg": 0,
        "master.telemetry": "false",
        "master.electionTimeout": "100ms",
        "master.volumeSizeLimitMB": 64,
        "volume.max": 32,
    }
    command = [
        find_weed(),
        "server",
        "-s3",
        *(f"-{name}={value}" for name, value in options.items()),
    ]
    environment = {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{ports['s3.port']}",
        "AWS_ACCESS_KEY_ID": keys["accessKey"],
        "AWS_SECRET_ACCESS_KEY": keys["secretKey"],
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    with running(command, folder / "weed.log", cwd=folder) as process:

        def answers():
            assert process.poll() is None, (folder / "weed.log").read_text()
            with suppress(httpx.TransportError):
                return httpx.get(environment["AWS_ENDPOINT_URL"])

        eventually(answers)
        yield environment
