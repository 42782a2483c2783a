"""The Prefect server that flows report to: the user's own, `serve`'s, or this process's."""

import atexit
import functools
import importlib
import ipaddress
import json
import os
import socket
import subprocess
import sys
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from syncdance.errors import SyncdanceError
from syncdance.imports import import_quickly, require_opencv
from syncdance.storage.atomic import atomic_path
from syncdance.storage.locks import locked
from syncdance.storage.workspace import Workspace

_START_TIMEOUT_S = 300
# A proxy from the environment must not come between us and this machine.
_direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@dataclass(frozen=True)
class Access:
    """What a client needs to call a server."""

    api_url: str
    password: str | None = field(default=None, repr=False)

    @property
    def environment(self) -> dict[str, str]:
        password = {"PREFECT_API_AUTH_STRING": self.password} if self.password else {}
        return {"PREFECT_API_URL": self.api_url, **password}


class LocalServer:
    """A Prefect server with its database in `home`. It ends when this process does."""

    def __init__(
        self,
        home: Path,
        port: int = 0,
        *,
        full: bool = False,
        ip: str = "127.0.0.1",
        password: str | None = None,
    ) -> None:
        """A `full` one has the UI and runs schedules."""
        home.mkdir(parents=True, exist_ok=True)
        self.log = home / "server.log"
        family, loopback = (socket.AF_INET6, "::1") if ":" in ip else (socket.AF_INET, "127.0.0.1")
        own = loopback if ipaddress.ip_address(ip).is_unspecified else ip
        # Bound here, the port is known at once, and callers queue until the server is ready.
        with (
            socket.create_server((ip, port), family=family) as listener,
            self.log.open("ab") as log,
        ):
            self.port = listener.getsockname()[1]
            self.address = f"http://{f'[{own}]' if ':' in own else own}:{self.port}"
            self.api_url = f"{self.address}/api"
            self.access = Access(self.api_url, password)
            module = ["-m", "syncdance.flows.server", str(listener.fileno()), *["--full"] * full]
            inherited = {
                name: value for name, value in os.environ.items() if not name.startswith("PREFECT_")
            }
            if password:
                inherited["PREFECT_SERVER_API_AUTH_STRING"] = password
            self._process = subprocess.Popen(
                [sys.executable, "-P", *module],
                env={**inherited, "PREFECT_HOME": str(home), **self.access.environment},
                cwd=home,
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                pass_fds=[listener.fileno()],
                start_new_session=True,  # it outlasts a Ctrl-C for long enough to record it
            )

    def wait_until_ready(self) -> None:
        if not is_healthy(self.api_url, _START_TIMEOUT_S):
            raise SyncdanceError(f"the Prefect server did not start; {self.log} says why")

    @property
    def is_running(self) -> bool:
        return self._process.poll() is None

    def stop(self) -> None:
        try:
            self._process.communicate(timeout=20)
        except subprocess.TimeoutExpired:
            self._process.kill()


def is_healthy(api_url: str, timeout_s: float) -> bool:
    with suppress(OSError), _direct.open(f"{api_url}/health", timeout=timeout_s):
        return True
    return False


@contextmanager
def advertised(workspace: Workspace, access: Access) -> Iterator[None]:
    """Tell this user's other commands on `workspace` how to reach its server."""
    with atomic_path(_note(workspace)) as draft:
        draft.touch(0o600)
        draft.write_text(json.dumps(asdict(access)))
    try:
        yield
    finally:
        _note(workspace).unlink(missing_ok=True)


def served_at(workspace: Workspace) -> Access | None:
    try:
        # A note that a killed `serve` left behind may name a port that is now another's.
        with locked(serving_lock(workspace), wait=False):
            return None
    except BlockingIOError:
        with suppress(FileNotFoundError):
            access = Access(**json.loads(_note(workspace).read_text()))
            return access if is_healthy(access.api_url, _START_TIMEOUT_S) else None
    return None


def serving_lock(workspace: Workspace) -> Path:
    return workspace.machine_folder("prefect") / "serving.lock"


def run_flow(name: str, /, *arguments: Any, **options: Any) -> dict[str, Any]:
    """Run the flow `name`, from the module of that name in `flows/`."""
    require_opencv()
    module = f"syncdance.flows.{name}"
    with orchestrated(module):
        return getattr(importlib.import_module(module), name)(*arguments, **options)


@contextmanager
def orchestrated(*needed: str) -> Iterator[None]:
    """Flows and Prefect clients in this block have a server.

    The `needed` modules take seconds to import, which a server of our own uses to start.
    """
    workspace, server = Workspace.current(), None
    if own_url := os.environ.get("PREFECT_API_URL"):
        import_quickly("prefect.client.orchestration", *needed)
        _check_reachable(own_url)
        yield
        return
    if not (access := served_at(workspace)):
        server = _temporary_server(workspace.machine_folder("prefect"))
        access = server.access
    import_quickly("prefect.client.orchestration", *needed)
    if server:
        server.wait_until_ready()
    with using(access):
        yield


@contextmanager
def using(access: Access) -> Iterator[None]:
    from prefect.settings import PREFECT_API_AUTH_STRING, PREFECT_API_URL, temporary_settings

    with temporary_settings(
        {PREFECT_API_URL: access.api_url, PREFECT_API_AUTH_STRING: access.password}
    ):
        yield


def _note(workspace: Workspace) -> Path:
    return workspace.machine_folder("prefect") / "served.json"


@functools.cache
def _temporary_server(home: Path) -> LocalServer:
    server = LocalServer(home)
    atexit.register(server.stop)
    return server


def _check_reachable(api_url: str) -> None:
    import httpx
    from prefect import get_client

    try:
        get_client(sync_client=True).hello()
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        if isinstance(error, httpx.HTTPStatusError) and error.response.status_code in (401, 403):
            raise SyncdanceError(
                f"the Prefect server at {api_url} refuses us; "
                "set PREFECT_API_AUTH_STRING or PREFECT_API_KEY"
            ) from error
        cause = str(error).partition("\n")[0]
        raise SyncdanceError(
            f"no Prefect server answers at {api_url} ({cause}); start it, or unset PREFECT_API_URL"
        ) from error
