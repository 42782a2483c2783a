"""The process of a local Prefect server: `python -m syncdance.flows.server SOCKET [--full]`.

It serves the socket that it inherits, until its standard input closes.
"""

import gc
import os
import re
import socket
import sys
import threading
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from syncdance.storage.locks import locked

_SETTINGS = {
    "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
    "PREFECT_SERVER_UI_API_URL": "/api",  # wherever the browser found the page
    "PREFECT_SERVER_SERVICES_SCHEDULER_LOOP_SECONDS": "10",
    "PREFECT_SERVER_DEPLOYMENTS_CONCURRENCY_SLOT_WAIT_SECONDS": "5",
    # Kept in memory, the lease of a run that died with the server would never expire.
    "PREFECT_SERVER_CONCURRENCY_LEASE_STORAGE": (
        "prefect.server.concurrency.lease_storage.filesystem"
    ),
}


def only_from_own_pages(app: Any, names: set[str] | None) -> Any:
    """Prefect's server takes requests from any open web page. This one does not.

    A stranger's name can be made to resolve to this machine, so a server without a password
    answers only to its own `names`.
    """
    from starlette.responses import PlainTextResponse

    async def guarded(scope: Any, receive: Any, send: Any) -> None:
        headers = dict(scope.get("headers", ()))
        host = headers.get(b"host", b"")
        name = re.sub(r":\d+$", "", host.decode("latin-1")).strip("[]")
        is_own_page = headers.get(b"origin") in (None, b"http://" + host, b"https://" + host)
        if scope["type"] == "lifespan" or (is_own_page and (names is None or name in names)):
            await app(scope, receive, send)
        else:
            await PlainTextResponse("Only this server's own pages may call it.", 403)(
                scope, receive, send
            )

    return guarded


def main() -> None:
    listener = socket.socket(fileno=int(sys.argv[1]))
    os.environ.update(_SETTINGS)
    gc.disable()  # start-up makes millions of objects that all stay
    import uvicorn
    from prefect.server.api.server import create_app

    app = create_app(ephemeral="--full" not in sys.argv, final=True)
    names = {listener.getsockname()[0], "127.0.0.1", "localhost"}
    guarded = only_from_own_pages(
        app, None if "PREFECT_SERVER_API_AUTH_STRING" in os.environ else names
    )
    server = uvicorn.Server(
        uvicorn.Config(guarded, log_level="warning", timeout_graceful_shutdown=2)
    )
    # Two servers must not create or migrate one database at once.
    starting = ExitStack()
    starting.enter_context(locked(Path(os.environ["PREFECT_HOME"]) / "starting.lock"))

    def attend() -> None:
        while not server.started:
            time.sleep(0.05)
        starting.close()
        gc.freeze()
        gc.enable()
        sys.stdin.read()
        server.should_exit = True

    threading.Thread(target=attend, daemon=True).start()
    server.run([listener])
    os._exit(0)  # all is stored, and unloading Prefect would keep the user waiting


if __name__ == "__main__":
    main()
