"""The Prefect server that flows report to: the user's own, `serve`'s, or this process's."""

import atexit
import functools
import os
import socket
import subprocess
import sys
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from syncdance.errors import SyncdanceError
from syncdance.storage.workspace import Workspace

_START_TIMEOUT_S = 300
# A proxy from the environment must not come between us and this machine.
_direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class LocalServer:
    """A Prefect server on loopback, with its database in `home`. It ends when this process does."""

    def __init__(self, home: Path, port: int = 0, *, full: bool = False) -> None:
        """A `full` one has the UI and runs schedules."""
        home.mkdir(parents=True, exist_ok=True)
        self._log = home / "server.log"
        # Bound here, the port is known at once, and callers queue until the server is ready.
        with socket.create_server(("127.0.0.1", port)) as listener, self._log.open("ab") as log:
            self.address = f"http://127.0.0.1:{listener.getsockname()[1]}"
            self.api_url = f"{self.address}/api"
            module = [
                "-P",
                "-m",
                "syncdance.flows.server",
                str(listener.fileno()),
                *["--full"] * full,
            ]
            inherited = {
                name: value for name, value in os.environ.items() if not name.startswith("PREFECT_")
            }
            self._process = subprocess.Popen(
                [sys.executable, *module],
                env={**inherited, "PREFECT_HOME": str(home), "PREFECT_API_URL": self.api_url},
                cwd=home,
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                pass_fds=[listener.fileno()],
                start_new_session=True,  # it outlasts a Ctrl-C for long enough to record it
            )

    def wait_until_ready(self) -> None:
        if not is_healthy(self.api_url, _START_TIMEOUT_S):
            raise SyncdanceError(f"the Prefect server did not start; {self._log} says why")

    def stop(self) -> None:
        try:
            self._process.communicate(timeout=20)
        except subprocess.TimeoutExpired:
            self._process.kill()


def is_healthy(api_url: str, timeout_s: float) -> bool:
    with suppress(OSError), _direct.open(f"{api_url}/health", timeout=timeout_s):
        return True
    return False


def address_note(workspace: Workspace) -> Path:
    """Where `serve` leaves its address for other commands."""
    return workspace.machine_folder("prefect") / "served-at"


def served_at(workspace: Workspace) -> str | None:
    note = address_note(workspace)
    return api_url if note.exists() and is_healthy(api_url := note.read_text(), 10) else None


@contextmanager
def orchestrated() -> Iterator[None]:
    """Flows that are called in this block have a server."""
    workspace = Workspace.current()
    if own_url := os.environ.get("PREFECT_API_URL"):
        _check_reachable(own_url)
        yield
        return
    served = served_at(workspace)
    server = None if served else _temporary_server(workspace.machine_folder("prefect"))
    # These take seconds, which the server uses to start.
    from prefect.settings import PREFECT_API_URL, temporary_settings

    import syncdance.flows.run  # noqa: F401

    if server:
        server.wait_until_ready()
    with temporary_settings({PREFECT_API_URL: server.api_url if server else served}):
        yield


@functools.cache
def _temporary_server(home: Path) -> LocalServer:
    server = LocalServer(home)
    atexit.register(server.stop)
    return server


def _check_reachable(api_url: str) -> None:
    from prefect import get_client

    with get_client(sync_client=True) as client:
        if error := client.api_healthcheck():
            raise SyncdanceError(
                f"no Prefect server answers at {api_url} ({error}); start it, "
                "or unset PREFECT_API_URL"
            )
