"""`serve`: a Prefect server, the deployments of prefect.yaml, and a worker that runs them."""

import os
import signal
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

from syncdance.errors import SyncdanceError, require
from syncdance.orchestration import LocalServer, address_note, served_at
from syncdance.storage.atomic import atomic_path
from syncdance.storage.workspace import Workspace

_POOL = "syncdance"
_DEPLOYMENTS = Path(__file__).with_name("prefect.yaml")
_PREFECT = [sys.executable, "-P", "-m", "prefect", "--no-prompt"]


def serve(workspace: Workspace, port: int) -> None:
    environment = {**os.environ, "SYNCDANCE_HOME": workspace.url, "PWD": str(Path.cwd())}
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ExitStack() as running, suppress(KeyboardInterrupt):
        if not environment.get("PREFECT_API_URL"):
            environment["PREFECT_API_URL"] = _start_server(workspace, port, running)
            environment["PREFECT_HOME"] = str(workspace.machine_folder("prefect"))
        _prefect(environment, "work-pool", "create", _POOL, "--type", "process", "--overwrite")
        _prefect(environment, "deploy", "--all", "--prefect-file", str(_DEPLOYMENTS))

        command = [*_PREFECT, "worker", "start", "--pool", _POOL]
        worker = subprocess.Popen(
            command, env=environment, stdout=sys.stderr, start_new_session=True
        )
        running.callback(_stop, worker)
        address = environment["PREFECT_API_URL"].removesuffix("/api")
        print(f"The Prefect UI is at {address}. Ctrl-C stops it.", flush=True)
        raise SyncdanceError(f"the Prefect worker stopped with status {worker.wait()}")


def _start_server(workspace: Workspace, port: int, running: ExitStack) -> str:
    require(0 <= port < 2**16, "the port must be from 0 to 65535")
    if elsewhere := served_at(workspace):
        raise SyncdanceError(
            f"this workspace is already served at {elsewhere.removesuffix('/api')}"
        )
    try:
        server = LocalServer(workspace.machine_folder("prefect"), port, full=True)
    except OSError as error:
        raise SyncdanceError(
            f"cannot listen on port {port} ({error.strerror}); pick another with --port"
        ) from error
    running.callback(server.stop)
    server.wait_until_ready()
    with atomic_path(address_note(workspace)) as draft:
        draft.write_text(server.api_url)
    running.callback(address_note(workspace).unlink)
    return server.api_url


def _prefect(environment: dict[str, str], *arguments: str) -> None:
    done = subprocess.run([*_PREFECT, *arguments], env=environment, capture_output=True, text=True)
    said = (done.stderr or done.stdout).strip().splitlines()
    require(not done.returncode, f"`prefect {arguments[0]}` failed: {said[-1:]}")


def _stop(worker: subprocess.Popen[bytes]) -> None:
    """A worker heeds SIGINT, not SIGTERM. Whatever it started and leaves behind ends with it."""
    with suppress(ProcessLookupError, subprocess.TimeoutExpired):
        os.killpg(worker.pid, signal.SIGINT)
        worker.wait(15)
    with suppress(ProcessLookupError):
        os.killpg(worker.pid, signal.SIGKILL)
