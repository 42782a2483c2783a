"""`serve`: a Prefect server, the deployments of prefect.yaml, and a worker that runs them."""

import ipaddress
import os
import signal
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from syncdance.errors import SyncdanceError, require
from syncdance.orchestration import (
    LocalServer,
    advertised,
    orchestrated,
    served_at,
    serving_lock,
    using,
)
from syncdance.storage.locks import locked
from syncdance.storage.workspace import Workspace

_PASSWORD = "SYNCDANCE_PASSWORD"


def serve(workspace: Workspace, port: int, host: str = "127.0.0.1") -> None:
    workspace.exists("datasets")  # a bad URL should stop this command, not each run
    with suppress(KeyboardInterrupt), _stopped_by_signals(), ExitStack() as running:
        server = None
        if address := os.environ.get("PREFECT_API_URL"):
            require(host == "127.0.0.1", "--host is for our own server; unset PREFECT_API_URL")
            running.enter_context(orchestrated())
        else:
            server, address = _start_server(workspace, host, port, running)

        from syncdance import deployments

        deployments.register()
        environment = {
            "PREFECT_WORKER_QUERY_SECONDS": "2",
            **deployments.child_environment(),
            "SYNCDANCE_HOME": workspace.url,
        }
        if server:
            environment["PREFECT_HOME"] = str(workspace.machine_folder("prefect"))
        worker = subprocess.Popen(
            [sys.executable, "-P", "-m", "syncdance.flows.worker", deployments.POOL],
            env=environment,
            stdin=subprocess.PIPE,  # it ends when this closes, even if we are killed
            stdout=sys.stderr,
            start_new_session=True,
        )
        running.callback(_stop, worker)
        print(f"The Prefect UI is at {address.removesuffix('/api')}. Ctrl-C stops it.", flush=True)
        while not server or server.is_running:
            with suppress(subprocess.TimeoutExpired):
                raise SyncdanceError(f"the Prefect worker stopped with status {worker.wait(1)}")
        raise SyncdanceError(f"the Prefect server stopped; {server.log} says why")


def _start_server(
    workspace: Workspace, host: str, port: int, running: ExitStack
) -> tuple[LocalServer, str]:
    """The server, and its address for a browser."""
    require(0 <= port < 2**16, "the port must be from 0 to 65535")
    ip, password = _ip_of(host), os.environ.get(_PASSWORD) or None
    require(
        ip.is_loopback or password,
        f"whoever reaches {host} could run code as you; set {_PASSWORD} to serve there",
    )
    require(not password or password.isascii(), f"Prefect takes only ASCII in {_PASSWORD}")
    elsewhere = served_at(workspace)
    try:
        running.enter_context(locked(serving_lock(workspace), wait=False))
    except BlockingIOError:
        where = f" at {elsewhere.api_url.removesuffix('/api')}" if elsewhere else ""
        raise SyncdanceError(f"this workspace is already served{where}") from None
    try:
        home = workspace.machine_folder("prefect")
        server = LocalServer(home, port, full=True, ip=str(ip), password=password)
    except OSError as error:
        raise SyncdanceError(
            f"cannot listen on {host}, port {port} ({os.strerror(error.errno or 0)}); "
            "pick another with --port or --host"
        ) from error
    running.callback(server.stop)
    running.enter_context(advertised(workspace, server.access))
    running.enter_context(using(server.access))
    server.wait_until_ready()
    everywhere = f"http://{socket.gethostname()}:{server.port}"
    return server, everywhere if ip.is_unspecified else server.address


def _ip_of(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address:
    try:
        return ipaddress.ip_address(host if ":" in host else socket.gethostbyname(host))
    except (OSError, ValueError) as error:
        raise SyncdanceError(f"{host!r} is not an address; pass one of this machine's") from error


@contextmanager
def _stopped_by_signals() -> Iterator[None]:
    """A closed terminal counts too, unless `nohup` says otherwise."""
    heeded = [signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        heeded.append(signal.SIGHUP)
    before = {number: signal.signal(number, signal.default_int_handler) for number in heeded}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _stop(worker: subprocess.Popen[bytes]) -> None:
    try:
        worker.communicate(timeout=40)
    except subprocess.TimeoutExpired:
        worker.kill()
